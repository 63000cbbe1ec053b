"""Turns the table of pointer calls into the C API's headers, and into the one that has the intrinsics."""

from foothill.engine.pointer_calls import HEADERS, INTRINSICS, Call

INTRINSIC_MACRO = "FOOTHILL_WITH_{}"  # a source gets only those that it calls, since it may use the others' names


def headers() -> dict[str, str]:
    """By their paths."""
    texts = {
        f"c_api/{header}/{header}.h": _includes("control", source)
        + "".join(_function(name, call) for call in calls for name in call.c_names)
        for header, (source, calls) in HEADERS.items()
    }
    intrinsics = "".join(
        f"#ifdef {INTRINSIC_MACRO.format(name)}\n{_function(name, call)}#endif\n" for name, call in INTRINSICS.items()
    )
    return texts | {"foothill/intrinsics.h": _includes("copies", "shuffles") + intrinsics}


def _includes(*sources: str) -> str:
    return "".join(f'#include "foothill/pointers/{source}.h"\n' for source in dict.fromkeys(sources))


def _function(name: str, call: Call) -> str:
    invocation = f'pointers::{call.function}("{name}", arguments...)'
    body = f'{invocation}, drain_all("{name}");' if name in call.c_names[1:] else f"return {invocation};"
    return f"""
namespace foothill::pointers {{
template <class... Arguments>
FOOTHILL_INLINE auto {name}(Arguments{"&" * call.by_reference}... arguments) {{ {body} }}
}}
using foothill::pointers::{name};
"""
