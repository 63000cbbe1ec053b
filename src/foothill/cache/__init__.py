"""The user's cache directory, and how several processes fill it safely."""

import fcntl
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foothill.cache import entries
from foothill.errors import UsageError

LIMIT_VARIABLE = "FOOTHILL_CACHE_LIMIT_MIB"
_DEFAULT_LIMIT_MIB = 4096


def root() -> Path:
    name = os.environ.get("FOOTHILL_CACHE_DIR")
    if not name:
        import platformdirs

        name = platformdirs.user_cache_dir("foothill")
    return Path(name).absolute()


def limit_bytes() -> int:
    text = os.environ.get(LIMIT_VARIABLE, "").strip() or str(_DEFAULT_LIMIT_MIB)
    if not re.fullmatch(r"[1-9][0-9]{0,11}", text):
        raise UsageError(f"{LIMIT_VARIABLE} must be a positive whole number of MiB, not {text!r}")
    return int(text) << 20


def directory(name: str) -> Path:
    """A subdirectory of the cache, created if need be."""
    limit_bytes()  # a bad one is refused now, and not after a build
    path = root() / name
    entries.hold(path)
    is_new = entries.is_entry(path) and not path.exists()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"cannot create the cache directory {path}: {error.strerror}. "
            "Set FOOTHILL_CACHE_DIR to a directory that you can write."
        ) from None
    if is_new:
        _make_room(path)
    return path


def _make_room(entry: Path) -> None:
    from foothill.cache import eviction  # a run that builds nothing does without it

    eviction.trim_if_due(entry.parent.parent, limit_bytes())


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
    """Excludes other processes from `entry`. The lock ends with its process, however that ends.

    An entry of the cache also stays until then. Only a new one can make the cache look at its size.
    """
    entries.hold(entry)
    with entries.lock_file(entry).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        is_new = entries.is_entry(entry) and not entry.exists()
        yield
    if is_new:
        _make_room(entry)


@contextmanager
def published(entry: Path) -> Iterator[Path]:
    """Yields an empty directory that becomes `entry` in one step, or vanishes if the block fails."""
    staging = Path(tempfile.mkdtemp(prefix=entries.STAGING_PREFIX, dir=entry.parent))
    try:
        yield staging
        staging.chmod(0o755)
        staging.rename(entry)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_atomically(path: Path, text: str) -> None:
    entries.hold(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(os.fsencode(text))
    draft.replace(path)
