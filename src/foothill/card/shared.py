"""Finds or starts the card of programs that run under set_env.sh. The client library runs this."""

import os
import shutil
import socket
import sys
from pathlib import Path

from foothill import cache
from foothill.card import process, settings_file
from foothill.card.settings import Settings
from foothill.errors import UsageError
from foothill.sdk.tree import Sdk


def main() -> int:
    """Prints the path of the card's socket."""
    try:
        sdk, settings = Sdk(Path(sys.argv[1])), Settings.resolve(os.environ, file=settings_file.find())
        directory = _private_directory() / cache.digest(str(sdk.root), *settings.environment().values())
        with cache.locked(directory):
            if not _answers(directory / process.SOCKET_NAME):
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                process.start(directory, sdk, settings, shared=True)
    except (UsageError, OSError) as error:
        print(f"foothill: {error}", file=sys.stderr)
        return 1
    sys.stdout.buffer.write(os.fsencode(directory / process.SOCKET_NAME))
    return 0


def _private_directory() -> Path:
    path = process.temporary_root() / f"foothill-{os.geteuid()}"
    path.mkdir(mode=0o700, exist_ok=True)
    status = path.lstat()
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise UsageError(f"{path} is open to other users; remove it, or set TMPDIR to a place of your own")
    return path


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
        return probe.connect_ex(str(path)) == 0
