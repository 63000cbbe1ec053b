import numpy as np
import torch
from oracle import Out, covers, refusal, wide

HALVES = [torch.float16, torch.bfloat16]


def int8(values, rounding=torch.round):
    return Out(rounding(values).clamp(-128, 127), torch.int8)


@covers("Quantize")
def test_quantize(x):
    a, scale, zero = x(2, 3, 4), 2.0 ** x(3, low=-7, high=-2, dtype=torch.int32), x(3, dtype=torch.int32) * 2
    for dtype in torch.int8, torch.uint8, torch.int32:
        expected = (wide(a) / scale[:, None] + zero[:, None]).round().double()
        expected = expected.clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max)
        yield a, scale.to(x.dtype), zero, dtype, 1, Out(expected, dtype)
    yield a, scale[:1].to(x.dtype), None, torch.int8, 7, int8(wide(a) / scale[0])


@covers({"AscendQuant": [], "AscendQuantV3": [-1]})
def test_ascend_quant(x, axis):
    a, scale, offset = x(3, 4), x(4, high=9), x(4)
    for name in "round", "ceil", "floor", "trunc":
        yield a, scale, offset, False, name, 2, *axis, int8(wide(a) * wide(scale) + wide(offset), getattr(torch, name))
    yield a, scale[:1], None, True, "round", 2, *axis, int8(wide(a) * wide(scale[0]) ** 2)
    if axis:
        yield a, scale[:3, None], None, False, "round", 2, -2, int8(wide(a) * wide(scale[:3, None]))


@covers("AscendAntiQuant")
def test_ascend_anti_quant(x):
    a, scale, offset = x(3, 4, low=-128, high=127, dtype=torch.int8), x(4), x(4)
    yield a, scale, offset, 1, False, Out((a + wide(offset)) * wide(scale), torch.float16)
    yield a, scale[:1], None, 27, True, Out(a * wide(scale[0]) ** 2, torch.bfloat16)


@covers({"DynamicQuant": False, "DynamicQuantV2": True})
def test_dynamic_quant(x, later):
    def symmetric(values):
        scale = values.abs().amax(-1) / 127
        return int8((values / scale[..., None]).nan_to_num()), Out(scale)

    a, smooth = x(2, 3, 8), x(2, 8)
    a[0, 1] = 0
    for factors, values in (None, wide(a)), (smooth[0], wide(a) * wide(smooth[0])):
        yield a, factors, *[None, 2] * later, *symmetric(values), *[None] * later
    if later:
        smoothed = wide(a) * wide(smooth)[[0, 0, 1, 1, 1, 1]].view(a.shape)
        yield a, smooth, torch.tensor([2, 6]).int(), 2, *symmetric(smoothed), None
        low, high = wide(a[1]).aminmax(dim=-1, keepdim=True)
        scale = (high - low) / 255
        offset = 127 - high / scale
        yield a[1], None, None, 2, int8(wide(a[1]) / scale + offset), Out(scale[:, 0]), Out(offset[:, 0])


@covers({"TransQuantParamV2": [], "TransQuantParamV3": [0]})
def test_trans_quant_param(x, mode):
    scale, offset = np.uint32([0x3F801FFF, 0xC0003000, 0x3F801000]).view("f4"), np.float32([2.5, -1, 900])
    yield scale, None, *mode, Out(np.uint64([0x40003F800000, 0x4000C0002000, 0x40003F800000]))
    yield scale[:1], offset, *mode, Out(np.int64([0x40403F800000, 0x7FE03F800000, 0x5FE03F800000]))
    if mode:
        yield scale, None, 1, Out(np.int64([0x40003F802000, 0x4000C0004000, 0x40003F800000]))


@covers({f"QuantMatmulV{version}": version for version in (3, 4, 5)}, dtypes=HALVES)
def test_quant_matmul(x, version):
    def call(a, b, scale, out, bias=None, rows=None, transposes=(False, False)):
        middle = {3: (scale, None), 4: (scale, None, rows), 5: (rows, scale, None, None, None, None)}[version]
        return a, b, *middle, bias, *transposes, *[0] * (version == 5), out

    a, b = (x(*shape, low=-128, high=127, dtype=torch.int8) for shape in ((2, 3, 8), (8, 4)))
    scale, bias, sums = x(4, low=0, high=0.01, dtype=torch.float32), x(4, dtype=torch.int32), a.float() @ b.float()
    yield call(a, b, scale, Out((sums + bias) * scale, x.dtype), bias)
    yield call(a.mT, b.T, scale, Out(sums + bias, torch.int32), bias, transposes=(True, True))
    packed = np.int64([0x7FA03C000000])  # a scale of 1 / 128, and an offset of -3
    yield call(a, b, packed, int8((sums / 128).round() - 3))
    if version > 3:
        rows, bias = x(3, dtype=torch.float32), x(4)
        yield call(a, b, scale, Out(sums * scale * rows[:, None] + bias, x.dtype), bias, rows)


@covers("WeightQuantBatchMatmulV3")
def test_weight_quant_batch_matmul_v3(x):
    a, weight, scale = x(3, 8), x(8, 4, dtype=torch.int8), x(4)
    yield a, weight, scale, None, None, None, None, 0, 1, Out(wide(a) @ (weight * wide(scale)), x.dtype)


def test_refusals(acl):
    a, y, scale = np.zeros((3, 8), "f2"), np.zeros((3, 8), "i1"), np.ones(3, "f2")
    assert "`scale` has the shape [3]" in refusal(acl, "AscendQuant", a, scale, None, False, "round", 2, y)
    assert "ACL_INT4" in refusal(acl, "AscendQuant", a, scale, None, False, "round", 29, y, status=207000)
    assert "`x1` has 8 columns" in refusal(acl, "QuantMatmulV3", y, y, np.ones(1, "f4"), None, None, False, False, a)
