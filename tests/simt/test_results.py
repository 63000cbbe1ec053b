"""Correct SIMT kernels give NumPy's numbers, and no finding."""

import math
from statistics import NormalDist

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

random = np.random.default_rng(3510)


def result(npu, launch, shape, dtype, *before):
    out = npu.zeros(shape, dtype)
    launch(*map(npu.array, before), out)
    return out.numpy()


@pytest.mark.parametrize(
    ("grid", "block"), [((3, 2, 5), (5, 7, 3)), ((1, 1, 1), (2, 1, 1024)), ((70, 1, 1), (1, 1, 1))]
)
def test_indices(npu, kernels, grid, block):
    places = np.indices(grid[::-1] + block[::-1]).reshape(6, -1).T
    lanes = np.arange(len(places)) % math.prod(block) % 32
    out = result(npu, kernels["places"][grid, block], (len(places), 7), "u4")
    assert_array_equal(out, np.column_stack([places, lanes]))


@pytest.mark.parametrize("threads", [1, 33, 1000])
def test_barriers_and_ub(npu, kernels, threads):
    values = random.integers(-99, 99, (11, threads), "i4")
    out = result(npu, kernels["scan"][11, threads, 4 * threads], values.shape, "i4", values)
    assert_array_equal(out, values.cumsum(1))


@pytest.mark.parametrize(("lane", "width"), [(0, 32), (5, 32), (3, 8), (9, 8), (31, 16), (1, 1)])
def test_shuffles(npu, kernels, lane, width):
    values, out = random.integers(-(2**62), 2**62, 64), npu.empty((64, 4), "i8")
    kernels["shuffles"][1, 64](npu.array(values), out, lane, width)
    own = np.arange(64)
    first = own // width * width
    up, down, across = own - lane, own + lane, own ^ lane
    sources = [first + lane % width, np.where(up >= first, up, own)]
    sources += [np.where(each < first + width, each, own) for each in (down, across)]
    assert_array_equal(out.numpy(), values[np.array(sources).T])


def test_votes_and_reductions_follow_branches(npu, kernels):
    values = random.integers(-99, 99, 80, "i4") * (random.random(80) < 0.8)
    expected = np.zeros((80, 7), "i8")
    for thread in np.flatnonzero(values):
        warp = values[thread // 32 * 32 :][:32]
        bits, active = 1 << np.arange(len(warp)), warp[warp != 0]
        positive = bits[warp > 0].sum(), warp[warp > 0].sum()
        negative = bits[(warp < 0) & (warp % 2 == 1)].sum(), warp.min()
        common = bits[warp != 0].sum(), all(active > -90), any(active > 90), active.max()
        expected[thread] = (
            *(positive if values[thread] > 0 else negative),
            *common,
            np.count_nonzero(warp[: thread % 32]),
        )
    assert_array_equal(result(npu, kernels["votes"][1, 80], (80, 7), "i4", values), expected.astype("i4"))


def test_lanes_stay_in_one_lap(npu, kernels):
    values, laps, bits = random.integers(0, 999, 32, "i4"), np.arange(5)[:, None], 1 << np.arange(32)
    looping = laps < values % 6
    active = np.vstack([looping, looping & (values >> laps & 1 == 1), np.ones(32, bool)])
    assert_array_equal(result(npu, kernels["laps"][1, 32], (32, 11), "u4", values), active.T * (active @ bits))


def test_atomics_are_right_and_repeatable(npu, kernels):
    values, sums = random.integers(0, 2**32, 20 * 96, "u4"), set()
    expected = [*np.bincount(values % 16), -values.sum(dtype="i8") % 2**32, values.max(), values.min()]
    expected += [np.bitwise_and.reduce(values | 0xFF00), np.bitwise_or.reduce(values & 0xF0F0)]
    expected += [np.bitwise_xor.reduce(values), values.size % 7, -values.size % 7, np.prod(values | 1, dtype="u4")]
    for _ in range(3):
        out = npu.array([0] * 18 + [2**32 - 1] * 2 + [0] * 4 + [1], "u4")
        total, halves = npu.zeros(1), npu.array([0, -5000], "f2")
        kernels["atomics"][20, 96](npu.array(values), out, total, halves)
        assert_array_equal(out.numpy(), expected)
        assert_array_equal(halves.numpy(), [(values % 2000).max(), -int((values % 1000).min())])
        sums.add(float(total.numpy()[0]))
    assert list(sums) == [pytest.approx((1 / (1 + values % 1000)).sum(), 1e-4)]


def test_a_lock(npu, kernels):
    assert result(npu, kernels["locked"][3, 40], 1, "i4", np.int32([0])) == sum(range(120))


def test_blocks_wait_for_each_other(npu, kernels):
    rows = [np.arange(96)]
    while len(rows) < 8:
        rows.insert(0, rows[0][::-1] + 1)
    assert_array_equal(result(npu, kernels["relay"][8, 96], (8, 96), "i4", np.zeros(8, "i4")), rows)


def test_volatile_accesses_are_in_step(npu, kernels):
    values = random.integers(0, 999, 64, "i4")
    assert result(npu, kernels["volatile_sum"][1, 64], 1, "i4", values) == values.sum()


@np.errstate(all="ignore")
def test_conversions(npu, kernels):
    x = np.float32(random.standard_normal(512) * 2.0 ** random.integers(-30, 40, 512))
    x[:10] = 0, 0.5, 1.5, -2.5, 65519, 65520, -65505, np.inf, -np.inf, np.nan
    shapes = {"f2": (512, 4), "u2": (512, 2), "i4": (512, 4), "f4": 512}
    halves, brains, integers, wholes = (npu.empty(shape, dtype) for dtype, shape in shapes.items())
    kernels["convert"][2, 256](npu.array(x), halves, brains.view(ml_dtypes.bfloat16), integers, wholes)
    near = x.astype("f2")
    down = np.where(near > x, np.nextafter(near, np.float16("-inf")), near)
    up = np.where(near < x, np.nextafter(near, np.float16("inf")), near)
    assert_array_equal(halves.numpy().T, [near, np.where(x < 0, up, down), down, up])
    assert_array_equal(brains.numpy().T, [x.astype(ml_dtypes.bfloat16).view("u2"), x.view("u4") >> 16])
    wide = x.astype("f8")
    exact = np.nan_to_num([np.rint(wide), np.trunc(wide), np.floor(wide), np.ceil(wide)])
    assert_array_equal(integers.numpy().T, exact.clip(-(2**31), 2**31 - 1))
    assert_array_equal(wholes.numpy(), np.trunc(wide + np.copysign(0.5, wide)))


def test_float_functions(npu, kernels):
    given = np.float32([1e-6, 0.999, *random.random(62)])
    x, nine, far = (each.astype("f8") for each in (given, given * 9, given * 200))
    quantile, angles = np.vectorize(NormalDist().inv_cdf), np.linspace(0, np.pi, 200, endpoint=False) + np.pi / 400
    expected = [np.sin(x), np.cos(x), *np.modf(nine), x**-0.5, np.sin(np.pi * nine), np.cos(np.pi * nine)]
    expected += [quantile((x + 1) / 2) / 2**0.5, -quantile(x / 2) / 2**0.5, quantile(x), list(map(NormalDist().cdf, x))]
    nodes, weights = np.polynomial.legendre.leggauss(100)  # erfcx is an integral of exp(-t t - 2 t x)
    reach = 20 / (far[:, None] + 3)
    t = (nodes + 1) / 2 * reach
    expected += [(np.exp(-t * t - 2 * t * far[:, None]) * weights * reach).sum(1) / np.pi**0.5, np.i0(nine)]
    expected += [(np.exp(nine[:, None] * np.cos(angles)) * np.cos(angles)).mean(1)]
    assert_allclose(result(npu, kernels["functions"][1, 64], (64, 14), "f4", given).T, expected, 3e-7)


def test_pairs_of_halves(npu, kernels):
    values = np.float16(random.standard_normal((64, 2, 2)) * 9)
    values[0, 0, 0] = values[1, 1, 1] = np.nan
    out, masks = npu.empty((64, 6, 2), "f2"), npu.empty((64, 2, 2), "u2")
    kernels["pairs"][1, 64](npu.array(values), out, masks.view("u4"))
    x, y = values[:, 0], values[:, 1]
    expected = [x + y, x * y, np.fmax(x, y), np.float16(np.float64(x) * y + x), np.floor(x), values[:, :, 1]]
    assert_array_equal(out.numpy(), np.stack(expected, 1))
    assert_array_equal(masks.numpy(), np.stack([x < y, ~(x < y)], 1) * 0xFFFF)


def test_bit_functions(npu, kernels):
    values = random.integers(0, 2**32, (64, 2), "u4") >> random.integers(0, 3, (64, 2), "u4") ** 4
    values[0] = 0
    expected = []
    for (x, y), (signed_x, signed_y) in zip(values.tolist(), values.view("i4").tolist(), strict=True):
        picked = bytes((y << 32 | x).to_bytes(8, "little")[index] for index in (7, 2, 5, 0))
        row = [x * y >> 32, (signed_x * signed_y >> 32) % 2**32, 32 - x.bit_length(), (x & -x).bit_length()]
        expected.append([*row, int(f"{x:032b}"[::-1], 2), int.from_bytes(picked, "little"), (x + y) // 2])
    assert_array_equal(result(npu, kernels["bits"][1, 64], (64, 7), "u4", values), expected)


def test_printf_has_no_prefix(npu, kernels, capfd):
    kernels["greet"][2, 40]()
    npu.synchronize()
    assert capfd.readouterr().out.split() == ["0.0", "0.1", "1.0", "1.1"]


def test_threads_between_copies(npu, hybrid):
    values = random.integers(0, 999, (20, 64), "i4")
    cells = npu.array(values)
    hybrid["reverse_rows"][20](True, cells)
    assert_array_equal(cells.numpy(), values[:, ::-1])


def test_threads_between_the_c_apis_copies(npu, hybrid):
    values = random.random((5, 20), "f4")
    assert_array_equal(
        result(npu, hybrid["transpose"][1], (11, 7), "f4", values), np.pad(values.T[:11], [(0, 0), (0, 2)])
    )


def test_division_by_a_constant(npu, hybrid):
    values = random.integers(0, 2**31, 100, "u4")
    cells = npu.array(values)
    hybrid["divide"][1](cells, 2**32 * (2**5 - 23) // 23 + 1, 5)
    assert_array_equal(cells.numpy(), values // 23)
