"""Device variables: those that a file declares with `__gm__` outside every function and class.

Each device has its own copy in global memory. So in device code the name becomes a reference, which the kernel's entry
binds to an address that follows its arguments. The declaration stays under another name, for its size and first value.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foothill.toolchain.tokens import Source

MARK = "__foothill_gm__"
_INITIAL = "foothill_initial_"
# With one of these, the statement declares a type, a function, a constant or a pointer into global memory.
_OTHER = {"typedef", "using", "template", "const", "constexpr", "__thread", "*", "&", "("}


class Declarator(NamedTuple):
    scope: str  # such as `outer::inner::`
    name: str
    at: int  # its name's token
    end: int  # the statement's semicolon
    defines: bool

    @property
    def full_name(self) -> str:
        return self.scope + self.name


def declarators(source: Source) -> list[Declarator]:
    found = []
    for scope, statement in _outer_statements(source):
        parts = source.split(statement)
        heads = [_head(source, part) for part in parts]
        words = {source[at] for head in heads for at in head}
        has_type_body = words & {"struct", "union", "enum", "class"} and source[heads[0][-1] + 1] == "{"
        if MARK in words and not words & _OTHER and not has_type_body:
            for part, head in zip(parts, heads, strict=True):
                defines = "extern" not in words or any(source[at] == "=" for at in part)
                found.append(Declarator(scope, source[head[-1]], head[-1], statement.stop, defines))
    return found


def _head(source: Source, declarator: range) -> list[int]:
    """Its tokens up to its name, without attributes."""
    head, at = [], declarator.start
    while at < declarator.stop and source[at] not in ("=", "[", "{"):
        if source[at] in ("__attribute__", "alignas") and source[at + 1] == "(":
            at = source.partner(at + 1)
        else:
            head.append(at)
        at += 1
    return head or [declarator.start]


def _outer_statements(source: Source) -> Iterator[tuple[str, range]]:
    """What ends with a semicolon at the level of a namespace, and that namespace."""
    scopes: list[str] = []
    start = at = 0
    while source[at]:
        text = source[at]
        if text == "{":
            before = [source[each] for each in range(start, at)]
            if "namespace" in before or (before[:1] == ["extern"] and len(before) == 2):
                name = "".join(before[before.index("namespace") + 1 :]) if "namespace" in before else ""
                scopes.append(name and f"{name}::")
                start = at + 1
            else:
                at = source.partner(at)
                start = start if source[at + 1] in (";", ",") else at + 1
        elif text in (";", "}") or (at == start and text.lstrip().startswith("#")):
            if text == ";" and any(source[each] == MARK for each in range(start, at)):
                yield "".join(scopes), range(start, at)
            del scopes[len(scopes) - (text == "}") :]
            start = at + 1
        at += 1


def host_symbols(names: Sequence[str]) -> str:
    """For the end of the host's pass: what ties the address of each variable there to its name."""
    kind = "__attribute__((used)) static const Symbol<const volatile void>"
    rows = (f'{kind} symbol_{slot}{{&::{name}, foothill_binary, "{name}"}};' for slot, name in enumerate(names))
    return f"\nnamespace foothill {{ {' '.join(rows)} }}\n"


def redirect(source: Source, names: Sequence[str]) -> str:
    """Rewrites a device pass for the variables that the host's pass sees. Returns the text for its end."""
    records = {}
    for each in declarators(source):
        if each.full_name in names:
            initial = _INITIAL + each.name
            source.replace(each.at, initial)
            reference = f'extern decltype({initial})& {each.name} asm("{_slot(each.full_name)}");'
            source.replace(each.end, f"{source.current(each.end)} {reference}")
            if each.defines:
                records[each.full_name] = f"{{&::{each.scope}{initial}, sizeof(::{each.scope}{initial})}}"
    return "".join(f"\n{_record(name)}{value};" for name, value in records.items())


def table(names: Sequence[str]) -> str:
    """What an image has once for all its variables: their references, how to bind them, and their first values."""
    slots = "".join(f".globl {slot}; .hidden {slot}; {slot}: .zero 8; " for slot in map(_slot, names))
    return f"""
asm(".pushsection .bss; .balign 8; foothill_variables: {slots}.popsection");
extern "C" __attribute__((visibility("hidden"))) uint64_t foothill_variables[];
void foothill::bind_variables(const uint64_t* addresses) {{
  for (int slot = 0; slot < {len(names)}; ++slot) foothill_variables[slot] = addresses[slot];
  asm volatile("" ::: "memory");
}}
{"".join(f"{_record(name)};" for name in names)}
const foothill::Initial* const foothill_initials[] = {{{"".join(f"&{_record_name(name)}, " for name in names)}nullptr}};
"""


def _slot(name: str) -> str:
    return f"device_variable.{name.replace('::', '.')}"


def _record(name: str) -> str:
    """It is weak, since the preprocessor may hide a variable from a device pass."""
    return f'extern "C" __attribute__((weak)) const foothill::Initial {_record_name(name)}'


def _record_name(name: str) -> str:
    return f"foothill_record_{name.encode(errors='surrogateescape').hex()}"
