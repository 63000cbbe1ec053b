"""TransData, between NCDHW and the cube's formats for 3D convolutions. In NCDHW each plane is padded to 32 bytes."""

import math

import numpy as np

from foothill.engine.routines.declarations import host, kernel
from foothill.engine.routines.elementwise import TMP, UNARY
from foothill.engine.routines.figures import of_rank, require_type_size
from foothill.engine.routines.records import Choice, Record
from foothill.engine.routines.refusals import refusal
from foothill.engine.routines.temporaries import LIMITS, PLATFORM, Shape
from foothill.engine.routines.tensors import Tensor
from foothill.rounding import pieces, round_up

kernel.declared_in("transpose/transdata transpose/transdata_common")
host.declared_in("transpose/transdata_tiling")

_BLOCK = 16


class DataFormat(Choice, narrow=True):
    ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D = range(8)


class TransDataConfig(Record):
    srcFormat: DataFormat = DataFormat.ND
    dstFormat: DataFormat = DataFormat.ND


kernel.define("""template <typename T, typename U>
struct TransDataParams {
  T srcLayout;
  U dstLayout;
};

template <class Layout>
struct LayoutSizes {
  static constexpr size_t count = Std::tuple_size_v<decltype(Layout().GetShape())>;
  template <size_t... axis>
  LayoutSizes(const Layout& layout, std::index_sequence<axis...>) : of{int64_t(Std::get<axis>(layout.GetShape()))...} {}
  LayoutSizes(const Layout& layout) : LayoutSizes(layout, std::make_index_sequence<count>()) {}
  int64_t of[count];
};""")


class _Conversion:
    def __init__(self, config: TransDataConfig, src_shape: Shape, dst_shape: Shape) -> None:
        self.packs = config.srcFormat == DataFormat.NCDHW
        ends = (config.srcFormat, src_shape), (config.dstFormat, dst_shape)
        (plain_format, plain), (format, packed) = ends if self.packs else reversed(ends)
        if plain_format != DataFormat.NCDHW or format not in (DataFormat.NDC1HWC0, DataFormat.FRACTAL_Z_3D):
            raise refusal("`config` names no conversion", "convert NCDHW to or from NDC1HWC0 or FRACTAL_Z_3D")
        self.fractal = format == DataFormat.FRACTAL_Z_3D
        n, c, d, h, w = of_rank(plain, 5)
        n1, c1 = pieces(n, _BLOCK), pieces(c, _BLOCK)
        expected = (d, c1, h, w, n1, _BLOCK, _BLOCK) if self.fractal else (n, d, c1, h, w, _BLOCK)
        if packed != expected:
            message = f"the shape {list(packed)} is not {list(plain)} in {DataFormat(format).name}"
            raise refusal(message, f"use {list(expected)}")
        self.plain, self.plane = (n, c, d, h * w), round_up(h * w, _BLOCK)
        self.strides = c * d * self.plane, d * self.plane, self.plane, 1
        self.split = n1 * _BLOCK if self.fractal else n, c1, _BLOCK, d, h * w  # with both paddings, and C in two
        self.axes = (3, 1, 4, 0, 2) if self.fractal else (0, 3, 1, 4, 2)  # of that, as the packed format orders them

    @property
    def need(self) -> int:
        (n, c, d, area), (padded_n, c1, *_) = self.plain, self.split
        sample = 2 * c1 * _BLOCK * d * self.plane
        if not self.fractal:
            return sample + (2 * d * self.plane if self.packs else 512)
        if self.packs:
            return padded_n * sample + 2 * d * max(c * self.plane, area * padded_n)
        return padded_n * sample * (2 if n % _BLOCK or c % _BLOCK else 1)


@host(
    f"bool GetTransDataMaxMinTmpSize({PLATFORM}, const TensorShape& src_shape, const TensorShape& dst_shape, "
    f"TensorDataType type, const TransDataConfig& config, {LIMITS})",
    extra={"type_size": "ge::GetSizeByDataType(type)"},
)
def sizes(src_shape: Shape, dst_shape: Shape, type_size: int, config: TransDataConfig) -> tuple[bool, int, int]:
    require_type_size(type_size, 2)
    need = _Conversion(config, src_shape, dst_shape).need
    return True, need, need


@kernel(
    "template <const TransDataConfig& config, typename T, typename U, typename S> "
    f"void TransData({UNARY}, {TMP}, const TransDataParams<U, S>& params)",
    optional=["tmp"],
    extra={
        "src_shape": "LayoutSizes<U>(params.srcLayout).of, LayoutSizes<U>::count",
        "dst_shape": "LayoutSizes<S>(params.dstLayout).of, LayoutSizes<S>::count",
    },
)
def convert(dst: Tensor, src: Tensor, tmp: Tensor, config: TransDataConfig, src_shape: Shape, dst_shape: Shape) -> None:
    src.require("int16_t", "uint16_t", "half", "bfloat16_t")
    how = _Conversion(config, src_shape, dst_shape)
    (n, c, d, area), (padded_n, *_) = how.plain, how.split
    if how.packs:
        dst.expect(math.prod(how.split))
        whole = np.zeros((padded_n, round_up(c, _BLOCK), d, area), src.dtype)
        whole[:n, :c] = src.read(*how.plain, strides=how.strides)
        dst.write(whole.reshape(how.split).transpose(how.axes))
    else:
        packed = src.read(*(how.split[axis] for axis in how.axes))
        dst.write(packed.transpose(np.argsort(how.axes)).reshape(padded_n, -1, d, area)[:n, :c], strides=how.strides)
        padding = n, c, d, how.plane - area
        if how.fractal:
            dst.write(np.zeros(padding), strides=how.strides, offset=area)
        else:
            dst.undefine(*padding, strides=how.strides, offset=area)
    dst.keep_apart(src)
    tmp.borrow(how.need)
