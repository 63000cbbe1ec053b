"""Vector instructions against a NumPy model of repeats, strides and masks."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

from foothill.engine.instructions import INSTRUCTIONS

pytestmark = pytest.mark.usefixtures("no_findings")

REGION_BYTES = 16384
TYPES = ["f2", "f4", "i2", "i4"]
OPERATIONS = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul, "Adds": operator.add, "Muls": operator.mul}


def test_every_instruction_has_a_model():
    assert [row.name for row in INSTRUCTIONS] == list(OPERATIONS)


def launch(acl, regions, name, *words):
    data = acl.upload(regions)
    parameters = np.zeros(16, "u8")
    parameters[: len(words) + 1] = [list(OPERATIONS).index(name), *words]
    acl.do("arithmetic", TYPES.index(regions.dtype.str[1:]), data, parameters)
    acl.do("aclrtSynchronizeDevice")
    return acl.download(data, regions.shape, regions.dtype)


def random_regions(seed, dtype):
    """Any bits at all, so that subnormals, infinities and overflow occur."""
    return np.random.default_rng(seed).integers(0, 256, (3, REGION_BYTES), "u1").view(dtype)


def apply(name, regions, indices):
    expected = regions.copy()
    with np.errstate(all="ignore"):
        second = regions[2, 0] if name.endswith("s") else regions[2, indices[2]]
        expected[0, indices[0]] = OPERATIONS[name](regions[1, indices[1]], second)
    return expected


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", OPERATIONS)
def test_count_form(acl, name, dtype):
    for seed, count in enumerate([1, 7, 129, REGION_BYTES // np.dtype(dtype).itemsize]):
        regions = random_regions(seed, dtype)
        expected = apply(name, regions, [np.arange(count)] * 3)
        np.testing.assert_array_equal(launch(acl, regions, name, 0, count), expected)


@given(st.data())
def test_masks_and_strides(acl, data):
    name, dtype = data.draw(st.sampled_from(list(OPERATIONS))), data.draw(st.sampled_from(TYPES))
    block_lanes = 32 // np.dtype(dtype).itemsize
    lanes = np.arange(8 * block_lanes)
    if data.draw(st.booleans()):
        leading = data.draw(st.integers(1, 140))
        mask, active = (1, leading, 0), lanes[lanes < leading]
    else:
        bits = data.draw(st.integers(1, 2 ** len(lanes) - 1))
        mask, active = (2, bits % 2**64, bits >> 64), np.array([lane for lane in lanes if bits >> int(lane) & 1])
    repeats = data.draw(st.integers(1, 12))
    block_strides = [data.draw(st.integers(1, 3)), *data.draw(st.tuples(st.integers(0, 3), st.integers(0, 3)))]
    repeat_strides = [
        8 * block_strides[0] + data.draw(st.integers(0, 3)),
        *data.draw(st.tuples(*[st.integers(0, 20)] * 2)),
    ]

    repeat = np.arange(repeats)[:, None]
    indices = [
        ((repeat * between + active // block_lanes * within) * block_lanes + active % block_lanes).ravel()
        for within, between in zip(block_strides, repeat_strides, strict=True)
    ]
    regions = random_regions(data.draw(st.integers(0, 99)), dtype)
    result = launch(acl, regions, name, *mask, repeats, *block_strides, *repeat_strides)
    np.testing.assert_array_equal(result, apply(name, regions, indices))


def test_scalar_conversions_round_to_nearest_even(acl):
    exact = np.arange(1 << 16, dtype="u2").view("f2").astype("f4")
    with np.errstate(all="ignore"):
        ties = (exact[:-1] + exact[1:]) / 2
        values = np.concatenate([exact, ties, random_regions(0, "f4").ravel(), np.float32([65519.9, 65520, 3.4e38])])
        expected_half, expected_brain = values.astype("f2"), values.astype(bfloat16)
    source, halves, brains = acl.upload(values), acl.malloc(2 * len(values)), acl.malloc(2 * len(values))
    acl.do("narrow", source, halves, brains, len(values))
    acl.do("aclrtSynchronizeDevice")
    np.testing.assert_array_equal(acl.download(halves, len(values), "f2"), expected_half)
    np.testing.assert_array_equal(acl.download(source, len(values), "f4"), expected_half.astype("f4"))
    np.testing.assert_array_equal(acl.download(brains, len(values), bfloat16).astype("f4"), expected_brain.astype("f4"))
