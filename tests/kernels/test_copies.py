"""DataCopy and DataCopyPad against a model of the documented layouts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("no_findings")

REGION_BYTES = 16384
small = st.integers(0, 3)


def launch(acl, element_bytes, *words):
    """UB and GM before the copy, and after it."""
    random = np.random.default_rng(sum(words))
    before = [random.integers(0, 256, size, "u1") for size in (3 * REGION_BYTES, REGION_BYTES)]
    addresses = [acl.upload(each) for each in before]
    acl.do("copies", element_bytes, *addresses, np.array([*words, *[0] * (16 - len(words))], "u8"))
    acl.do("aclrtSynchronizeDevice")
    return before, [acl.download(address, len(each)) for address, each in zip(addresses, before, strict=True)]


@given(st.sampled_from([1, 2, 4]), st.integers(0, 2), st.integers(1, 9), st.integers(1, 9), small, small)
def test_blocks_count_in_units_of_32_bytes(acl, element_bytes, route, count, length, source_gap, destination_gap):
    (local, remote), after = launch(acl, element_bytes, route, count, length, source_gap, destination_gap)
    destination, source = [(local, remote), (remote, local), (local, local[REGION_BYTES:])][route]
    for block in range(count):
        to, start = 32 * block * (length + destination_gap), 32 * block * (length + source_gap)
        destination[to : to + 32 * length] = source[start : start + 32 * length]
    np.testing.assert_array_equal(after[0], local)
    np.testing.assert_array_equal(after[1], remote)


@given(st.sampled_from([1, 2, 4]), st.integers(1, 5), st.integers(1, 70), st.integers(0, 9), small, small, small)
def test_padding_on_the_way_in(acl, element_bytes, count, elements, source_gap, destination_gap, left, right):
    length, dtype = elements * element_bytes, f"u{element_bytes}"
    (local, remote), after = launch(
        acl, element_bytes, 3, count, length, source_gap, destination_gap, 1, left, right, 77
    )
    filled = -(-(length + (left + right) * element_bytes) // 32) * 32
    for block in range(count):
        data = remote[block * (length + source_gap) :][:length].copy().view(dtype)
        row = np.full(filled // element_bytes, 77 if left or right else data[0], dtype)
        row[left : left + elements] = data
        local[block * (filled + 32 * destination_gap) :][:filled] = row.view("u1")
    np.testing.assert_array_equal(after[0], local)


@given(st.sampled_from([1, 2, 4]), st.integers(1, 5), st.integers(1, 70), small, st.integers(0, 9))
def test_exact_lengths_on_the_way_out(acl, element_bytes, count, elements, source_gap, destination_gap):
    length = elements * element_bytes
    (local, remote), after = launch(acl, element_bytes, 4, count, length, source_gap, destination_gap)
    for block in range(count):
        start = 32 * block * (-(-length // 32) + source_gap)
        remote[block * (length + destination_gap) :][:length] = local[start : start + length]
    np.testing.assert_array_equal(after[1], remote)
