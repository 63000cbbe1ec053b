"""What a user asks of the planner. The enums are those of namespace matmul_tiling."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

from foothill.errors import AclError
from foothill.rounding import round_up
from foothill.status import Status

T = TypeVar("T")

FRACTAL = 16  # the rows of a fractal, each of 32 bytes
WIDE_ROW = 256  # the elements of a row that is long enough for a copy at full speed
SUM_BYTES = 4  # of an element in L0C and in the bias table


class DataType(IntEnum):
    DT_FLOAT = 0
    DT_FLOAT16 = 1
    DT_INT8 = 2
    DT_INT32 = 3
    DT_UINT8 = 4
    DT_INT16 = 6
    DT_UINT16 = 7
    DT_UINT32 = 8
    DT_INT64 = 9
    DT_UINT64 = 10
    DT_DOUBLE = 11
    DT_BOOL = 12
    DT_STRING = 13
    DT_DUAL_SUB_INT8 = 14
    DT_DUAL_SUB_UINT8 = 15
    DT_COMPLEX64 = 16
    DT_COMPLEX128 = 17
    DT_QINT8 = 18
    DT_QINT16 = 19
    DT_QINT32 = 20
    DT_QUINT8 = 21
    DT_QUINT16 = 22
    DT_RESOURCE = 23
    DT_STRING_REF = 24
    DT_DUAL = 25
    DT_VARIANT = 26
    DT_BF16 = 27
    DT_UNDEFINED = 28
    DT_INT4 = 29
    DT_UINT1 = 30
    DT_INT2 = 31
    DT_UINT2 = 32
    DT_BFLOAT16 = 33
    DT_HIFLOAT8 = 34
    DT_FLOAT8_E4M3FN = 35
    DT_FLOAT8_E5M2 = 36
    DT_FLOAT4_E2M1 = 37
    DT_FLOAT8_E8M0 = 38
    DT_FLOAT4_E1M2 = 39
    DT_MAX = 40


class TPosition(IntEnum):
    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    LCM = VECCALC
    SPM = 12
    SHM = SPM
    TSCM = 13
    MAX = 14


class CubeFormat(IntEnum):
    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    ROW_MAJOR = ND
    COLUMN_MAJOR = 8


class MatrixTraverse(IntEnum):
    NOSET = 0
    FIRSTM = 1
    FIRSTN = 2


class MatrixMadType(IntEnum):
    NORMAL = 0
    HF32 = 1
    MXMODE = 2


class DequantType(IntEnum):
    SCALAR = 0
    TENSOR = 1


class ScheduleType(IntEnum):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1
    N_BUFFER_33 = 2


ENUMS = (DataType, TPosition, CubeFormat, MatrixTraverse, MatrixMadType, DequantType, ScheduleType)

_TYPES_BY_BITS = {
    4: "INT4 FLOAT4_E2M1 FLOAT4_E1M2",
    8: "INT8 UINT8 HIFLOAT8 FLOAT8_E4M3FN FLOAT8_E5M2 FLOAT8_E8M0",
    16: "FLOAT16 BF16 BFLOAT16 INT16 UINT16",
    32: "FLOAT INT32 UINT32",
    64: "INT64 UINT64",
}
BITS = {DataType[f"DT_{name}"]: bits for bits, names in _TYPES_BY_BITS.items() for name in names.split()}


class Axes(NamedTuple, Generic[T]):
    m: T
    n: T
    k: T


class Space(NamedTuple):
    """The bytes that Matmul may use."""

    l1: int
    l0a: int
    l0b: int
    l0c: int
    bias_table: int | None  # None on a chip that sets no limit


@dataclass(frozen=True)
class Matrix:
    position: TPosition
    format: CubeFormat
    bits: int
    along_k: bool  # for A and B: whether elements that are neighbours in memory are neighbours along K

    @property
    def c0(self) -> int:
        """The elements in a row of a fractal."""
        return 256 // self.bits

    @property
    def outer_unit(self) -> int:
        """What M of A or N of B is padded to in the cube's memories."""
        return FRACTAL if self.along_k else max(FRACTAL, self.c0)

    def block_bytes(self, outer: int, k: int) -> int:
        return round_up(outer, self.outer_unit) * k * self.bits // 8


@dataclass(frozen=True)
class Request:
    a: Matrix
    b: Matrix
    c: Matrix
    bias: Matrix | None
    shape: Axes[int]
    space: Space
    cores: int
    single: Axes[int | None]
    least_single: Axes[int | None]
    most_single: Axes[int | None]
    single_alignment: Axes[int | None]
    base: Axes[int | None]
    n_first: bool  # a core walks along N, and then along M
    schedule: ScheduleType
    batches_in_l1: int  # 0 unless whole batches must fit there
    batched: bool
    shape_left_open: bool  # SetShape named neither M nor N
    split_k: bool
    multi_load: bool  # the MDL template, not Norm
    sparse: bool
    scaled: bool  # MxMatmul
    quant_vector: bool
    scales_in_gm: bool

    @property
    def k_unit(self) -> int:
        """What baseK is a multiple of."""
        if self.scaled and self.a.format is CubeFormat.VECTOR:
            return 1024  # so that its scales fill a block of 32 bytes
        if self.scaled or self.sparse:
            return 64
        return max(self.a.c0, self.b.c0, 1 if self.a.along_k and self.b.along_k else FRACTAL)


def impossible(reason: str, help: str) -> AclError:
    return AclError(Status.INVALID_PARAM, reason, help=help)
