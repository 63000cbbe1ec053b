"""The high-level functions that quantize, reduce, pick and rearrange, against PyTorch.

Where a case has a host's snippet, its kernel gets the least temporary buffer that the host allows.
"""

import numpy as np
import pytest
import torch
from high_level import broken, case, dtype_of

SHAPE = "ge::Shape({n[0], n[1]})"
LEAST = "most, least); out[0] = most, out[1] = room = least"
SIZES = "uint32_t p = n[0], q = n[1], r = n[2], s = n[3];"


def up(count, size):
    return -(-count // size) * size


def numbers(seed, type, *shape, bound=9):
    return np.random.default_rng(seed).uniform(-bound, bound, shape).astype(dtype_of(type))


def tensor(array):
    return torch.tensor(array.astype("f4") if array.dtype.name == "bfloat16" else array)


def holds(done, expected, type, name="a"):
    """Whether the tensor begins with these elements, and nothing else was changed or found."""
    expected = np.asarray(expected.float() if type == "bfloat16_t" else expected).astype(dtype_of(type))
    assert done.rules == [] and done.untouched(**{name: expected.nbytes})
    np.testing.assert_array_equal(done.tensor(name, expected.dtype, *expected.shape), expected)
    return True


QUANT_HOST = f"GetAscendQuantMaxMinTmpSize({SHAPE}, sizeof(T), {LEAST}"
STATIC = "static constexpr AscendQuantConfig config(320, 64, 64, 512);"
QUANT = {
    "tensor": case(f"{SIZES} AscendQuant(as<int8_t>(a), b, tmp, 2.3f, .7f, p * q)", host=QUANT_HOST),
    "scales": case(f"{SIZES} AscendQuant(as<int8_t>(a), b, tmp, c, T(.7), q, p * q)", host=QUANT_HOST, type="half"),
    "both": case("b.SetSize(320), c.SetSize(64), d.SetSize(64); AscendQuant(as<int8_t>(a), b, c, d)", type="half"),
    "static": case(f"{STATIC} AscendQuant<T, false, config>(as<int8_t>(a), b, tmp, c, d, 32, 32, 32)", type="half"),
}


@pytest.mark.parametrize("form", QUANT)
def test_quantizing_rounds_each_step_to_half(call, form):
    each = QUANT[form]
    source, scales, offsets = numbers(1, each.type, 5, 64, bound=70), numbers(2, "half", 64), numbers(3, "half", 64)
    scale = torch.tensor(2.3).half() if form == "tensor" else tensor(scales)
    offset = torch.tensor(0.7).half() if form in ("tensor", "scales") else tensor(offsets)
    expected = (tensor(source).half() * scale + offset).float().round().clamp(-128, 127)
    assert holds(call(each, 5, 64, b=source, c=scales, d=offsets), expected, "int8_t")


DEQUANT_HOST = f"GetAscendDequantMaxMinTmpSize({SHAPE}, 4, {LEAST}"
DEQUANT = {
    (type, scale): case(
        f"{SIZES} AscendDequant(a, as<int32_t>(b), as<{scale}>(c), tmp, {{p, q, r}})", host=DEQUANT_HOST, type=type
    )
    for type, scale in [("half", "uint64_t"), ("float", "bfloat16_t"), ("bfloat16_t", "float")]
}
DEQUANT_SCALAR = case(f"{SIZES} AscendDequant(a, as<int32_t>(b), .3f, {{p, q, r}})")
DEQUANT_COUNT = case("c.SetSize(16); AscendDequant(a, as<int32_t>(b), c, n[0])")


@pytest.mark.parametrize(("type", "scale_type"), DEQUANT)
def test_dequantizing(call, type, scale_type):
    source, scales = numbers(1, "int32_t", 6, 24, bound=5000), numbers(2, "bfloat16_t", 24).astype("f4")
    given = scales.view("u4") + np.uint64(1 << 46) if scale_type == "uint64_t" else scales.astype(dtype_of(scale_type))
    expected = (tensor(source) * tensor(scales)).numpy().astype(dtype_of(type))
    done = call(DEQUANT[type, scale_type], 6, 24, 21, b=source, c=given)
    stride = 24 if type == "float" else 32
    assert done.rules == [] and done.untouched(a=(5 * stride + 24) * expected.itemsize)
    assert (done.tensor("a", expected.dtype, 6, stride)[:, :21] == expected[:, :21]).all()

    folded = call(DEQUANT[type, scale_type], 1, 144, 16, b=source, c=given)
    assert holds(folded, tensor(source).reshape(9, 16) * tensor(scales[:16]), type)


def test_dequantizing_by_a_scalar_and_by_a_count(call):
    source, scales = numbers(1, "int32_t", 3, 16, bound=1e8), numbers(2, "float", 16)
    assert holds(call(DEQUANT_SCALAR, 3, 16, 16, b=source), tensor(source).float() * torch.tensor(0.3), "float")
    expected = (tensor(source).float() * tensor(scales)).flatten()[:37]
    assert holds(call(DEQUANT_COUNT, 37, b=source, c=scales), expected, "float")


def expansion(weight, type, transposed, factors):
    return case(
        f"{SIZES} auto w = as<{weight}>(b); w.SetSize(p * q), c.SetSize(r * s), d.SetSize(r * s); "
        f"AscendAntiQuant<{weight}, T, {transposed}>(a, w, {factors}, tmp, n[{transposed}], {{r, s, r, s}})",
        host=f"GetAscendAntiQuantMaxMinTmpSize({SHAPE}, ge::Shape({{n[2], n[3]}}), {transposed}, ge::DT_INT8, "
        f"ge::DT_{'FLOAT16' if type == 'half' else 'BF16'}, {LEAST}",
        type=type,
    )


# A case, whether its weights are int4, and the shapes of the weights and of the factors.
EXPANSIONS = {
    "channels": (expansion("int8_t", "half", 0, "c, d"), False, (6, 64), (1, 64)),
    "groups, no offset": (expansion("int4b_t", "bfloat16_t", 0, "d"), True, (6, 64), (3, 64)),
    "transposed": (expansion("int8_t", "bfloat16_t", 1, "c, d"), False, (8, 128), (8, 1)),
    "transposed groups": (expansion("int4b_t", "half", 1, "c, d"), True, (8, 128), (8, 2)),
    "scalars": (expansion("int8_t", "bfloat16_t", 0, "c(0), d(0)"), False, (6, 64), (1, 1)),
}


@pytest.mark.parametrize("name", EXPANSIONS)
def test_expanding_weights(call, name):
    each, nibbles, shape, of_factors = EXPANSIONS[name]
    weights = numbers(1, "int8_t", *shape, bound=8 if nibbles else 128)
    offsets, scales = numbers(2, each.type, *of_factors), numbers(3, each.type, *of_factors)
    offset, scale = (
        tensor(part).repeat_interleave(shape[0] // len(part), 0).repeat_interleave(shape[1] // part.shape[1], 1)
        for part in (offsets * ("no offset" not in name), scales)
    )
    given = weights[:, ::2] & 15 | weights[:, 1::2] << 4 if nibbles else weights
    done = call(each, *shape, *of_factors, b=given, c=offsets, d=scales)
    assert holds(done, (tensor(weights) + offset) * scale, each.type)


SUM = case(f"{SIZES} Sum(a, b, tmp, {{p, q, r}})", host=f"GetSumMaxMinTmpSize(n[2], 2, false, {LEAST}", type="half")
MEANS = {
    sum: case(
        f"{SIZES} Mean<T, {sum}>(a, b, tmp, {{p, q, r}})",
        host=f"GetMeanMaxMinTmpSize(n[2], 2, sizeof({name}), false, {LEAST}",
        type="half",
    )
    for sum, name in [("half", "int16_t"), ("float", "float")]
}
XOR_SUM = case(
    "ReduceXorSum(a, b, c, tmp, n[1])", host=f"GetReduceXorSumMaxMinTmpSize({SHAPE}, 2, false, {LEAST}", type="int16_t"
)


def test_sums_of_halves_are_trees(call):
    def tree(row):
        half = 1 << (len(row) - 1).bit_length() - 1 if len(row) > 1 else 0
        return tree(row[:half]) + tree(row[half:]) if half else row[0]

    source = numbers(1, "half", 5, 320)
    sums = torch.stack([tree(row) for row in tensor(source[:, :301])])
    assert holds(call(SUM, 5, 320, 301, b=source), sums, "half")
    assert holds(call(MEANS["half"], 5, 320, 301, b=source), sums * torch.tensor(1 / 301).half(), "half")


def test_a_mean_in_floats_does_not_overflow(call):
    source = np.full((2, 304), 3000, "f2")
    assert holds(call(MEANS["float"], 2, 304, 300, b=source), [3000, 3000], "half")


@pytest.mark.parametrize("bound", [90, 30000])
def test_the_sum_of_xors_saturates(call, bound):
    first, second = abs(numbers(1, "int16_t", 2, 200, bound=bound))
    expected = (tensor(first) ^ tensor(second)).sum().clamp(max=32767)
    assert holds(call(XOR_SUM, 1, 200, b=first, c=second), expected[None], "int16_t")


MEANINGS = {"Sum": torch.sum, "Mean": torch.mean, "Prod": torch.prod, "Max": torch.amax, "Min": torch.amin}
MEANINGS |= {"Any": torch.any, "All": torch.all}
TYPE_OF = {"Max": ("half", "FLOAT16"), "Any": ("uint8_t", "UINT8")}
REDUCTIONS = {
    name: case(
        f"{SIZES} uint32_t shape[] = {{p, q}}; r ? Reduce{name}<T, Pattern::Reduce::AR>(a, b, tmp, shape, true) "
        f": Reduce{name}<T, Pattern::Reduce::RA>(a, b, tmp, shape, false)",
        host=f"GetReduce{name}MaxMinTmpSize({SHAPE}, ge::DT_{TYPE_OF.get(name, ('', 'FLOAT'))[1]}, "
        f"n[2] ? ReducePattern::AR : ReducePattern::RA, true, false, {LEAST}",
        type=TYPE_OF.get(name, ("float",))[0],
    )
    for name in MEANINGS
}


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(call, name, axis):
    each, random = REDUCTIONS[name], np.random.default_rng(axis)
    dtype = dtype_of(each.type)
    for rows, columns in (1, 5), (3, 8), *random.integers(2, (20, 150), (3, 2)):
        shape = rows, up(columns, 32 // dtype.itemsize)
        rare = random.random(shape) < 0.03
        source = {"Any": rare, "All": ~rare}.get(name, random.uniform(0.5, 1.5, shape)).astype(dtype)
        expected = MEANINGS[name](tensor(source[:, :columns]).double(), axis)
        done = call(each, rows, columns, axis, b=source)
        assert done.rules == [] and done.untouched(a=len(expected) * dtype.itemsize)
        np.testing.assert_allclose(done.tensor("a", dtype, len(expected)), expected, rtol=1e-6)


def top(type, mode, indexed, finishes):
    asked = f"{indexed}, TopKMode::TOPK_{mode}, n[3]"
    return case(
        f"TopK<T, {indexed}, {finishes}, false, TopKMode::TOPK_{mode}>(a, as<int32_t>(b), c, as<int32_t>(d), "
        "as<bool>(e), tmp, n[2] + n[4], tiling, {int(n[0]), int(n[1]), int(n[1]) - 1}, n[3])",
        host=f"TopKTilingFunc(platform, n[1], n[0], n[2], sizeof(T), {asked}, tiling); "
        f"GetTopKMaxMinTmpSize(platform, n[1], n[0], false, {asked}, sizeof(T), {LEAST}",
        type=type,
        tiling="TopkTiling",
    )


TOPS = {
    options: top(*options)
    for options in [("half", "NORMAL", 1, 1), ("float", "NORMAL", 0, 0), ("half", "NSMALL", 1, 0)]
}


@pytest.mark.parametrize("largest", [0, 1])
@pytest.mark.parametrize("options", TOPS)
def test_top_k(call, options, largest):
    type, mode, indexed, finishes = options
    rows, inner, k, dtype = 4, 96 if mode == "NORMAL" else 32, 19, dtype_of(type)
    source = numbers(1, "int32_t", rows, inner).astype(dtype)  # with many ties
    source[2, 7], source[2, 3] = np.nan, np.inf
    labels, finished = numbers(2, "int32_t", rows, inner, bound=1e6), np.array([False, True, False, False])
    keys = tensor(source).float() * (1 if largest else -1)
    places = keys.sort(dim=1, descending=True, stable=True).indices[:, :k]
    indices = (
        places if not indexed else tensor(labels)[0][places] if mode == "NORMAL" else tensor(labels).gather(1, places)
    )
    if finishes:
        indices[1] = inner - 1

    done = call(TOPS[options], rows, inner, k, largest, c=source, d=labels, e=finished)

    stride, index_stride = (up(k, 32 // dtype.itemsize), up(k, 8)) if mode == "NORMAL" else (k, k)
    assert done.rules == [] and done.untouched(a=(3 * stride + k) * dtype.itemsize, b=(3 * index_stride + k) * 4)
    np.testing.assert_array_equal(done.tensor("a", dtype, rows, stride)[:, :k], tensor(source).gather(1, places))
    np.testing.assert_array_equal(done.tensor("b", "i4", rows, index_stride)[:, :k], indices)


RANGES = {
    type: case(f"{name}(a, T(x[0]), T(x[1]), n[0])", type=type)
    for type, name in [("int16_t", "Arange"), ("half", "ArithProgression")]
}


@pytest.mark.parametrize(("count", "written"), [(5, 5), (16, 16), (17, 32), (700, 704)])
def test_a_progression_fills_its_last_block(call, count, written):
    assert holds(call(RANGES["int16_t"], count, x=(-7, 3)), torch.arange(written) * 3 - 7, "int16_t")


def test_a_progression_of_halves_gathers_rounding_errors(call):
    step = torch.tensor(0.1).half()
    values = list((1 + step.float() * torch.arange(16)).half())
    for at in range(16, 1024):
        back = 16 if at < 128 else 128
        values.append(values[at - back] + step * back)
    assert holds(call(RANGES["half"], 1024, x=(1, 0.1)), torch.stack(values), "half")


DROPOUT = case(
    f"{SIZES} DropOut(a, b, as<uint8_t>(c), tmp, .8f, {{p, q, r}})",
    host=f"GetDropOutMaxMinTmpSize({SHAPE}, 4, false, {LEAST}",
)


@pytest.mark.parametrize(("columns", "stride", "bits"), [(64, 64, 0), (40, 64, 0), (64, 8, 1), (48, 32, 1)])
def test_dropout(call, columns, stride, bits):
    source, mask = numbers(1, "float", 5, columns), numbers(2, "float", 5, stride * 8**bits) > 0
    given = np.packbits(mask, 1, "little") if bits else mask
    done = call(DROPOUT, 5, columns, stride, b=source, c=given, lost="c")
    assert holds(done, tensor(source) * tensor(mask[:, :columns]) * 1.25, "float")


SELECT_HOST = f"GetSelectMaxMinTmpSize({SHAPE}, ge::Shape({{1}}), 2, ge::Shape({{n[0], n[2]}}), 4, false, {LEAST}"
SELECTS = [
    case(f"{SIZES} b.SetSize(p * q); {text}, as<int32_t>(c), tmp, {{p, q, r}})", host=SELECT_HOST, type="half")
    for text in ("Select<T, int32_t, false>(a, b, T(5)", "SelectWithBytesMask<T, int32_t, false>(a, T(5), b")
]


@pytest.mark.parametrize("stride", [48, 64])
@pytest.mark.parametrize("scalar_first", [0, 1])
def test_select(call, scalar_first, stride):
    source, mask = numbers(1, "half", 7, 48), numbers(2, "int32_t", 7, stride, bound=2)
    expected = tensor(source).masked_fill(tensor(mask[:, :48]).bool() ^ bool(scalar_first), 5)
    assert holds(call(SELECTS[scalar_first], 7, 48, stride, b=source, c=mask), expected, "half")


BROADCASTS = {
    type: case(
        f"{SIZES} uint32_t to[] = {{p, q}}, from[] = {{r, s}}; "
        "n[4] ? Broadcast<T, 2, 1>(a, b, to, from, tmp) : BroadCast<T, 2, 0>(a, b, to, from, tmp)",
        host=f"GetBroadCastMaxMinTmpSize(platform, ge::Shape({{n[2], n[3]}}), {SHAPE}, sizeof(T), false, {LEAST}",
        type=type,
    )
    for type in ("float", "int8_t")
}


@pytest.mark.parametrize("type", BROADCASTS)
@pytest.mark.parametrize(
    ("given", "shape"), [((1, 48), (9, 48)), ((21, 1), (21, 13)), ((9, 1), (9, 32)), ((1, 1), (3, 5)), ((3, 5), (3, 5))]
)
def test_broadcast(call, type, given, shape):
    source = numbers(1, type, *given, bound=100)
    assert holds(call(BROADCASTS[type], *shape, *given, given[1] == 1, b=source), tensor(source).expand(shape), type)


PAD = case(
    "Pad(a, b, PadParams(n[3], n[4], -321), tmp, tiling)",
    host=f"GetPadMaxMinTmpSize({SHAPE}, 2, {LEAST}; "
    f"PadTilingFunc({SHAPE}, ge::Shape({{n[0], n[2]}}), least, 2, tiling)",
    type="half",
    tiling="PadTiling",
)
UNPAD = case(
    "UnPad(a, b, UnPadParams(0, n[2]), tiling)", host=f"UnPadTilingFunc({SHAPE}, 0, 4, tiling)", tiling="UnPadTiling"
)


def test_padding(call):
    source = numbers(1, "half", 16, 27)
    assert holds(
        call(PAD, 16, 27, 27, 2, 3, b=source), torch.nn.functional.pad(tensor(source), (2, 3), value=-321), "half"
    )
    source = numbers(2, "half", 5, 32)
    assert holds(call(PAD, 5, 32, 27, 0, 3, b=source), tensor(source).index_fill(1, torch.arange(27, 30), -321), "half")
    source = numbers(3, "float", 5, 24)
    assert holds(call(UNPAD, 5, 24, 3, b=source), source[:, :21], "float")


HEADS = "auto shape = n[0] == 7 ? ge::Shape({n[1], n[2]}) : ge::Shape({n[1], n[2], n[3], n[4]});"
TRANSPOSES = {
    type: case(
        f"{name}(a, b, tmp, TransposeType(n[0]), tiling)",
        host=f"{HEADS} Get{name}MaxMinTmpSize(shape, sizeof(T), n[0], {LEAST}; "
        f"Get{name}TilingInfo(shape, least, sizeof(T), n[0], tiling)",
        type=type,
        tiling="ConfusionTransposeTiling",
    )
    for type, name in [("int16_t", "Transpose"), ("int32_t", "ConfusionTranspose")]
}


def padded(matrices):
    return torch.nn.functional.pad(matrices, (0, -matrices.shape[-1] % 16))


def in_strips(matrices):
    return torch.stack(padded(matrices).split(16, -1), -3)


@pytest.mark.parametrize(("type", "size"), [("int16_t", 32), ("int16_t", 21), ("int32_t", 16), ("int32_t", 5)])
@pytest.mark.parametrize("kind", range(1, 7))
def test_moving_heads(call, kind, type, size):
    by_head = tensor(np.random.default_rng(kind).integers(1, 30000, (2, 3, 32, size), dtype_of(type)))
    by_token = by_head.transpose(1, 2)
    merged = by_token.flatten(2)
    source = in_strips(merged if kind in (3, 4) else by_head)
    results = [
        padded(by_token),
        in_strips(by_token),
        in_strips(by_head),
        padded(by_head),
        padded(merged),
        in_strips(merged),
    ]
    expected = results[kind - 1].numpy()
    done = call(TRANSPOSES[type], kind, *by_head.shape, b=source.numpy())
    assert done.untouched(a=expected.nbytes)
    assert done.rules == ["uninitialized"] * (kind > 2 and not expected.all())  # the padding, which the test stores
    assert (done.tensor("a", expected.dtype, *expected.shape) == expected)[expected != 0].all()


@pytest.mark.parametrize("type", TRANSPOSES)
def test_transposing_a_matrix(call, type):
    source = numbers(1, type, 32, 48, bound=30000)
    assert holds(call(TRANSPOSES[type], 7, 32, 48, b=source), source.T, type)


def conversion(format, sizes, packs):
    ends = [("NCDHW", "n[0], n[1], n[2], n[3], n[4]"), (format, sizes)][:: 1 if packs else -1]
    config = f"TransDataConfig config{{DataFormat::{ends[0][0]}, DataFormat::{ends[1][0]}}};"
    return case(
        f"static constexpr {config} auto from = MakeLayout(MakeShape({ends[0][1]}), MakeStride()); "
        f"auto to = MakeLayout(MakeShape({ends[1][1]}), MakeStride()); "
        "TransData<config>(a, b, tmp, TransDataParams<decltype(from), decltype(to)>{from, to})",
        host=f"{config} GetTransDataMaxMinTmpSize(platform, ge::Shape({{{ends[0][1]}}}), ge::Shape({{{ends[1][1]}}}), "
        f"ge::DT_INT16, config, {LEAST}",
        type="int16_t",
    )


CONVERSIONS = {
    format: [conversion(format, sizes, packs) for packs in (True, False)]
    for format, sizes in {
        "NDC1HWC0": "n[0], n[2], n[5], n[3], n[4], 16",
        "FRACTAL_Z_3D": "n[2], n[5], n[3], n[4], 1, 16, 16",
    }.items()
}


@pytest.mark.parametrize("format", CONVERSIONS)
def test_converting_formats(call, format):
    shape = n, _, d, h, w = 3, 19, 2, 2, 3
    source = numbers(1, "int16_t", *shape, bound=30000)
    expected = np.zeros((n, d, 2, h, w, 16) if format == "NDC1HWC0" else (d, 2, h, w, 16, 16), "i2")
    for (i, j, k, y, x), value in np.ndenumerate(source):
        expected[(i, k, j // 16, y, x, j % 16) if format == "NDC1HWC0" else (k, j // 16, y, x, i, j % 16)] = value
    planes = padded(tensor(source).flatten(3)).numpy()
    pack, unpack = CONVERSIONS[format]
    assert holds(call(pack, *shape, 2, b=planes), expected, "int16_t")
    done = call(unpack, *shape, 2, b=expected)
    assert done.untouched(a=planes.nbytes) and done.rules == ["uninitialized"] * (format == "NDC1HWC0")
    assert (done.tensor("a", "i2", *planes.shape)[..., : h * w] == planes[..., : h * w]).all()


SORT_SIZES = case(host="out[0] = GetSortTmpSize(platform, n[0], 2), out[1] = GetConcatTmpSize(platform, n[0], 2)")
# The most and the least, by the vendor's documentation and source.
FIGURES = [
    (QUANT["tensor"], (5, 64), [640, 512]),
    (DEQUANT["float", "bfloat16_t"], (6, 24, 24), [960, 480]),
    (EXPANSIONS["transposed"][0], (8, 128, 8, 1), [2560, 2560]),
    (EXPANSIONS["groups, no offset"][0], (6, 64, 1, 64), [2048, 2048]),
    (EXPANSIONS["scalars"][0], (6, 64, 1, 1), [1536, 1024]),
    (SUM, (1, 2400, 2400), [64, 64]),
    (MEANS["float"], (1, 304, 300), [1248, 1248]),
    (XOR_SUM, (1, 200), [1200, 1200]),
    (REDUCTIONS["Sum"], (1, 128, 1), [512, 512]),
    (REDUCTIONS["Sum"], (3, 128, 1), [768, 768]),
    (REDUCTIONS["Prod"], (3, 100, 1), [608, 608]),
    (REDUCTIONS["Max"], (3, 100, 1), [96, 96]),
    (REDUCTIONS["Any"], (3, 100, 1), [352, 352]),
    (REDUCTIONS["Min"], (9, 100, 0), [3328, 3328]),
    (TOPS["float", "NORMAL", 0, 0], (2, 96, 5, 1), [1920, 1920]),
    (TOPS["half", "NSMALL", 1, 0], (2, 32, 5, 0), [832, 832]),
    (SORT_SIZES, (96,), [768, 0]),
    (DROPOUT, (5, 64, 64), [2560, 512]),
    (SELECTS[0], (7, 48, 64), [2560, 2560]),
    (BROADCASTS["float"], (21, 13, 21, 1, 1), [2112, 768]),
    (BROADCASTS["int8_t"], (9, 48, 1, 48, 0), [992, 992]),
    (PAD, (16, 27, 27, 2, 3), [27648, 1024]),
    (TRANSPOSES["int16_t"], (1, 1, 2, 40, 16), [1536, 512]),
    (CONVERSIONS["NDC1HWC0"][0], (3, 19, 2, 2, 3, 2), [2112, 2112]),
    (CONVERSIONS["FRACTAL_Z_3D"][0], (3, 19, 2, 2, 3, 2), [33984, 33984]),
]


@pytest.mark.parametrize(("each", "n", "expected"), FIGURES, ids=repr)
def test_sizes(call, each, n, expected):
    assert call(each, *n, lost="abcdef").out[:2] == expected


TWO = f"{SIZES} uint32_t to[] = {{p, q}}, from[] = {{1, q}};"
CRAMPED = case(f"{TWO} ReduceSum<T, Pattern::Reduce::RA>(a, b, tmp, to, true)")
REUSED = case(f"{TWO} ReduceMax<T, Pattern::Reduce::AR, true>(a, b, to, true)")
GROWN = case(f"{TWO} Broadcast<T, 2, 0>(a[r], a, to, from)")
SUMMED = case(f"{SIZES} Sum(a[s], a, {{p, q, r}})")
FLOAT_SCALES = case("AscendQuant(as<int8_t>(a), b, c, 0.f, 32, 32)")

# A case, the arguments that are right, those that are wrong, and the rule that they break.
LIMITS = {
    "temporary": (CRAMPED, (9, 16, {"room": 512}), (9, 16, {"room": 480}), "temporary-too-small"),
    "reused source": (REUSED, (4, 8), (4, 9), "uninitialized"),
    "float scales become halves": (FLOAT_SCALES, ({"lost": "c"},), (), "uninitialized"),
    "squeezed mask": (DROPOUT, (1, 40, 64), (2, 40, 64), "uninitialized"),
    "broadcast in place": (GROWN, (4, 16, 0), (4, 16, 8), "operand-overlap"),
    "sum in place": (SUMMED, (1, 64, 64, 0), (1, 64, 64, 8), "operand-overlap"),
    "broadcast row": (GROWN, (4, 16, 0), (4, 12, 0), "param-range"),
    "huge broadcast": (GROWN, (4, 16, 0), (2**31, 16, 0), "out-of-bounds"),
    "wrong axis": (BROADCASTS["float"], (4, 16, 4, 1, 1), (4, 16, 4, 1, 0), "param-range"),
    "row longer than its room": (SUMMED, (2, 64, 64, 0), (2, 64, 65, 0), "param-range"),
    "channels": (QUANT["scales"], (2, 32), (2, 48), "param-range"),
    "scaled columns": (DEQUANT_SCALAR, (2, 16, 16), (2, 16, 17), "param-range"),
    "groups with offsets": (EXPANSIONS["channels"][0], (6, 64, 6, 64), (6, 64, 2, 64), "param-range"),
    "stale tiling": (TOPS["float", "NORMAL", 0, 0], (2, 64, 5, 1, 0), (2, 64, 5, 1, 1), "param-range"),
    "padding": (PAD, (16, 27, 27, 2, 3), (16, 27, 27, 2, 4), "param-range"),
    "height": (TRANSPOSES["int32_t"], (7, 16, 8), (7, 24, 8), "param-range"),
    "long progression": (RANGES["half"], (8192,), (2**31 - 1,), "out-of-bounds"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(call, name):
    each, right, wrong, rule = LIMITS[name]
    assert (broken(call, each, right), broken(call, each, wrong)) == ([], [rule])
