"""A line of the user's source, and the call that stands on it."""

import codecs
import functools
import re
from dataclasses import dataclass
from pathlib import Path

MAX_SOURCE_BYTES = 16 << 20
_MAX_CALL_LINES = 20
_MAX_NAME_LENGTH = 40


@dataclass(frozen=True)
class Location:
    """Where a party to a finding is. Without debug information, `path` is the binary and `line` is 0."""

    path: str = ""
    line: int = 0
    column: int = 0  # in characters, from 1
    length: int = 0
    text: str = ""  # the source line, if its file can be read
    function: str = ""
    arguments: tuple[str, ...] = ()

    def name(self, argument: int, fallback: str) -> str:
        """How the user spelled one argument of the call."""
        if 0 <= argument < len(self.arguments) and len(self.arguments[argument]) <= _MAX_NAME_LENGTH:
            return f"`{self.arguments[argument]}`"
        return fallback


def in_source(path: str, line: int, callee: str, function: str) -> Location:
    """The location of the call to `callee` on a line, or else of the whole statement there."""
    lines = read_lines(path)
    if not 0 < line <= len(lines):
        return Location(path, line, function=function)
    name = None
    if callee:  # within a macro's arguments, the compiler names the macro's first line
        pattern = re.compile(rf"(?:\w+(?:::|\.|->))*\b{re.escape(callee)}\b")
        for number, row in enumerate(lines[line - 1 : line + _MAX_CALL_LINES], line):
            if (name := pattern.search(row)) or not row.rstrip().endswith(("(", ",")):
                line = number if name else line
                break
    text = lines[line - 1]
    if name is None:
        start = len(text) - len(text.lstrip())
        statement = re.sub(r";\s*(//.*)?$", "", text[start:].rstrip())
        return Location(path, line, start + 1, len(statement), text, function)
    arguments, end = _split_call("\n".join(lines[line - 1 : line + _MAX_CALL_LINES]), name.end())
    length = min(end, len(text.rstrip())) - name.start()
    return Location(path, line, name.start() + 1, length, text, function, arguments)


def _split_call(text: str, position: int) -> tuple[tuple[str, ...], int]:
    """The arguments of the call whose name ends at `position`, and where the call ends."""
    opening = re.compile(r"\s*(<[^;]*?>)?\s*\(").match(text, position)
    if opening is None:
        return (), position
    arguments, start, depth = [], opening.end(), 0
    for mark in re.compile(r'"(?:\\.|[^"\\])*"|[][(){},]').finditer(text, start):
        if depth == 0 and mark[0] in (",", ")"):
            arguments.append(" ".join(text[start : mark.start()].split()))
            start = mark.end()
            if mark[0] == ")":
                return tuple(arguments), start
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
    return (), position


def read_lines(path: str) -> list[str]:
    """A card may outlast an edit of the file."""
    file = Path(path)
    try:
        status = file.stat()
        return _lines(file, status.st_mtime_ns) if file.is_file() and status.st_size <= MAX_SOURCE_BYTES else []
    except OSError:
        return []


def decoded(source: bytes, errors: str = "strict") -> str:
    """A source's text, for the compiler and for findings alike. Windows saves Chinese as GBK or as UTF-16."""
    try:
        return source.decode("utf-8-sig")
    except UnicodeDecodeError:
        is_wide = source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return source.decode("utf-16" if is_wide else "gb18030", errors)


@functools.lru_cache(maxsize=64)
def _lines(file: Path, changed_at: int) -> list[str]:
    text = decoded(file.read_bytes(), errors="replace")
    return re.split(r"\r\n|\r|\n", text) if text else []
