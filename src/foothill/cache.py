"""The user's cache directory, and how several processes fill it safely."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foothill.errors import UsageError


def directory(name: str) -> Path:
    """A subdirectory of the cache, created if need be."""
    root = os.environ.get("FOOTHILL_CACHE_DIR")
    if not root:
        import platformdirs

        root = platformdirs.user_cache_dir("foothill")
    path = Path(root, name).absolute()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"cannot create the cache directory {path}: {error.strerror}. "
            "Set FOOTHILL_CACHE_DIR to a directory that you can write."
        ) from None
    return path


def digest(*parts: str | bytes) -> str:
    """A short key for the content of `parts`."""
    state = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        state.update(len(data).to_bytes(8, "little"))
        state.update(data)
    return state.hexdigest()[:16]


@contextmanager
def locked(entry: Path) -> Iterator[None]:
    """Excludes other processes from `entry`. The lock ends with its process, however that ends."""
    with entry.with_name(f"{entry.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def published(entry: Path) -> Iterator[Path]:
    """Yields an empty directory that becomes `entry` in one step, or vanishes if the block fails."""
    staging = Path(tempfile.mkdtemp(prefix=".staging-", dir=entry.parent))
    try:
        yield staging
        staging.chmod(0o755)
        staging.rename(entry)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(os.fsencode(text))
    draft.replace(path)
