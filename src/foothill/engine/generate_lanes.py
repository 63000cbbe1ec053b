"""Turns the table of lane-wise instructions into Ascend C's overloads and the engine's loops."""

import re

from foothill.engine import hardware
from foothill.engine.instructions import (
    INSTRUCTIONS,
    ROUND_MODES,
    Family,
    Instruction,
    Overflow,
    Types,
    keeps_subnormals,
)

_REALS = ("half", "bfloat16_t", "float")
_WORKING_TYPES = ("float", "int32_t", "int64_t")  # in the order of Operation's loops


def overloads() -> str:
    opcodes = ", ".join(f"k{row.name}Operation = {row.opcode}" for row in INSTRUCTIONS)
    older = "".join(_forms(row, name, newer=False) for row in INSTRUCTIONS if row.types for name in _names(row))
    newer = "".join(_forms(row, name, newer=True) for row in INSTRUCTIONS for name in _names(row))
    return f"""#include "foothill/vector.h"

namespace foothill {{
constexpr uint32_t {opcodes};
}}

namespace AscendC {{
enum class RoundMode : uint8_t {{ {", ".join(ROUND_MODES)} }};
#if FOOTHILL_3510
{"".join(_config(row) for row in INSTRUCTIONS if row.algorithms)}{newer}
#else
{older}
#endif
}}  // namespace AscendC
"""


def _names(row: Instruction) -> list[str]:
    return [name for name in (row.shifts_by or row.name, row.older_name) if name]


def _config(row: Instruction) -> str:
    return f"""
enum class {row.name}Algo {{ {", ".join(row.algorithms)} }};
struct {row.name}Config {{ {row.name}Algo algo = {row.name}Algo::INTRINSIC; }};
inline constexpr {row.name}Config DEFAULT_{row.name.upper()}_CONFIG{{}};
"""


def _forms(row: Instruction, name: str, newer: bool) -> str:
    """The count, mask and bit-mask forms, as dav-2201 has them or as dav-3510 does."""
    source = "U" if row.converts else "T"
    second, operand, scalar = "", "", "0"
    if row.family == Family.BINARY:
        second, operand = f", foothill::Local<{'U' if row.shifts_by else source}> src1", ", src1.operand()"
    elif row.family == Family.CAST:
        second = ", RoundMode roundMode"
    elif row.family != Family.UNARY:
        second, scalar = f", foothill::Scalar<{source}> scalarValue", "foothill::bits_of(scalarValue)"
    mode, config = "static_cast<uint8_t>(roundMode)" if row.family == Family.CAST else "0", ""
    if newer and row.algorithms:
        config = f", const {row.name}Config& config = DEFAULT_{row.name.upper()}_CONFIG"
        mode = " || ".join(
            f"config.algo == {row.name}Algo::{each}" for each in filter(keeps_subnormals, row.algorithms)
        )
    params = "BinaryRepeatParams" if row.family == Family.BINARY else "UnaryRepeatParams"
    repeated = f"uint8_t repeatTime, const {params}& repeatParams" + ", bool roundEn = false" * row.rounds
    extent = f"foothill::extent<foothill::Wider<T, {source}>, isSetMask>(mask, repeatTime, repeatParams)"
    repeated_mode = "roundEn && std::is_signed_v<PrimT<T>>" if row.rounds else mode
    types = ("foothill::Bits<T>",) * 2 if newer and row.bitwise else ("T", source)
    counted = ("foothill::Halves<T>",) * 2 if row.counts_halves and not newer else types
    flag = ", bool isSetMask = true"
    # The second template argument of a counted Exp selects the high-level function.
    counted_flag = "" if row.converts or config or row.name == "Exp" else flag
    counted_extent = f"foothill::extent{'<isSetMask>' * (counted_flag != '' and not newer)}(count)"
    forms = [
        (counted_flag + config, "int32_t count", counted, counted_extent, mode),
        (flag + config, f"uint64_t mask, {repeated}", types, extent, repeated_mode),
        (flag + config, f"const uint64_t mask[], {repeated}", types, extent, repeated_mode),
    ][: 1 if row.counted else 3]
    heads = ["class T, class U" if row.converts or row.shifts_by else "class T"]
    if scalar != "0" and not row.converts:  # a caller may also name the scalar's type, which is the tensors' element
        heads.append("class T, class U")
    flexible = ""
    if newer and row.flexible:
        heads, flexible = heads[1:], "".join(_flexible_form(row, form[1], form[3]) for form in forms)
    same_width = 'static_assert(sizeof(PrimT<T>) == sizeof(PrimT<U>), "src1 must be as wide as src0");'
    return flexible + "".join(
        f"""
template <{head}{flag}>
FOOTHILL_INLINE void {name}(foothill::Local<T> dst, foothill::Local<{source}> src0{second}, {parameters}) {{
  {same_width * bool(row.shifts_by)}
  foothill::issue("{name}", foothill::abi::Lanewise{{{row.opcode}, foothill::element_of<{types[0]}>,
      foothill::element_of<{types[1]}>, {mode}, {{dst.operand(), src0.operand(){operand}}}, {scalar}, {extent}}});
}}
"""
        for head in heads
        for flag, parameters, types, extent, mode in forms
    )


def _flexible_form(row: Instruction, parameters: str, extent: str) -> str:
    return f"""
template <class = BinaryDefaultType, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class T, class First, class Second>
FOOTHILL_INLINE void {row.name}(foothill::Local<T> dst, const First& src0, const Second& src1, {parameters}) {{
  auto [tensor, scalar, scalar_first] = foothill::sort_out<config>("{row.name}", src0, src1);
  static_assert(std::is_same_v<decltype(scalar), PrimT<T>>, "dst must have the type of the source");
  foothill::issue("{row.name}", foothill::abi::Lanewise{{{row.opcode}, foothill::element_of<T>, foothill::element_of<T>,
      scalar_first, {{dst.operand(), tensor.operand()}}, foothill::bits_of(scalar), {extent}}});
}}
"""


def arithmetic() -> str:
    formulas = list(dict.fromkeys(step for row in INSTRUCTIONS for step in _steps(row)))
    structs = "".join(
        f"struct Formula{number} {{\n  template <class W> static W lane([[maybe_unused]] W a, [[maybe_unused]] W b, "
        f"[[maybe_unused]] W d, [[maybe_unused]] W r, [[maybe_unused]] bool rounds) {{ return {formula}; }}\n}};\n"
        for number, formula in enumerate(formulas)
    )
    operations = "".join(_operation(row, formulas) for row in INSTRUCTIONS)
    cases = "".join(
        f"    case {row.opcode} << 16 | {_number(types.destination)} << 8 | {_number(types.source)}: "
        f"return {{&k{row.name}, Width({_WORKING_TYPES.index(_working_type(row, types))}), "
        f"{sum(1 << ROUND_MODES.index(mode) for mode in types.round_modes)}, "
        f"{_flags(types not in row.types, types.needs_count, types.built)}}};\n"
        for row in INSTRUCTIONS
        for types in row.types_on(3510)
    )
    return f"""#include "vector/lanes.h"

namespace foothill::engine {{

{structs}
{operations}
inline Arithmetic find_arithmetic(uint64_t opcode, abi::Type destination, abi::Type source) {{
  switch (opcode << 16 | static_cast<uint32_t>(destination) << 8 | static_cast<uint32_t>(source)) {{
{cases}    default: return {{}};
  }}
}}

}}  // namespace foothill::engine
"""


def _operation(row: Instruction, formulas: list[str]) -> str:
    needed = {_working_type(row, types) for types in row.types_on(3510) if types.built}
    if row.overflow == Overflow.INTEGER_MODE:
        needed.add("int64_t")  # a result can only saturate if it was computed in full
    loops = ", ".join(
        "{" + ", ".join(f"loop<Formula{formulas.index(step)}, {name}>" for step in _steps(row) if name in needed) + "}"
        for name in _WORKING_TYPES
    )
    flags = (re.search(r"\bd\b", row.arithmetic), row.forwards, row.rectifies, row.rounds, row.flexible, row.algorithms)
    return (
        f"constexpr Operation k{row.name}{{Family::k{row.family.name.title()}, "
        f"Overflow::k{row.overflow.name.title().replace('_', '')}, "
        f"{_flags(*flags)}, {{{loops}}}}};\n"
    )


def _flags(*flags: object) -> str:
    return ", ".join("true" if flag else "false" for flag in flags)


def _steps(row: Instruction) -> list[str]:
    return row.arithmetic.split("; ") if row.arithmetic else []


def _number(name: str) -> int:
    return hardware.TYPES.index(name) + 1


def _working_type(row: Instruction, types: Types) -> str:
    """One that holds every value of the source exactly."""
    both = {types.source, types.destination}
    if types.source in _REALS or "int4b_t" in both:
        return "float"
    if types.destination in _REALS and types.source not in ("int32_t", "int64_t"):
        return "float"
    shifts = row.family == Family.SHIFT or row.shifts_by
    return "int64_t" if shifts or both & {"int64_t", "uint64_t", "uint32_t"} else "int32_t"
