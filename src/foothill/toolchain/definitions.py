"""Finds the kernels among a file's tokens, and takes their declarations apart."""

import bisect
from dataclasses import dataclass
from operator import attrgetter

from foothill.toolchain import variables
from foothill.toolchain.tokens import DEVICE_MARK, HOST_MARK, Source, is_name

WORKSPACE_MARK = "__kfc_workspace__"
NOT_PARAMETER_LISTS = ("__attribute__", "__mix__", "__schedmode__", "decltype", "alignas")
_QUALIFIERS = {"const", "volatile", "struct", "enum", "union", "__restrict", "__restrict__"}
_QUALIFIERS |= {variables.MARK, WORKSPACE_MARK}
_TYPE_WORDS = {"typename", "class", "auto", "bool", "char", "short", "int", "long", "float", "double"}
_TYPE_WORDS |= {"signed", "unsigned"}
_BEFORE_A_BODY = (")", "}", "const", "noexcept", "override", "final")
_NEEDED_BY_THE_HOST = ("__global__", "constexpr", "consteval", "auto")


@dataclass(frozen=True)
class Definition:
    """A kernel's name and tokens: its first, the brackets of its parameters, and those of its body."""

    name: str
    start: int
    opening: int
    closing: int
    body: int
    end: int

    @property
    def tokens(self) -> range:
        return range(self.start, self.end)


def kernels(source: Source) -> list[Definition]:
    return [kernel for mark in source.find("__global__") if (kernel := _definition(source, mark))]


def device_bodies(source: Source) -> list[range]:
    """What is inside the braces of each `__aicore__` function that the host can need for neither a type nor a value."""
    bodies = []
    for mark in source.side_marks[DEVICE_MARK]:
        body = mark
        while source[body] not in ("", ";") and not (source[body] == "{" and source[body - 1] in _BEFORE_A_BODY):
            body = (source.partner(body) if source[body] in ("(", "{") else body) + 1
        head = range(source.statement_start(mark), body)
        needed = any(source[at] in _NEEDED_BY_THE_HOST or at in source.side_marks[HOST_MARK] for at in head)
        if source[body] == "{" and source[mark - 1] not in ("]", ")") and not needed:  # nor is it a lambda
            bodies.append(range(body + 1, source.partner(body)))
    return bodies


class Kernels:
    """A file's kernels, and the marks that stand for each."""

    def __init__(self, source: Source) -> None:
        self.all = kernels(source)
        self._source = source
        self._outside: dict[str, list[int]] = {}

    def marks_for(self, kernel: Definition, mark: str) -> list[int]:
        """A mark that stands outside every kernel may stand there on behalf of any. A kernel's own come first."""
        if mark not in self._outside:
            self._outside[mark] = [at for at in self._source.find(mark) if not self.around(at)]
        return self._source.find_in(kernel.tokens, mark) + self._outside[mark]

    def around(self, index: int) -> Definition | None:
        """The kernel that a token is in."""
        following = bisect.bisect_right(self.all, index, key=attrgetter("start"))
        return self.all[following - 1] if following and index < self.all[following - 1].end else None


def arguments_of(source: Source, mark: int) -> range:
    """The tokens in the parentheses after a mark, if it has any."""
    return range(mark + 2, source.partner(mark + 1)) if source[mark + 1] == "(" else range(0)


def name_ending_at(source: Source, last: int) -> range:
    """The tokens of a name such as `::ns::kernel<T, 2>`, or of an expression in parentheses."""
    at = last
    if source[at] == ")":
        return range(source.partner(at), last + 1)
    while True:
        if source[at] == ">":
            at = source.angle_partner(at) - 1
        if not is_name(source[at]):
            raise source.error(last + 1, "expected the name of a kernel before this")
        at -= source[at - 1] == "template"
        if source[at - 1] != "::":
            return range(at, last + 1)
        at -= 2
        if source[at] in ("return", "else", "do", "void") or not (source[at] == ">" or is_name(source[at])):
            return range(at + 1, last + 1)


def parameters_after(source: Source, mark: int) -> int:
    """The bracket that opens the parameters of the function that a mark belongs to."""
    opening = mark
    while source[opening] != "(" or source[opening - 1] in NOT_PARAMETER_LISTS:
        if source[opening] in ("", ";", "{"):
            raise source.error(mark, "__global__ must mark a function")
        opening = (source.partner(opening) if source[opening] == "(" else opening) + 1
    return opening


def _definition(source: Source, mark: int) -> Definition | None:
    """The function that a `__global__` marks, or None if it is only declared there."""
    opening = parameters_after(source, mark)
    closing = body = source.partner(opening)
    while source[body] not in ("", ";", "{"):
        body += 1
    if source[body] != "{":
        return None
    name = source.spell(name_ending_at(source, opening - 1))
    return Definition(name, source.statement_start(mark), opening, closing, body, source.partner(body))


def own_name(source: Source, kernel: Definition) -> str:
    """How the kernel names itself from within: with its template's parameters as arguments."""
    for index in range(kernel.start, kernel.opening):
        if source[index] == "template" and source[index + 1] == "<" and source[kernel.opening - 1] != ">":
            parameters = parameter_names(source, index + 1, source.angle_partner(index + 1))
            return f"{kernel.name}<{', '.join(each + pack for each, pack in parameters)}>"
    return kernel.name


def parameter_names(source: Source, opening: int, closing: int) -> list[tuple[str, str]]:
    """Each parameter's name, and `...` if it is a pack. A parameter without a name is given one."""
    names = []
    for part in source.split(range(opening + 1, closing)):
        words: list[int] = []  # the declaration's outer tokens, without attributes, bounds and its default
        at = part.start
        while at < part.stop and source[at] != "=":
            if source[at] == "__attribute__" and source[at + 1] == "(":
                at = source.partner(at + 1)
            elif source[at] == "[":
                at = source.partner(at)
            else:
                at = source.angle_partner(at) if source[at] == "<" else source.partner(at) if source[at] == "(" else at
                words.append(at)
            at += 1
        if not words:
            raise source.error(opening, "expected a parameter in this list")
        *before, last = [source[word] for word in words]
        named = is_name(last) and last not in _TYPE_WORDS | _QUALIFIERS
        if not (named and set(before) - _QUALIFIERS and before[-1] != "::"):
            source.replace(words[-1], f"{last} foothill_{words[-1]}")
            last = f"foothill_{words[-1]}"
        names.append((last, "..." * any(source[word] == "..." for word in words)))
    return names
