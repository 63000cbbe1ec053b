"""The lane-wise vector instructions. A row yields its Ascend C overloads, its type check and the engine's loops."""

from dataclasses import dataclass
from enum import Enum


class Family(Enum):
    """What a call takes after its destination."""

    UNARY = "a tensor `a`"
    BINARY = "two tensors, `a` and `b`"
    SCALAR = "a tensor `a` and a scalar `b`"
    SHIFT = "a tensor `a` and a number of bits `b`"
    CAST = "a tensor `a` and a rounding mode"


class Overflow(Enum):
    """What decides whether an integer result saturates or wraps."""

    NEVER = "it wraps"
    INTEGER_MODE = "SaturationMode::INT, which starts off"
    CAST_MODE = "SaturationMode::CAST, which starts on"


ROUND_MODES = ("CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD")


@dataclass(frozen=True)
class Types:
    source: str
    destination: str
    round_modes: tuple[str, ...] = ROUND_MODES[:1]


@dataclass(frozen=True)
class Instruction:
    opcode: int  # stored in kernel binaries, so never changed or used again
    name: str
    family: Family
    types: tuple[Types, ...]
    # C++ for one lane, with the functions of lanes.h; `d` is the destination's old value. Half is computed in float.
    # After a semicolon, `r` is the value so far, rounded to the wider of the two types.
    arithmetic: str
    overflow: Overflow = Overflow.NEVER
    older_name: str = ""
    forwards: bool = False  # a repeat's result may be the next one's `b`
    rectifies: bool = False  # negative results become 0 after their conversion
    counts_halves: bool = False  # its count form takes 32-bit integers too, as twice as many 16-bit ones
    rounds: bool = False  # its forms with repeats take `roundEn`, which the arithmetic sees as `rounds`

    @property
    def converts(self) -> bool:
        return any(types.source != types.destination for types in self.types)


def _same(*names: str) -> tuple[Types, ...]:
    return tuple(Types(name, name) for name in names)


_REAL = _same("half", "float")
_ARITHMETIC = _REAL + _same("int16_t", "int32_t")
_RECTIFIED = _REAL + _same("int16_t")
_BITS = _same("int16_t", "uint16_t")
_SHIFTED = _BITS + _same("int32_t", "uint32_t")
_ACCUMULATED = (*_REAL, Types("half", "float"))
_NARROWED = (Types("half", "int8_t"), Types("int16_t", "int8_t"), Types("float", "half"))
_TO_BYTES = (Types("half", "int8_t"), Types("half", "uint8_t"))

_DIRECTED, _DIRECTED_OR_NONE = ROUND_MODES[1:6], ROUND_MODES[:6]
_CASTS = (
    *(Types(source, "half") for source in ("int4b_t", "int8_t", "uint8_t")),
    *(Types(source, "float") for source in ("int16_t", "half", "bfloat16_t")),
    *(Types("half", destination, _DIRECTED_OR_NONE) for destination in ("int4b_t", "int8_t", "uint8_t")),
    *(Types("half", destination, _DIRECTED) for destination in ("int16_t", "int32_t")),
    *(Types("float", destination, _DIRECTED) for destination in ("int16_t", "int32_t", "int64_t", "bfloat16_t")),
    Types("float", "float", _DIRECTED),  # to a whole number
    Types("float", "half", ROUND_MODES),
    Types("bfloat16_t", "int32_t", _DIRECTED),
    Types("int16_t", "half", _DIRECTED_OR_NONE),
    Types("int32_t", "half", ROUND_MODES),  # times the scale of SetDeqScale, and in any mode to nearest
    Types("int32_t", "float", _DIRECTED_OR_NONE),
    Types("int32_t", "int16_t"),
    Types("int32_t", "int64_t"),
    Types("int64_t", "int32_t"),
    Types("int64_t", "float", _DIRECTED),
)

_INTEGER, _CAST = Overflow.INTEGER_MODE, Overflow.CAST_MODE

INSTRUCTIONS = (
    Instruction(1, "Add", Family.BINARY, _ARITHMETIC, "a + b", _INTEGER, forwards=True),
    Instruction(2, "Sub", Family.BINARY, _ARITHMETIC, "a - b", _INTEGER, forwards=True),
    Instruction(3, "Mul", Family.BINARY, _ARITHMETIC, "a * b", _INTEGER, forwards=True),
    Instruction(4, "Adds", Family.SCALAR, _ARITHMETIC, "a + b", _INTEGER),
    Instruction(5, "Muls", Family.SCALAR, _ARITHMETIC, "a * b", _INTEGER),
    Instruction(6, "Div", Family.BINARY, _REAL, "a / b"),
    Instruction(7, "Max", Family.BINARY, _ARITHMETIC, "larger(a, b)", forwards=True),
    Instruction(8, "Min", Family.BINARY, _ARITHMETIC, "smaller(a, b)", forwards=True),
    Instruction(9, "Maxs", Family.SCALAR, _ARITHMETIC, "larger(a, b)"),
    Instruction(10, "Mins", Family.SCALAR, _ARITHMETIC, "smaller(a, b)"),
    Instruction(11, "LeakyRelu", Family.SCALAR, _REAL, "has_sign(a) ? a * b : a"),
    Instruction(12, "Relu", Family.UNARY, _REAL + _same("int32_t"), "relu(a)"),
    Instruction(13, "Abs", Family.UNARY, _REAL, "magnitude(a)"),
    Instruction(14, "Exp", Family.UNARY, _REAL, "exponential(a)"),
    Instruction(15, "Ln", Family.UNARY, _REAL, "logarithm(a)"),
    Instruction(16, "Sqrt", Family.UNARY, _REAL, "square_root(a)"),
    # A card only approximates these two.
    Instruction(17, "Reciprocal", Family.UNARY, _REAL, "1 / a"),
    Instruction(18, "Rsqrt", Family.UNARY, _REAL, "1 / square_root(a)"),
    Instruction(19, "Not", Family.UNARY, _BITS, "~a"),
    Instruction(20, "And", Family.BINARY, _BITS, "a & b", counts_halves=True),
    Instruction(21, "Or", Family.BINARY, _BITS, "a | b", counts_halves=True),
    # The manual has signed types keep their sign, but the vendor's kernels rely on shifting bits into it.
    Instruction(22, "ShiftLeft", Family.SHIFT, _SHIFTED, "a * (W{1} << b)"),
    Instruction(23, "ShiftRight", Family.SHIFT, _SHIFTED, "((2 * a >> b) + rounds) >> 1", rounds=True),
    # None of these is fused: the manual's tables show each product overflowing by itself.
    Instruction(24, "Axpy", Family.SCALAR, _ACCUMULATED, "a * b; r + d"),
    Instruction(25, "MulAddDst", Family.BINARY, _ACCUMULATED, "a * b; r + d"),
    Instruction(26, "FusedMulAdd", Family.BINARY, _REAL, "a * d; r + b"),
    Instruction(27, "MulAddRelu", Family.BINARY, _REAL, "a * d; relu(r + b)", older_name="FusedMulAddRelu"),
    Instruction(28, "AddRelu", Family.BINARY, _RECTIFIED, "a + b; relu(r)", _INTEGER, forwards=True),
    Instruction(29, "SubRelu", Family.BINARY, _RECTIFIED, "a - b; relu(r)", _INTEGER, forwards=True),
    Instruction(30, "AddReluCast", Family.BINARY, _NARROWED, "a + b; r > 0 ? r : 0", _CAST),
    Instruction(31, "SubReluCast", Family.BINARY, _NARROWED, "a - b; r > 0 ? r : 0", _CAST),
    Instruction(32, "MulCast", Family.BINARY, _TO_BYTES, "a * b; r", _CAST),
    Instruction(33, "AddDeqRelu", Family.BINARY, (Types("int32_t", "half"),), "a + b", rectifies=True),
    Instruction(34, "Cast", Family.CAST, _CASTS, "", _CAST),
)
