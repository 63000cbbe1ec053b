"""Rewrites what g++ lacks: kernel marks, `<<<>>>`, printf and traps. foothill/prelude.h is the other half."""

from dataclasses import dataclass
from enum import Enum

from foothill.toolchain.tokens import Source


class Pass(Enum):
    HOST = "host"
    CUBE = "cube"
    VECTOR = "vector"


@dataclass(frozen=True)
class Cores:
    """How many cores of each kind one block of a kernel takes."""

    cube: int
    vector: int

    @property
    def passes(self) -> set[Pass]:
        return {each for each, count in ((Pass.CUBE, self.cube), (Pass.VECTOR, self.vector)) if count}


@dataclass(frozen=True)
class Rewritten:
    text: str
    passes: set[Pass]  # the device passes that the file's kernels need


_TASK_TYPE = "__foothill_task_type__"
_CORES = {
    "__vector__": Cores(0, 1),
    "__cube__": Cores(1, 0),
    **{f"__mix__({cube},{vector})": Cores(cube, vector) for cube, vector in ((0, 1), (1, 0), (1, 1), (1, 2))},
    **{
        f"{_TASK_TYPE}(KERNEL_TYPE_{name})": Cores(cube, vector)
        for name, cube, vector in (
            *(("AIV_ONLY", 0, 1), ("AIC_ONLY", 1, 0)),
            *(("MIX_AIV_1_0", 0, 1), ("MIX_AIC_1_0", 1, 0), ("MIX_AIC_1_1", 1, 1), ("MIX_AIC_1_2", 1, 2)),
        )
    },
}
_MARKS = ("__global__", "__vector__", "__cube__", "__mix__", _TASK_TYPE)
_NOT_PARAMETER_LISTS = ("__attribute__", "__mix__", "decltype", "alignas")
_QUALIFIERS = {"const", "volatile", "struct", "enum", "union", "__restrict", "__restrict__"}
_TYPE_WORDS = {"typename", "class", "auto", "bool", "char", "short", "int", "long", "float", "double"}
_TYPE_WORDS |= {"signed", "unsigned"}


def rewrite(text: str, current: Pass) -> Rewritten:
    source = Source(text)
    passes: set[Pass] = set()
    kernels = []
    for index, token in enumerate(source.tokens):
        if token.text == "__global__":
            kernels.append(index)
        elif token.text == "<<<" and source[index - 1] != "operator":
            _rewrite_launch(source, index)
        elif token.text in ("asm", "__asm__", "__asm"):
            _rewrite_trap(source, index)
        elif token.text == "printf" and current is not Pass.HOST:
            _rewrite_printf(source, index)
        elif token.text == "main" and current is not Pass.HOST:
            source.replace(index, "foothill_main")  # so that the host's code is dropped before it is optimized
    for index in kernels:
        passes |= _rewrite_kernel(source, index, current)
    for index, token in enumerate(source.tokens):
        if token.text in _MARKS:
            source.erase(_mark_at(source, index))
    return Rewritten(source.render(), passes)


def _mark_at(source: Source, index: int) -> range:
    takes_arguments = source[index] in ("__mix__", _TASK_TYPE) and source[index + 1] == "("
    return range(index, (source.partner(index + 1) if takes_arguments else index) + 1)


def _name_ending_at(source: Source, last: int) -> range:
    """The tokens of a name such as `::ns::kernel<T, 2>`, or of an expression in parentheses."""
    at = last
    if source[at] == ")":
        return range(source.partner(at), last + 1)
    while True:
        if source[at] == ">":
            at = source.angle_partner(at) - 1
        if at < 0 or not source.tokens[at].is_name:
            raise source.error(last + 1, "expected the name of a kernel before this")
        at -= source[at - 1] == "template"
        if source[at - 1] != "::":
            return range(at, last + 1)
        at -= 2
        if source[at] in ("return", "else", "do", "void") or not (source[at] == ">" or source.tokens[at].is_name):
            return range(at + 1, last + 1)


def _rewrite_launch(source: Source, opening: int) -> None:
    closing, at = None, opening + 1
    while source[at] not in ("", ";", "<<<", ")", "]", "}"):  # the last `>>>(`, since a template may end so too
        if [source[at + step] for step in range(4)] == [">", ">", ">", "("]:
            closing = at
        at = (source.partner(at) if source[at] in ("(", "[", "{") else at) + 1
    if closing is None:
        raise source.error(opening, "this '<<<' needs '>>>' and then the kernel's arguments")
    first = _name_ending_at(source, opening - 1).start
    source.replace(first, f"(::foothill::Launch({source.spell(range(opening + 1, closing))}), {source[first]}")
    source.erase(range(opening, closing + 3))
    source.replace(source.partner(closing + 3), "), ::foothill::Launch::status())")


def _rewrite_trap(source: Source, index: int) -> None:
    opening = index + 1 + (source[index + 1] in ("volatile", "__volatile__"))
    if source[opening] == "(" and source[opening + 1].strip('"; ').lower() == "trap":
        source.erase(range(index, source.partner(opening) + 1))
        source.replace(index, "::foothill::trap()")


def _rewrite_printf(source: Source, index: int) -> None:
    """A call to any printf becomes one to the engine's. Declarations and members keep their name."""
    name = _name_ending_at(source, index)
    before = source[name.start - 1]
    is_call = source[index + 1] == "(" and before not in (".", "->")
    is_declaration = before.isidentifier() and before not in ("return", "else", "do")
    if is_call and not is_declaration and {source[at] for at in name} <= {"::", "std", "AscendC", "printf"}:
        source.erase(name)
        source.replace(index, "::foothill::print")


def _rewrite_kernel(source: Source, mark: int, current: Pass) -> set[Pass]:
    """On the host, the body becomes a launch. On the device, it enrols the kernel in the image."""
    opening = mark
    while source[opening] != "(" or source[opening - 1] in _NOT_PARAMETER_LISTS:
        if source[opening] in ("", ";", "{"):
            raise source.error(mark, "__global__ must mark a function")
        opening = (source.partner(opening) if source[opening] == "(" else opening) + 1
    closing = body = source.partner(opening)
    while source[body] not in ("", ";", "{"):
        body += 1
    if source[body] != "{":
        return set()
    start = mark
    while source[start - 1] not in ("", ";", "{", "}"):
        start -= 1

    end = source.partner(body)
    cores = _cores(source, range(start, end))
    parameters = [] if source.spell(range(opening + 1, closing)) == "void" else _names(source, opening, closing)
    types = ", ".join(f"decltype({name}){pack}" for name, pack in parameters)
    identity = f"void({types}), &{_own_name(source, start, opening)}"
    if current is Pass.HOST:
        source.erase(range(body + 1, end))
        arguments = ", ".join(name + pack for name, pack in parameters)
        source.replace(body, f"{{ ::foothill::launch<{identity}>({arguments});")
    elif current in cores.passes:
        source.replace(body, f"{{ (void)::foothill::enrolled<{identity}, {cores.cube}, {cores.vector}>;")
    else:
        source.erase(range(body + 1, end))
    return cores.passes


def _cores(source: Source, definition: range) -> Cores:
    for index in definition:
        if source[index] in _MARKS and source[index] != "__global__":
            mark = "".join(source[at] for at in _mark_at(source, index))
            if mark not in _CORES:
                known = "(0, 1), (1, 0), (1, 1) or (1, 2)" if source[index] == "__mix__" else "a KERNEL_TYPE_ name"
                raise source.error(index, f"the kernel's type must be {known}")
            return _CORES[mark]
    return _CORES["__vector__"]


def _own_name(source: Source, start: int, opening: int) -> str:
    """How the kernel names itself from within: with its template's parameters as arguments."""
    name = source.spell(_name_ending_at(source, opening - 1))
    for index in range(start, opening):
        if source[index] == "template" and source[index + 1] == "<" and source[opening - 1] != ">":
            parameters = _names(source, index + 1, source.angle_partner(index + 1))
            return f"{name}<{', '.join(each + pack for each, pack in parameters)}>"
    return name


def _names(source: Source, opening: int, closing: int) -> list[tuple[str, str]]:
    """Each parameter's name, and `...` if it is a pack. A parameter without a name is given one."""
    names = []
    for part in source.split(range(opening + 1, closing)):
        words: list[int] = []  # the declaration's outer tokens, without attributes, bounds and its default
        at = part.start
        while at < part.stop and source[at] != "=":
            if source[at] == "__attribute__":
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
        named = last.isidentifier() and last not in _TYPE_WORDS | _QUALIFIERS
        if not (named and set(before) - _QUALIFIERS and before[-1] != "::"):
            source.replace(words[-1], f"{last} foothill_{words[-1]}")
            last = f"foothill_{words[-1]}"
        names.append((last, "..." * any(source[word] == "..." for word in words)))
    return names
