"""DataCopy and DataCopyPad against models of the documented layouts."""

import itertools

import numpy as np
import pytest
from copy_probe import SHOWN_BYTES, SIZES
from hypothesis import given, settings
from hypothesis import strategies as st

small, some = st.integers(0, 3), st.integers(1, 5)
narrow_types = st.sampled_from(["int8", "half", "bfloat16", "float", "int32"])
types = st.sampled_from(["int8", "half", "float", "long long"])
few = settings(max_examples=25)


@pytest.fixture
def probe(probe_of):
    return probe_of(2201)


def sides(outcome, route, dtype="u1"):
    """The source, and the destination for a model to change."""
    source, destination = (outcome.before[name].view(dtype) for name in route.split(">"))
    return source.copy(), destination


def check(outcome, rules=()):
    assert (outcome.rules, outcome.message) == (list(rules), "")
    for name, expected in outcome.before.items():
        np.testing.assert_array_equal(outcome.after[name], expected, name)


def copy_blocks(probe, form, route, type, count, length, source_gap, destination_gap):
    outcome = probe(form, route, type, at=(16384, 64), blocks=(count, length, source_gap, destination_gap))
    source, destination = sides(outcome, route)
    for block in range(count):
        to, start = 64 + 32 * block * (length + destination_gap), 16384 + 32 * block * (length + source_gap)
        destination[to : to + 32 * length] = source[start : start + 32 * length]
    check(outcome)


ROUTES = ["GM>UB", "UB>GM", "UB>UB", "GM>L1", "L1>GM"]


@given(st.sampled_from(["blocks", "enhanced"]), st.sampled_from(ROUTES), types, some, some, small, small)
def test_blocks_count_in_units_of_32_bytes(probe, form, route, type, count, length, source_gap, destination_gap):
    copy_blocks(probe, form, route, type, count, length, source_gap, destination_gap)


@pytest.mark.parametrize("arch", [3002, 3102, 5102, 3003, 3113])
@pytest.mark.parametrize("route", ["GM>UB", "GM>L1", "UB>L1", "L1>UB", "UB>GM"])
def test_a_whole_core_has_both_ub_and_l1(probe_of, arch, route):
    copy_blocks(probe_of(arch), "blocks", route, "half", 3, 2, 1, 2)


@few
@given(st.sampled_from(ROUTES), st.sampled_from(["int4", "int8", "half", "uint64"]), st.integers(1, 200))
def test_a_count_is_rounded_down(probe, route, type, count):
    outcome = probe("count", route, type, at=(16384, 0), blocks=[count])
    source, destination = sides(outcome, route)
    moved, lost = divmod(count * SIZES[type], 32)
    destination[: 32 * moved] = source[16384:][: 32 * moved]
    check(outcome, ["copy-truncated"] * (lost > 0))


def test_5102_counts_int4_in_halves_of_bytes(probe_of):
    outcome = probe_of(5102)("count", "GM>UB", "int4", blocks=[128])
    outcome.before["UB"][:64] = outcome.before["GM"][:64]
    check(outcome)


@given(narrow_types, some, st.integers(1, 70), st.integers(0, 9), small, small, small, st.booleans())
def test_padding_on_the_way_in(probe, type, count, elements, source_gap, destination_gap, left, right, by_register):
    size = SIZES[type]
    length, dtype = elements * size, f"u{size}"
    value = {"padding": (0, left, right, 5), "pad_value": 77} if by_register else {"padding": (1, left, right, 77)}
    outcome = probe("pad_ext", "GM>UB", type, at=(3, 0), blocks=(count, length, source_gap, destination_gap), **value)
    source, destination = sides(outcome, "GM>UB")
    filled = -(-(length + (left + right) * size) // 32) * 32
    for block in range(count):
        data = source[3 + block * (length + source_gap) :][:length].copy().view(dtype)
        row = np.full(filled // size, 77 if left or right else data[0], dtype)
        row[left : left + elements] = data
        destination[block * (filled + 32 * destination_gap) :][:filled] = row.view("u1")
    check(outcome)


def test_padding_of_64_bits_with_the_older_parameters(probe):
    outcome = probe("pad", "GM>UB", "uint64", blocks=(2, 16, 8, 0), padding=(1, 1, 2, 0))
    source, destination = sides(outcome, "GM>UB", "u8")
    destination[:16] = [0, *source[0:2], 0, 0, 0, 0, 0, 0, *source[3:5], 0, 0, 0, 0, 0]
    check(outcome)


def test_padding_without_a_value_was_never_written(probe):
    assert probe("pad_ext", "GM>UB", blocks=(1, 20), padding=(0, 0, 6)).rules == ["uninitialized"]


def test_a_negative_gap_repeats_a_block(probe_of):
    outcome = probe_of(3510)("pad_ext", "GM>UB", blocks=(3, 64, -64, 0))
    outcome.before["UB"][:192] = np.tile(outcome.before["GM"][:64], 3)
    check(outcome)


def copy_exact_lengths(probe, form, route, type, count, elements, source_gap, destination_gap):
    length = elements * SIZES[type]
    outcome = probe(form, route, type, at=(0, 5), blocks=(count, length, source_gap, destination_gap))
    source, destination = sides(outcome, route)
    for block in range(count):
        start = 32 * block * (-(-length // 32) + source_gap)
        destination[5 + block * (length + destination_gap) :][:length] = source[start : start + length]
    check(outcome)


@given(st.sampled_from(["pad", "pad_ext"]), types, some, st.integers(1, 70), small, st.integers(0, 9))
def test_exact_lengths_on_the_way_out(probe, form, type, count, elements, source_gap, destination_gap):
    copy_exact_lengths(probe, form, "UB>GM", type, count, elements, source_gap, destination_gap)


def test_exact_lengths_out_of_l1(probe_of):
    copy_exact_lengths(probe_of(3003), "pad_ext", "L1>GM", "half", 3, 21, 1, 4)


def copy_nd2nz(probe, route, type, shape):
    matrices, rows, columns, source_matrix_stride, source_row_stride, group_stride, row_stride, matrix_stride = shape
    outcome = probe("nd2nz", route, type, shape=shape)
    source, destination = sides(outcome, route, f"u{SIZES[type]}")
    width = 32 // SIZES[type]
    for matrix, row, column in np.ndindex(matrices, rows, -(-columns // width) * width):
        value = source[matrix * source_matrix_stride + row * source_row_stride + column] if column < columns else 0
        group = column // width * group_stride + row * row_stride
        destination[matrix * matrix_stride + group * width + column % width] = value
    check(outcome)


@given(narrow_types | st.just("int4"), st.integers(1, 3), some, st.integers(1, 70), st.tuples(*[small] * 5))
def test_nd_to_nz_into_l1(probe, type, matrices, rows, columns, slack):
    width, row_stride = 32 // SIZES[type], 1 + slack[0]
    group_stride = rows * row_stride + slack[1]
    matrix_stride = (-(-columns // width) * group_stride + slack[2]) * width
    source_strides = rows * (columns + slack[3]) + slack[4], columns + slack[3]
    copy_nd2nz(
        probe, "GM>L1", type, (matrices, rows, columns, *source_strides, group_stride, row_stride, matrix_stride)
    )


@pytest.mark.parametrize(
    "shape", [(2, 2, 24, 144, 48, 11, 2, 96), (2, 8, 23, 384, 32, 37, 2, 320), (3, 2, 16, 32, 16, 2, 1, 0)]
)
def test_interleaved_and_overwritten_matrices(probe, shape):
    copy_nd2nz(probe, "GM>L1", "half", shape)


def test_nd_to_nz_out_of_ub(probe_of):
    copy_nd2nz(probe_of(5102), "UB>L1", "half", (1, 5, 48, 0, 64, 7, 1, 0))


@few
@given(narrow_types, some, st.integers(1, 70), small, small)
def test_nd_to_nz_into_ub_is_padded_like_data_copy_pad(probe, type, rows, columns, source_slack, slack):
    size = SIZES[type]
    blocks = 2 if type == "float" else 1  # in a group
    width, group_stride = 32 * blocks // size, rows * blocks + slack
    outcome = probe(
        "nd2nz", "GM>UB", type, shape=(1, rows, columns, 0, columns + source_slack, group_stride, blocks, 0)
    )
    source, destination = sides(outcome, "GM>UB", f"u{size}")
    for row, first in itertools.product(range(rows), range(0, columns, width)):
        data = source[row * (columns + source_slack) :][first : min(columns, first + width)]
        data = np.pad(data, (0, -len(data) % (32 // size)), constant_values=data[0])
        destination[first // width * group_stride * 32 // size + row * width :][: len(data)] = data
    check(outcome)


def copy_nz2nd(probe, route, type, matrices, rows, strips, slack):
    strip_stride, row_stride = rows + slack[0], 16 * strips + slack[1]
    source_stride, matrix_stride = -(-strips * strip_stride // 16) + slack[2], rows * row_stride + slack[3]
    shape = matrices, rows, 16 * strips, source_stride, strip_stride, row_stride, matrix_stride
    outcome = probe("nz2nd", route, type, shape=shape)
    source, destination = sides(outcome, route, f"u{SIZES[type]}")
    for matrix, row, column in np.ndindex(matrices, rows, 16 * strips):
        value = source[256 * matrix * source_stride + 16 * (column // 16 * strip_stride + row) + column % 16]
        destination[matrix * matrix_stride + row * row_stride + column] = value
    check(outcome)


@few
@given(st.sampled_from(["half", "float"]), st.integers(1, 3), some, some, st.tuples(*[small] * 4))
def test_nz_to_nd(probe, type, matrices, rows, strips, slack):
    copy_nz2nd(probe, "UB>GM", type, matrices, rows, strips, slack)


def test_nz_to_nd_out_of_l1(probe_of):
    copy_nz2nd(probe_of(3003), "L1>GM", "half", 2, 4, 2, (1, 2, 0, 3))


@st.composite
def sliced(draw, counts, burst, width, unit):
    """A side's SliceInfo and its elements. Along the innermost dimension it moves in steps of `unit`."""
    infos, indices = [], []
    for axis, count in enumerate(counts):
        run, step = (burst * width, unit) if axis == 0 else (1, 1)
        start, gap, rest = (step * draw(st.integers(0, 1)) for _ in range(3))
        indices.append([start + each * (run + gap) + at for each in range(count) for at in range(run)])
        infos.append((start, indices[-1][-1], gap, burst if axis == 0 else 1, indices[-1][-1] + 1 + rest))
    shape = [info[4] for info in infos[::-1]]
    return infos, np.arange(np.prod(shape)).reshape(shape)[np.ix_(*indices[::-1])].ravel()


@given(
    st.sampled_from(["GM>UB", "UB>GM"]), narrow_types, st.lists(st.integers(1, 3), min_size=1, max_size=3), st.data()
)
def test_slices_are_those_of_numpy(probe, route, type, counts, data):
    width, burst = 32 // SIZES[type], data.draw(st.integers(1, 2))
    units = [width if name == "UB" else data.draw(st.sampled_from([3, width])) for name in route.split(">")]
    (source_infos, taken), (destination_infos, given) = (
        data.draw(sliced(counts, burst, width, each)) for each in units
    )
    outcome = probe("slices", route, type, slices=(source_infos, destination_infos))
    source, destination = sides(outcome, route, f"u{SIZES[type]}")
    destination[given] = source[taken]
    check(outcome)


ATOMIC_STORES = [
    ("count", "UB>GM", {"blocks": [48]}, np.r_[:48], np.r_[:48]),
    ("count", "L1>GM", {"blocks": [48]}, np.r_[:48], np.r_[:48]),
    ("nz2nd", "UB>GM", {"shape": (1, 2, 32, 1, 2, 32, 1)}, np.r_[:16, 32:48, 16:32, 48:64], np.r_[:64]),
    ("pad_ext", "UB>GM", {"blocks": (1, 12)}, None, None),
]


@pytest.mark.parametrize(("type", "dtype"), [("half", "f2"), ("float", "f4")])
@pytest.mark.parametrize(("mode", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
@pytest.mark.parametrize(("form", "route", "parameters", "taken", "given"), ATOMIC_STORES)
def test_atomic_stores(probe, type, dtype, mode, combine, form, route, parameters, taken, given):
    if taken is None:
        taken = given = np.r_[: 12 // SIZES[type]]
    images = np.random.default_rng(mode).normal(size=(3, SHOWN_BYTES // SIZES[type])).astype(dtype).view("u1")
    outcome = probe(form, route, type, atomic=mode, images=images, **parameters)
    source, destination = sides(outcome, route, dtype)
    destination[given] = combine(destination[given], source[taken])
    check(outcome)


def test_3510_pads_a_tail_with_the_value_even_without_paddings(probe_of):
    outcome = probe_of(3510)("pad_ext", "GM>UB", "int8", blocks=(1, 29, 0, 0), padding=(1, 0, 0, 7))
    assert outcome.after["UB"][:32].tolist() == [*outcome.before["GM"][:29], 7, 7, 7]
