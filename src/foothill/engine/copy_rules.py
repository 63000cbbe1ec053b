"""What each architecture allows of DataCopy and DataCopyPad. The engine's checks are generated from these tables.

The sources are the checks of the vendor's debug build, its manual, and its implementation for each architecture.
"""

from dataclasses import dataclass
from enum import Enum, auto

from foothill.chips import ARCHITECTURES
from foothill.engine import hardware
from foothill.engine.hardware import Memory, Pipe

ALL = frozenset(ARCHITECTURES)
_KIRIN = frozenset({3003, 3113})
_NEWEST = frozenset({3510, 5102})


class Form(Enum):
    BLOCKS = auto()  # a count, or DataCopyParams
    CONVERTING = auto()  # DataCopyParams, between two types
    ENHANCED = auto()
    PADDED = auto()
    ND2NZ = auto()
    PADDED_ND2NZ = auto()
    NZ2ND = auto()
    SLICES = auto()
    DN2NZ = auto()
    ELEMENTS = auto()  # NdDmaParams


_B8 = ("int8_t", "uint8_t")
_B16 = ("int16_t", "uint16_t", "half", "bfloat16_t")
_B32 = ("int32_t", "uint32_t", "float")
_B64 = ("int64_t", "uint64_t", "double")
_NARROW = ("int4b_t", *_B8, *_B16, *_B32)
_NUMBERS = (*_NARROW, *_B64)
OTHER = "any other type"
_ANY = (OTHER, *hardware.TYPES)

LACKING_TYPES = {"bfloat16_t": _KIRIN | {3102}}  # whatever a route says


@dataclass(frozen=True)
class Route:
    """Where two rows cover the same architecture, the first one counts."""

    form: Form
    source: Memory
    destination: Memory
    pipe: Pipe
    types: tuple[str, ...]
    archs: frozenset[int] = ALL
    unit: int = 32  # the bytes that blockLen and dstGap count
    gaps_from_start: bool = False  # and not from the end of a block
    aligned_in_gm: bool = False  # to an element; other copies start at any byte
    built: bool = True
    pads_any_tail: bool = False  # isPad counts even with no left or right padding


GM, UB, L1, L0C, BIAS, FIXBUF = Memory.GM, Memory.UB, Memory.L1, Memory.L0C, Memory.BIAS, Memory.FIXBUF


def _plain(form: Form) -> tuple[Route, ...]:
    """The manual lists no bool for 2201, but the vendor's code takes it, and its examples copy TopK's flags so."""
    return (
        Route(form, GM, UB, Pipe.MTE2, _ANY, _NEWEST, aligned_in_gm=True),
        Route(form, GM, UB, Pipe.MTE2, (*_NUMBERS, "bool"), frozenset({2201}), aligned_in_gm=True),
        Route(form, GM, UB, Pipe.MTE2, _NUMBERS, aligned_in_gm=True),
        Route(form, UB, GM, Pipe.MTE3, _ANY, _NEWEST, aligned_in_gm=True),
        Route(form, UB, GM, Pipe.MTE3, (*_NUMBERS, "bool"), frozenset({2201}), aligned_in_gm=True),
        Route(form, UB, GM, Pipe.MTE3, _NUMBERS, aligned_in_gm=True),
        Route(form, GM, L1, Pipe.MTE2, _ANY, _NEWEST | {2201}),
        Route(form, GM, L1, Pipe.MTE2, _NUMBERS),
        Route(form, L1, GM, Pipe.MTE3, _NUMBERS, ALL - _NEWEST),
        Route(form, UB, UB, Pipe.V, _ANY, _NEWEST),
        Route(form, UB, UB, Pipe.V, _NUMBERS),
        Route(form, UB, L1, Pipe.MTE3, _ANY, _NEWEST),
        Route(form, UB, L1, Pipe.MTE3, _NUMBERS),
        Route(form, L1, UB, Pipe.MTE1, _ANY, _NEWEST),
        Route(form, L1, UB, Pipe.MTE1, _NUMBERS, ALL - {2201}),
    )


# The manual gives the units into BIAS and FIXBUF for 2201 and 3510. The others are guesses from the vendor's code.
ROUTES = (
    *_plain(Form.BLOCKS),
    Route(Form.BLOCKS, L1, BIAS, Pipe.MTE1, ("int32_t", "float", "half"), _KIRIN),
    Route(Form.BLOCKS, L1, BIAS, Pipe.MTE1, ("int32_t", "float"), _NEWEST),
    Route(Form.BLOCKS, L1, BIAS, Pipe.MTE1, ("int32_t", "float"), unit=64),
    Route(Form.BLOCKS, L1, FIXBUF, Pipe.FIX, ("uint64_t",), _KIRIN, gaps_from_start=True),
    Route(Form.BLOCKS, L1, FIXBUF, Pipe.FIX, ("uint64_t",), frozenset({3510}), unit=64, gaps_from_start=True),
    Route(Form.BLOCKS, L1, FIXBUF, Pipe.FIX, ("uint64_t",), unit=128, gaps_from_start=True),
    Route(Form.CONVERTING, L1, BIAS, Pipe.MTE1, ("half", "bfloat16_t"), _NEWEST),
    Route(Form.CONVERTING, L1, BIAS, Pipe.MTE1, ("half",), _KIRIN),
    Route(Form.CONVERTING, L1, BIAS, Pipe.MTE1, ("half",), unit=64),
    *_plain(Form.ENHANCED),
    Route(Form.ENHANCED, L1, L0C, Pipe.MTE1, _ANY, ALL - {3510}, built=False),
    Route(Form.PADDED, GM, UB, Pipe.MTE2, (*_NUMBERS, "bool"), frozenset({3510}), pads_any_tail=True),
    Route(Form.PADDED, GM, UB, Pipe.MTE2, (*_NUMBERS, "bool"), _NEWEST),
    Route(Form.PADDED, GM, UB, Pipe.MTE2, _NARROW, frozenset({3002})),
    Route(Form.PADDED, GM, UB, Pipe.MTE2, _NUMBERS),
    Route(Form.PADDED, UB, GM, Pipe.MTE3, (*_NUMBERS, "bool"), _NEWEST),
    Route(Form.PADDED, UB, GM, Pipe.MTE3, _NARROW, frozenset({3002})),
    Route(Form.PADDED, UB, GM, Pipe.MTE3, _NUMBERS),
    Route(Form.PADDED, GM, L1, Pipe.MTE2, (*_NUMBERS, "bool"), _NEWEST),
    Route(Form.PADDED, GM, L1, Pipe.MTE2, _NUMBERS, _KIRIN | {3102}),
    Route(Form.PADDED, L1, GM, Pipe.MTE3, _NUMBERS, _KIRIN | {3102}),
    Route(Form.ND2NZ, GM, L1, Pipe.MTE2, (*_NARROW, "bool"), _NEWEST),
    Route(Form.ND2NZ, GM, L1, Pipe.MTE2, (*_B8, *_B16), _KIRIN),
    Route(Form.ND2NZ, GM, L1, Pipe.MTE2, _NARROW),
    Route(Form.ND2NZ, GM, UB, Pipe.MTE2, (*_NARROW, "bool"), _NEWEST),
    Route(Form.ND2NZ, GM, UB, Pipe.MTE2, _NARROW, frozenset({2201})),
    Route(Form.ND2NZ, UB, L1, Pipe.MTE3, (*_NARROW, "bool"), _NEWEST),
    Route(Form.ND2NZ, UB, L1, Pipe.MTE3, _NARROW, _KIRIN | {2201}),
    Route(Form.PADDED_ND2NZ, UB, L1, Pipe.MTE3, (*_NUMBERS, "bool"), frozenset({3510})),
    Route(Form.PADDED_ND2NZ, UB, L1, Pipe.MTE3, _NUMBERS, frozenset({2201})),
    Route(Form.NZ2ND, UB, GM, Pipe.MTE3, (*_NUMBERS, "bool"), _NEWEST),
    Route(Form.NZ2ND, UB, GM, Pipe.MTE3, (*_B16, *_B32)),
    Route(Form.NZ2ND, L1, GM, Pipe.MTE3, (*_B16, *_B32), _KIRIN),
    Route(Form.SLICES, GM, UB, Pipe.MTE2, (*_NUMBERS, "bool"), _NEWEST),
    Route(Form.SLICES, GM, UB, Pipe.MTE2, (*_B8, *_B16, *_B32)),
    Route(Form.SLICES, UB, GM, Pipe.MTE3, (*_NUMBERS, "bool"), _NEWEST),
    Route(Form.SLICES, UB, GM, Pipe.MTE3, (*_B8, *_B16, *_B32)),
    Route(Form.DN2NZ, GM, L1, Pipe.MTE2, (*_B8, *_B16, *_B32), frozenset({3510})),
    Route(Form.ELEMENTS, GM, UB, Pipe.MTE2, (*_B8, *_B16, *_B32, *_B64, "bool"), frozenset({3510})),
)


# The destinations for which SetPadValue exists.
PAD_REGISTERS = ((2201, UB), (3510, UB), (3102, UB), (3102, L1))


def routes_of(arch: int) -> dict[tuple[Form, Memory, Memory], Route]:
    return {(row.form, row.source, row.destination): row for row in reversed(ROUTES) if arch in row.archs}


@dataclass(frozen=True, kw_only=True)
class _Scope:
    """Strings are C++, in which `it` has the fields and `ends` is the abi::CopyEnds."""

    when: str = ""
    archs: frozenset[int] = ALL


@dataclass(frozen=True)
class Within(_Scope):
    field: str
    least: int | str
    most: int | str


@dataclass(frozen=True)
class Multiple(_Scope):
    field: str
    divisor: int | str
    help: str


@dataclass(frozen=True)
class IdleAtZero(_Scope):
    field: str


@dataclass(frozen=True)
class SoundOnlyAt(_Scope):
    """With any other value, the vendor's code does something other than what its manual says."""

    field: str
    value: int | str


Limit = Within | Multiple | IdleAtZero | SoundOnlyAt

_ELEMENT = "ends.element_bytes"
_FROM_GM, _FROM_UB = "ends.source.memory == Memory::GM", "ends.source.memory == Memory::UB"
_TO_GM, _TO_UB = "ends.destination.memory == Memory::GM", "ends.destination.memory == Memory::UB"
_TO_BIAS = "ends.destination.memory == Memory::BIAS"

# Each entry becomes a function, `check_` and its name, which returns whether there is anything to copy.
LIMITS: dict[str, tuple[Limit, ...]] = {
    "count": (IdleAtZero("count"),),
    "blocks": (
        Within("blockCount", 0, 4095),
        Within("blockLen", 0, 65535),
        Multiple(
            "blockLen",
            2,
            "the bias table is filled 64 bytes at a time",
            when=f"{_TO_BIAS} && {_ELEMENT} == 4",
            archs=frozenset({3510}),
        ),
        IdleAtZero("blockCount"),
        IdleAtZero("blockLen"),
    ),
    "padded_blocks": (
        Within("blockCount", 0, 4095),
        Within("blockLen", 0, 2**21 - 1),
        Multiple("blockLen", _ELEMENT, "blockLen counts bytes: multiply by the size of an element", when=_FROM_GM),
        Within("srcStride", "-it.blockLen", 2**40 - 1, when=_FROM_GM, archs=_NEWEST),
        Within("dstStride", 0, 65535, when=f"!({_TO_GM})", archs=_NEWEST),
        Within("srcStride", 0, 65535, when=_FROM_UB, archs=_NEWEST),
        Within("dstStride", 0, 2**40 - 1, when=_TO_GM, archs=_NEWEST),
        IdleAtZero("blockCount"),
        IdleAtZero("blockLen"),
    ),
    "padding": (
        Within("leftPadding", 0, f"32 / {_ELEMENT}"),
        Within("rightPadding", 0, f"32 / {_ELEMENT}"),
        Within("paddingValue", 0, 0, when=f"it.untyped || {_ELEMENT} == 8"),
    ),
    "nd2nz": (
        Within("ndNum", 0, 4095),
        Within("nValue", 0, 16384),
        Within("dValue", 0, 65535),
        Within("srcNdMatrixStride", 0, 65535),
        Within("srcDValue", 1, 65535),
        Within("dstNzC0Stride", 1, 16384),
        Within("dstNzNStride", 1, 16384),
        Within("dstNzMatrixStride", 0, 65535),
        IdleAtZero("ndNum"),
        IdleAtZero("nValue"),
        IdleAtZero("dValue"),
    ),
    "nd2nz_from_ub": (Within("ndNum", 1, 1),),
    # The vendor builds this copy from DataCopyPad. On 2201 it cuts rows of float into groups of 64 bytes.
    "nd2nz_into_ub": (
        SoundOnlyAt("ndNum", 1),
        SoundOnlyAt("srcNdMatrixStride", 0),
        SoundOnlyAt("dstNzMatrixStride", 0),
        SoundOnlyAt("dstNzNStride", "ends.source_type == abi::Type::kFloat ? 2 : 1", archs=frozenset({2201})),
        SoundOnlyAt("dstNzNStride", 1, archs=_NEWEST),
        SoundOnlyAt("srcDValue", "it.dValue", when="it.nValue > 255"),
    ),
    "dn2nz": (
        Within("dnNum", 0, 4095),
        Within("nValue", 0, 16384),
        Within("dValue", 0, 2**21 - 1),
        Within("srcDnMatrixStride", 0, 2**40 - 1),
        Within("srcDValue", 1, 2**40 - 1),
        Within("dstNzC0Stride", 1, 16384),
        Within("dstNzNStride", 1, 16384),
        IdleAtZero("dnNum"),
        IdleAtZero("nValue"),
        IdleAtZero("dValue"),
    ),
    "loops": (
        *(Within(f"loop{level}Size", 0, 2**21 - 1) for level in (1, 2)),
        *(Within(f"loop{level}{side}Stride", 0, 2**40 - 1) for level in (1, 2) for side in ("Src", "Dst")),
        *(
            limit
            for field, in_ub in (("1Src", _FROM_UB), ("2Src", _FROM_UB), ("1Dst", _TO_UB), ("2Dst", _TO_UB))
            for limit in (
                Within(f"loop{field}Stride", 0, 2**21 - 1, when=in_ub),
                Multiple(f"loop{field}Stride", 32, "in UB, each round starts at a multiple of 32 bytes", when=in_ub),
            )
        ),
    ),
    "elements": (
        Within("dimensions", 1, 5),
        Within("isNearestValueMode", 0, 0, when=f"{_ELEMENT} == 8"),
        Within("constantValue", 0, 0, when=f"{_ELEMENT} == 8"),
    ),
    "element_loop": (
        Within("loopSrcStride", 0, 2**40 - 1),
        Within("loopDstStride", 0, 2**20 - 1),
        Within("loopSize", 0, 2**20 - 1),
        IdleAtZero("loopSize"),
    ),
    "nz2nd": (
        Within("ndNum", 0, 4095),
        Within("nValue", 1, 8192),
        Within("dValue", 1, 8192),
        Multiple("dValue", 16, "copy whole strips of 16 columns, or use DataCopyPad for each strip"),
        Within("srcNdMatrixStride", 1, 512),
        Within("srcNStride", 0, 4095),
        IdleAtZero("ndNum"),
    ),
    "slices": (Within("dimValue", 1, 8),),
    "slice": (
        Within("startIndex", 0, "it.endIndex"),
        Within("endIndex", 0, "it.shapeValue", when="it.shapeValue != 0"),
    ),
    "outer_slice": (Within("burstLen", 1, 1),),
    "inner_slice": (Within("burstLen", 1, 65535),),
    "inner_slice_in_ub": (
        Multiple("stride", f"32 / {_ELEMENT}", "in UB, each burst starts at a multiple of 32 bytes"),
    ),
}
