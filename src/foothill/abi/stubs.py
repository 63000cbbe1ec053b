"""Generates the exported functions. Each packs its arguments into words and hands them to the client."""

from collections.abc import Iterable

from foothill.abi import id_of
from foothill.abi.ctype import FormatType, StringType
from foothill.abi.function import VOID, Function
from foothill.abi.structs import StructType


def render(functions: Iterable[Function], headers: Iterable[str]) -> str:
    """A C++ source file. It includes the headers, so the compiler checks each stub against its declaration."""
    includes = "".join(f'#include "{path}"\n' for path in [*headers, "stub.h"])
    return f'{includes}\nextern "C" {{\n' + "".join(map(_stub, functions)) + "}\n"


def _stub(function: Function) -> str:
    words = ", ".join(
        f"foothill::word({'&' * isinstance(ctype, StructType)}{name})" for name, ctype in function.parameters
    )
    result = function.result
    if isinstance(result, StringType):
        kind = "kThreadText" if result.per_thread else "kStaticText"
    else:
        kind = "kStatus" if function.returns_status else "kValue"
    call = f"foothill::call({function.id}u, foothill::Result::{kind}, {{{words}}})"
    if function.adopts:
        call = f"(foothill::distrust_handles(), {call})"
    elif (posting := function.posting) and posting.destroyer == function.name:
        call = f"foothill::destroy({function.id}u, {words})"
    elif posting:
        arrays = ", ".join(f"{{{function.parameters[at][0]}, {length}, {size}}}" for at, length, size in posting.arrays)
        call = f"foothill::create({function.id}u, {id_of(posting.destroyer)}u, {{{words}}}, {{{arrays}}})"
    statement = call if result is VOID else f"return foothill::from_word<{result.spelling}>({call})"
    for name, ctype in function.parameters:
        if isinstance(ctype, FormatType):
            filling = f"va_list rest; va_start(rest, {name}); foothill::Filled text({name}, rest); va_end(rest)"
            statement = f"{filling}; {statement}"
    return f"FOOTHILL_EXPORT {function.prototype} {{ {statement}; }}\n"
