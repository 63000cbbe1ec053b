"""Rewrites what g++ lacks: kernel marks, `<<<>>>`, printf and traps. foothill/prelude.h is the other half."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import Enum

from foothill.toolchain import variables
from foothill.toolchain.launchers import Launcher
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
    launchers: list[Launcher]
    variables: list[str]  # the names of its device variables


_TASK_TYPE = "__foothill_task_type__"
_TILING_KEY = "__foothill_tiling_key__"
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
_TYPE_MARKS = ("__vector__", "__cube__", "__mix__", _TASK_TYPE)
_MARKS = ("__global__", "__schedmode__", _TILING_KEY, *_TYPE_MARKS)
_NOT_PARAMETER_LISTS = ("__attribute__", "__mix__", "__schedmode__", "decltype", "alignas")
_QUALIFIERS = {variables.MARK, "const", "volatile", "struct", "enum", "union", "__restrict", "__restrict__"}
_TYPE_WORDS = {"typename", "class", "auto", "bool", "char", "short", "int", "long", "float", "double"}
_TYPE_WORDS |= {"signed", "unsigned"}


@dataclass(frozen=True)
class _Definition:
    """A kernel's tokens: its first, the brackets of its parameters, and those of its body."""

    start: int
    opening: int
    closing: int
    body: int
    end: int

    @property
    def tokens(self) -> range:
        return range(self.start, self.end)


def rewrite(text: str, current: Pass, *, with_launchers: bool = False, names: Sequence[str] = ()) -> Rewritten:
    """A device pass needs the `names` of the variables that the host's pass found."""
    source = Source(text)
    passes: set[Pass] = set()
    marks, keys = [], {}
    for index, token in enumerate(source.tokens):
        if token.text == "__global__":
            marks.append(index)
        elif token.text == _TILING_KEY:
            keys[index] = _tiling_key(source, index)
        elif token.text == "<<<" and source[index - 1] != "operator":
            _rewrite_launch(source, index)
        elif token.text in ("asm", "__asm__", "__asm"):
            _rewrite_trap(source, index)
        elif token.text == "printf" and current is not Pass.HOST:
            _rewrite_printf(source, index)
        elif token.text == "main" and current is not Pass.HOST:
            source.replace(index, "foothill_main")  # so that the host's code is dropped before it is optimized
    kernels = [kernel for mark in marks if (kernel := _definition(source, mark))]
    launchers: dict[str, Launcher] = {}
    for kernel in kernels:
        # A key that is tested outside every kernel may be tested on behalf of any.
        foreign = [other.tokens for other in kernels if other is not kernel]
        own_keys = {key for index, key in keys.items() if not any(index in tokens for tokens in foreign)}
        launcher = _launcher(source, kernel) if with_launchers else None
        passes |= _rewrite_kernel(source, kernel, current, sorted(own_keys))
        if launcher and launchers.setdefault(launcher.name, launcher) is launcher:
            source.replace(kernel.end, f"}} {launcher.definition}")
    for index, token in enumerate(source.tokens):
        if token.text in _MARKS:
            source.erase(_mark_at(source, index))
    if current is Pass.HOST:
        names = [each.full_name for each in variables.declarators(source) if each.defines and passes]
    ending = variables.host_symbols(names) if current is Pass.HOST else variables.redirect(source, names)
    text = source.render().replace(variables.MARK, " " * len("__gm__"))  # in system headers too, which have no tokens
    return Rewritten(text + ending, passes, list(launchers.values()), list(names))


def _mark_at(source: Source, index: int) -> range:
    takes_arguments = source[index] in ("__mix__", "__schedmode__", _TASK_TYPE) and source[index + 1] == "("
    return range(index, (source.partner(index + 1) if takes_arguments else index) + 1)


def _argument_of(source: Source, mark: int) -> str:
    return source.spell(range(mark + 2, source.partner(mark + 1))) if source[mark + 1] == "(" else ""


def _tiling_key(source: Source, mark: int) -> int:
    """The binary lists a kernel's keys, so they must be known before any code is compiled."""
    literal = re.fullmatch(r"(0[xX][\da-fA-F]{1,16}|0|[1-9]\d{0,19})[uUlL]*", _argument_of(source, mark).strip("( )"))
    if not literal or int(literal[1], 0) >> 64:
        raise source.error(mark, "TILING_KEY_IS takes a 64-bit number, or a macro that stands for one")
    return int(literal[1], 0)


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


def _definition(source: Source, mark: int) -> _Definition | None:
    """The function that a `__global__` marks, or None if it is only declared there."""
    opening = mark
    while source[opening] != "(" or source[opening - 1] in _NOT_PARAMETER_LISTS:
        if source[opening] in ("", ";", "{"):
            raise source.error(mark, "__global__ must mark a function")
        opening = (source.partner(opening) if source[opening] == "(" else opening) + 1
    closing = body = source.partner(opening)
    while source[body] not in ("", ";", "{"):
        body += 1
    if source[body] != "{":
        return None
    start = mark
    while source[start - 1] not in ("", ";", "{", "}"):
        start -= 1
    return _Definition(start, opening, closing, body, source.partner(body))


def _launcher(source: Source, kernel: _Definition) -> Launcher | None:
    """Templates have none, since a C function cannot choose their arguments."""
    if any(source[index] == "template" for index in range(kernel.start, kernel.opening)):
        return None
    parts = source.split(range(kernel.opening + 1, kernel.closing))
    parameters = [source.spell(part).partition("=")[0] for part in parts]
    name = source.spell(_name_ending_at(source, kernel.opening - 1))
    return Launcher(name, [each for each in parameters if each != "void"])


def _rewrite_kernel(source: Source, kernel: _Definition, current: Pass, tiling_keys: list[int]) -> set[Pass]:
    """On the host, the body becomes a launch. On the device, it enrols the kernel in the image."""
    start, opening, closing, body, end = astuple(kernel)
    cores, mixed = _cores(source, kernel.tokens)
    parameters = [] if source.spell(range(opening + 1, closing)) == "void" else _names(source, opening, closing)
    types = ", ".join(f"decltype({name}){pack}" for name, pack in parameters)
    identity = f"void({types}), &{_own_name(source, start, opening)}"
    if current is Pass.HOST:
        source.erase(range(body + 1, end))
        arguments = ", ".join(name + pack for name, pack in parameters)
        source.replace(body, f"{{ ::foothill::launch<{identity}>({arguments});")
    elif current in cores.passes:
        mode = next((_argument_of(source, at) for at in range(start, body) if source[at] == "__schedmode__"), "0")
        traits = [cores.cube, cores.vector, str(mixed).lower(), f"({mode})", *(f"{key}u" for key in tiling_keys)]
        source.replace(body, f"{{ (void)::foothill::enrolled<{identity}, {', '.join(map(str, traits))}>;")
    else:
        source.erase(range(body + 1, end))
    return cores.passes


def _cores(source: Source, definition: range) -> tuple[Cores, bool]:
    """A block's cores, and whether they were given as a ratio."""
    for index in definition:
        if source[index] in _TYPE_MARKS:
            mark = "".join(source[at] for at in _mark_at(source, index))
            if mark not in _CORES:
                known = "(0, 1), (1, 0), (1, 1) or (1, 2)" if source[index] == "__mix__" else "a KERNEL_TYPE_ name"
                raise source.error(index, f"the kernel's type must be {known}")
            return _CORES[mark], "mix" in mark.lower()
    return _CORES["__vector__"], False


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
