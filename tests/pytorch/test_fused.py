"""torch-npu's fused operators against their formulas."""

from functools import partial

import torch
from pytorch.twins import same
from torch.nn import functional as F
from torch.testing import assert_close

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


def test_deep_norm_and_group_norms():
    x, y, gamma, beta = randn(torch.float16, (2, 8, 8), (2, 8, 8), 8, 8)
    twin = lambda x, y, beta, gamma: F.layer_norm(0.3 * x + y, [8], gamma, beta)  # noqa: E731
    same(lambda *each: npu.npu_deep_norm(*each)[2], twin, x, y, beta, gamma, grad=True)
    twin = lambda x, *affine: F.silu(F.group_norm(x, 2, *affine))  # noqa: E731
    same(lambda *each: npu.npu_group_norm_silu(*each, 2)[0], twin, x, gamma, beta)
    same(lambda x, *affine: npu.npu_group_norm_swish(x, 2, *affine)[0], twin, x, gamma, beta, grad=True)


def test_rotary_embeddings_for_inference():
    q, k, cos, sin = randn(torch.float16, (2, 3, 4, 128), (2, 3, 2, 128), (2, 3, 1, 128), (2, 3, 1, 128))
    same(npu.npu_apply_rotary_pos_emb, lambda q, k, *each: (rotated(q, *each), rotated(k, *each)), q, k, cos, sin)
    twin = lambda x, *each: rotated(torch.cat([x[..., ::2], x[..., 1::2]], -1), *each)  # noqa: E731
    same(npu.npu_interleave_rope, twin, q, cos[:, :1], sin[:, :1])

    def by_cache(positions, q, k, cache):
        rows = zip(cache[positions].unflatten(-1, (2, 64)), [slice(16), slice(16, 40), slice(40, 64)], strict=True)
        cos, sin = torch.cat([row[..., part] for row, part in rows], -1).repeat(1, 1, 2).split(1, 1)
        return [rotated(each.unflatten(1, (-1, 128)), cos, sin).flatten(1) for each in (q, k)]

    tensors = torch.randint(9, (3, 5)), *randn(torch.float16, (5, 256), (5, 128), (9, 128))
    same(partial(npu.npu_mrope, head_size=128, mrope_section=[16, 24, 24]), by_cache, *tensors)


def int8(values):
    return values.round().clamp(-128, 127).to(torch.int8)


def test_quantization():
    x, y, gamma = randn(torch.float16, (4, 32), (4, 32), 32)
    scale, zero = 2.0 ** torch.randint(-6, -3, [32]), torch.randint(-5, 5, [32]).int()
    same(lambda *each: npu.npu_quantize(*each, torch.qint8, 1), lambda x, s, z: int8(x / s + z), x.float(), scale, zero)
    multiplied = partial(npu.npu_quantize, zero_points=None, dtype=torch.qint8, axis=-1, div_mode=False)
    same(multiplied, lambda x, scale: int8(x * scale), x.float(), 1 / scale)
    same(npu.npu_anti_quant, lambda x, scale: x * scale, int8(x * 30), scale)

    def by_rows(x):
        scale = x.abs().amax(-1) / 127
        return int8(x / scale[:, None]), scale

    same(npu.npu_dynamic_quant, by_rows, x)
    twin = lambda x, y, gamma, scale, zero: (int8(rms_norm(x + y, gamma) / scale + zero), x + y)  # noqa: E731
    same(lambda *each: npu.npu_add_rms_norm_quant(*each)[::2], twin, x, y, gamma, scale, zero)


def test_quantized_products():
    x, weight = (torch.randint(-9, 9, shape, dtype=torch.int8) for shape in ((4, 32), (16, 32)))
    scale, rows, bias = 2.0 ** torch.randint(-4, -1, [16]), torch.rand(4), torch.randint(-50, 50, [16]).int()
    sums = x.float() @ weight.float().T
    operands = x.npu(), weight.npu().T
    for scales, named, expected in [
        (scale.npu(), {"pertoken_scale": rows.npu(), "output_dtype": torch.float16}, sums * scale * rows[:, None]),
        (scale.bfloat16().npu(), {"bias": bias.npu(), "output_dtype": torch.bfloat16}, (sums + bias) * scale),
        (npu.npu_trans_quant_param(scale.npu()), {"output_dtype": torch.float16}, sums * scale),
        (scale.npu(), {"offset": torch.tensor([-3.0]).npu()}, int8((sums * scale).round() - 3)),
        (scale.npu(), {"output_dtype": torch.int32}, sums),
    ]:
        result = npu.npu_quant_matmul(*operands, scales, **named).cpu()
        assert_close(result, expected.to(result.dtype))
    twin = lambda x, weight, scale, offset: x @ ((weight + offset) * scale)  # noqa: E731
    same(npu.npu_weight_quant_batchmatmul, twin, x.half(), weight.T, scale.half(), torch.ones(16).half())


def test_products():
    x, first, second = randn(torch.float16, (3, 4, 16), (4, 16, 32), (32, 16))
    transposed = partial(npu.npu_transpose_batchmatmul, perm_x1=[1, 0, 2])
    same(transposed, partial(torch.einsum, "mbk,bkn->mbn"), x, first)
    same(partial(npu.npu_ffn, activation="silu"), lambda x, a, b: F.silu(x @ a) @ b, x, first[0], second)


def test_a_paged_cache_is_written_only_in_its_slots():
    key, value = randn(torch.float16, (3, 2, 16), (3, 2, 16))
    for mode, shape, axis in ("Norm", (2, 4, 2, 16), 1), ("PA_NZ", (2, 2, 4, 16), 2):
        caches = [torch.empty(shape, dtype=key.dtype, device="npu") for _ in range(2)]
        npu.npu_scatter_pa_kv_cache(key.npu(), value.npu(), *caches, torch.tensor([5, -1, 6]).npu(), cache_mode=mode)
        for cache, tokens in zip(caches, (key, value), strict=True):
            assert_close((cache.transpose(1, axis)[1, 1:3] * 2).cpu(), tokens[::2] * 2)


def test_top_k_top_p():
    logits = torch.tensor([0.1, 0.4, 0.2, 0.3]).log().repeat(2, 1)
    kept = npu.npu_top_k_top_p(logits.npu(), torch.tensor([1, 0.6]).npu(), torch.tensor([3, 4]).int().npu())
    assert_close(kept.cpu(), logits.masked_fill(torch.tensor([[1, 0, 0, 0], [1, 0, 1, 0]]).bool(), -torch.inf))
