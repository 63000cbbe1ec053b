"""Measures the cache, and removes from it."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from foothill.cache import entries

_MINUTE, _DAY = 60, 24 * 3600
_TRIM_INTERVAL_SECONDS = _MINUTE
_FRESH_SECONDS = 10 * _MINUTE  # a compiler that has ended may have left a source for findings to show
_FRESH_TREE_SECONDS = 30 * _DAY  # build directories and their programs name a tree by its path
_ABANDONED_SECONDS = _DAY  # after which nobody is still filling a staging directory
_STAMP_NAME = ".trimmed"


@dataclass(frozen=True)
class Stored:
    path: Path
    size_bytes: int
    used_at: float

    @property
    def is_tree(self) -> bool:
        return self.path.parent.name == entries.TREES


def survey(root: Path) -> list[Stored]:
    """The entries, the least recently used first."""
    found = []
    for path in filter(entries.is_entry, _children(root)):
        with contextlib.suppress(FileNotFoundError):  # another process may be removing it
            found.append(Stored(path, _size_bytes(path), path.lstat().st_mtime))
    return sorted(found, key=lambda each: each.used_at)


def remove(stored: Stored) -> bool:
    """False if it is in use, or has been used since the survey."""
    path = stored.path
    with contextlib.suppress(FileNotFoundError):
        try:
            with entries.alone_with(path):
                if path.lstat().st_mtime != stored.used_at:
                    return False
                # It leaves in one step, so that an interruption cannot leave half of it under its name.
                grave = Path(tempfile.mkdtemp(prefix=entries.STAGING_PREFIX, dir=path.parent))
                path.rename(grave / path.name)
                entries.lock_file(path).unlink(missing_ok=True)
        except BlockingIOError:
            return False
        shutil.rmtree(grave, ignore_errors=True)
    return True


def remove_abandoned(root: Path) -> None:
    """What killed builds have left."""
    for path in _children(root):
        with contextlib.suppress(FileNotFoundError):
            if path.name.startswith(entries.STAGING_PREFIX) and _age(path) > _ABANDONED_SECONDS:
                shutil.rmtree(path, ignore_errors=True)


def trim_if_due(root: Path, limit_bytes: int) -> None:
    stamp = root / _STAMP_NAME
    with contextlib.suppress(OSError):  # the build that led here has succeeded, and that is what its caller asked for
        if not (stamp.exists() and 0 <= _age(stamp) < _TRIM_INTERVAL_SECONDS):
            stamp.touch()
            remove_abandoned(root)
            _trim(survey(root), limit_bytes)


def _trim(stored: list[Stored], limit_bytes: int) -> None:
    excess = sum(each.size_bytes for each in stored) - limit_bytes
    for each in stored:
        is_fresh = time.time() - each.used_at < (_FRESH_TREE_SECONDS if each.is_tree else _FRESH_SECONDS)
        with contextlib.suppress(PermissionError):  # it is another user's
            if excess > 0 and not is_fresh and remove(each):
                excess -= each.size_bytes


def _children(root: Path) -> Iterator[Path]:
    for area in (root / name for name in entries.AREAS):
        if area.is_dir() and not area.is_symlink():  # the users of a linked one hold it through another lock file
            yield from area.iterdir()


def _size_bytes(path: Path) -> int:
    inside = (f"{folder}/{name}" for folder, folders, files in os.walk(path) for name in folders + files)
    return 512 * (path.lstat().st_blocks + sum(os.lstat(each).st_blocks for each in inside))


def _age(path: Path) -> float:
    return time.time() - path.lstat().st_mtime
