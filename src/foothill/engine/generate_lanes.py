"""Turns the table of lane-wise instructions into Ascend C's overloads and the engine's loops."""

import re

from foothill.engine import hardware
from foothill.engine.instructions import INSTRUCTIONS, ROUND_MODES, Family, Instruction, Overflow, Types

_REALS = ("half", "bfloat16_t", "float")
_WORKING_TYPES = ("float", "int32_t", "int64_t")  # in the order of Operation's loops


def overloads() -> str:
    names = [(row, name) for row in INSTRUCTIONS for name in (row.name, row.older_name) if name]
    opcodes = ", ".join(f"k{row.name}Operation = {row.opcode}" for row in INSTRUCTIONS)
    return f"""#include "foothill/vector.h"

namespace foothill {{
constexpr uint32_t {opcodes};
}}

namespace AscendC {{

enum class RoundMode : uint8_t {{ {", ".join(ROUND_MODES)} }};
{"".join(_forms(row, name) for row, name in names)}
}}  // namespace AscendC
"""


def _forms(row: Instruction, name: str) -> str:
    """The count, mask and bit-mask forms."""
    source = "U" if row.converts else "T"
    second, operand, scalar = "", "", "0"
    if row.family == Family.BINARY:
        second, operand = f", foothill::Local<{source}> src1", ", src1.operand()"
    elif row.family == Family.CAST:
        second = ", RoundMode roundMode"
    elif row.family != Family.UNARY:
        second, scalar = f", foothill::Scalar<{source}> scalarValue", "foothill::bits_of(scalarValue)"

    mode = "static_cast<uint8_t>(roundMode)" if row.family == Family.CAST else "0"
    params = "BinaryRepeatParams" if row.family == Family.BINARY else "UnaryRepeatParams"
    repeated = f"uint8_t repeatTime, const {params}& repeatParams" + ", bool roundEn = false" * row.rounds
    extent = f"foothill::extent<foothill::Wider<T, {source}>, isSetMask>(mask, repeatTime, repeatParams)"
    repeated_mode = "roundEn && std::is_signed_v<PrimT<T>>" if row.rounds else mode
    counted = ("foothill::Halves<T>",) * 2 if row.counts_halves else ("T", source)
    flag = ", bool isSetMask = true"
    forms = [
        ("", "int32_t count", counted, "foothill::extent(count)", mode)
        if row.converts or name == "Exp"  # whose second template argument selects the high-level function
        else (flag, "int32_t count", counted, "foothill::extent<isSetMask>(count)", mode),
        (flag, f"uint64_t mask, {repeated}", ("T", source), extent, repeated_mode),
        (flag, f"const uint64_t mask[], {repeated}", ("T", source), extent, repeated_mode),
    ]
    # A caller may also name the scalar's type, which is the tensors' element.
    typed_scalar = scalar != "0" and not row.converts
    heads = ["class T, class U"] if row.converts else ["class T", "class T, class U"] if typed_scalar else ["class T"]
    return "".join(
        f"""
template <{head}{flag}>
FOOTHILL_INLINE void {name}(foothill::Local<T> dst, foothill::Local<{source}> src0{second}, {parameters}) {{
  foothill::issue("{name}", foothill::abi::Lanewise{{{row.opcode}, foothill::element_of<{types[0]}>,
      foothill::element_of<{types[1]}>, {mode}, {{dst.operand(), src0.operand(){operand}}}, {scalar}, {extent}}});
}}
"""
        for head in heads
        for flag, parameters, types, extent, mode in forms
    )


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
        f"{sum(1 << ROUND_MODES.index(mode) for mode in types.round_modes)}}};\n"
        for row in INSTRUCTIONS
        for types in row.types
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
    needed = {_working_type(row, types) for types in row.types}
    if row.overflow == Overflow.INTEGER_MODE:
        needed.add("int64_t")  # a result can only saturate if it was computed in full
    loops = ", ".join(
        "{" + ", ".join(f"loop<Formula{formulas.index(step)}, {name}>" for step in _steps(row) if name in needed) + "}"
        for name in _WORKING_TYPES
    )
    flags = (re.search(r"\bd\b", row.arithmetic), row.forwards, row.rectifies, row.rounds)
    return (
        f"constexpr Operation k{row.name}{{Family::k{row.family.name.title()}, "
        f"Overflow::k{row.overflow.name.title().replace('_', '')}, "
        f"{', '.join('true' if flag else 'false' for flag in flags)}, {{{loops}}}}};\n"
    )


def _steps(row: Instruction) -> list[str]:
    return row.arithmetic.split("; ") if row.arithmetic else []


def _number(name: str) -> int:
    return hardware.TYPES.index(name) + 1


def _working_type(row: Instruction, types: Types) -> str:
    """One that holds every value of the source exactly."""
    if types.source in _REALS or (types.destination in _REALS and types.source not in ("int32_t", "int64_t")):
        return "float"
    return "int64_t" if row.family == Family.SHIFT or "int64_t" in (types.source, types.destination) else "int32_t"
