"""AscendQuant and AscendDequant: from floats to int8, and from the cube's int32 back to floats."""

import numpy as np

from foothill.engine.hardware import REPEAT_BYTES
from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import REALS, TMP
from foothill.engine.routines.figures import of_rank, require_type_size
from foothill.engine.routines.records import U32, Choice, Record
from foothill.engine.routines.refusals import nothing_to_do, require_multiple, require_range
from foothill.engine.routines.temporaries import LIMITS, SHAPE, Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas import Array
from foothill.formulas.integers import saturated
from foothill.rounding import round_up

kernel.declared_in(
    "quantization/ascend_quant quantization/ascend_quant_utils quantization/kernel_operator_ascend_quant_intf "
    "quantization/ascend_dequant quantization/ascend_dequant_utils quantization/kernel_operator_ascend_dequant_intf"
)
host.declared_in(
    "quantization/ascend_quant_tiling quantization/ascend_quant_tiling_intf "
    "quantization/ascend_dequant_tiling quantization/ascend_dequant_tiling_intf"
)


class AscendQuantConfig(Record, constructor=True):
    """Constants that take the place of the call's counts."""

    calcCount: U32 = 0
    offsetCount: U32 = 0
    scaleCount: U32 = 0
    workLocalSize: U32 = 0


kernel.define("constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {0, 0, 0, 0};")


@host(f"void GetAscendQuantMaxMinTmpSize({SHAPE}, uint32_t type_size, {LIMITS})")
def quant_sizes(shape: Shape) -> tuple[int, int]:
    return max(round_up(2 * elements_of(shape), BLOCK_BYTES), 2 * REPEAT_BYTES), 2 * REPEAT_BYTES


@host("void GetAscendQuantTmpBufferFactorSize(uint32_t& copies, uint32_t& extra)")
def quant_factors() -> tuple[int, int]:
    return 2, 0


@kernel(
    *(
        "template <typename T, bool reuse = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG> "
        f"void AscendQuant(LocalTensor<int8_t> dst, LocalTensor<T> src, {TMP}, {factors}{last})"
        for factors, counts in {
            "float scale, float offset": "",
            "LocalTensor<T> scale, T offset": ", uint32_t scale_count",
            "LocalTensor<T> scale, LocalTensor<T> offset": ", uint32_t scale_count, uint32_t offset_count",
        }.items()
        for last in (f"{counts}, uint32_t count", "")
    ),
    optional=["tmp"],
)
def quantize(
    dst: Tensor,
    src: Tensor,
    tmp: Tensor,
    scale: Tensor | float,
    offset: Tensor | float,
    scale_count: int | None,
    offset_count: int | None,
    count: int | None,
    config: AscendQuantConfig,
) -> None:
    """Every step is rounded to half, also for floats."""
    src.require(*REALS)
    count = src.size if count is None else count
    if isinstance(scale, Tensor):
        channels = scale.size if scale_count is None else scale_count
        if offset_count is not None:
            require_range("offsetCount", offset_count, channels, channels)
        if config.calcCount and config.scaleCount:
            count, channels = config.calcCount, config.scaleCount
        require_range("scaleCount", channels, 1)
        require_multiple("the count", count, channels)
        if count > channels:
            require_multiple("scaleCount", channels, dst.block)
    else:
        channels = count = config.calcCount if config.calcCount and config.workLocalSize else count
    if count == 0:
        dst.report(nothing_to_do())
        return
    values = src.read(count // channels, channels).astype(np.float16)
    dst.write(saturated((values * _halves(scale, channels) + _halves(offset, channels)).astype(np.float32), np.int8))
    dst.keep_apart(src, may_coincide=True)
    tmp.borrow(2 * min(channels, dst.block), min(2 * channels, config.workLocalSize or tmp.bytes))


def _halves(factor: Tensor | float, channels: int) -> Array:
    if not isinstance(factor, Tensor):
        return np.array(factor, np.float16)
    halves = factor.read(channels).astype(np.float16)
    if factor.type == "float":
        factor.as_type("half").undefine(channels)  # a card converts them in place
    return halves


class DeQuantMode(Choice, narrow=True):
    DEQUANT_WITH_SINGLE_ROW = 0
    DEQUANT_WITH_MULTI_ROW = 1


class DequantParams(Record):
    m: U32 = 0
    n: U32 = 0
    calCount: U32 = 0


_FLOAT_BLOCK, _FLOAT_REPEAT = BLOCK_BYTES // 4, REPEAT_BYTES // 4
_DEQUANT = (
    "template <typename T, typename S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW> "
    "void AscendDequant(LocalTensor<T> dst, LocalTensor<int32_t> src"
)


@host(f"void GetAscendDequantMaxMinTmpSize({SHAPE}, uint32_t type_size, {LIMITS})")
def dequant_sizes(shape: Shape, type_size: int) -> tuple[int, int]:
    require_type_size(type_size, 4)
    columns = of_rank(shape, 1, 2)[-1]
    beside = _FLOAT_REPEAT + _FLOAT_BLOCK + columns
    return 4 * (beside + elements_of(shape)), 4 * (beside + columns)


@host(f"void GetAscendDequantTmpBufferFactorSize({SHAPE}, uint32_t& copies, uint32_t& extra)")
def dequant_factors(shape: Shape) -> tuple[int, int]:
    beside = _FLOAT_REPEAT + _FLOAT_BLOCK
    return (1, beside + shape[1]) if len(of_rank(shape, 1, 2)) == 2 else (2, beside)


@kernel(
    f"{_DEQUANT}, LocalTensor<S> scale, {TMP}, DequantParams params)",
    f"{_DEQUANT}, LocalTensor<S> scale, {TMP}, uint32_t count)",
    f"{_DEQUANT}, S scale, {TMP}, DequantParams params)",
    optional=["tmp", "count"],
)
def dequantize(
    dst: Tensor,
    src: Tensor,
    scale: Tensor | float,
    tmp: Tensor,
    params: DequantParams | None,
    count: int | None,
    mode: DeQuantMode,
) -> None:
    """The columns from calCount on are converted, but not scaled."""
    packed = isinstance(scale, Tensor) and scale.type == "uint64_t"
    dst.require(*(["half"] if packed else ["float", "bfloat16_t"]))
    if params:
        columns, scaled, count = params.n, params.calCount, params.m * params.n
        require_range("calCount", scaled, 1, columns)
        folds = mode is DeQuantMode.DEQUANT_WITH_SINGLE_ROW and params.m == 1
        if folds and scaled % dst.block == 0 and columns % scaled == 0:
            columns = scaled
    else:
        assert isinstance(scale, Tensor)
        columns, scaled, count = scale.size, scale.size, src.size if count is None else count
        require_range("the size of `scale`", columns, 1)
    if count > columns:
        require_multiple("the length of a row", columns, src.block)
    if count == 0:
        dst.report(nothing_to_do())
        return
    values, (rows, rest) = src.reals(count), divmod(count, columns)
    factors = np.concatenate([_scales(scale, min(scaled, count)), np.ones(columns - scaled, np.float32)])
    if rows:
        dst.write(values[: count - rest].reshape(rows, columns) * factors, strides=(dst.padded(columns), 1))
    dst.write(values[count - rest :] * factors[:rest], offset=rows * dst.padded(columns))
    dst.keep_apart(src, may_coincide=True)
    tmp.borrow(4 * (src.padded(scaled) + min(columns, count)), 4 * (src.padded(scaled) + count))


def _scales(scale: Tensor | float, count: int) -> Array:
    if not isinstance(scale, Tensor):
        return np.full(count, scale, np.float32)
    scale.require("float", "bfloat16_t", "uint64_t")
    # The upper half of a packed scale is for the cube alone.
    return scale.as_type("float").read(count, strides=(2,)) if scale.type == "uint64_t" else scale.reals(count)
