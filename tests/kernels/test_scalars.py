"""The scalar unit's functions against Python's strings of bits and NumPy's rounding."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

pytestmark = pytest.mark.usefixtures("no_findings")


@pytest.fixture
def scalars(compiled):
    return compiled("scalars.asc")


def apply(scalars, name, values):
    results = scalars.malloc(len(values) * 6 * 8)
    scalars.do(name, scalars.upload(values), len(values), results)
    scalars.do("aclrtSynchronizeDevice")
    return scalars.download(results, (len(values), 6), "i8")


def test_counts_of_bits(scalars):
    random = np.random.default_rng(0)
    values = random.integers(0, 2**64, 200, "u8") >> random.integers(0, 64, 200, "u8")
    values = np.concatenate([values, ~values, values << np.uint64(20), np.uint64([0, 1, 2**63, 2**64 - 1])])
    for value, row in zip(values, apply(scalars, "count_bits", values), strict=True):
        bits = f"{value:064b}"
        like_the_sign = len(bits) - len(bits.lstrip(bits[0])) - 1 if len(set(bits)) == 2 else -1
        counts = [bits.count("0"), bits.count("1"), bits[::-1].find("0"), bits[::-1].find("1")]
        assert list(row) == [*counts, len(bits) - len(bits.lstrip("0")), like_the_sign]


def test_conversions(scalars):
    random = np.random.default_rng(0)
    spread = random.normal(size=2000) * 2.0 ** random.integers(-30, 36, 2000)
    values = np.concatenate([spread, np.arange(-12, 12) / 4, [3.14159, 65504, 2**31, np.inf, -np.inf]]).astype("f4")
    results, exact = apply(scalars, "convert", values), values.astype("f8")

    wholes = [np.trunc(exact + np.copysign(0.5, exact)), np.ceil(exact), np.floor(exact), np.rint(exact)]
    np.testing.assert_array_equal(results[:, :4].T, np.clip(wholes, -(2**31), 2**31 - 1))
    halves = np.arange(0x7C01, dtype="u2").view("f2").astype("f8")  # up to infinity
    below = np.searchsorted(halves, abs(exact), "right") - 1
    np.testing.assert_array_equal(results[:, 4], below | (halves[below] != abs(exact)) | np.signbit(exact) * 0x8000)
    np.testing.assert_array_equal(results[:, 5], values.astype(bfloat16).astype("f4").view("u4"))


def test_the_compilers_square_root(scalars):
    value = scalars.upload(np.float32([2]))
    scalars.do("root", value)
    scalars.do("aclrtSynchronizeDevice")
    assert scalars.download(value, 1, "f4") == np.sqrt(np.float32(2))


def test_numeric_limits(scalars):
    results = scalars.upload(np.zeros((8, 8), "u8"))
    scalars.do("limits", results)
    scalars.do("aclrtSynchronizeDevice")
    rows = scalars.download(results, (8, 8), "u8")
    for dtype, row in zip(["f2", "f4", "i1", "u1", "i2", "u2", "i4", "u4"], rows, strict=True):
        values = row.astype(f"u{dtype[1]}").view(dtype)
        if dtype[0] == "f":
            info = np.finfo(dtype)
            assert list(values[:6]) == [info.max, info.min, info.tiny, info.smallest_subnormal, np.inf, -np.inf]
        else:
            assert list(values[:3]) == [np.iinfo(dtype).max, np.iinfo(dtype).min, np.iinfo(dtype).min]
    assert rows[:2, 6:].tolist() == [[0x7E00, 0x7D00], [0x7FC00000, 0x7FA00000]]
