"""Preprocessed C++ as tokens that can be replaced without moving any other off its line."""

import bisect
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from foothill.engine.hardware import ADDRESS_SPACES, Memory
from foothill.toolchain.gnu import CompileError

_MARKER = re.compile(r'^# (\d{1,10}) "((?:\\.|[^"\\])*)"([ \d]*)$', re.MULTILINE)
FRAMEWORK_HEADER = re.compile(r"/torch(_npu)?/include/|/include/([\w-]+/)?(pybind11|python3\.\d+\w*)/")
_TOKEN = re.compile(
    r"""
      ^[ ]*\#.*                                          # a directive that the preprocessor passed on
    | (?:u8|[uUL])?R"(?P<fence>[^()\s]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)
    | (?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
    | \.?\d(?:[eEpP][+-]|'?[\w.])*
    | [\w$\\]+
    | <<<|<<|<=|::|->|\.\.\.|\S
    """,
    re.VERBOSE | re.MULTILINE,
)
DEVICE_MARK, HOST_MARK = "__foothill_aicore__", "__foothill_host__"
MEMORY_MARKS = {f"__foothill{word[1:]}": memory for memory, word in ADDRESS_SPACES.items() if memory is not Memory.GM}
_SIDE_MARKS = {DEVICE_MARK, HOST_MARK, *MEMORY_MARKS}
_COUNTED_MARKS = {*_SIDE_MARKS, "__global__", "__aicpu__", "foothill_simt_vf"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = {closer: opener for opener, closer in _CLOSERS.items()}
MAX_TOKENS = 1 << 22
MAX_NESTING = 256  # of each kind of bracket, as in clang
MAX_MARKS = 1024  # of one statement, which is read again for each of them
_STATEMENT_ENDS = (";", "{", "}")


def user_files(text: str) -> list[str]:
    """The files that went into a preprocessed text, without the system's and the frameworks' headers."""
    paths = dict.fromkeys(marker[2] for marker in _MARKER.finditer(text) if "3" not in marker[3].split())
    return [_unescaped(path) for path in paths if not FRAMEWORK_HEADER.search(path)]


def is_name(token: str) -> bool:
    """The preprocessor spells a Chinese letter in a name as an escape, which begins with a backslash."""
    return token.replace("\\U", "U").isidentifier()


def _unescaped(path: str) -> str:
    return re.sub(r"\\(.)", r"\1", path)


@dataclass(slots=True)
class Token:
    text: str
    start: int
    replacement: str | None = None


class Region(NamedTuple):
    """A stretch of the text that comes from one file."""

    path: str
    start: int
    end: int


class Source:
    """The tokens of the user's files, and of those system headers that hold kernels or launches."""

    def __init__(self, text: str) -> None:
        self._text = text
        markers = list(_MARKER.finditer(text))
        ends = [marker.start() for marker in markers[1:]] + [len(text)] * bool(markers)
        regions = [(marker, marker.end(), end) for marker, end in zip(markers, ends, strict=True)]
        self.regions = [Region(marker[2], start, end) for marker, start, end in regions]
        wanted = {
            marker[2]
            for marker, start, end in regions
            if "3" not in marker[3].split() or any(text.find(mark, start, end) >= 0 for mark in ("__global__", "<<<"))
        }
        wanted = {path for path in wanted if not FRAMEWORK_HEADER.search(path)}  # millions of tokens, all the host's
        self.tokens: list[Token] = []
        self.side_marks: dict[str, set[int]] = {mark: set() for mark in _SIDE_MARKS}  # by the token that follows
        marks = 0
        for marker, start, end in regions:
            for found in _TOKEN.finditer(text, start, end) if marker[2] in wanted else ():
                marks = 0 if found[0] in _STATEMENT_ENDS else marks + (found[0] in _COUNTED_MARKS)
                if marks > MAX_MARKS and self.tokens:
                    raise self.error(len(self.tokens), f"a statement may have at most {MAX_MARKS} of Ascend C's marks")
                if found[0] in _SIDE_MARKS:
                    self.side_marks[found[0]].add(len(self.tokens))
                else:
                    self.tokens.append(Token(found[0], found.start()))
                    if len(self.tokens) > MAX_TOKENS:
                        raise self.error(MAX_TOKENS, f"a source and its headers may have at most {MAX_TOKENS} tokens")

    @property
    def text(self) -> str:
        return self._text

    def __getitem__(self, index: int) -> str:
        """A token's original text, or nothing beyond either end."""
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def find(self, *texts: str) -> list[int]:
        """Where any of these tokens stood originally, in order."""
        return sorted(index for text in texts for index in self._places.get(text, ()))

    def find_in(self, indices: range, *texts: str) -> list[int]:
        found = []
        for places in (self._places.get(text, []) for text in texts):
            found += places[bisect.bisect_left(places, indices.start) : bisect.bisect_left(places, indices.stop)]
        return sorted(found)

    def statement_start(self, index: int) -> int:
        while index > 0 and self[index - 1] not in _STATEMENT_ENDS:
            index -= 1
        return index

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for index, token in enumerate(self.tokens):
            places.setdefault(token.text, []).append(index)
        return places

    def current(self, index: int) -> str:
        token = self.tokens[index]
        return token.text if token.replacement is None else token.replacement

    def spell(self, indices: range) -> str:
        """The tokens on one line. Those that stood together stay together."""
        parts = []
        for index in indices:
            before = self.tokens[index - 1]
            apart = index > indices.start and before.start + len(before.text) < self.tokens[index].start
            parts.append(" " * apart + self.current(index))
        return "".join(parts)

    def replace(self, index: int, text: str) -> None:
        self.tokens[index].replacement = text

    def erase(self, indices: range) -> None:
        for index in indices:
            self.replace(index, " " * len(self[index]) if "\n" not in self[index] else "\n" * self[index].count("\n"))

    def partner(self, index: int) -> int:
        """The bracket that matches the one at `index`, in either direction."""
        if index in self._partners:
            return self._partners[index]
        raise self.error(index, f"this '{self[index]}' has no matching '{(_CLOSERS | _OPENERS)[self[index]]}'")

    @cached_property
    def _partners(self) -> dict[int, int]:
        partners: dict[int, int] = {}
        for opener, closer in _CLOSERS.items():
            unclosed: list[int] = []
            for index in self.find(opener, closer):
                if self[index] == opener:
                    unclosed.append(index)
                    if len(unclosed) > MAX_NESTING:
                        raise self.error(index, f"brackets may be nested at most {MAX_NESTING} deep")
                elif unclosed:
                    partners[index] = unclosed.pop()
                    partners[partners[index]] = index
        return partners

    def angle_partner(self, index: int) -> int:
        """Like `partner`, for the `<` or `>` of a template."""
        own = self[index]
        other, step, skipped = (">", 1, _CLOSERS) if own == "<" else ("<", -1, _OPENERS)
        depth, at = 0, index
        while self[at] not in ("", ";"):
            if self[at] in skipped:
                at = self.partner(at)
            depth += (self[at] == own) - (self[at] == other)
            if depth == 0:
                return at
            at += step
        raise self.error(index, f"this '{own}' has no matching '{other}'")

    def split(self, indices: range) -> list[range]:
        """The parts of a parameter list, without the commas between them."""
        parts, start, at, angles = [], indices.start, indices.start, 0
        while at < indices.stop:
            if self[at] in _CLOSERS:
                at = self.partner(at)
            angles = max(0, angles + (self[at] == "<") - (self[at] == ">"))
            if self[at] == "," and angles == 0:
                parts.append(range(start, at))
                start = at + 1
            at += 1
        return [*parts, range(start, indices.stop)] if indices else []

    def place(self, index: int) -> tuple[str, int]:
        """The token's file and line, or those of the nearest one."""
        position = self.tokens[max(0, min(index, len(self.tokens) - 1))].start
        *_, marker = _MARKER.finditer(self._text, 0, position)
        line = int(marker[1]) + self._text.count("\n", marker.end(), position) - 1
        return _unescaped(marker[2]), line

    def error(self, index: int, message: str) -> CompileError:
        path, line = self.place(index)
        return CompileError(f"{path}:{line}: error: {message}\n")

    def render(self) -> str:
        parts: list[str] = []
        position = 0
        for token in self.tokens:
            if token.replacement is not None:
                parts += self._text[position : token.start], token.replacement
                position = token.start + len(token.text)
        text = "".join([*parts, self._text[position:]])
        for mark in _SIDE_MARKS:
            text = text.replace(mark, " " * len(mark.replace("foothill_", "")))
        return text
