"""What the classes of namespace matmul_tiling ask of the card. They only record a request, and its fields are here."""

import dataclasses
from enum import IntEnum
from typing import Annotated, TypeVar

from foothill.abi.ctype import I32, U32, In, Out, array
from foothill.abi.header import Header
from foothill.abi.structs import Struct
from foothill.api.headers import TILING_LIBRARIES
from foothill.api.tiling_refusals import reported_as
from foothill.errors import unsupported
from foothill.runtime.thread import Thread
from foothill.tiling import planner
from foothill.tiling.cube_tiling import CubeTiling
from foothill.tiling.request import (
    BITS,
    ENUMS,
    FRACTAL,
    Axes,
    CubeFormat,
    DataType,
    DequantType,
    Matrix,
    MatrixMadType,
    MatrixTraverse,
    Request,
    ScheduleType,
    Space,
    TPosition,
    impossible,
)

Member = TypeVar("Member", bound=IntEnum)
Three = Annotated[list[int], array(I32, 3)]  # along M, N and K. What is not positive is left to the planner.
Four = Annotated[list[int], array(I32, 4)]
Five = Annotated[list[int], array(I32, 5)]

_THROUGH_UB = {0: "Ascend910", 2: "Ascend310P", 3: "Ascend310B"}  # by SocVersion: their Matmul changes formats in UB
_SPACES = ("L1", "L0C", "UB", "the bias table")
_FIELDS = [field.name for field in dataclasses.fields(CubeTiling)]
_LAYOUT_FIELDS = [name for name in _FIELDS if "LayoutInfo" in name]

Header("foothill/cube_tiling_fields.h").define(
    "#define FOOTHILL_CUBE_TILING_FIELDS(FIELD) " + " ".join(f"FIELD({name})" for name in _FIELDS)
)
header = Header("foothill/matmul_request.h", includes=["acl/acl_base.h"], libraries=TILING_LIBRARIES)
header.define("#ifdef __cplusplus\nnamespace matmul_tiling {")
for _enum in ENUMS:
    _members = ", ".join(f"{name} = {member.value}" for name, member in _enum.__members__.items())
    header.define(f"enum class {_enum.__name__} : int32_t {{ {_members} }};")
header.define("}\n#endif")


@header.struct("foothillMatmulOperand")
class RawOperand(Struct):
    position: I32
    format: I32
    dataType: I32
    transposed: I32
    scalePosition: I32
    axes: Five  # B, S, N, G and D of a batched layout


@header.struct("foothillMatmulRequest")
class RawRequest(Struct):
    """It is compiled into users' programs, so it only grows at its end."""

    size: U32
    socVersion: I32
    chipSpace: Four  # in the order of _SPACES
    givenSpace: Four  # -1 for all that the chip has
    l0a: I32
    l0b: I32
    a: RawOperand
    b: RawOperand
    c: RawOperand
    bias: RawOperand
    originalShape: Four  # M, N, Ka and Kb
    shape: Three
    single: Three
    leastSingle: Three
    mostSingle: Three
    singleAlignment: Three
    base: Three
    cores: I32
    batches: I32
    normalBatches: I32
    hasBias: I32
    splitK: I32
    sparse: I32
    configType: I32
    traverse: I32
    schedule: I32
    madType: I32
    dequantType: I32


@header.function("foothillPlanMatmul")
def plan_matmul(thread: Thread, request: In[RawRequest], tiling: Out[I32], fits_l1_halves: Out[bool]) -> None:
    """`tiling` is a TCubeTiling."""
    with reported_as(thread, "GetTiling"):
        raw = request.get()
        if raw.size != RawRequest.layout.size:
            raise unsupported("this program's Matmul tilings, which a later release of Foothill compiled")
        asked = _request(raw)
        plan = planner.plan(asked)
        wholes = zip(("M", "N", "Ka", "Kb"), raw.originalShape, (*asked.shape, asked.shape.k), strict=True)
        repeated = {name: part if whole == -1 else whole for name, whole, part in wholes}
        repeated |= zip(_LAYOUT_FIELDS, raw.a.axes + raw.b.axes + raw.c.axes, strict=True)
        tiling.put(dataclasses.astuple(dataclasses.replace(plan.tiling, BatchNum=raw.batches, **repeated)))
        fits_l1_halves.set(plan.fits_l1_halves)


@header.function("foothillCheckMatmulBase")
def check_base(thread: Thread, a_type: I32, m: I32, n: I32, k: I32) -> None:
    with reported_as(thread, "SetFixSplit"):
        for name, size, unit in ("M", m, FRACTAL), ("N", n, FRACTAL), ("K", k, 256 // _bits(a_type, "A")):
            if size != -1 and (size <= 0 or size % unit):
                raise impossible(f"base{name} is {size}", f"pass a positive multiple of {unit}, or -1")


@header.function("foothillCheckMatmulSpace")
def check_space(thread: Thread, chip: In[I32], given: In[I32]) -> None:
    """Both hold the bytes of L1, L0C, UB and the bias table."""
    with reported_as(thread, "SetBufferSpace"):
        for name, most, size in zip(_SPACES, chip.take(4), given.take(4), strict=True):
            if not -1 <= size <= most:
                raise impossible(f"it gets {size} bytes of {name}, and the chip has {most}", "pass -1 for all of it")


def _request(raw: RawRequest) -> Request:
    if raw.socVersion in _THROUGH_UB:
        raise unsupported(f"Matmul tilings for {_THROUGH_UB[raw.socVersion]}")
    if raw.cores < 1:
        raise impossible(f"SetDim got {raw.cores}", "pass the number of cores that may be used")
    l1, l0c, _, bias_table = (
        most if size == -1 else size for most, size in zip(raw.chipSpace, raw.givenSpace, strict=True)
    )
    return Request(
        a=_matrix(raw.a, "A"),
        b=_matrix(raw.b, "B"),
        c=_matrix(raw.c, "C"),
        bias=_matrix(raw.bias, "Bias") if raw.hasBias else None,
        shape=_shape(raw),
        space=Space(l1, raw.l0a, raw.l0b, l0c, bias_table if raw.chipSpace[3] else None),
        cores=raw.cores,
        single=_wishes(raw.single),
        least_single=_wishes(raw.leastSingle),
        most_single=_wishes(raw.mostSingle),
        single_alignment=_wishes(raw.singleAlignment),
        base=_wishes(raw.base),
        n_first=_member(MatrixTraverse, raw.traverse) is MatrixTraverse.FIRSTN,
        schedule=_member(ScheduleType, raw.schedule),
        batches_in_l1=0 if raw.normalBatches else raw.batches,
        batched=raw.batches > 0,
        shape_left_open=raw.shape[:2] == [-1, -1],
        split_k=bool(raw.splitK),
        multi_load=raw.configType == 1,
        sparse=bool(raw.sparse),
        scaled=raw.madType == MatrixMadType.MXMODE,
        quant_vector=raw.dequantType == DequantType.TENSOR,
        scales_in_gm=raw.a.scalePosition == raw.b.scalePosition == TPosition.GM,
    )


def _shape(raw: RawRequest) -> Axes[int]:
    shape = Axes(*(whole if part == -1 else part for part, whole in zip(raw.shape, raw.originalShape, strict=False)))
    for name, size in zip("MNK", shape, strict=True):
        if size < 1:
            raise impossible(
                f"{name} is {'not set' if size == -1 else size}", "pass positive sizes to SetShape or SetOrgShape"
            )
    return shape


def _matrix(raw: RawOperand, name: str) -> Matrix:
    format = _member(CubeFormat, raw.format)
    flipped = bool(raw.transposed) != (format is CubeFormat.COLUMN_MAJOR)
    return Matrix(_member(TPosition, raw.position), format, _bits(raw.dataType, name), flipped == (name == "B"))


def _bits(value: int, name: str) -> int:
    if (dtype := _member(DataType, value)) not in BITS:
        raise impossible(
            f"{name} is of {dtype.name}, which Matmul does not take", f"pass the kernel's type to Set{name}Type"
        )
    return BITS[dtype]


def _member(kind: type[Member], value: int) -> Member:
    try:
        return kind(value)
    except ValueError:
        raise impossible(f"{value} is no {kind.__name__}", f"pass a member of matmul_tiling::{kind.__name__}") from None


def _wishes(values: list[int]) -> Axes[int | None]:
    return Axes(*(value if value > 0 else None for value in values))
