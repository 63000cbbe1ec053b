"""Finds the programs that files, folders and globs stand for."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from foothill.errors import UsageError
from foothill.findings.location import read_lines
from foothill.toolchain.programs import is_source

_GENERATED_FOLDERS = ("__pycache__", "node_modules", "CMakeFiles")
_MARKS_OF_GENERATED_FOLDERS = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt")
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_MAIN = re.compile(r"\b(?:int|int32_t|auto)\s+main\s*\(")
_TEST = re.compile(r"^[ \t]*(?:async )?def test", re.MULTILINE)


def programs(patterns: Sequence[str]) -> list[Path]:
    """Each program once, relative to the working directory, in the order given."""
    found = (Path(os.path.relpath(path)) for pattern in patterns for path in _expand(pattern))
    return list(dict.fromkeys(found))


def files_under(folder: Path) -> Iterator[Path]:
    """The user's own files: none that is hidden, or in a virtual environment or a build tree."""
    for parent, folders, files in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(parent, name)))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _refuse(error: OSError) -> None:
    raise UsageError(f"cannot read {error.filename}: {error.strerror}")


def _is_foreign(folder: Path) -> bool:
    by_name = folder.name.startswith(".") or folder.name in _GENERATED_FOLDERS
    return by_name or any((folder / mark).exists() for mark in _MARKS_OF_GENERATED_FOLDERS)


def _expand(pattern: str) -> list[Path]:
    if Path(pattern).is_file():
        return [_named(Path(pattern))]
    # Unlike Path.glob, this takes absolute patterns and leaves out hidden files.
    matches = [pattern] if Path(pattern).is_dir() else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if not matches:
        raise UsageError(f"{pattern}: no such file or folder")
    files = (file for path in map(Path, matches) for file in (files_under(path) if path.is_dir() else [path]))
    if found := list(filter(_is_program, files)):
        return found
    raise UsageError(f"{pattern} has no program: no source file with a `main`, and no Python script")


def _named(path: Path) -> Path:
    if _needs_pytest(path):
        raise UsageError(f"{path} only defines tests, and as a script would run none. Run it with pytest.")
    if not (is_source(path) or path.suffix == ".py" or os.access(path, os.X_OK)):
        raise UsageError(f"{path} is no source file, Python script or executable")
    return path


def _is_program(path: Path) -> bool:
    if path.suffix == ".py":
        return not (path.name.startswith("_") or path.stem in ("conftest", "setup") or _needs_pytest(path))
    return is_source(path) and bool(_MAIN.search(_COMMENT_OR_STRING.sub(" ", _text(path))))


def _needs_pytest(path: Path) -> bool:
    if not (path.match("test_*.py") or path.match("*_test.py")):
        return False
    text = _text(path)
    return bool(_TEST.search(text)) and "__main__" not in text


def _text(path: Path) -> str:
    path.open("rb").close()  # a file that cannot be read must not drop out of the suite in silence
    return "\n".join(read_lines(str(path)))
