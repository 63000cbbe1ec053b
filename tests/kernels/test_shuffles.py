"""Gathers, transposes and sorts against NumPy models, and the limits of all that works across lanes."""

import numpy as np
import pytest
from shuffling import BITS, LEADING, NOWHERE, Bench, Mask, draws, noise, strided, view

SOURCE, OFFSETS, EXTRA = 16384, 49152, 57344
PLACES = [0, SOURCE, OFFSETS, EXTRA]
SQUARE, CHANNELS_LAST, CHANNELS_FIRST = 10, 11, 12

reals = pytest.mark.parametrize("dtype", ["f2", "f4"])
words = pytest.mark.parametrize("dtype", ["u2", "u4"])
any_size = pytest.mark.parametrize("dtype", ["u1", "u2", "u4"])


@pytest.fixture
def bench(compiled, findings):
    return Bench(compiled("shuffles.asc"), findings)


def size_of(dtype):
    return np.dtype(dtype).itemsize


def image_with_offsets(random, unit):
    image = noise(random)
    view(image, OFFSETS, "u4")[:2048] = random.integers(0, 16384 // unit, 2048) * unit
    return image, view(image, OFFSETS, "u4")


@words
def test_gather(bench, dtype):
    size = size_of(dtype)
    for random in draws(16):
        image, offsets = image_with_offsets(random, size)
        base, count, repeats, stride = random.integers([0, 1, 1, 8], [99, 2048, 6, 20]) * [size, 1, 1, 1]
        picked = image.view(dtype)[(SOURCE + base + offsets[:2048]) // size]

        expected = image.copy()
        expected.view(dtype)[:count] = picked[:count]
        bench.expect(expected, "GatherCount", dtype, image, PLACES, [base], Mask(LEADING, int(count)))

        mask = Mask.draw(random, 256 // size, [LEADING, BITS])
        active, expected = mask.active(repeats, 256 // size), image.copy()
        expected.view(dtype)[strided(repeats, dtype, 1, stride)[active]] = picked[np.flatnonzero(active)]
        bench.expect(expected, "Gather", dtype, image, PLACES, [base, repeats, stride], mask)


@words
def test_gatherb_and_brcb(bench, dtype):
    for random in draws(12):
        image, offsets = image_with_offsets(random, 32)
        repeats, block, repeat = random.integers([1, 0, 0], [9, 4, 30])
        places = strided(repeats, "u1", max(block, 1), repeat).reshape(-1, 32)
        gathered, broadcast = image.copy(), image.copy()
        for place, offset, element in zip(places, offsets, view(image, SOURCE, dtype), strict=False):
            gathered[place] = image[SOURCE + offset :][:32]
            broadcast[place] = np.full(32 // size_of(dtype), element).view("u1")
        bench.expect(gathered, "Gatherb", dtype, image, PLACES, [repeats, block, repeat])
        bench.expect(broadcast, "Brcb", dtype, image, PLACES, [repeats, max(block, 1), repeat])


@words
@pytest.mark.parametrize("pattern", range(8))
def test_gather_mask(bench, pattern, dtype):
    width = 32 // size_of(dtype)
    for random in draws(5 if pattern else 16):
        image = noise(random)
        counting, count, block, repeats, repeat, pattern_stride = random.integers(
            [0, 4, 0, 1, 0, 0], [2, 400, 3, 6, 20, 4]
        )
        lanes = np.arange(count if counting else 8 * width)
        kept = []
        for index in range(repeats):
            values = view(image, SOURCE, dtype)[(index * repeat + lanes // width * block) * width + lanes % width]
            bits = np.unpackbits(image[OFFSETS + 32 * index * pattern_stride :][:64], bitorder="little")[lanes] == 1
            choices = [bits, lanes % 2 == 0, lanes % 2 == 1, *(lanes % 4 == each for each in range(4)), lanes >= 0]
            kept += list(values[choices[pattern]])
        expected = image.copy()
        expected.view(dtype)[: len(kept)] = kept
        numbers = [pattern, counting, block, repeats, repeat, pattern_stride]
        results = bench.expect(
            expected, "GatherMask", dtype, image, PLACES, numbers, Mask(LEADING, int(count)), pattern != 0
        )
        assert list(results[:2]) == [len(kept)] * 2


def test_bilinear_interpolation(bench):
    for random in draws(12):
        image, offsets = image_with_offsets(random, 32)
        source, weights = view(image, SOURCE, "f2")[:8192], view(image, EXTRA, "f2")[:256]
        source[:], weights[:] = random.normal(size=8192), random.normal(size=256)
        terms, per_block, block, rows = random.integers([1, 0, 1, 1], [5, 2, 3, 5])
        mask, row_elements = Mask.draw(random, 128, [LEADING, BITS]), 128 * block + 16 * random.integers(3)
        values = source[offsets[: rows * terms * 8, None] // 2 + np.arange(16)].reshape(rows, terms, 128)
        products = values * weights.repeat(16 if per_block else 128)[: values.size].reshape(values.shape)
        sums = sum(products[:, term] for term in range(terms))
        active, expected = mask.active(rows, 128), image.copy()
        expected.view("f2")[strided(rows, "f2", block, row_elements // 16)[active]] = sums[active]
        bench.expect(
            expected, "Bilinear", "f2", image, PLACES, [terms, per_block, block, row_elements, rows, 256], mask
        )


@pytest.mark.parametrize("name", ["Transpose", "TransposeExt"])
@pytest.mark.parametrize("destination", [0, SOURCE])
def test_square_transpose(bench, name, destination):
    image = noise(np.random.default_rng(0))
    expected = image.copy()
    view(expected, destination, "u2")[:256] = view(image, SOURCE, "u2")[:256].reshape(16, 16).T.ravel()
    bench.expect(expected, name, "u2", image, [destination, SOURCE], [0, 0, 16, 16, SQUARE])


@any_size
@pytest.mark.parametrize("form", [CHANNELS_LAST, CHANNELS_FIRST])
def test_transpose_of_images(bench, form, dtype):
    for random in draws(6):
        image = noise(random)
        n, c, h, w = random.integers(1, [4, 20, 4, 3]) * [1, 1, 4 // size_of(dtype), 8]
        source = view(image, SOURCE, dtype)[: n * c * h * w]
        shape, axes = ((n, c, h, w), (0, 2, 3, 1)) if form == CHANNELS_LAST else ((n, h, w, c), (0, 3, 1, 2))
        expected = image.copy()
        expected.view(dtype)[: source.size] = source.reshape(shape).transpose(axes).ravel()
        bench.expect(expected, "TransposeExt", dtype, image, [0, SOURCE, NOWHERE], [n, c, h, w, form])


@any_size
@pytest.mark.parametrize("lists", range(3))
def test_trans_data(bench, lists, dtype):
    for random in draws(8):
        image = noise(random)
        blocks = np.array([random.permutation(64)[:16] * 32, SOURCE + random.integers(0, 64, 16) * 32])
        numbers = random.integers([0, 0, 1, 0, 0], [2, 2, 5, 70, 70])
        high, repeats, strides = numbers[:2], numbers[2], numbers[3:]
        columns = np.arange(16) + 16 * high[:, None] if dtype == "u1" else np.tile(np.arange(32), (2, 1))
        expected = image.copy()
        for repeat in range(repeats) if repeats > 1 else [1]:
            to, source = (blocks + 32 * repeat * strides[:, None])[..., None] + columns[:, None]
            expected[to] = image[source].view(dtype).T.copy().view("u1").reshape(16, -1)
        bench.expect(expected, "TransData", dtype, image, blocks.ravel(), numbers, variant=lists)


def records(image, address, dtype):
    return view(image, address, np.dtype({"names": ["score", "index"], "formats": [dtype, "u4"], "offsets": [0, 4]}))


def descending(scores):
    return np.argsort(-scores, kind="stable")


def random_scores(random, count):
    return random.choice([*random.normal(size=random.choice([3, 999])), 0.0, -0.0, np.inf, -np.inf], count)


@reals
@pytest.mark.parametrize(("name", "whole"), [("Sort32", False), ("Sort", False), ("Sort", True)])
def test_sort(bench, name, whole, dtype):
    for random, repeats in zip(draws(4), [1, 2, 7, 64], strict=False):
        image, count = noise(random), 32 * repeats
        scores = view(image, SOURCE, dtype)[:count]
        scores[:] = random_scores(random, count)
        runs = np.arange(count).reshape(1 if whole else repeats, -1)
        order = np.concatenate([run[descending(scores[run])] for run in runs])
        expected = image.copy()
        expected[: 8 * count] = 0
        records(expected, 0, dtype)["score"][:count] = scores[order]
        records(expected, 0, dtype)["index"][:count] = view(image, OFFSETS, "u4")[order]
        bench.expect(expected, name, dtype, image, PLACES, [repeats], variant=whole)


@reals
def test_extract(bench, dtype):
    image = noise(np.random.default_rng(0))
    expected, source = image.copy(), records(image, SOURCE, dtype)[:96]
    expected.view(dtype)[:96], view(expected, OFFSETS, "u4")[:96] = source["score"], source["index"]
    bench.expect(expected, "Extract", dtype, image, PLACES, [3])


@reals
@pytest.mark.parametrize("variant", range(2))
def test_merge(bench, variant, dtype):
    for random in draws(20):
        image, repeats = noise(random), random.choice([1, 1, 1, 3])
        stops_early, lists = (random.integers(2), random.integers(2, 5)) if repeats == 1 else (0, 4)
        lengths = random.integers(stops_early, 90, 4) if repeats == 1 else np.full(4, random.integers(1, 90))
        starts = np.cumsum([0, *(lengths[:3] + (random.integers(0, 5, 3) if repeats == 1 else 0))])
        scores, total = records(image, SOURCE, dtype)["score"], lengths[:lists].sum()
        merged, taken = [], [0] * 4
        for repeat in range(repeats):
            runs = [
                repeat * total + start + np.arange(length)
                for start, length in zip(starts, lengths[:lists], strict=False)
            ]
            for run in runs:
                scores[run] = -np.sort(-random_scores(random, len(run)))
            order = np.concatenate(runs)[descending(scores[np.concatenate(runs)])]
            if stops_early:
                order = order[: min(list(order).index(run[-1]) for run in runs) + 1]
                taken[:lists] = [np.isin(order, run).sum() for run in runs]
            merged += list(order)
        expected = image.copy()
        expected.view("u8")[: len(merged)] = view(image, SOURCE, "u8")[merged]
        numbers = [*lengths, stops_early, 2**lists - 1, repeats]
        assert (
            list(bench.expect(expected, "MrgSort", dtype, image, [0, *SOURCE + 8 * starts], numbers, variant=variant))
            == taken
        )


def counting_image():
    """Its offsets are 0, 32, 64 and so on, and its source falls from record to record."""
    image = np.zeros(65536, "u1")
    view(image, OFFSETS, "u4")[:2048] = 32 * np.arange(2048) % 8192
    view(image, SOURCE, "f4")[:4096] = np.arange(4096, 0, -1)
    return image


LISTS = [0, *range(SOURCE, SOURCE + 1024, 256)]
BLOCKS = [*range(0, 512, 32), *range(SOURCE, SOURCE + 512, 32)]


# One block of an operand was never written. The last column is the first byte of the result that depends on it.
@pytest.mark.parametrize(
    ("name", "dtype", "addresses", "numbers", "lanes", "variant", "hole", "first"),
    [
        ("ReducePairElem", "f4", PLACES, [1, 1, 1, 8], 64, 0, SOURCE + 64, 32),
        ("ReduceDataBlock", "f4", PLACES, [1, 1, 1, 8], 64, 1, SOURCE + 64, 8),
        ("ReduceRepeat", "f4", PLACES, [3, 1, 1, 8], 56, 0, SOURCE + 512, 8),
        ("GatherCount", "u4", PLACES, [0], 64, 0, SOURCE + 96, 12),
        ("Gatherb", "u4", PLACES, [1, 1, 8], 0, 0, SOURCE + 96, 96),
        ("GatherMask", "u4", PLACES, [1, 0, 1, 1, 8, 0], 0, 1, SOURCE + 96, 48),
        ("Brcb", "u4", PLACES, [2, 1, 8], 0, 0, SOURCE + 32, 256),
        ("Bilinear", "f2", PLACES, [2, 0, 1, 128, 1, 16], 128, 0, SOURCE + 320, 64),
        ("Transpose", "u2", PLACES, [], 0, 0, SOURCE + 96, 6),
        ("TransposeExt", "u4", PLACES, [1, 4, 1, 8, CHANNELS_LAST], 0, 0, SOURCE + 96, 12),
        ("TransData", "u4", BLOCKS, [0, 0, 1, 0, 0], 0, 0, SOURCE + 320, 40),
        ("Sort32", "f4", PLACES, [2], 0, 0, SOURCE + 224, 256),
        ("Sort32", "f4", PLACES, [1], 0, 0, OFFSETS + 32, 68),
        ("MrgSort", "f4", LISTS, [32, 32, 0, 0, 0, 3, 1], 0, 0, SOURCE + 64, 64),
        ("Extract", "f4", PLACES, [1], 0, 0, SOURCE + 64, 32),
    ],
)
def test_never_written_values_are_followed(bench, name, dtype, addresses, numbers, lanes, variant, hole, first):
    for stored, rules in [(first, []), (first + 1, ["uninitialized"])]:
        assert (
            bench.rules(
                name,
                dtype,
                counting_image(),
                addresses,
                numbers,
                Mask(LEADING, lanes),
                variant,
                (hole, hole + 32),
                stored,
            )
            == rules
        )


RANGE, ALIGNMENT, OVERLAP = "param-range", "misaligned", "operand-overlap"


# A call that is just right, then the one value to change in its addresses, numbers or lanes, and the finding.
@pytest.mark.parametrize(
    ("name", "dtype", "addresses", "numbers", "lanes", "change", "rule"),
    [
        ("ReduceRepeat", "f4", PLACES, [255, 1, 1, 0], 64, ("numbers", 0, 256), RANGE),
        ("ReduceRepeat", "f4", PLACES, [1, 1, 1, 8], 64, ("numbers", 0, 0), "no-op"),
        ("ReduceRepeat", "f4", PLACES, [1, 65535, 1, 8], 64, ("numbers", 1, 65536), RANGE),
        ("ReduceRepeat", "f4", PLACES, [1, 1, 0, 8], 64, ("numbers", 2, -1), RANGE),
        ("ReduceRepeat", "f4", PLACES, [1, 1, 1, 65535], 64, ("numbers", 3, 65536), RANGE),
        ("ReduceRepeat", "f4", [4, SOURCE], [1, 1, 1, 8], 64, ("addresses", 0, 2), ALIGNMENT),
        ("ReduceRepeat", "f4", PLACES, [1, 1, 1, 8], 64, ("addresses", 1, SOURCE + 16), ALIGNMENT),
        ("ReduceRepeat", "f4", [SOURCE + 252, SOURCE], [2, 1, 1, 8], 64, ("addresses", 0, SOURCE + 256), OVERLAP),
        ("ReduceDataBlock", "f2", [16, SOURCE], [1, 1, 1, 8], 64, ("addresses", 0, 8), ALIGNMENT),
        ("ReduceDataBlock", "f4", [32, SOURCE], [1, 1, 1, 8], 64, ("addresses", 0, 16), ALIGNMENT),
        ("ReduceMasked", "f4", [0, SOURCE, NOWHERE], [1, 8], 64, ("numbers", 0, 2**31 - 1), RANGE),
        ("ReduceCount", "f4", PLACES, [], 1, ("lanes", 0, 0), "no-op"),
        ("ReduceCount", "f4", PLACES, [], 1, ("dtype", 0, "u4"), "unsupported-dtype"),
        ("GatherCount", "u4", [NOWHERE, 0, 0], [0], 64, ("lanes", 0, 16384), RANGE),
        ("GatherCount", "u4", PLACES, [4], 64, ("numbers", 0, 2), RANGE),
        ("GatherCount", "u4", PLACES, [0], 64, ("numbers", 0, 192 * 1024), "out-of-bounds"),
        ("GatherCount", "u4", [SOURCE + 64, SOURCE, OFFSETS], [0], 2, ("lanes", 0, 3), OVERLAP),
        ("GatherCount", "u4", PLACES, [0], 64, ("dtype", 0, "u1"), "unsupported-dtype"),
        ("Gatherb", "u4", PLACES, [1, 1, 8], 0, ("dtype", 0, "f4"), "unsupported-dtype"),
        ("GatherMask", "u4", PLACES, [7, 0, 1, 1, 8, 0], 0, ("numbers", 0, 8), RANGE),
        ("GatherMask", "u4", PLACES, [1, 0, 1, 1, 8, 0], 0, ("numbers", 0, 0), RANGE),
        ("GatherMask", "u4", PLACES, [1, 1, 1, 1, 8, 0], 8, ("lanes", 0, 2**32 - 1), RANGE),
        ("GatherMask", "u4", [SOURCE, SOURCE], [1, 0, 1, 4, 8, 0], 0, ("addresses", 0, SOURCE + 256), OVERLAP),
        ("Brcb", "u4", PLACES, [1, 1, 8], 0, ("numbers", 1, 0), RANGE),
        ("Brcb", "u4", [SOURCE + 32, SOURCE], [1, 1, 8], 0, ("addresses", 0, SOURCE), OVERLAP),
        ("Bilinear", "f2", PLACES, [31, 0, 1, 128, 2, 64], 128, ("numbers", 0, 32), RANGE),
        ("Bilinear", "f2", PLACES, [1, 0, 1, 128, 2, 16], 128, ("numbers", 3, 112), RANGE),
        ("Bilinear", "f2", PLACES, [1, 0, 1, 144, 2, 16], 128, ("numbers", 3, 136), RANGE),
        ("Transpose", "f2", PLACES, [], 0, ("dtype", 0, "f4"), "unsupported-dtype"),
        ("Transpose", "f2", [SOURCE + 512, SOURCE], [], 0, ("addresses", 0, SOURCE + 480), OVERLAP),
        ("TransposeExt", "u2", PLACES, [0, 0, 16, 16, SQUARE], 0, ("numbers", 2, 32), RANGE),
        ("TransposeExt", "u2", PLACES, [0, 0, 16, 16, SQUARE], 0, ("numbers", 4, 9), RANGE),
        ("TransposeExt", "u4", PLACES, [1, 1, 1, 4088, CHANNELS_LAST], 0, ("numbers", 3, 4096), RANGE),
        ("TransposeExt", "u4", PLACES, [1, 1, 1, 8, CHANNELS_LAST], 0, ("numbers", 3, 12), RANGE),
        ("TransposeExt", "u4", [0, SOURCE, 194048], [1, 3, 1, 8, CHANNELS_LAST], 0, ("numbers", 1, 4), "out-of-bounds"),
        ("TransData", "u2", BLOCKS, [0, 0, 1, 0, 0], 0, ("addresses", 20, SOURCE + 16), ALIGNMENT),
        ("TransData", "u2", BLOCKS, [0, 0, 2, 6128, 0], 0, ("numbers", 3, 6129), "out-of-bounds"),
        ("TransData", "u2", BLOCKS[:16] * 2, [0, 0, 2, 16, 16], 0, ("numbers", 4, 15), OVERLAP),
        ("Sort32", "f4", [NOWHERE, 0, 0], [255], 0, ("numbers", 0, 256), RANGE),
        ("Sort32", "f4", [SOURCE, SOURCE, OFFSETS], [1], 0, ("numbers", 0, 2), OVERLAP),
        ("MrgSort", "f4", [NOWHERE, 0, 0], [4095, 1, 0, 0, 0, 3, 1], 0, ("numbers", 0, 4096), RANGE),
        ("MrgSort", "f4", LISTS, [1, 1, 1, 1, 0, 3, 1], 0, ("numbers", 5, 5), RANGE),
        ("MrgSort", "f4", LISTS, [32, 32, 32, 32, 0, 15, 2], 0, ("numbers", 3, 31), RANGE),
        ("MrgSort", "f4", [0, 1032, 2048], [1, 1, 0, 0, 0, 3, 1], 0, ("addresses", 1, 1028), ALIGNMENT),
        ("MrgSort", "f4", [0, 32, 2048], [2, 2, 0, 0, 0, 3, 1], 0, ("addresses", 1, 24), OVERLAP),
    ],
)
def test_limits(bench, name, dtype, addresses, numbers, lanes, change, rule):
    call = {"dtype": [dtype], "addresses": list(addresses), "numbers": list(numbers), "lanes": [lanes]}
    for rules in ([], [rule]):
        mask, variant = Mask(LEADING, *call["lanes"]), name == "GatherMask"
        assert (
            bench.rules(
                name, *call["dtype"], counting_image(), call["addresses"], call["numbers"], mask, variant, stored=32
            )
            == rules
        )
        call[change[0]][change[1]] = change[2]
