"""The headers of the high-level functions."""

import dataclasses
from collections.abc import Iterator
from enum import Enum

from foothill.engine import routines
from foothill.engine.routines.declarations import Routine, Side, host, kernel
from foothill.engine.routines.prototypes import Parameter, Prototype
from foothill.engine.routines.records import CHOICES, RECORDS, Choice, Record, Tiling


def headers() -> dict[str, str]:
    routines.load()
    tilings = [record for record in RECORDS if issubclass(record, Tiling)]
    others = [record for record in RECORDS if record not in tilings]
    files = {
        "foothill/records.h": "#include <cstdint>\n\n"
        + _within("AscendC", *map(_enum, CHOICES), *map(_struct, others))
        + _within("AscendC::tiling", *map(_struct, tilings))
        + "".join(f"using AscendC::tiling::{record.__name__};\n" for record in tilings),
        "adv_api/kernel_api.h": '#include "foothill/kernel_call.h"\n#include "foothill/records.h"\n\n'
        + _within("AscendC", *kernel.definitions, *_functions(kernel)),
        "foothill/tiling_functions.h": '#include "foothill/host_call.h"\n#include "foothill/records.h"\n\n'
        + _within("optiling", *map(_accessors, tilings))
        + _within("AscendC", *host.definitions, *_functions(host)),
    }
    for side, whole in (kernel, "kernel_operator.h"), (host, "tiling/tiling_api.h"):
        files |= {f"{top}/{name}.h": f'#include "{whole}"\n' for name in side.headers for top in ("adv_api", "lib")}
    return files


def _within(namespace: str, *parts: str) -> str:
    return "\n\n".join([f"namespace {namespace} {{", *parts, f"}}  // namespace {namespace}\n\n"])


def _enum(choice: type[Choice]) -> str:
    members = ", ".join(f"{name} = {member.value}" for name, member in choice.__members__.items())
    return f"{choice.spelling} {choice.__name__}{' : uint8_t' * choice.narrow} {{ {members} }};"


def _literal(value: object) -> str:
    return f"{type(value).__name__}::{value.name}" if isinstance(value, Enum) else str(value).lower()


def _struct(record: type[Record]) -> str:
    names = record.c_types()
    fields = [f"{names[each.name][0]} {each.name} = {_literal(each.default)}" for each in dataclasses.fields(record)]
    rows = [f"{field};" for field in fields]
    if record.constructor:
        initializers = ", ".join(f"{name}({name})" for name in names)
        rows.append(f"constexpr {record.__name__}({', '.join(fields)}) : {initializers} {{}}")
    return "\n  ".join([f"struct {record.__name__} {{", *rows]) + "\n};"


def _accessors(tiling: type[Tiling]) -> str:
    name, fields = tiling.__name__, tiling.c_types()
    return "\n".join(
        [
            f"BEGIN_TILING_DATA_DEF({name})",
            *(f"TILING_DATA_FIELD_DEF({spelling}, {field});" for field, (spelling, _) in fields.items()),
            "END_TILING_DATA_DEF;",
            f"inline ::{name} foothill_get({name}& from) {{",
            f"  return {{{', '.join(f'from.get_{field}()' for field in fields)}}};\n}}",
            f"inline void foothill_set({name}& to, const ::{name}& from) {{",
            f"  {' '.join(f'to.set_{field}(from.{field});' for field in fields)}\n}}",
        ]
    )


def _functions(side: Side) -> Iterator[str]:
    for key, routine in side.routines.items():
        for text in routine.prototypes:
            for prototype in Prototype.parse(text).overloads(routine.optional):
                yield _function(side, key, routine, prototype)
                if side is host:
                    yield from _with_accessors(prototype)


def _function(side: Side, key: str, routine: Routine, prototype: Prototype) -> str:
    given = {"&" * each.is_result + each.name: _expression(each) for each in prototype.parameters}
    others = {each.name: each.name for each in prototype.template if not each.is_type} | dict(routine.extra)
    if "tmp" in routine.annotations and "tmp" not in given:
        others["tmp"] = "foothill::described(foothill::rest_of_ub())"
    returns = prototype.result != "void"
    if returns:
        others["&result"] = "result"
    layout = f"{key}|{' '.join(given)}|{' '.join(others)}"
    values = ", ".join(f"foothill::value_of({expression})" for expression in (given | others).values())
    call = f'foothill::call_{"card" if side is host else "engine"}("{prototype.name}", "{layout}", {{{values}}});'
    if any("LocalTensor" in each.type for each in prototype.parameters):
        call = f"if (g_coreType != AIC) {call}"
    body = [f"{prototype.result} result{{}};", call, "return result;"] if returns else [call]
    return "\n  ".join([f"{prototype} {{", *body]) + "\n}"


def _expression(parameter: Parameter) -> str:
    if "LocalTensor" in parameter.type:
        return f"foothill::described({parameter.name})"
    if "TensorShape" in parameter.type:
        return f"{parameter.name}.GetDims()"
    if "PlatformAscendC" in parameter.type:
        return f"{parameter.name}.GetCurNpuArch()"
    return f"{parameter.name}, {parameter.length}" if parameter.length else parameter.name


def _with_accessors(prototype: Prototype) -> Iterator[str]:
    """The twin of a function that fills in a tiling struct, for that struct's class in namespace optiling."""
    tilings = {f"{record.__name__}&" for record in RECORDS if issubclass(record, Tiling)}
    for filled in (each for each in prototype.parameters if each.type in tilings):
        changed = [
            each._replace(type=f"optiling::{each.type}") if each is filled else each for each in prototype.parameters
        ]
        passed = ", ".join("plain" if each is filled else each.name for each in prototype.parameters)
        returns = prototype.result != "void"
        yield (
            "\n  ".join(
                [
                    f"{dataclasses.replace(prototype, parameters=tuple(changed))} {{",
                    f"auto plain = foothill_get({filled.name});",
                    f"{'auto result = ' * returns}{prototype.name}({passed});",
                    f"foothill_set({filled.name}, plain);",
                    *["return result;"] * returns,
                ]
            )
            + "\n}"
        )
