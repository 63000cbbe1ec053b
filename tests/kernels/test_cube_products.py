"""Mmad and Fixpipe against models of the documented layouts and arithmetic."""

import numpy as np
import pytest
from cube_program import BIAS, BITS, FIXBUF, L0A, L0B, L0C, L1, SHOWN_BYTES, Program, at, ceil, encode, line_of, tiles
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("no_findings")

side, small = st.integers(1, 70), st.integers(0, 3)
SPARE = at(L1, SHOWN_BYTES)
MODES = {"NoQuant": 0, "F322F16": 1, "F322BF16": 16, "REQ8": 9, "DEQF16": 11, "QF322B8_PRE": 24}
CONVERSIONS = [
    *(("float", "float", "NoQuant"), ("int32_t", "int32_t", "NoQuant")),
    *(("float", "half", "F322F16"), ("float", "bfloat16_t", "F322BF16"), ("int32_t", "half", "DEQF16")),
    *(("float", "int8_t", "QF322B8_PRE"), ("float", "uint8_t", "QF322B8_PRE")),
    *(("int32_t", "int8_t", "REQ8"), ("int32_t", "uint8_t", "REQ8")),
]


@pytest.fixture
def new_program(acl, compiled):
    return lambda: Program(compiled("cube.asc", "-O0"))


def sum_type(type):
    return "int32_t" if BITS[type] <= 8 else "float"


def put_operands(program, type, a, b, k_multiple=1):
    """In Zz and Zn, with padding that would spoil the sums."""
    line, spoiler = line_of(type), 7 if BITS[type] <= 8 else np.nan

    def fractals(matrix, columns):
        widths = (0, -len(matrix) % 16), (0, -matrix.shape[1] % columns)
        return tiles(np.pad(matrix.astype("f8"), widths, constant_values=spoiler), 16, line)

    if len(a) == 1:
        program.put(L0A, encode(np.pad(a[0].astype("f8"), (0, line), constant_values=spoiler), type))
    else:
        program.put(L0A, encode(fractals(a, max(line, k_multiple)), type))
    program.put(L0B, encode(fractals(b.T, line).swapaxes(0, 1), type))


@given(
    st.sampled_from(["int4b_t", "int8_t", "half", "bfloat16_t", "float"]),
    st.just(1) | side,
    side,
    st.integers(1, 150),
    st.sampled_from(["zero", "sums", "isBias", "table", "tensor"]),
    st.booleans(),
)
def test_products(new_program, type, m, n, k, start, align):
    program, random, limit = new_program(), np.random.default_rng(m + n + k), 8 if type == "int4b_t" else 128
    k += k % 2 * (type == "int4b_t")
    a, b, bias = (random.integers(-limit, limit, shape) for shape in [(m, k), (k, n), 80])
    put_operands(program, type, a, b, 16 if align and type == "float" else 1)
    program.put(L1, encode(bias, sum_type(type)))
    operands, expected = (sum_type(type), type, L0C, L0A, L0B), a @ b
    if start == "tensor" and type != "int4b_t":
        program.copy(at(BIAS, 128), L1, 5)
        program.mmad_bias(*operands, at(BIAS, 128), m, n, k, 0, False, False, align)
        expected += bias[:n]
    elif start == "table":
        program.copy(BIAS, L1, 5)
        program.mmad(*operands, m, n, k, 0, True, False, align)
        expected += bias[:n]
    else:
        program.mmad(*operands, m, n, k, 0, False, True, align)
        program.mmad(*operands, m, n, k, 0, False, start != "sums", align, start == "isBias")
        expected *= 2 if start in ("sums", "isBias") else 1
    np.testing.assert_array_equal(program.sums(m, n, sum_type(type)), expected)


def test_long_integer_sums_are_exact_and_saturate(new_program):
    program, a = new_program(), np.full((2, 4095), 127)
    a[1] = -127
    put_operands(program, "int8_t", a, np.full((4095, 3), 127))
    bias = np.array([1, 2**31 - 9, 9 - 2**31])
    program.put(L1, encode(bias, "int32_t"))
    program.copy(BIAS, L1, 1)
    program.mmad("int32_t", "int8_t", L0C, L0A, L0B, 2, 3, 4095, 0, True, False)
    expected = np.clip(bias + 127 * a.sum(1, keepdims=True), -(2**31), 2**31 - 1)
    np.testing.assert_array_equal(program.sums(2, 3), expected)


@pytest.mark.parametrize(
    ("enabled", "away", "units"), [(False, False, [0.25, 0.5, 1.5]), (True, False, [0, 0, 2]), (True, True, [0, 1, 2])]
)
def test_hf32_rounds_both_operands(new_program, enabled, away, units):
    program, given, rounded = new_program(), 1 + np.array([0.25, 0.5, 1.5]) / 2048, 1 + np.array(units) / 2048
    put_operands(program, "float", -given[:, None], given[None])
    program.set_hf32(enabled, away)
    program.mmad("float", "float", L0C, L0A, L0B, 3, 3, 1, 0, False, True)
    np.testing.assert_array_equal(program.sums(3, 3, "float"), -np.outer(rounded, rounded).astype("f4"))


@pytest.mark.parametrize(
    ("type", "mode", "largest"),
    [("float", 0, np.finfo("f4").max), ("half", 1, 65504), ("bfloat16_t", 16, 255 * 2.0**120)],
)
@pytest.mark.parametrize("saturates", [False, True])
def test_saturation_mode(new_program, type, mode, largest, saturates):
    program, values = new_program(), np.array([[np.inf, -np.inf, 2, np.nan]])
    put_operands(program, "float", np.ones((1, 1)), values)
    program.saturate(saturates and type == "float")
    program.mmad("float", "float", L0C, L0A, L0B, 1, 4, 1, 0, False, True)
    program.saturate(saturates)
    target = program.upload(np.zeros(4, "f4"))
    program.fixpipe(type, "float", target, L0C, 3 + saturates, 1, 16, 4, False, mode, 0, 1, 0, 0, 0, False, True)
    assert program.run() == 0
    expected = encode([largest, -largest, 2, 0] if saturates else values[0, :3], type)
    np.testing.assert_array_equal(program.download(target, len(expected)), expected)


@given(side, side, st.integers(1, 3), small)
def test_sparse_products(new_program, m, n, depth, skipped):
    program, random, k, columns = new_program(), np.random.default_rng(m + n), 64 * depth, ceil(n, 16) * 16
    a, weights = random.integers(-128, 128, (ceil(m, 16) * 16, k)), random.integers(-128, 128, (columns, k // 2))
    kept = np.sort(random.random((columns, k // 4, 4)).argsort()[..., :2])
    b = np.zeros((columns, k // 4, 4), int)
    np.put_along_axis(b, kept, weights.reshape(kept.shape), 2)
    indices = (kept - [0, 1]).reshape(columns, -1, 4) @ [1, 4, 16, 64]
    program.put(L0A, encode(tiles(a, 16, 32), "int8_t"))
    program.put(at(L1, 512 * skipped), encode(tiles(weights, 16, 32).swapaxes(0, 1), "int8_t"))
    program.put(at(SPARE, 128 * skipped), encode(tiles(indices, 16, 8).swapaxes(0, 1), "uint8_t"))
    program.load_sparse(at(L0B, 1024), L1, SPARE, skipped, depth * columns // 16)
    program.mmad_sparse("int32_t", "int8_t", L0C, L0A, at(L0B, 1024), m, n, k, 0, False, True)
    np.testing.assert_array_equal(program.sums(m, n), (a @ b.reshape(columns, k).T)[:m, :n])


def put_sums(program, random, type):
    """Leaves 64 rows of 192 sums in L0C, and returns them."""
    a, b = random.integers(-128, 128, (64, 4)), random.integers(-128, 128, (4, 192))
    source = "half" if type == "float" else "int8_t"
    a = a / 8 if type == "float" else a
    put_operands(program, source, a, b)
    program.mmad(type, source, L0C, L0A, L0B, 64, 192, 4, 0, False, True)
    return a @ b


def random_scales(random, count, type):
    """The words, and the fields that they hold."""
    factor = (random.uniform(-1, 1, count) * 2.0 ** random.integers(-9, 4, count)).astype("f4").view("u4")
    shift, shifts, offset = (random.integers(*limits, count) for limits in [(1, 5), (0, 2), (-256, 256)])
    words = factor | (shift - 1) << 32 | shifts << 36 | (offset & 511) << 37 | (type == "int8_t") << 46
    return words.astype("u8"), ((factor >> 13 << 13).view("f4"), shift * shifts, offset)


def converted(sums, mode, type, factor, shift, offset):
    """The bytes of each result, on a last axis."""
    if mode in ("REQ8", "DEQF16"):
        sums = np.where(shift > 0, np.clip(sums >> shift, -32768, 32767), sums)
    if mode == "DEQF16":
        sums = np.clip(sums.astype("f4") * factor, -65504, 65504)
    elif BITS[type] == 8:
        limits = np.iinfo(type.removesuffix("_t"))
        sums = np.clip(np.rint(np.clip(sums.astype("f4") * factor, -256, 255)) + offset, limits.min, limits.max)
    elif type == "bfloat16_t":
        fraction, exponent = np.frexp(sums)
        sums = np.ldexp(np.rint(fraction * 256), exponent - 8)
    return encode(sums, type).reshape(*sums.shape, -1)


@pytest.mark.parametrize(("source", "type", "mode"), CONVERSIONS)
@settings(max_examples=30)
@given(
    layout=st.sampled_from(["rows", "strips", "split", "l1"]),
    m=st.integers(1, 40),
    n=st.integers(1, 64),
    gap=small,
    matrices=st.integers(1, 3),
    switches=st.tuples(*[st.booleans()] * 3),
)
def test_copies_out_of_l0c(new_program, source, type, mode, layout, m, n, gap, matrices, switches):
    program, random, size = new_program(), np.random.default_rng(m + n), BITS[type] // 8
    relu, each_column, by_registers = switches
    each_column &= mode in ("REQ8", "DEQF16", "QF322B8_PRE")
    rows, split = layout == "rows", layout == "split" and type == "float"
    width = n if rows else 8 if split else max(16, 32 // size)
    n, matrices = (n, matrices) if rows else (ceil(n, min(width, 16)) * min(width, 16), 1)
    stride = n + gap if rows else m * width * size // 32 + gap
    expected = random.integers(0, 256, SHOWN_BYTES, "u1")
    target = L1 if layout == "l1" and mode != "NoQuant" else program.upload(expected)
    program.put(L1, expected)
    sums = put_sums(program, random, source)[3 : 3 + m]
    words, fields = random_scales(random, n if each_column else 1, type)
    program.put(SPARE, words)

    number, batch = MODES[mode] - each_column, (matrices, 16, m * stride + gap if rows else 0)
    parameters = n, m, 64, stride, relu, number, words[0], *batch, 0, split, rows
    if by_registers:
        program.copy(at(FIXBUF, 256), SPARE, 4)
        program.set_scales(at(FIXBUF, 256))
        program.set_scale(words[0])
        program.set_matrices(*batch)
        program.copy_out(type, source, target, at(L0C, 3 * 64), *parameters)
    else:
        program.fixpipe(type, source, target, at(L0C, 3 * 64), *[SPARE] * each_column, *parameters)

    for matrix in range(matrices):
        part = sums[:, 64 * matrix :][:, :n]
        results = converted(np.maximum(part, 0) if relu else part, mode, type, *fields)
        if rows:
            for row in range(m):
                expected[size * (matrix * batch[2] + row * stride) :][: n * size] = results[row].ravel()
        else:
            for strip in range(ceil(n, width)):
                data = results[:, strip * width :][:, :width].ravel()
                expected[32 * strip * stride :][: len(data)] = data
    if target == L1:
        np.testing.assert_array_equal(program.contents(L1), expected)
    else:
        assert program.run() == 0
        np.testing.assert_array_equal(program.download(target, SHOWN_BYTES), expected)


def test_fixpipe_obeys_the_atomic_mode(new_program):
    program, before = new_program(), np.arange(30 * 40, dtype="f4")
    sums, target = put_sums(program, np.random.default_rng(0), "float"), program.upload(before)
    program.add_atomically()
    program.fixpipe("float", "float", target, L0C, 40, 30, 64, 40, False, 0, 0, 1, 0, 0, 0, False, True)
    assert program.run() == 0
    np.testing.assert_array_equal(program.download(target, before.size, "f4"), before + sums[:30, :40].ravel())


def test_the_older_fixpipe_counts_strips_and_gaps(new_program):
    program = new_program()
    sums, target = put_sums(program, np.random.default_rng(0), "float"), program.upload(np.zeros((3, 34, 16), "f2"))
    program.old_fixpipe("half", "float", target, L0C, 3, 64, 2, 2, 0, MODES["F322F16"])
    assert program.run() == 0
    expected = np.pad(tiles(sums[:32, :48], 32, 16)[0], ((0, 0), (0, 2), (0, 0))).astype("f2")
    np.testing.assert_array_equal(program.download(target, expected.size, "f2"), expected.ravel())
