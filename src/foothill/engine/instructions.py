"""The lane-wise vector instructions. A row yields its Ascend C overloads, its type check and the engine's loops."""

from dataclasses import dataclass, replace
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
    built: bool = True

    @property
    def needs_count(self) -> bool:
        """Whether the forms with repeats lack it. That does not hold for Cast."""
        return self.source == self.destination and self.source in ("int8_t", "uint8_t", "int64_t", "uint64_t")


@dataclass(frozen=True)
class Instruction:
    opcode: int  # stored in kernel binaries, so never changed or used again
    name: str
    family: Family
    types: tuple[Types, ...]  # on dav-2201. `_NEWER_TYPES` adds those of dav-3510.
    # C++ for one lane, with the functions of lanes.h; `d` is the destination's old value. Half is computed in float.
    # After a semicolon, `r` is the value so far, rounded to the wider of the two types.
    arithmetic: str
    overflow: Overflow = Overflow.NEVER
    older_name: str = ""
    forwards: bool = False  # a repeat's result may be the next one's `b`
    rectifies: bool = False  # negative results become 0 after their conversion
    counts_halves: bool = False  # its count form takes 32-bit integers too, as twice as many 16-bit ones
    rounds: bool = False  # its forms with repeats take `roundEn`, which the arithmetic sees as `rounds`
    # The rest is about dav-3510.
    newer_types: tuple[Types, ...] = ()
    flexible: bool = False  # the scalar may come first, and may be an element of a tensor
    counted: bool = False  # it has only the form with a count
    bitwise: bool = False  # it takes floating-point types as their bits
    shifts_by: str = ""  # the name that it shares with the shift by a scalar
    algorithms: tuple[str, ...] = ()  # of its config; see `keeps_subnormals`

    def types_on(self, arch: int) -> tuple[Types, ...]:
        return self.types + self.newer_types * (arch == 3510)

    @property
    def converts(self) -> bool:
        return any(types.source != types.destination for types in self.types_on(3510))


def keeps_subnormals(algorithm: str) -> bool:
    return algorithm.endswith(("FTZ_FALSE", "FAST_INVERSE"))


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

_PLAIN = ("INTRINSIC", "PRECISION_1ULP_FTZ_TRUE", "PRECISION_1ULP_FTZ_FALSE")
_ROOT = ("INTRINSIC", "FAST_INVERSE", _PLAIN[1], "PRECISION_0ULP_FTZ_FALSE", _PLAIN[2])
_QUOTIENT = ("INTRINSIC", "DIFF_COMPENSATION", _PLAIN[1], "PRECISION_0ULP_FTZ_TRUE", *_ROOT[3:])

_ROWS = (
    Instruction(1, "Add", Family.BINARY, _ARITHMETIC, "a + b", _INTEGER, forwards=True),
    Instruction(2, "Sub", Family.BINARY, _ARITHMETIC, "a - b", _INTEGER, forwards=True),
    Instruction(3, "Mul", Family.BINARY, _ARITHMETIC, "a * b", _INTEGER, forwards=True),
    Instruction(4, "Adds", Family.SCALAR, _ARITHMETIC, "a + b", _INTEGER, flexible=True),
    Instruction(5, "Muls", Family.SCALAR, _ARITHMETIC, "a * b", _INTEGER, flexible=True),
    Instruction(6, "Div", Family.BINARY, _REAL, "quotient(a, b)", algorithms=_QUOTIENT),
    Instruction(7, "Max", Family.BINARY, _ARITHMETIC, "larger(a, b)", forwards=True),
    Instruction(8, "Min", Family.BINARY, _ARITHMETIC, "smaller(a, b)", forwards=True),
    Instruction(9, "Maxs", Family.SCALAR, _ARITHMETIC, "larger(a, b)", flexible=True),
    Instruction(10, "Mins", Family.SCALAR, _ARITHMETIC, "smaller(a, b)", flexible=True),
    Instruction(11, "LeakyRelu", Family.SCALAR, _REAL, "has_sign(a) ? a * b : a"),
    Instruction(12, "Relu", Family.UNARY, _REAL + _same("int32_t"), "relu(a)"),
    Instruction(13, "Abs", Family.UNARY, _REAL, "magnitude(a)"),
    Instruction(14, "Exp", Family.UNARY, _REAL, "exponential(a)", algorithms=_PLAIN),
    Instruction(15, "Ln", Family.UNARY, _REAL, "logarithm(a)", algorithms=_PLAIN),
    Instruction(16, "Sqrt", Family.UNARY, _REAL, "square_root(a)", algorithms=_ROOT),
    # A card only approximates these two.
    Instruction(17, "Reciprocal", Family.UNARY, _REAL, "1 / a", algorithms=_PLAIN),
    Instruction(18, "Rsqrt", Family.UNARY, _REAL, "1 / square_root(a)", algorithms=_ROOT),
    Instruction(19, "Not", Family.UNARY, _BITS, "~a", bitwise=True),
    Instruction(20, "And", Family.BINARY, _BITS, "a & b", counts_halves=True),
    Instruction(21, "Or", Family.BINARY, _BITS, "a | b", counts_halves=True),
    # The manual has signed types keep their sign, but the vendor's kernels rely on shifting bits into it.
    Instruction(22, "ShiftLeft", Family.SHIFT, _SHIFTED, "shift_left(a, b)"),
    Instruction(23, "ShiftRight", Family.SHIFT, _SHIFTED, "shift_right(a, b, rounds)", rounds=True),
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
    # Only dav-3510 has the rest.
    Instruction(35, "Subs", Family.SCALAR, (), "a - b", _INTEGER, flexible=True),
    Instruction(36, "Divs", Family.SCALAR, (), "quotient(a, b)", flexible=True),
    Instruction(37, "Ands", Family.SCALAR, (), "a & b", flexible=True),
    Instruction(38, "Ors", Family.SCALAR, (), "a | b", flexible=True),
    Instruction(39, "Neg", Family.UNARY, (), "-a", _INTEGER, counted=True),
    Instruction(40, "Prelu", Family.BINARY, (), "a >= 0 ? a : a * b", counted=True),
    Instruction(41, "AbsSub", Family.BINARY, (), "magnitude(a - b)", older_name="FusedAbsSub", counted=True),
    Instruction(42, "ExpSub", Family.BINARY, (), "exponential(a - b)", older_name="FusedExpSub", counted=True),
    Instruction(43, "ShiftLeftBy", Family.BINARY, (), "shift_left(a, b)", counted=True, shifts_by="ShiftLeft"),
    Instruction(
        44, "ShiftRightBy", Family.BINARY, (), "shift_right(a, b, false)", counted=True, shifts_by="ShiftRight"
    ),
)


def _unbuilt(*types: Types) -> tuple[Types, ...]:
    return tuple(replace(each, built=False) for each in types)


_BYTES, _UNSIGNED, _BFLOAT = _same("int8_t", "uint8_t"), _same("uint16_t", "uint32_t"), _same("bfloat16_t")
_LONG = _same("int64_t", "uint64_t")
_ORDERED_LONG = (_LONG[0], *_unbuilt(_LONG[1]))  # lanes are computed with a sign
_LONG_NARROWED = _unbuilt(Types("int64_t", "float"), Types("int64_t", "int32_t"))
_WHOLE = _BYTES + _same("int32_t", "uint32_t") + _LONG
_NEWER_CASTS = (
    *(Types("int4b_t", destination) for destination in ("int16_t", "bfloat16_t")),
    *(Types("int8_t", destination) for destination in ("int16_t", "int32_t")),
    *(Types("uint8_t", destination) for destination in ("uint16_t", "uint32_t")),
    *(Types("int16_t", destination) for destination in ("int4b_t", "uint8_t", "int32_t", "uint32_t")),
    *(Types("uint16_t", destination) for destination in ("uint8_t", "uint32_t")),
    *(Types("int32_t", destination) for destination in ("uint8_t", "uint16_t")),
    *(Types("uint32_t", destination) for destination in ("uint8_t", "int16_t", "uint16_t")),
    Types("half", "bfloat16_t", _DIRECTED),
    Types("bfloat16_t", "half", _DIRECTED),
    *_unbuilt(
        Types("int64_t", "double"), *(Types("double", to) for to in ("bfloat16_t", "int32_t", "float", "int64_t"))
    ),
)

# What dav-3510 takes beyond a row's own types, by the names of the rows.
_NEWER_TYPES = {
    "Add Sub": _BYTES + _UNSIGNED + _BFLOAT + _LONG,
    "Mul": _UNSIGNED + _BFLOAT + _LONG,
    "Adds": _BYTES + _BFLOAT + _LONG,
    "Muls": _BFLOAT + _LONG,
    "Subs": _ARITHMETIC + _BFLOAT + _LONG,
    "Div": _SHIFTED + _ORDERED_LONG,
    "Divs": _REAL + _ORDERED_LONG,
    "Max Min": _BYTES + _UNSIGNED + _BFLOAT + _ORDERED_LONG,
    "Maxs Mins": _BYTES + _BFLOAT + _ORDERED_LONG,
    "Relu": _same("int64_t"),
    "Abs": _same("int8_t", "int16_t", "int32_t", "int64_t"),
    "Neg": _ARITHMETIC + _same("int8_t", "int64_t"),
    "Not And Or": _WHOLE,
    "Ands Ors": _BITS + _LONG,
    "ShiftLeft": _BYTES + _LONG,
    "ShiftRight": _BYTES + _ORDERED_LONG,
    "ShiftLeftBy": _SHIFTED + _BYTES + _LONG,
    "ShiftRightBy": _SHIFTED + _BYTES + _ORDERED_LONG,
    "Axpy MulAddDst": _LONG,
    "FusedMulAdd": _BFLOAT + _LONG,
    "MulAddRelu AddRelu SubRelu": _ORDERED_LONG,
    "Reciprocal": _unbuilt(*_LONG),
    "AddReluCast SubReluCast MulCast": _LONG_NARROWED,
    "Prelu AbsSub": _REAL,
    "ExpSub": (Types("half", "float"), Types("float", "float")),
    "Cast": _NEWER_CASTS,
}
_BY_NAME = {name: types for names, types in _NEWER_TYPES.items() for name in names.split()}

INSTRUCTIONS = tuple(replace(row, newer_types=_BY_NAME.get(row.name, ())) for row in _ROWS)
