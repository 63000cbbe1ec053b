"""Rewrites the address spaces of a core's own memories. foothill/arrays.h is the other half.

A variable that is declared in one becomes a type, a record of its size, and a reference to where the engine places
it. A cast to a pointer into one learns to take an offset.
"""

from foothill.engine.hardware import Memory
from foothill.toolchain.inference import outline
from foothill.toolchain.tokens import MEMORY_MARKS, Source, is_name

RECORD = "foothill_array_"
_NOT_A_VARIABLE = {"typedef", "using", "template", "return", "auto", "friend", "operator", "*", "&", "(", ")"}
_BEFORE_AN_EXPRESSION = ("return", "else", "do")
_AFTER_PARAMETERS = ("const", "noexcept", "override", "final", "__attribute__")
_STATEMENT_ENDS = ("", ";", "{", "}")


def rewrite(source: Source) -> None:
    outer: set[tuple[int, str]] = set()
    for mark, memory in MEMORY_MARKS.items():
        for at in sorted(source.side_marks[mark]):
            if statement := _declaration(source, at):
                _rewrite_declaration(source, statement, at, memory, outer)
            else:
                _rewrite_cast(source, at, memory)


def _declaration(source: Source, mark: int) -> range | None:
    """The statement up to its semicolon, if the mark gives an address space to the variable that it declares."""
    start = end = mark
    while source[start - 1] not in (*_STATEMENT_ENDS, ":") and not source[start - 1].lstrip().startswith("#"):
        if source[start - 1] in ("(", "[", "<", ",", "="):
            return None
        start = source.partner(start - 1) if source[start - 1] in (")", "]") else start - 1
    while source[end] not in ("", ";", "}", ")"):
        end = (source.partner(end) if source[end] in ("(", "[", "{") else end) + 1
    if source[end] != ";" or start == end:
        return None
    first = source.split(range(start, end))[0]
    words = [source[at] for at in outline(source, first)]
    is_copy = any(source[at] == "=" for at in first) and not any(source[at] == "[" for at in first)
    return None if _NOT_A_VARIABLE & set(words) or is_copy or len(words) < 2 else range(start, end)


def _scope(source: Source, at: int) -> tuple[int, str]:
    """The brace that encloses a token, and whether that opens a `namespace`, a `class` or a `block`."""
    while source[at] not in ("", "{"):
        at = (source.partner(at) if source[at] == "}" else at) - 1
    start = at
    while source[start - 1] not in _STATEMENT_ENDS:
        start = source.partner(start - 1) if source[start - 1] == ")" else start - 1
    words = [source[each] for each in outline(source, range(start, at))]
    if at < 0 or "namespace" in words or (words[:1] == ["extern"] and "(" not in words):
        return at, "namespace"
    return at, "class" if {"class", "struct", "union"} & set(words) and "(" not in words else "block"


def _rewrite_declaration(
    source: Source, statement: range, mark: int, memory: Memory, outer: set[tuple[int, str]]
) -> None:
    """`outer` collects the names outside of functions, which may be declared twice."""
    brace, scope = _scope(source, statement.start)
    if scope == "class":  # a member lies wherever its object does
        return
    parts, definitions = source.split(statement), ""
    is_extern = any(source[at] == "extern" for at in parts[0])
    for part in parts:
        at = _name(source, part)
        name, is_unsized = source[at], source[at + 1] + source[at + 2] == "[]"
        if is_extern != is_unsized or (is_extern and memory is not Memory.UB):
            raise source.error(at, f"'{name}' needs a size; only an 'extern __ubuf__' array gets one from the launch")
        kind, record = f"foothill_type_{at}", f"{RECORD}{at}_{name}"
        source.replace(at, kind)
        if scope == "block" or (brace, name) not in outer:
            size = "0" if is_unsized else f"sizeof({kind})"
            fields = f'{size}, __alignof__({kind}), {_spelled(memory)}, "{name}"'
            definitions += f" static constexpr ::foothill::abi::Array {record}{{{fields}}}; [[maybe_unused]]"
            definitions += " static thread_local" * (scope == "namespace")  # each block has its own of those
            definitions += f" {kind}& {name} = *({kind}*)::foothill::place(&{record});"
        outer.add((brace, name))
    for at in parts[0]:
        if source[at] in ("static", "extern"):
            source.erase(range(at, at + 1))
    source.replace(mark, f"typedef {source.current(mark)}")
    source.replace(statement.stop, f";{definitions}")


def _name(source: Source, declarator: range) -> int:
    """Also removes empty braces. A guess: they leave the memory as it is, since the vendor's guide writes them."""
    stop = next((at for at in declarator if source[at] in ("=", "{")), declarator.stop)
    words = outline(source, range(declarator.start, stop))
    if not words or _NOT_A_VARIABLE & {source[at] for at in words}:
        raise source.error(declarator.start, "declare pointers apart from the arrays in a core's memory")
    if "".join(source[at] for at in range(stop, declarator.stop)).lstrip("=") not in ("", "{}"):
        raise source.error(stop, f"Foothill does not support an initial value for '{source[words[-1]]}'; assign it")
    source.erase(range(stop, declarator.stop))
    return words[-1]


def _rewrite_cast(source: Source, mark: int, memory: Memory) -> None:
    opening = mark - 1
    while source[opening] in ("const", "volatile"):
        opening -= 1
    address = f"::foothill::Address<{_spelled(memory)}>"
    if source[opening] == "<" and source[opening - 1] == "reinterpret_cast":
        closing = source.angle_partner(opening)
        if source[closing - 1] == "*" and source[closing + 1] == "(" and _is_executed(source, mark):
            end = source.partner(closing + 1)
            source.replace(closing + 1, f"({address}(")
            source.replace(end, f"{source.current(end)}.value())")
    elif source[opening] == "(" and _is_cast(source, opening) and _is_executed(source, mark):
        closing = source.partner(opening)
        source.replace(closing, f"{source.current(closing)}({address})")


def _is_cast(source: Source, opening: int) -> bool:
    """Parentheses around a pointer's type may also be a list of parameters, or belong to a `sizeof`."""
    closing = source.partner(opening)
    before, after = source[opening - 1], source[closing + 1]
    follows_name = is_name(before) and before not in _BEFORE_AN_EXPRESSION
    is_operand = (after[:1].isalnum() or after[:1] in ("_", "(")) and after not in (*_AFTER_PARAMETERS, "nullptr")
    return source[closing - 1] == "*" and is_operand and not follows_name


def _is_executed(source: Source, at: int) -> bool:
    """An image runs no code for the variables of a namespace, so a cast there must stay a constant."""
    return _scope(source, at)[1] != "namespace"


def _spelled(memory: Memory) -> str:
    return f"::foothill::abi::Memory::{memory.name}"
