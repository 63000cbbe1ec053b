"""Reductions against NumPy models of the documented order of additions."""

import functools

import numpy as np
import pytest
from shuffling import BITS, COUNTER, LEADING, NOWHERE, Bench, Mask, draws, noise, strided, view

SUM, MAX, MIN = range(3)
VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX = range(4)
SOURCE = 8192

reals = pytest.mark.parametrize("dtype", ["f2", "f4"])


@pytest.fixture
def bench(compiled, findings):
    return Bench(compiled("shuffles.asc"), findings)


def image_with_numbers(random, dtype):
    """Half of the time, few distinct values, so that extremes are tied."""
    image = noise(random)
    source = view(image, SOURCE, dtype)
    source[:] = random.normal(0, 9, source.size) if random.random() < 0.5 else random.integers(-9, 9, source.size)
    return image


def tree_sum(values):
    while len(values) > 1:
        values = np.append(values, np.zeros(len(values) % 2, values.dtype))
        values = values[::2] + values[1::2]
    return values[0]


def place_of_extreme(operation, values, active):
    return np.argmax(np.where(active, values if operation == MAX else -values, -np.inf))


def encode(order, value, index):
    if order == ONLY_INDEX:
        return np.uint32(index).tobytes()
    parts = [value.tobytes(), np.array(index).astype(f"u{value.itemsize}").tobytes()]
    return {VALUE_INDEX: parts[0] + parts[1], INDEX_VALUE: parts[1] + parts[0], ONLY_VALUE: parts[0]}[order]


def store(image, address, data):
    image[address : address + len(data)] = np.frombuffer(data, "u1")


@reals
@pytest.mark.parametrize(
    ("name", "groups", "operations"),
    [
        ("ReducePairElem", None, [SUM]),
        ("PairReduceSum", None, [SUM]),
        ("ReduceDataBlock", 8, [SUM, MAX, MIN]),
        ("BlockReduce", 8, [SUM, MAX, MIN]),
        ("ReduceRepeat", 1, [SUM, MAX, MIN]),
        ("WholeReduce", 1, [SUM, MAX, MIN]),
        ("RepeatReduceSum", 1, [SUM]),
    ],
)
def test_groups(bench, name, groups, operations, dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    groups = groups or lanes // 2
    for random in draws(10 * len(operations)):
        image, operation = image_with_numbers(random, dtype), random.choice(operations)
        mask = Mask.draw(random, lanes, [LEADING, COUNTER]) if name == "RepeatReduceSum" else Mask.draw(random, lanes)
        repeats, *strides, order = random.integers([1, 0, 0, 0, 0], [6, 4, 4, 20, 4])
        active = mask.active(repeats, lanes).reshape(-1, groups, lanes // groups)
        values = view(image, SOURCE, dtype)[strided(len(active), dtype, *strides[1:])].reshape(active.shape)
        layout = order if groups == 1 and operation != SUM else ONLY_VALUE
        size = len(encode(layout, values.flat[0], 0))
        start = random.integers(4) * min(32, groups * size)

        expected = image.copy()
        for repeat, group in np.argwhere(active.any(axis=2)):
            row, chosen = values[repeat, group], active[repeat, group]
            place = place_of_extreme(operation, row, chosen)
            value = tree_sum(np.where(chosen, row, 0)) if operation == SUM else row[place]
            store(expected, start + (repeat * strides[0] * groups + group) * size, encode(layout, value, place))
        results = bench.expect(
            expected, name, dtype, image, [start, SOURCE], [repeats, *strides, order], mask, operation
        )

        if groups == 1 and operation != SUM:
            place = place_of_extreme(operation, values.ravel(), active.ravel())
            assert results.tobytes().startswith(encode(VALUE_INDEX, values.flat[place], place))
            assert list(results[2:]) == [values.flat[place].view(f"u{values.itemsize}"), place]


@reals
@pytest.mark.parametrize("operation", [SUM, MAX, MIN])
def test_all_with_a_count(bench, operation, dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    for random, count in zip(draws(8), [1, 7, lanes, lanes + 1, 3 * lanes, 1000, 8320, 14000], strict=False):
        image, with_index = image_with_numbers(random, dtype), operation != SUM and count % 3 != 0
        values = view(image, SOURCE, dtype)[:count]
        place = place_of_extreme(operation, values, True)
        sums = [tree_sum(values[first : first + lanes]) for first in range(0, count, lanes)]
        value = functools.reduce(np.add, sums) if operation == SUM else values[place]
        expected = image.copy()
        store(expected, 8, encode(VALUE_INDEX if with_index else ONLY_VALUE, value, place))
        mask = Mask(COUNTER if operation == SUM and count % 2 else LEADING, count)
        results = bench.expect(
            expected, "ReduceCount", dtype, image, [8, SOURCE, NOWHERE], [0, 0, with_index], mask, operation
        )
        assert list(results.view(dtype)[[2, 3] if operation == SUM else [0, 0]]) == [value, value]


@reals
@pytest.mark.parametrize("operation", [SUM, MAX, MIN])
def test_all_with_a_mask(bench, operation, dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    for random, (repeats, stride) in zip(
        draws(7), [(1, 8), (2, 9), (7, 0), (65, 8), (129, 8), (200, 8), (777, 2)], strict=False
    ):
        image, with_index = image_with_numbers(random, dtype), operation != SUM and repeats != 65
        mask = Mask.draw(random, lanes, [LEADING, BITS])
        indices, active = strided(repeats, dtype, 1, stride), mask.active(repeats, lanes)
        values = view(image, SOURCE, dtype)[indices]
        place = place_of_extreme(operation, values.ravel(), active.ravel())
        value = tree_sum(np.where(active, values, 0).ravel()) if operation == SUM else values.flat[place]
        expected = image.copy()
        store(expected, 8, encode(VALUE_INDEX if with_index else ONLY_VALUE, value, indices.flat[place]))
        bench.expect(
            expected, "ReduceMasked", dtype, image, [8, SOURCE, NOWHERE], [repeats, stride, with_index], mask, operation
        )


def test_in_place(bench):
    image = np.ones(16384, "f4").view("u1")
    expected = image.copy()
    view(expected, 0, "f4")[:100] = 64
    bench.expect(expected, "ReduceRepeat", "f4", image, [0, 0], [100, 1, 1, 8], Mask(LEADING, 64))


def results_of(client, name, count, dtype):
    results = client.upload(np.zeros(count, dtype))
    client.do(name, results)
    client.do("aclrtSynchronizeDevice")
    return list(client.download(results, count, dtype))


def test_each_addition_saturates(compiled, no_findings):
    saturated = np.float16(65504) + (np.float16(-30000) + np.float16(100))
    assert results_of(compiled("shuffles.asc"), "overflow", 2, "f2") == [np.inf, saturated]


def test_what_is_left_in_the_mask_register(compiled, no_findings):
    assert results_of(compiled("shuffles.asc"), "masks_left", 5, "f4") == [5, 64, 64, 9, 3]


# The sizes in bytes that the docs work out, or that their formulas give.
@pytest.mark.parametrize(
    ("name", "dtype", "operation", "lanes", "numbers", "size"),
    [
        ("ReduceMasked", "f2", MAX, 128, [65, 8, True], 352),
        ("ReduceMasked", "f2", MAX, 128, [255, 8, True], 1088),
        ("ReduceMasked", "f2", MIN, 128, [4, 8, True], 64),
        ("ReduceMasked", "f4", MAX, 64, [130, 8, True], 1152),
        ("ReduceMasked", "f4", SUM, 64, [65, 8], 288),
        ("ReduceCount", "f2", MAX, 65408, [0, 0, True], 2112),
        ("ReduceCount", "f2", MAX, 65408, [0, 0, False], 2048),
        ("ReduceCount", "f4", MAX, 257, [0, 0, False], 32),
    ],
)
@pytest.mark.parametrize("missing", [0, 32])
def test_size_of_the_temporary_buffer(bench, name, dtype, operation, lanes, numbers, size, missing):
    addresses = [0, 0, 192 * 1024 - size + missing]
    image = np.zeros(65536, "u1")
    assert bench.rules(
        name, dtype, image, addresses, numbers, Mask(LEADING, lanes), operation, hole=(32, 64), stored=0
    ).count("out-of-bounds") == (missing != 0)
