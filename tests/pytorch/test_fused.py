"""torch-npu's fused operators against their formulas."""

from functools import partial

import torch
from pytorch.twins import same
from torch.nn import functional as F

npu = torch.ops.npu
FLOATS = torch.float32, torch.float16, torch.bfloat16


def randn(dtype, *shapes):
    return [torch.randn(shape).to(dtype) for shape in shapes]


def rms_norm(x, gamma):
    return F.rms_norm(x, gamma.shape, gamma, 1e-6)


def rotated(x, cos, sin):
    first, second = x.chunk(2, -1)
    return x * cos + torch.cat([-second, first], -1) * sin


def rotated_in_pairs(x, cos, sin):
    return x * cos + torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2) * sin


def test_norms():
    for dtype in FLOATS:
        x, y, gamma, beta = randn(dtype, (2, 3, 32), (2, 3, 32), 32, 32)
        same(lambda *each: npu.npu_rms_norm(*each)[0], rms_norm, x, gamma, grad=True)
        same(lambda *each: npu.npu_gemma_rms_norm(*each)[0], lambda x, gamma: rms_norm(x, gamma + 1), x, gamma)
        same(lambda *each: npu.npu_add_rms_norm(*each)[::2], lambda x, y, g: (rms_norm(x + y, g), x + y), x, y, gamma)
        twin = lambda x, y, *affine: F.layer_norm(x + y, [32], *affine)  # noqa: E731
        same(lambda *each: npu.npu_add_layer_norm(*each)[0], twin, x, y, gamma, beta, grad=True)


def test_rotary_mul():
    for dtype in FLOATS:
        x, cos, sin = randn(dtype, (2, 3, 4, 16), (1, 3, 1, 16), (1, 3, 1, 16))
        same(npu.npu_rotary_mul, rotated, x, cos, sin, grad=True)
        same(partial(npu.npu_rotary_mul, rotary_mode="interleave"), rotated_in_pairs, x, cos, sin, grad=True)
    fixed = partial(npu.npu_rotary_mul, r1=cos.npu(), r2=sin.npu())
    same(fixed, partial(rotated, cos=cos, sin=sin), x, grad=True)


def test_activations():
    for dtype in FLOATS:
        (x,) = randn(dtype, (3, 32))
        same(npu.npu_swiglu, lambda x: F.silu(x[:, :16]) * x[:, 16:], x, grad=True)
        same(lambda x: npu.npu_geglu(x)[0], lambda x: x[:, :16] * F.gelu(x[:, 16:], approximate="tanh"), x, grad=True)
        same(npu.npu_fast_gelu, lambda x: x * torch.sigmoid(1.702 * x), x, grad=True)
        same(npu.npu_gelu, F.gelu, x, grad=True)
        same(npu.npu_gelu_mul, lambda x: F.gelu(x[:, :16]) * x[:, 16:], x)
