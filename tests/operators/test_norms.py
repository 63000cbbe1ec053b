import numpy as np
import pytest
import torch
from gradients import gradients
from oracle import Out, Ref, covers, refusal, wide
from torch.nn import functional as F

from foothill import chips
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import View, row_major_strides
from foothill.operators.operands import InOut
from foothill.operators.operator import OPERATORS

EPS = 0.01
ROWS = [((2, 3, 5), (5,)), ((2, 3, 5), (3, 5)), ((5,), (5,)), ((0, 5), (5,))]
MASKS = [[True, True, True], [True, False, False], [False, True, False]]


def widen(*tensors):
    return [None if each is None else wide(each) for each in tensors]


def wanted(mask, *outputs):
    return [each if flag else None for flag, each in zip(mask, outputs, strict=True)]


@covers({"LayerNorm": [], "FastLayerNorm": [], "LayerNormWithImplMode": [1]})
def test_layer_norm(x, mode):
    for shape, row in ROWS:
        a, weight, bias = x(*shape), x(*row), x(*row)
        y, mean, rstd = torch.native_layer_norm(wide(a), row, *widen(weight, bias), EPS)
        yield a, row, weight, bias, EPS, Out(y, x.dtype), Out(mean), Out(rstd), *mode
        yield a, row, None, None, EPS, Out(F.layer_norm(wide(a), row, eps=EPS), x.dtype), None, None, *mode


@covers("LayerNormBackward")
def test_layer_norm_backward(x):
    for (shape, row), mask in zip(ROWS, [*MASKS, MASKS[0]], strict=True):
        g, a, weight, bias = x(*shape), x(*shape), x(*row), x(*row)
        _, mean, rstd = torch.native_layer_norm(wide(a), row, None, None, EPS)
        da, dw, db = gradients(lambda a, w, b, row=row: F.layer_norm(a, row, w, b, EPS), g, a, weight, bias)
        yield g, a, row, mean, rstd, weight, bias, mask, *wanted(mask, Out(da, x.dtype), Out(dw), Out(db))


@covers("AddLayerNorm")
def test_add_layer_norm(x):
    a, b, gamma, beta = x(3, 5), x(3, 5), x(5), x(5)
    for bias in None, x(5), x(3, 5):
        total = wide(a) + wide(b) + (0 if bias is None else wide(bias))
        y, mean, rstd = torch.native_layer_norm(total, [5], *widen(gamma, beta), EPS)
        last = Ref(a, a) if bias is None else Out(total, x.dtype)
        yield a, b, gamma, beta, bias, EPS, bias is not None, Out(y, x.dtype), Out(mean), Out(rstd), last


@covers("AddLayerNormGrad")
def test_add_layer_norm_grad(x):
    g, a, b, gamma, beta = x(3, 5), x(3, 5), x(3, 5), x(5), x(5)
    total = wide(a) + wide(b)
    _, mean, rstd = torch.native_layer_norm(total, [5], None, None, EPS)
    dx, dgamma, dbeta = gradients(lambda t, w, c: F.layer_norm(t, [5], w, c, EPS), g, total, gamma, beta)
    for dsum, expected in (None, dx), (b, dx + wide(b)):
        yield g, a, b, rstd, mean, gamma, dsum, Out(expected, x.dtype), Out(dgamma), Out(dbeta)


@covers({"DeepNorm": False, "DeepNormGrad": True})
def test_deep_norm(x, backward):
    g, a, b, gamma, beta = x(3, 5), x(3, 5), x(3, 5), x(5), x(5)
    y, mean, rstd = torch.native_layer_norm(0.3 * wide(a) + wide(b), [5], *widen(gamma, beta), EPS)
    da, db, dgamma, dbeta = gradients(lambda a, b, *w: F.layer_norm(0.3 * a + b, [5], *w, EPS), g, a, b, gamma, beta)
    if backward:
        yield g, a, b, gamma, mean, rstd, 0.3, Out(da, x.dtype), Out(db, x.dtype), Out(dbeta), Out(dgamma)
    else:
        yield a, b, beta, gamma, 0.3, EPS, Out(mean), Out(rstd), Out(y, x.dtype)


@covers({"GroupNormSwish": False, "GroupNormSwishGrad": True})
def test_group_norm_swish(x, backward):
    def swish(a, gamma, beta):
        return F.silu(0.5 * F.group_norm(a, 2, gamma, beta, EPS)) / 0.5

    g, a, gamma, beta = x(2, 4, 3), x(2, 4, 3), x(4), x(4)
    y, mean, rstd = torch.native_group_norm(*widen(a, gamma, beta), 2, 4, 3, 2, EPS)
    da, dgamma, dbeta = (Out(each, x.dtype) for each in gradients(swish, g, a, gamma, beta))
    if backward:
        yield g, mean, rstd, a, gamma, beta, 2, "NCHW", 0.5, True, True, da, dgamma, dbeta
        yield g, mean, rstd, a, gamma, beta, 2, None, 0.5, False, True, da, Ref(gamma, gamma), dbeta
    else:
        for activates, expected in (True, swish(*widen(a, gamma, beta))), (False, y):
            yield a, gamma, beta, 2, "NCHW", EPS, activates, 0.5, Out(expected, x.dtype), Out(mean), Out(rstd)


def rms_norm(a, gamma):
    rstd = (wide(a).square().mean(tuple(range(-gamma.ndim, 0)), keepdim=True) + EPS).rsqrt()
    return F.rms_norm(wide(a), gamma.shape, wide(gamma), EPS), rstd


@covers({"RmsNorm": 0, "GemmaRmsNorm": 1})
def test_rms_norm(x, added):
    for shape, row in ROWS:
        a, gamma = x(*shape), x(*row)
        y, rstd = rms_norm(a, wide(gamma) + added)
        yield a, gamma, EPS, Out(y, x.dtype), Out(rstd)
    yield a, wide(gamma), EPS, Out(y, x.dtype), Out(rstd.flatten())  # ggml drops the last axis


@covers("AddRmsNorm")
def test_add_rms_norm(x):
    a, b, gamma = x(2, 3, 5), x(2, 3, 5), x(5)
    y, rstd = rms_norm(a + b, gamma)
    yield a, b, gamma, EPS, Out(y, x.dtype), Out(rstd), Out(a + b)
    if x.dtype != torch.float32:
        yield a, b, gamma[None], EPS, Out(y, x.dtype), None, None


@covers({"AddRmsNormQuant": False, "AddRmsNormQuantV2": True})
def test_add_rms_norm_quant(x, later):
    a, b, gamma, beta = x(3, 5), x(3, 5), x(5), x(5)
    scale, zero = x(5, low=0.02, high=0.1, dtype=torch.float32), x(5, dtype=torch.int32)
    y, untouched = rms_norm(wide(a) + wide(b), gamma)[0], torch.ones(3, 5, dtype=torch.int8)
    shifted, inputs, outputs = (y + wide(beta), [beta], [Out(y, x.dtype)]) if later else (y, [], [])

    def out(values):
        return Out(values.round().clamp(-128, 127), torch.int8)

    results = out(shifted / scale + zero), Ref(untouched, untouched), Out(a + b), *outputs
    yield a, b, gamma, scale, None, zero, None, *inputs, -1, EPS, True, *results
    results = out(shifted / scale), out(shifted * scale + zero), Out(a + b), *outputs
    yield a, b, gamma, 1 / scale, scale, None, zero, *inputs, -1, EPS, False, *results


@covers("InplaceAddRmsNorm")
def test_add_rms_norm_in_place(x):
    a, b, gamma = x(3, 5), x(3, 5), x(5)
    y, rstd = rms_norm(a + b, gamma)
    yield Ref(a, y), Ref(b, a + b), gamma, EPS, Out(rstd)


@covers("RmsNormGrad")
def test_rms_norm_grad(x):
    for shape, row in ROWS[:2]:
        g, a, gamma = x(*shape), x(*shape), x(*row)
        da, dgamma = gradients(lambda *each: rms_norm(*each)[0], g, a, gamma)
        yield g, a, rms_norm(a, gamma)[1], gamma, Out(da, x.dtype), Out(dgamma)


@covers({"GroupNorm": ([2, 6, 6, 3, EPS], False), "GroupNormSilu": ([3, EPS], True)})
def test_group_norm(x, row):
    attributes, activates = row
    for gamma, beta in (x(6), x(6)), (None, None):
        a = x(2, 6, 3, 2)
        y, *statistics = torch.native_group_norm(*widen(a, gamma, beta), 2, 6, 6, 3, EPS)
        yield (
            a,
            gamma,
            beta,
            *attributes,
            *(Out(each, x.dtype) for each in (F.silu(y) if activates else y, *statistics)),
        )


@covers("GroupNormSiluV2")
def test_group_norm_without_silu(x):
    a, gamma, beta = x(2, 6), x(6), x(6)
    results = torch.native_group_norm(*widen(a, gamma, beta), 2, 6, 1, 2, EPS)
    yield a, gamma, beta, 2, EPS, False, *(Out(each, x.dtype) for each in results)


@covers("GroupNormBackward")
def test_group_norm_backward(x):
    for mask in MASKS:
        g, a, gamma = x(2, 6, 4), x(2, 6, 4), x(6)
        _, mean, rstd = torch.native_group_norm(wide(a), None, None, 2, 6, 4, 3, EPS)
        results = gradients(lambda a, w, b: F.group_norm(a, 3, w, b, EPS), g, a, gamma, x(6))
        yield g, a, mean, rstd, gamma, 2, 6, 4, 3, mask, *wanted(mask, *(Out(each, x.dtype) for each in results))


def batch_statistics(a):
    return torch.var_mean(wide(a), [0, *range(2, a.ndim)], correction=0)[::-1]


@covers("BatchNorm")
def test_batch_norm(x):
    for shape in (4, 3), (2, 3, 2, 4):
        a, weight, bias, mean, variance = x(*shape), x(3), x(3), wide(x(3)), wide(x(3, low=1))
        saved = [Out(each) for each in batch_statistics(a)]
        for training in True, False:
            after = mean.clone(), variance.clone()
            y = F.batch_norm(wide(a), *after, *widen(weight, bias), training, 0.25, EPS)
            running = Ref(mean, after[0]), Ref(variance, after[1])
            last = saved if training else [Ref(bias, bias), None]
            yield a, weight, bias, *running, training, 0.25, EPS, Out(y, x.dtype), *last
        y = F.batch_norm(wide(a), None, None, training=True, eps=EPS)
        yield a, None, None, None, None, True, 0.25, EPS, Out(y, x.dtype), *saved


@covers("BatchNormBackward")
def test_batch_norm_backward(x):
    for training in True, False:
        for mask in MASKS:
            g, a, weight, running = x(2, 3, 4), x(2, 3, 4), x(3), (wide(x(3)), wide(x(3, low=1)))

            def forward(a, weight, bias, running=running, training=training):
                return F.batch_norm(a, *running, weight, bias, training, 0, EPS)

            da, dw, db = gradients(forward, g, a, weight, x(3))
            saved = batch_statistics(a) if training else (x(0), x(0))
            yield g, a, weight, *running, *saved, training, EPS, mask, *wanted(mask, Out(da, x.dtype), Out(dw), Out(db))


@pytest.mark.parametrize(("arch", "saved"), [(2201, 4), (3510, 1 / 3)])
def test_what_each_chip_saves_for_the_gradient(arch, saved):
    def operand(values):
        values = np.float32(values)
        result = InOut("", View(DataType.FLOAT, values.shape, row_major_strides(values.shape), 0, values.shape, 2, 0))
        result.chip, result.stand_in = next(each for each in chips.catalog() if each.arch == arch), values
        return result

    a, g, y, mean, spread, dw = map(operand, ([[1], [5]], [[0], [3]], [[0], [0]], [0], [0], [0]))
    OPERATORS["BatchNorm"].plan(a, None, None, None, None, True, 0.1, 5, y, mean, spread)()
    OPERATORS["BatchNormBackward"].plan(g, a, None, None, None, mean, spread, True, 5, MASKS[2], None, dw, None)()
    assert [*y.array.ravel(), *spread.array, *dw.array] == pytest.approx([-2 / 3, 2 / 3, saved, 2])


@covers("BatchNormStats")
def test_batch_norm_stats(x):
    a = x(2, 3, 4)
    mean, variance = batch_statistics(a)
    yield a, EPS, Out(mean), Out((variance + EPS).rsqrt())


@covers("BatchNormElemt")
def test_batch_norm_elementwise(x):
    a, weight, bias = x(2, 3, 4), x(3), x(3)
    mean, variance = batch_statistics(a)
    y = F.batch_norm(wide(a), mean, variance, *widen(weight, bias), eps=EPS)
    yield a, weight, bias, mean, (variance + EPS).rsqrt(), EPS, Out(y, x.dtype)


A = torch.zeros(2, 6)


@pytest.mark.parametrize(
    ("name", "arguments", "status", "message"),
    [
        ("LayerNorm", (A, [2], None, None, EPS, A, None, None), 161002, "`normalizedShape` gives the shape [2]"),
        ("RmsNorm", (A, torch.zeros(6), EPS, A, torch.zeros(3)), 161002, "`rstdOut` has the shape [3]"),
        ("GroupNorm", (A, None, None, 2, 6, 1, 4, EPS, A, A, A), 161002, "`group` is 4"),
        ("GroupNorm", (A, None, None, 2, 3, 2, 3, EPS, A, A, A), 161002, "`N`, `C` and `HxW`"),
        ("BatchNorm", (A, None, None, None, None, 1, 0.1, EPS, A, None, None), 161001, "`saveMean` is NULL"),
        (
            "LayerNormBackward",
            (A, A, [6], torch.zeros(2), torch.zeros(2), None, None, MASKS[0], A, None, None),
            161001,
            "`gradWeightOut` is NULL",
        ),
    ],
)
def test_refusals(acl, name, arguments, status, message):
    assert message in refusal(acl, name, *arguments, status=status)
