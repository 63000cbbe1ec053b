"""The normalizations, against PyTorch. The host plans for the least temporary buffer, or for `n[5]` times that."""

import numpy as np
import pytest
import torch
from high_level import broken, dtype_of
from high_level import case as snippet
from torch.nn import functional

EPSILON = 0.125
ROWS = "ge::Shape shape({n[0], n[1], n[2], n[3]})"
PADDED = "ge::Shape shape({n[0], n[1], n[2]}), original({n[0], n[1], n[3]})"
ROOM = "out[0] = most, out[1] = least, room = least * n[5]"


def cases(kernel, *host, tiling):
    return {type: snippet(kernel, host="; ".join(host), type=type, tiling=tiling) for type in ("float", "half")}


def randoms(type, **shapes):
    """For the kernel by name, and for PyTorch in order."""
    generator = np.random.default_rng(len(shapes))
    given = {name: generator.normal(1, 1, shape).astype(dtype_of(type)) for name, shape in shapes.items()}
    return given, [torch.tensor(each.astype("f8")) for each in given.values()]


LAYER = cases(
    "if (n[4]) LayerNorm<T, true>(a, b, c, d, e, f, tmp, T(0.125), tiling); "
    "else LayerNorm(a, b, c, d, e, f, tmp, T(0.125), tiling)",
    ROWS,
    "GetLayerNormMaxMinTmpSize(shape, sizeof(T), n[6], most, least)",
    ROOM,
    "GetLayerNormNDTilingInfo(shape, room, sizeof(T), n[6], tiling)",
    tiling="LayerNormTiling",
)
DEEP = cases(
    "DeepNorm(a, b, c, d, e, f, f[64], tmp, T(-1.5), T(0.125), tiling)",
    PADDED,
    "GetDeepNormMaxMinTmpSize(shape, sizeof(T), false, false, most, least)",
    ROOM,
    "out[2] = GetDeepNormTilingInfo(shape, original, room, sizeof(T), false, false, tiling)",
    tiling="DeepNormTiling",
)
RMS = cases(
    "n[4] ? RmsNorm<T, true>(a, b, c, tmp, T(0.125), tiling) : RmsNorm(a, b, n[6] ? a : c, tmp, T(0.125), tiling)",
    PADDED,
    "GetRmsNormMaxMinTmpSize(shape, sizeof(T), most, least)",
    ROOM,
    "out[2] = GetRmsNormTilingInfo(shape, original, room, sizeof(T), tiling), out[3] = tiling.mainBsLength",
    tiling="RmsNormTiling",
)
GROUP = cases(
    "GroupNorm(a, b, c, d, e, f, tmp, T(0.125), tiling)",
    ROWS,
    "GetGroupNormMaxMinTmpSize(shape, sizeof(T), false, n[4], most, least)",
    ROOM,
    "GetGroupNormNDTilingInfo(shape, room, sizeof(T), false, n[4], tiling)",
    tiling="GroupNormTiling",
)
BATCH = cases(
    "BatchNorm(a, b, c, d, e, f, tmp, T(0.125), tiling)",
    PADDED,
    "GetBatchNormMaxMinTmpSize(shape, shape, sizeof(T), false, most, least)",
    ROOM,
    "GetBatchNormNDTilingInfo(shape, shape, room, sizeof(T), false, tiling)",
    tiling="BatchNormTiling",
)
each_type = pytest.mark.parametrize("type", ["float", "half"])


@each_type
def test_layer_norm(call, type):
    given, (x, gamma, beta) = randoms(type, d=(21, 48), e=48, f=48)
    done = call(LAYER[type], 3, 7, 48, 48, 0, 2, **given)
    y = functional.layer_norm(x, [48], gamma, beta, EPSILON)
    done.check([type] * 3, a=y, b=x.mean(1), c=x.var(1, correction=0))
    assert done.out[:2] == [3 * 4032 + 2 * 96, 3 * 192 + 2 * 96]


def test_zeros_in_layer_norms_padding_add_to_the_variance(call):
    done = call(LAYER["float"], 1, 1, 8, 4, 0, 1, d=np.array([2, 2, 2, 2, 0, 0, 0, 0], "f4"))
    assert (done.tensor("b", "f4", 1), done.tensor("c", "f4", 1)) == (2, 4)


@each_type
def test_deep_norm(call, type):
    given, (x, sublayer, (beta, gamma)) = randoms(type, d=(10, 64), e=(10, 64), f=(2, 64))
    done = call(DEEP[type], 2, 5, 64, 57, 0, 3, **given)
    x = -1.5 * x + sublayer
    variance, mean = torch.var_mean(x[:, :57], 1, correction=0)
    y = functional.batch_norm(x.T, mean, variance, eps=EPSILON).T * gamma + beta
    done.check([type] * 3, a=y, b=mean, c=variance)


@each_type
def test_rms_norm(call, type):
    given, (x, gamma) = randoms(type, b=(10, 32), c=32)
    done = call(RMS[type], 2, 5, 32, 27, 0, 3, **given)
    scale = functional.rms_norm(x[:, :27], [27], eps=EPSILON)[:, :1] / x[:, :1]
    done.check([type], a=x * scale * gamma)
    assert done.out[:4] == ([1344, 160, 1, 3] if type == "float" else [2624, 288, 1, 3])


@each_type
def test_group_norm(call, type):
    given, (x, gamma, beta) = randoms(type, d=(2, 6, 16), e=6, f=6)
    given["d"][..., 15] = 0
    done = call(GROUP[type], 2, 6, 3, 5, 2, 3, **given)
    y, groups = functional.group_norm(x[..., :15], 2, gamma, beta, EPSILON), x[..., :15].reshape(4, -1)
    done.check([type] * 3, a=functional.pad(y, (0, 1)), b=groups.mean(1), c=groups.var(1, correction=0))
    assert done.out[:2] == [3 * 768 + 64, 3 * 192 + 64]


@each_type
def test_batch_norm(call, type):
    given, (x, gamma, beta) = randoms(type, d=(5, 48), e=(5, 1), f=(5, 1))
    done = call(BATCH[type], 5, 3, 16, 16, 0, 1, **given)
    y = functional.batch_norm(x, None, None, training=True, eps=EPSILON) * gamma + beta
    done.check([type] * 3, a=y, b=x.mean(0), c=x.var(0, correction=0))
    assert done.out[:2] == [3 * 960 + 384, (480 if type == "float" else 960) + 384]


PARA = "{uint32_t(n[0]), uint32_t(n[1]), uint32_t(n[2])}"
RSTD = cases(
    f"LayerNorm<T, T>(a, as<float>(b), as<float>(c), d, e, f, 0.125f, tmp, {PARA}, tiling)",
    "ge::Shape shape({n[0], n[3]})",
    "GetLayerNormMaxMinTmpSize(shape, sizeof(T), false, true, false, most, least)",
    ROOM,
    "GetLayerNormNDTilingInfo(shape, room, sizeof(T), false, true, tiling)",
    tiling="LayerNormSeparateTiling",
)
NORMALIZE = cases(
    f"Normalize<float, T, false, NLCFG_NOBETA>(a, as<float>(b), as<float>(c), as<float>(f), d, as<float>(e), {{}}, "
    f"tmp, 0.125f, {PARA})",
    "GetNormalizeMaxMinTmpSize(ge::Shape({n[0], n[1]}), 4, sizeof(T), false, true, false, most, least)",
    "room = least - n[3]",
    tiling="int",
)


@each_type
def test_layer_norm_with_rstd(call, type):
    given, (x, gamma, beta) = randoms(type, d=(9, 32), e=32, f=32)
    done = call(RSTD[type], 9, 32, 32, 32, 0, 1, **given)
    y, mean, rstd = torch.native_layer_norm(x, [32], gamma, beta, EPSILON)
    done.check([type, "float", "float"], a=y, b=mean, c=rstd)
    assert done.out[:2] == [4352 + 64, (256 if type == "float" else 512) + 64]


def test_the_padding_of_that_source_is_cleared_and_not_counted(call):
    given, (x,) = randoms("float", d=(9, 32))
    done = call(RSTD["float"], 9, 27, 32, 27, 0, 1, lost="a", **given)
    done.check(
        ["float"] * 3,
        b=x[:, :27].mean(1),
        c=(x[:, :27].var(1, correction=0) + EPSILON).rsqrt(),
        d=x * (torch.arange(32) < 27),
    )


@each_type
def test_normalize(call, type):
    (source, (x,)), (given, (mean, gamma, variance)) = randoms(type, d=(9, 32)), randoms("float", c=9, e=32, f=9)
    done = call(NORMALIZE[type], 9, 32, 32, **source, **given | {"f": abs(given["f"])})
    y = functional.batch_norm(x.T, mean, variance.abs(), eps=EPSILON).T * gamma
    done.check([type, "float"], a=y, b=(variance.abs() + EPSILON).rsqrt())


GRADIENT = cases(
    "LayerNormGrad(a, b, c, d, e, e[32], f, tmp, T(0.125), tiling)",
    ROWS,
    "GetLayerNormGradMaxMinTmpSize(shape, sizeof(T), false, most, least)",
    ROOM,
    "GetLayerNormGradNDTilingInfo(shape, room, sizeof(T), false, tiling)",
    tiling="LayerNormGradTiling",
)
WEIGHTS = cases(
    "LayerNormGradBeta(a, b, c, d, tmp, tiling)",
    ROWS,
    "GetLayerNormGradBetaMaxMinTmpSize(shape, sizeof(T), false, most, least)",
    ROOM,
    "GetLayerNormGradBetaNDTilingInfo(shape, room, sizeof(T), false, tiling)",
    tiling="LayerNormGradBetaTiling",
)


@each_type
def test_layer_norms_gradients(call, type):
    given, (dy, x, gamma) = randoms(type, c=(32, 16), d=(32, 16), f=16)
    statistics = torch.stack(torch.var_mean(x, 1, correction=0)).numpy().astype(dtype_of(type))
    standard, beta = functional.layer_norm(x, [16], eps=EPSILON), torch.zeros_like(gamma)
    inputs = [each.clone().requires_grad_() for each in (x, gamma, beta)]
    dx, dgamma, dbeta = torch.autograd.grad(functional.layer_norm(inputs[0], [16], *inputs[1:], EPSILON), inputs, dy)
    done = call(GRADIENT[type], 4, 8, 16, 16, 0, 2, e=statistics, **given)
    done.check([type] * 2, floor=5, a=dx, b=standard)
    assert done.out[:2] == ([12288, 6144] if type == "float" else [9216, 4608])
    done = call(WEIGHTS[type], 4, 8, 16, 13, 0, 3, c=standard.numpy().astype(dtype_of(type)), d=given["c"])
    done.check([type] * 2, floor=5, a=dgamma[:13], b=dbeta[:13])


WELFORD = cases(
    "auto means = as<float>(a), squares = as<float>(b); static constexpr WelfordUpdateConfig config{true}; "
    "for (uint32_t at = 0; at < 4; ++at) WelfordUpdate<T, float, false, config>(means, squares, means, squares, "
    "e[at * 32], tmp, {1, 32, at < 3 ? 32 : uint32_t(n[0]), 1.0f / (at + 1)}); "
    "WelfordFinalizePara para{4, 32, 4, uint32_t(n[0]), 3, uint32_t(32 - n[1]), 1.0f / 32, 1.0f / (96 + n[0])}; "
    "n[2] ? WelfordFinalize(as<float>(c), as<float>(d), means, squares, as<int32_t>(f), para) "
    ": WelfordFinalize(as<float>(c), as<float>(d), means, squares, para)",
    "GetWelfordUpdateMaxMinTmpSize(ge::Shape({1, 32}), sizeof(T), 4, false, true, most, least), room = least - n[3]",
    "GetWelfordFinalizeMaxMinTmpSize(ge::Shape({128}), 4, false, most, least), out[0] = most, out[1] = least",
    tiling="int",
)


@each_type
@pytest.mark.parametrize(("last", "counted"), [(32, 0), (13, 0), (13, 1)])
def test_welford(call, type, last, counted):
    given, (x,) = randoms(type, e=96 + last)
    lanes, zeros = [x[lane::32] for lane in range(32)], np.zeros(32, "f4")
    counts = np.array([len(lane) for lane in lanes], "i4")
    done = call(WELFORD[type], last, last, counted, a=zeros, b=zeros, f=counts, **given)
    variances, means = np.array([torch.var_mean(lane, correction=0) for lane in lanes]).T
    mean, variance = (functional.pad(each[None], (0, 7)) for each in (x.mean(), x.var(correction=0)))
    done.check(["float"] * 4, a=means, b=variances * counts, c=mean, d=variance)
    assert done.out[:2] == [1536, 1024]


SMALL = 2, 4, 16, 16

# A case, the arguments that are right, those that are wrong, and the rules that they break.
LIMITS = {
    "reused source": (LAYER, (*SMALL, 1, 1, 1, {"lost": "d"}), (*SMALL, 1, 1, 1), ["uninitialized"]),
    "planned for reuse": (LAYER, (*SMALL, 0, 2, 0), (*SMALL, 0, 2, 1), ["temporary-too-small"]),
    "no room to plan": (LAYER, (*SMALL, 0, 1), (*SMALL, 0, 0), ["temporary-too-small", "param-range"]),
    "unaligned rows": (LAYER, (2, 4, 8, 8, 0, 1), (2, 4, 12, 12, 0, 1), ["param-range"]),
    "unheeded false": (DEEP, (1, 1, 2040, 9, 0, 1), (1, 1, 2048, 9, 0, 1), ["param-range"]),
    "basic rows": (RMS, (2, 4, 64, 64, 1, 1), (2, 3, 64, 64, 1, 1), ["param-range"]),
    "gamma overwritten": (RMS, (*SMALL, 0, 1, 0), (*SMALL, 0, 1, 1), ["operand-overlap"]),
    "uneven groups": (GROUP, (1, 6, 2, 4, 3, 1), (1, 6, 2, 4, 4, 1), ["param-range"] * 3),
    "other tiling": (RSTD, (4, 16, 16, 16, 0, 1), (4, 16, 16, 15, 0, 1), ["param-range"]),
    "padded result": (RSTD, (4, 15, 16, 15, 0, 1, {"lost": "a"}), (4, 15, 16, 15, 0, 1), ["uninitialized"]),
    "least for Normalize": (NORMALIZE, (4, 16, 16, 0), (4, 16, 16, 32), ["temporary-too-small"]),
    "a block of rows": (GRADIENT, (*SMALL, 0, 1), (1, 4, 16, 16, 0, 1), ["temporary-too-small"]),
    "least for Welford": (WELFORD, (8, 8, 0, 0), (8, 8, 0, 32), ["temporary-too-small"]),
    "lanes left out": (WELFORD, (8, 8, 0), (8, 9, 0), ["param-range"]),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(call, name):
    each, right, wrong, rules = LIMITS[name]
    assert (broken(call, each["float"], right), broken(call, each["float"], wrong)) == ([], rules)
