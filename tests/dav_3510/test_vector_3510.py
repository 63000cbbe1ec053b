"""The vector unit and the copies into UB against NumPy."""

import ml_dtypes
import numpy as np
import pytest

from foothill.engine import hardware
from foothill.engine.instructions import INSTRUCTIONS, Family

pytestmark = pytest.mark.filterwarnings("error::foothill.FindingWarning")

REGION_BYTES, COUNT = 8192, 333
DTYPES = {name: np.dtype(name.removesuffix("_t")) for name in hardware.TYPES if "int" in name and name != "int4b_t"}
DTYPES |= {"half": np.dtype("f2"), "float": np.dtype("f4"), "bfloat16_t": np.dtype(ml_dtypes.bfloat16)}


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def check(card_950, kernels_950, words, random):
    """Runs a case on regions of UB, and compares all of them. Both arguments map regions to what starts them."""

    def run(case, given, results, ulps=0):
        before = random.integers(0, 256, (4, REGION_BYTES), "u1")
        for index, values in given.items():
            before[index, : values.nbytes] = values.view("u1")
        data = card_950.array(before)
        kernels_950["Vector"][1](data, words(*case))
        after, expected = data.numpy(), before.copy()
        for index, values in (results(before) if callable(results) else results).items():
            if ulps:
                np.testing.assert_array_max_ulp(after[index, : values.nbytes].view(values.dtype), values, ulps)
            expected[index, : values.nbytes] = after[index, : values.nbytes] if ulps else values.view("u1")
        np.testing.assert_array_equal(after, expected)

    return run


def numbers(random, dtype, count=COUNT):
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    return (random.uniform(0.1, 3, count) * random.choice([-1, 1], count)).astype(dtype)


def divide(a, b):
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


FORMULAS = {
    "Add Adds": lambda a, b, d: a + b,
    "Sub Subs": lambda a, b, d: a - b,
    "Mul Muls": lambda a, b, d: a * b,
    "Div Divs": lambda a, b, d: divide(a, b),
    "Max Maxs": lambda a, b, d: np.maximum(a, b),
    "Min Mins": lambda a, b, d: np.minimum(a, b),
    "And Ands": lambda a, b, d: a & b,
    "Or Ors": lambda a, b, d: a | b,
    "Not": lambda a, b, d: ~a,
    "Neg": lambda a, b, d: -a,
    "Abs": lambda a, b, d: abs(a),
    "Relu": lambda a, b, d: np.maximum(a, 0),
    "AddRelu": lambda a, b, d: np.maximum(a + b, 0),
    "SubRelu": lambda a, b, d: np.maximum(a - b, 0),
    "Prelu": lambda a, b, d: np.where(a >= 0, a, a * b),
    "AbsSub": lambda a, b, d: abs(a - b),
    "ExpSub": lambda a, b, d: np.exp((a.astype("f4") - b.astype("f4")).astype("f8")).astype("f4"),
    "ShiftLeft ShiftLeftBy": lambda a, b, d: a << b,
    "ShiftRight ShiftRightBy": lambda a, b, d: a >> b,
    "Axpy MulAddDst": lambda a, b, d: a * b + d,
    "FusedMulAdd": lambda a, b, d: a * d + b,
    "MulAddRelu": lambda a, b, d: np.maximum(a * d + b, 0),
}
FORMULAS = {name: formula for names, formula in FORMULAS.items() for name in names.split()}
NEWER = [(row, types) for row in INSTRUCTIONS for types in row.newer_types if types.built]


def row_case(row, types, mode=0, scalar=0, count=COUNT):
    codes = (hardware.TYPES.index(name) + 1 for name in (types.destination, types.source))
    return (0, row.opcode, *codes, mode, scalar, count)


def test_each_newer_type_of_each_row(check, random):
    for row, types in NEWER:
        if row.family == Family.CAST:
            continue
        dtype = DTYPES[types.source]
        a, b, d = numbers(random, dtype), numbers(random, dtype), numbers(random, DTYPES[types.destination])
        if "Shift" in row.name:  # also past the width, where NumPy gives what the manual promises
            b = random.integers(0, 8 * dtype.itemsize + 9, COUNT).astype(dtype)
        elif "Div" in row.name and dtype.kind in "iu":
            b = b >> 4 * dtype.itemsize | 1
        scalar = int.from_bytes(b[:1].tobytes(), "little", signed=True)
        second = b[:1] if row.family in (Family.SCALAR, Family.SHIFT) else b
        expected = FORMULAS[row.name](a, second, d)
        check(row_case(row, types, scalar=scalar), {0: a, 1: b, 2: d}, {2: expected}, ulps=row.name == "ExpSub")


def test_each_newer_cast(check, random):
    def nibbles(values):
        return (values[::2] & 15 | values[1::2] << 4).astype("u1")

    for row, types in NEWER:
        if row.family != Family.CAST:
            continue
        if types.source == "int4b_t":
            values = random.integers(-8, 8, 334)
            given = nibbles(values)
        else:
            given = values = numbers(random, DTYPES[types.source], 334)
            values[::2] = random.integers(0, 8, 167) if values.dtype.kind in "iu" else values[::2]
        to = DTYPES.get(types.destination)
        if to is None:
            expected = nibbles(np.clip(values, -8, 7))
        elif to.kind in "iu":
            expected = np.clip(values.astype("i8"), np.iinfo(to).min, np.iinfo(to).max).astype(to)
        else:
            expected = values.astype("f4").astype(to)
        check(row_case(row, types, mode="CAST_RINT" in types.round_modes, count=334), {0: given}, {2: expected})


@pytest.mark.parametrize("size", [1, 2, 8])
def test_lanes_of_any_width_move(check, random, size):
    dtype, count = np.dtype(f"i{size}"), 2 * random.integers(130, 200)
    a, b = numbers(random, dtype, count), numbers(random, dtype, count)
    a[::7] = 5
    woven, joined, given = np.stack([a, b], 1).ravel(), np.concatenate([a, b]), {0: a, 1: b}
    check((1, size, count), given, {2: woven[:count], 3: woven[count:]})
    check((2, size, count), given, {2: joined[::2].copy(), 3: joined[1::2].copy()})
    check((3, size, count), given, {2: a[::2].copy(), 3: a[1::2].copy()})
    order = random.permutation(count).astype("u4")
    check((4, size, count), {0: a, 3: order * size}, {2: a[np.argsort(order)]})
    check((5, size, count), {0: a, 3: order * size}, {2: a[order]})
    check((6, size, count), given, {2: np.full(count, a[3])})
    check((7, size, count), given, {2: a})
    check((8, size, 3), given, {2: np.repeat(a[:24], 32 // size)})
    chosen = random.integers(0, 2, count, bool)
    given[3] = np.packbits(chosen, bitorder="little")
    check((9, size, count), given, {2: np.where(chosen, dtype.type(5), a)})
    check((10, size, count), given, {2: np.where(chosen, a, b)})
    for mode, test in enumerate([np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal]):
        check((11, size, count, mode), given, {2: np.packbits(test(5, a), bitorder="little")})


def test_a_scalar_may_come_first_or_from_a_tensor(check, random):
    a, b = numbers(random, np.dtype("f4"), 320), numbers(random, np.dtype("f4"), 320)
    for case, expected in enumerate([a - 3, 3 - a, a / b[5], b[5] / a, 3 - a], 20):
        check((case, 320), {0: a, 1: b}, {2: expected})


def test_subnormals_are_flushed_unless_the_config_keeps_them(check):
    a = np.array([-80, -90, -100, 0], "f4")
    exact = np.exp(a.astype("f8")).astype("f4")
    check((25, 4), {0: a}, {2: np.where(exact < 2.0**-126, np.float32(0), exact)}, ulps=1)
    check((26, 4), {0: a}, {2: exact}, ulps=1)
    divide_row = next(row for row in INSTRUCTIONS if row.name == "Div")
    tiny, half = np.array([2**-15, -(2**-15), 2**-14], "f2"), np.full(3, 0.5, "f2")
    case = row_case(divide_row, divide_row.types[0], count=3)
    check(case, {0: tiny, 1: half}, {2: np.array([0, -0.0, 2**-13], "f2")})


def test_logic_works_on_whole_words(check, random):
    a, b = numbers(random, np.dtype("u4")), random.integers(0, 40, COUNT, "u4")
    for case, expected in enumerate([~a, a & b, a >> b], 27):
        check((case, COUNT), {0: a, 1: b}, {2: expected})


def test_reductions_fill_idle_blocks_and_leave_the_temporary_alone(check, random):
    a = random.integers(-99, 99, COUNT).astype("f4")
    check((30, 24), {0: a}, {2: np.array([*a[:24].reshape(3, 8).max(1), *[-np.inf] * 5], "f4")})
    check((31, COUNT), {0: a}, {2: a.sum(keepdims=True)})


def test_compact_copies_in_loops(check, random):
    for _ in range(8):
        blocks, length, gap, inner, outer = random.integers(1, [5, 30, 9, 4, 4])
        filled = -(-blocks * length // 16) * 16

        def model(before, blocks=blocks, length=length, gap=gap, inner=inner, outer=outer, filled=filled):
            source, result = before.view("i2").ravel(), before[2].view("i2").copy()
            for second, first in np.ndindex(outer, inner):
                starts = 700 * second + 101 * first + np.arange(blocks) * (length + gap)
                data = np.concatenate([source[start : start + length] for start in starts])
                result[768 * second + 160 * first :][:filled] = np.pad(data, (0, filled - data.size), constant_values=7)
            return {2: result}

        check((40, blocks, 2 * length, 2 * gap, inner, outer, 202, 320, 1400, 1536), {}, model)


@pytest.mark.parametrize(("case", "padding"), [(41, {"constant_values": 7}), (42, {"mode": "edge"})])
def test_copies_of_single_elements(check, random, case, padding):
    for _ in range(8):
        source, sizes, strides = (
            numbers(random, np.dtype("i2"), 4096),
            random.integers(1, 7, 3),
            random.integers(0, 99, 3),
        )
        pads, order = random.integers(0, 3, (3, 2)), random.permutation(3)
        padded = np.pad(np.lib.stride_tricks.as_strided(source, sizes, 2 * strides), pads, **padding)
        result = np.ascontiguousarray(padded.transpose(order))
        result_strides = np.array(result.strides)[np.argsort(order)] // 2
        loops = np.column_stack([strides, result_strides, sizes, pads])
        check((case, *loops.ravel()), {0: source}, {2: result.ravel()})
