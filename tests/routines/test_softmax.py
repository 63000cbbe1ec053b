"""The softmax family, against PyTorch. `n` begins with a SoftMaxShapeInfo."""

import numpy as np
import pytest
import torch
from high_level import broken, dtype_of
from high_level import case as snippet

INFO = "{uint32_t(n[0]), uint32_t(n[1]), uint32_t(n[2]), uint32_t(n[3])}"
SHAPE = "ge::Shape({n[0], n[1]})"
PLAIN = (
    f"room = GetSoftMaxMinTmpSize({SHAPE}, sizeof(T), false) * n[4]; "
    f"SoftMaxTilingFunc({SHAPE}, sizeof(T), room, tiling)"
)
UNSPREAD = "static constexpr SoftmaxConfig config{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC}; "


def case(kernel="", host="", type="float", tiling="SoftMaxTiling"):
    return snippet(kernel.replace("INFO", INFO), host=host, type=type, tiling=tiling)


def scores(type, *shape, seed=0):
    values = np.random.default_rng(seed).normal(0, 2, shape).astype(dtype_of(type))
    return values, torch.tensor(values.astype("f8"))


def strips(matrix):
    """In NZ."""
    return np.asarray(matrix).reshape(len(matrix), -1, 16).swapaxes(0, 1)


def spread(column, type):
    return np.repeat(np.asarray(column).reshape(-1, 1), 32 // dtype_of(type).itemsize, 1).astype(dtype_of(type))


TYPES = [("float", "float"), ("half", "half"), ("half", "float")]
SOFTMAX = {
    (type, statistic, nz): case(
        f"SoftMax<T, false, false, {nz}>(a, as<{statistic}>(b), as<{statistic}>(c), d, tmp, tiling, INFO)",
        PLAIN if type == statistic and not nz else "",
        type,
    )
    for type, statistic in TYPES
    for nz in (0, 1)
}


@pytest.mark.parametrize(("type", "statistic", "nz"), SOFTMAX)
def test_padding_is_computed_but_not_counted(call, type, statistic, nz):
    source, x = scores(type, 19, 96)
    arrange = strips if nz else np.asarray
    done = call(SOFTMAX[type, statistic, nz], 19, 96, 19, 83, 9, d=arrange(source))
    greatest, logarithm = x[:, :83].amax(1), x[:, :83].logsumexp(1)
    done.check(
        [type, statistic, statistic],
        a=arrange((x - logarithm[:, None]).exp()),
        b=spread((logarithm - greatest).exp(), statistic),
        c=spread(greatest, statistic),
    )


OWN_SHAPE = case(
    "uint32_t shape[] = {2, 3, 40}, original[] = {1, 5, 40}; "
    "if (n[0]) a.SetShapeInfo({3, shape, 3, original, DataFormat::ND}); SoftMax(a, a, tiling)"
)
LOGARITHM = case("LogSoftMax(a, b, c, n[4] ? a : d, tmp, tiling, INFO)", tiling="LogSoftMaxTiling")
SIMPLE = {
    nz: case(f"SimpleSoftMax<T, false, false, {nz}>(a, as<float>(b), as<float>(c), d, tmp, tiling, INFO)", type=type)
    for nz, type in enumerate(["float", "half"])
}


def test_a_source_with_its_own_shape_in_place(call):
    source, x = scores("float", 6, 40)
    call(OWN_SHAPE, 1, a=source).check(["float"], a=x[:5].softmax(1))


def test_the_logarithm_has_base_ten(call):
    source, x = scores("float", 7, 24)
    done = call(LOGARITHM, 7, 24, 7, 24, d=source)
    total = (x.logsumexp(1) - x.amax(1)).exp()
    expected = {"a": x.log_softmax(1) / np.log(10), "b": spread(total, "float"), "c": spread(x.amax(1), "float")}
    done.check(["float"] * 3, **expected)


@pytest.mark.parametrize("nz", SIMPLE)
def test_given_statistics(call, nz):
    type, arrange = SIMPLE[nz].type, strips if nz else np.asarray
    source, x = scores(type, 5, 48)
    statistics = {"b": spread((x - 3).exp().sum(1), "float"), "c": spread([3] * 5, "float")}
    done = call(SIMPLE[nz], 5, 48, 5, 48, d=arrange(source), **statistics, **({} if nz else {"room": 0}))
    done.check([type], a=arrange(x.softmax(1)))


def test_each_lane_of_a_statistic_serves_its_columns(call):
    maxima = np.arange(16, dtype="f4").reshape(2, 8)
    done = call(SIMPLE[0], 2, 24, 2, 24, d=np.zeros(48, "f4"), b=np.ones(16, "f4"), c=maxima)
    done.check(["float"], a=np.exp(-np.tile(maxima, 3)))


GRADIENT_HOST = (
    f"room = GetSoftMaxGradMaxTmpSize({SHAPE}, sizeof(T), n[4], false); "
    f"SoftMaxGradTilingFunc({SHAPE}, sizeof(T), room, tiling, n[4])"
)
GRADIENT = {
    nz: case(
        f"if (n[4] == 2) SoftmaxGradFront<T, false, {nz}>(a, b, c, tmp, tiling, INFO); "
        f"else SoftmaxGrad<T, false, {nz}>(a, b, c, tmp, tiling, n[4], INFO)",
        GRADIENT_HOST,
        type,
    )
    for nz, type in enumerate(["float", "half"])
}


@pytest.mark.parametrize("front", [0, 1, 2])
@pytest.mark.parametrize("nz", GRADIENT)
def test_gradients(call, nz, front):
    type, arrange = GRADIENT[nz].type, strips if nz else np.asarray
    (source, g), (_, x) = scores(type, 11, 32), scores(type, 11, 32, seed=1)
    probabilities = x.softmax(1).numpy().astype(dtype_of(type))
    y = torch.tensor(probabilities.astype("f8"))
    done = call(GRADIENT[nz], 11, 32, 11, 32, front, b=arrange(source), c=arrange(probabilities))
    whole = torch.ops.aten._softmax_backward_data(g, y, 1, y.dtype)
    done.check([type], a=spread((g * y).sum(1), type) if front else arrange(whole))


ADJUST = {
    nz: case(f"b.SetValue(0, AdjustSoftMaxRes<T, T, {nz}, {1 - nz}>(a, c, n[4], 7.0, INFO) ? 1.0f : 0.0f)", type=type)
    for nz, type in enumerate(["float", "half"])
}


@pytest.mark.parametrize("marked", [[], [1, 4]])
@pytest.mark.parametrize("nz", ADJUST)
def test_marked_rows_are_filled(call, nz, marked):
    type, arrange = ADJUST[nz].type, strips if nz else np.asarray
    (source, expected), maxima = scores(type, 6, 32), np.zeros(6, dtype_of(type))
    maxima[marked], expected[marked] = -2, 7
    marker = 0xFFFFC000 if nz else 0xC0000000
    done = call(ADJUST[nz], 6, 32, 6, 32, marker, a=arrange(source), c=spread(maxima, type) if nz else maxima)
    done.check([type, type], a=arrange(expected), b=np.array([bool(marked)]))


def two_pieces(function, statistic, tail=""):
    """Of `d` and `e`, with the statistics updated in place."""
    tensors = (
        f"a, as<{statistic}>(b), as<{statistic}>(c), PIECE, f, as<{statistic}>(b), as<{statistic}>(c), tmp, tiling"
    )
    calls = (f"{function}({tensors}, {tail}INFO)".replace("PIECE", piece) for piece in "de")
    return "; ".join(text.replace("UPDATE", update) for text, update in zip(calls, ["false", "true"], strict=True))


V2_HOST = (
    f"room = GetSoftMaxFlashV2MinTmpSize({SHAPE}, sizeof(T), 4, true, true); "
    f"SoftMaxFlashV2TilingFunc({SHAPE}, sizeof(T), 4, room, tiling, true, true)"
)
V2_KERNEL = "tiling = SoftMaxFlashV2TilingFunc(INFO, sizeof(T), sizeof(T), tmp.GetSize(), true, false, false, true); "
FLASH = {
    "first": case(two_pieces("SoftmaxFlash<T>", "T", "UPDATE, ")),
    "first mixed": case(two_pieces("SoftmaxFlash<T>", "float", "UPDATE, "), type="half"),
    "second basic": case(two_pieces("SoftmaxFlashV2<T, UPDATE, false, true>", "T"), V2_HOST),
    "second mixed": case(two_pieces("SoftmaxFlashV2<T, UPDATE>", "float"), type="half"),
    "second nz": case(two_pieces("SoftmaxFlashV2<T, UPDATE, false, false, true>", "T")),
    "second unspread": case(
        UNSPREAD + V2_KERNEL + two_pieces("SoftmaxFlashV2<T, UPDATE, true, false, false, config>", "T")
    ),
}


@pytest.mark.parametrize("name", FLASH)
def test_two_pieces_make_a_whole(call, name):
    type, arrange = FLASH[name].type, strips if "nz" in name else np.asarray
    column = (lambda values, _: values) if "unspread" in name else spread
    source, x = scores(type, 16, 128)
    done = call(FLASH[name], 16, 64, 16, 64, d=arrange(source[:, :64]), e=arrange(source[:, 64:]))
    greatest, whole = x.amax(1), x.softmax(1)
    total = (x.logsumexp(1) - greatest).exp()
    if "first" in name:
        result, decay = whole[:, 64:], whole[:, :64].sum(1)
    else:
        result, decay = whole[:, 64:] * total[:, None], (x[:, :64].amax(1) - greatest).exp()
    statistics = {"b": column(total, "float"), "c": column(greatest, "float"), "f": column(decay, type)}
    done.check([type, "float", "float", type], a=arrange(result), **statistics)


OWN_MAXIMA = case(
    f"{UNSPREAD}tiling = SoftMaxFlashV2TilingFuncImpl(n[4], n[1], 4, 4, n[5], true, false, false, true); "
    "SoftmaxFlashV2<T, true, false, false, false, config>(a, e, b, c, d, f, b, c, tmp, tiling, INFO)"
)


def test_the_maxima_of_the_piece_alone(call):
    source, x = scores("float", 5, 16)
    done = call(OWN_MAXIMA, 5, 16, 5, 16, 5, 999, d=source, b=np.ones(5, "f4"), c=np.full(5, 9, "f4"))
    powers, ones = (x - 9).exp(), np.ones(5)
    done.check(["float"] * 5, a=powers, b=powers.sum(1) + 1, c=9 * ones, e=x.amax(1), f=ones)


THIRD = case(
    "auto means = as<float>(b), sums = as<float>(c), maxima = as<float>(c[1024]); "
    "SoftMaxParams params{3, 640, 3, 640, 2, 8, 0.5}; "
    "SoftmaxFlashV3<T, float>(a, means, sums, maxima, d, f, means, sums, maxima, tmp, tiling, params); "
    "SoftmaxFlashV3<T, float, true>(a[2048], means, sums, maxima, e, f, means, sums, maxima, tmp, tiling, params)",
    f"GetSoftMaxFlashV3MaxMinTmpSize({SHAPE}, 2, 4, most, least, true); "
    f"SoftMaxFlashV3TilingFunc({SHAPE}, 2, 4, room = least, tiling, true)",
    "half",
)


def test_the_third_form_undoes_a_shift_by_the_mean(call):
    # All parts of a piece get one mean, since every eight columns have it.
    noise = np.random.default_rng(0).integers(-64, 64, (3, 2, 320)) / 32
    pieces = np.stack([noise, -noise], -1).reshape(3, 2, 640) + np.array([[1, 3], [2, -2], [0, 0]])[..., None]
    shifted = (pieces - 0.5 * pieces.mean(2, keepdims=True)).astype("f2")
    done = call(THIRD, 3, 640, d=shifted[:, 0], e=shifted[:, 1])
    first, second = done.tensor("a", "f2", 2, 2048)[:, :1920].reshape(2, 3, 640).astype("f8")
    result = np.hstack([first * done.tensor("f", "f2", 3, 16)[:, :1], second]) / done.tensor("c", "f4", 3, 8)[:, :1]
    assert done.rules == []
    np.testing.assert_allclose(result, torch.tensor(pieces).flatten(1).softmax(1), rtol=3e-3)
    np.testing.assert_allclose(done.tensor("b", "f4", 3, 8), spread([1, 0, 0], "float"), atol=1e-6)


FIELDS = "for (int at = 0; at < 16; ++at) out[at] = reinterpret_cast<uint32_t*>(&tiling)[at]"
PLAN = case(host=f"SoftMaxTilingFunc({SHAPE}, 2, n[2], tiling); {FIELDS}; out[16] = IsBasicBlockInSoftMax(tiling)")
SIZES = case(
    host=f"ge::Shape shape = {SHAPE}; "
    + "; ".join(
        f"out[{2 * at + end}] = Get{name}{'Max' if end else 'Min'}TmpSize(shape, {arguments})"
        for at, (name, arguments) in enumerate(
            [
                ("LogSoftMax", "2, false"),
                ("SoftMaxFlash", "4, true, false"),
                ("SoftMaxGrad", "2, true, false"),
                ("SoftMaxGrad", "4, false, false"),
                ("SoftMaxFlashV2", "2, 4, true"),
                ("SoftMaxFlashV2", "4, 4, true, true"),
                ("SoftMaxFlashV2", "2, 2, true, false, true"),
            ]
        )
        for end in (0, 1)
    )
)


def test_the_host_gives_the_figures_of_the_vendors_source(call):
    assert call(PLAN, 43, 32, 4 * 112 * 20).out[:17] == [
        *(43, 32, 1376, 43, 16, 688, 16, 32, 512, 16, 16, 256, 2, 11, 352, 176, 0)
    ]
    basic = call(PLAN, 48, 1024, 1 << 20).out
    assert (basic[6], basic[12], basic[13], basic[16]) == (12, 4, 0, 1)
    rows = [(1, 32, 1104), (1, 32, 2080), (1, 32, 3168), (1, 32, 1104), (1, 32, 1104), (8, 8, 136), (16, 32, 1120)]
    assert call(SIZES, 32, 1024).out[:14] == [4 * count * floats for *counts, floats in rows for count in counts]


FLOATS, HALVES = SOFTMAX["float", "float", 0], SOFTMAX["half", "float", 0]
BASIC = case("SoftMax<T, false, true>(a, b, c, d, tmp, tiling, INFO)", PLAIN)
CRAMPED = case("tmp.SetSize(n[5]); SoftMax(a, b, c, d, tmp, tiling, INFO)", PLAIN, "half")
SHIFTED = case("SoftMax(a, b, c[n[5]], a[n[4]], tmp, tiling, INFO); SoftMax(d, c, c[n[6]], e, tmp, tiling, INFO)")
REUSED = case("if (n[4]) SoftMax<T, true>(a, b, tmp, tiling, INFO); else SoftMax(a, b, tmp, tiling, INFO)")
PADDED = case("Duplicate(b, T(1), n[4]); SoftMax(c, b, tmp, tiling, INFO); Adds(a, c, T(0), n[3])")
MIXED = case(HALVES.kernel, f"SoftMaxTilingFunc({SHAPE}, n[4], 9999, tiling)", "half")
SMALL = 8, 16, 8, 16

# A case, the arguments that are right, those that are wrong, and the rule that they break.
LIMITS = {
    "one row": (HALVES, (*SMALL, {"room": 352}), (*SMALL, {"room": 320}), "temporary-too-small"),
    "less than planned": (CRAMPED, (*SMALL, 8, 3072), (*SMALL, 8, 512), "temporary-too-small"),
    "empty tiling": (FLOATS, (*SMALL, 1), (*SMALL, 0), "param-range"),
    "tiling for halves": (MIXED, (*SMALL, 4), (*SMALL, 2), "param-range"),
    "unaligned rows": (HALVES, SMALL, (8, 24, 8, 24), "param-range"),
    "too many columns": (HALVES, SMALL, (8, 16, 8, 17), "param-range"),
    "no shape": (OWN_SHAPE, (1,), (0,), "param-range"),
    "huge shape": (HALVES, SMALL, (2**31, 2**31, 2**31, 16), "out-of-bounds"),
    "basic width": (BASIC, (8, 64, 8, 64, 8), (8, 72, 8, 72, 8), "param-range"),
    "basic tail": (BASIC, (9, 64, 9, 64, 9), (9, 64, 9, 64, 8), "param-range"),
    "nearly in place": (SHIFTED, (*SMALL, 0, 0, 64), (*SMALL, 8, 0, 64), "operand-overlap"),
    "shared statistics": (SHIFTED, (*SMALL, 0, 0, 64), (*SMALL, 0, 0, 56), "operand-overlap"),
    "logarithm in place": (LOGARITHM, (*SMALL, 0), (*SMALL, 1), "operand-overlap"),
    "reused source": (REUSED, (*SMALL, 0), (*SMALL, 1), "uninitialized"),
    "unchecked tiling": (OWN_MAXIMA, (*SMALL, 8, 999), (*SMALL, 7, 999), "param-range"),
    "unspread passes": (OWN_MAXIMA, (16, 16, 16, 16, 16, 576), (16, 16, 16, 16, 16, 575), "param-range"),
    "planning in a kernel": (OWN_MAXIMA, (1, 16, 1, 16, 1, 72), (1, 16, 1, 16, 1, 71), "temporary-too-small"),
    "never-written padding": (
        PADDED,
        (1, 16, 1, 11, 11, {"unwritten": "b", "lost": "bc"}),
        (1, 16, 1, 11, 10, {"unwritten": "b", "lost": "bc"}),
        "uninitialized",
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(call, name):
    each, right, wrong, rule = LIMITS[name]
    assert (broken(call, each, right), broken(call, each, wrong)) == ([], [rule])
