"""The bias table, filling GM, and copies of tensors that know their traits or shapes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("no_findings")


@pytest.fixture
def launch(compiled, acl):
    def call(name, *arguments):
        compiled("copy_uses.asc").do(name, *arguments)
        acl.do("aclrtSynchronizeDevice")

    return call


@settings(max_examples=20)
@given(st.sampled_from(["f2", "f4"]), st.integers(1, 3), st.integers(1, 2), st.integers(0, 3), st.integers(0, 1))
def test_the_bias_table_counts_64_bytes_of_the_source(acl, launch, dtype, count, length, source_gap, destination_gap):
    table, data = np.arange(256, dtype="f4"), np.random.default_rng(count).normal(size=1024).astype(dtype)
    result, words = acl.malloc(table.nbytes), np.resize(np.uint64([count, length, source_gap, destination_gap]), 32)
    launch("bias", data.itemsize, acl.upload(table), acl.upload(data), result, words)
    elements = 64 * length // data.itemsize
    for block in range(count):
        start = block * (elements + 32 * source_gap // data.itemsize)
        table[16 + block * (elements + 16 * destination_gap) :][:elements] = data[start : start + elements]
    np.testing.assert_array_equal(acl.download(result, 256, "f4"), table)


@pytest.mark.parametrize("spelling", range(3), ids=["Fill", "InitGlobalMemory", "InitOutput"])
@pytest.mark.parametrize(("count", "taken_bytes"), [(0, 32), (5, 32), (70001, 32), (100, 192 * 1024 - 256)])
def test_filling_stores_exactly_its_count(acl, launch, spelling, count, taken_bytes):
    data = acl.upload(np.zeros(count + 40, "i2"))
    launch("fill", spelling, data, count, taken_bytes)
    np.testing.assert_array_equal(acl.download(data, count + 40, "i2"), np.pad(np.full(count, 7), (1, 39)))


@pytest.mark.parametrize("kernel", ["traits", "older"])
def test_tensors_of_a_trait_and_older_images(acl, launch, kernel):
    result = acl.malloc(64)
    launch(kernel, acl.upload(np.float32([1, 2, 3, 4, 5])), result)
    assert acl.download(result, 16, "f4").tolist() == [-1, 1, 2, 3, 4, 5, -1, -1] * 2


def test_slices_take_the_shapes_of_their_tensors(acl, launch):
    matrix, result = np.arange(80, dtype="f4").reshape(4, 20), acl.malloc(64)
    launch("shapes", acl.upload(matrix), result)
    np.testing.assert_array_equal(acl.download(result, 16, "f4"), matrix[1::2, 3:11].ravel())
