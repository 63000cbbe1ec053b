"""Products through each load and each form of Fixpipe, and what the cores of a block send each other."""

import ml_dtypes
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("error::foothill.FindingWarning")

TILES, TURNED_TILES, WINDOWS, TURNED_WINDOWS, SQUARES, FROM_COLUMNS = range(6)
ROWS, STRIPS, COLUMNS, SCALED, UB_ROWS, UB_STRIPS, ROWS_THROUGH_L1 = range(7)
PART = 8192  # sums
each_type = pytest.mark.parametrize("dtype", ["i1", "f2", "f4"])


@pytest.fixture
def multiply(card_950, kernels_950, words):
    """Gives the exact product, and GM and both UBs before and after."""
    random = np.random.default_rng(0)

    def run(dtype, ways=(TILES, TILES), exit=(ROWS, 64), shape=(64, 64, 64), rows=None):
        m, n, k = shape
        a, b = (random.integers(-9, 9, (lines, k)).astype(dtype) for lines in (m, n))
        stored = [each if way in (TILES, WINDOWS) else each.T.copy() for each, way in zip((a, b), ways, strict=True)]
        before = random.integers(0, 99, (3, PART)).astype("i4" if dtype == "i1" else "f4")
        out, case = card_950.array(before), words(a.itemsize, m, n, k, rows or m, *ways, *exit)
        kernels_950["Cube"][1](*map(card_950.array, stored), out, case)
        return (a.astype("f8") @ b.astype("f8").T)[:rows].astype(before.dtype), before, out.numpy()

    return run


def put_rows(part, matrix, stride):
    part[: len(matrix) * stride].reshape(-1, stride)[:, : matrix.shape[1]] = matrix


def put_strips(part, matrix, stride):
    put_rows(part, np.stack([strip.ravel() for strip in np.split(matrix, matrix.shape[1] // 16, 1)]), stride)


@each_type
def test_loads(multiply, dtype):
    ways = [(way, TILES) for way in (TILES, TURNED_TILES, WINDOWS, TURNED_WINDOWS, FROM_COLUMNS)]
    ways += [(TILES, way) for way in (TURNED_TILES, TURNED_WINDOWS, SQUARES)]
    for pair in ways:
        for shape in (64, 128, 128), (128, 64, 64):
            product, expected, after = multiply(dtype, pair, (ROWS, shape[1]), shape)
            put_rows(expected[0], product, shape[1])
            np.testing.assert_array_equal(after, expected, str((pair, shape)))


def test_one_row_stays_in_fractals_without_gemv(multiply):
    product, expected, after = multiply("f2", shape=(16, 64, 64), rows=1)
    put_rows(expected[0], product, 64)
    np.testing.assert_array_equal(after, expected)


@each_type
def test_layouts_in_gm(multiply, dtype):
    for exit, put in (ROWS, put_rows), (STRIPS, put_strips), (COLUMNS, lambda to, c, step: put_rows(to, c.T, step)):
        stride = 1040 if exit == STRIPS else 71
        product, expected, after = multiply(dtype, exit=(exit, stride), rows=53)
        put(expected[0], product, stride)
        np.testing.assert_array_equal(after, expected)


@each_type
def test_scaled_sums_ignore_the_shift(multiply, dtype):
    scale = int(np.float32(0.375).view("u4")) | 0b10011 << 32
    product, expected, after = multiply(dtype, exit=(SCALED, 64, 0, 0, scale))
    put_rows(expected[0].view(ml_dtypes.bfloat16), (product * 0.375).astype(ml_dtypes.bfloat16), 64)
    np.testing.assert_array_equal(after.view("u4"), expected.view("u4"))


@pytest.mark.parametrize(("exit", "put", "stride"), [(UB_ROWS, put_rows, 72), (UB_STRIPS, put_strips, 1040)])
@pytest.mark.parametrize(("halving", "sub_block"), [(0, 0), (0, 1), (1, 0), (2, 0)])
def test_into_ub(multiply, exit, put, stride, halving, sub_block):
    product, expected, after = multiply("f2", exit=(exit, stride, halving, sub_block), rows=54)
    for index, part in enumerate(np.split(product, 2, halving - 1)) if halving else [(sub_block, product)]:
        put(expected[1 + index], part, stride)
    np.testing.assert_array_equal(after, expected)


def test_rows_through_l1(multiply):
    product, expected, after = multiply("f2", exit=(ROWS_THROUGH_L1, 64))
    put_rows(expected[2], product, 64)
    np.testing.assert_array_equal(after, expected)


def test_vector_cores_swap_through_l1(card_950, kernels_950):
    values = np.arange(5 * 2 * 256, dtype="i4").reshape(5, 2, 256)
    data = card_950.array(values)
    kernels_950["Swap"][5](data, True)
    np.testing.assert_array_equal(data.numpy(), values[:, ::-1])


def test_scalar_atomics(card_950, kernels_950):
    words, real, tickets = card_950.array([0, 0, 99, 0, 0], "u8"), card_950.zeros(1), card_950.empty(40, "u8")
    kernels_950["Atomics"][40](words, real, tickets)
    assert (words.numpy().tolist(), real.numpy()[0]) == ([40, 39, 3, 0, 80], 20)
    assert sorted(tickets.numpy()) == list(range(40))
