"""Turns the copies' rules into the engine's `copy_rules.h`."""

import json

from foothill.engine import copy_rules, hardware
from foothill.engine.copy_rules import Form, IdleAtZero, Limit, Multiple, Route, SoundOnlyAt, Within


def header() -> str:
    forms = ", ".join(f"{_name(form)} = {form.value}" for form in Form)
    cases = "".join(
        f"    case route_key({arch}, CopyForm::{_name(row.form)}, Memory::{row.source.name}, "
        f"Memory::{row.destination.name}): return {_route(arch, row)};\n"
        for arch in sorted(copy_rules.ALL)
        for row in copy_rules.routes_of(arch).values()
    )
    registers = " || ".join(
        f"(arch == {arch} && memory == Memory::{memory.name})" for arch, memory in copy_rules.PAD_REGISTERS
    )
    return f"""#include "core/core.h"
#include "foothill/abi/copy.h"

namespace foothill::engine {{

enum class CopyForm : uint8_t {{ {forms} }};

struct CopyRoute {{
  Pipe pipe;  // Pipe::ALL where there is no route
  uint8_t unit_bytes;
  bool gaps_from_start, aligned_in_gm, built, pads_any_tail;
  uint32_t types;  // a bit for each abi::Type
}};

constexpr uint64_t route_key(uint64_t arch, CopyForm form, Memory source, Memory destination) {{
  return arch << 24 | uint64_t(form) << 16 | uint64_t(source) << 8 | uint64_t(destination);
}}

inline CopyRoute find_route(uint64_t key) {{
  switch (key) {{
{cases}    default: return {{Pipe::ALL, 0, false, false, false, false, 0}};
  }}
}}

constexpr bool has_pad_register(uint64_t arch, Memory memory) {{ return {registers}; }}
{"".join(_check(name, limits) for name, limits in copy_rules.LIMITS.items())}
}}  // namespace foothill::engine
"""


def _name(form: Form) -> str:
    return "k" + form.name.title().replace("_", "")


def _route(arch: int, row: Route) -> str:
    names = (copy_rules.OTHER, *hardware.TYPES)
    types = sum(1 << names.index(name) for name in row.types if arch not in copy_rules.LACKING_TYPES.get(name, ()))
    fields = map(json.dumps, (row.unit, row.gaps_from_start, row.aligned_in_gm, row.built, row.pads_any_tail, types))
    return f"{{Pipe::{row.pipe.name}, {', '.join(fields)}}}"


def _check(name: str, limits: tuple[Limit, ...]) -> str:
    return f"""
template <class Fields>
bool check_{name}(Core& core, Origin origin, [[maybe_unused]] const abi::CopyEnds& ends, const Fields& it) {{
{"".join(map(_statement, limits))}  return true;
}}
"""


def _statement(limit: Limit) -> str:
    value, field = f"it.{limit.field}", f'{{"field", "{limit.field}"}}'
    conditions = [limit.when] if limit.when else []
    if limit.archs != copy_rules.ALL:
        conditions.append(" || ".join(f"core.arch() == {arch}" for arch in sorted(limit.archs)))
    match limit:
        case Within():
            action = f'core.require_range(origin, "{limit.field}", {value}, {limit.least}, {limit.most})'
        case Multiple():
            conditions.append(f"{value} % ({limit.divisor}) != 0")
            facts = f'{field}, {{"value", {value}}}, {{"divisor", {limit.divisor}}}, {{"help", "{limit.help}"}}'
            action = f'core.fail("no_multiple", origin, {{{facts}}})'
        case IdleAtZero():
            conditions.append(f"{value} == 0")
            action = f'return core.report("nothing_to_do", origin, {{{field}}}), false'
        case SoundOnlyAt():
            conditions.append(f"{value} != uint64_t({limit.value})")
            facts = f'{field}, {{"value", {value}}}, {{"sound", {limit.value}}}'
            action = f'core.fail("unsound_copy", origin, {{{facts}}})'
    guard = f"if ({' && '.join(f'({each})' if len(conditions) > 1 else each for each in conditions)}) "
    return f"  {guard if conditions else ''}{action};\n"
