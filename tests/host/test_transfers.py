"""The other forms of copies and memsets, cache maintenance, reductions and random numbers."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

HOST, DEVICE, INNER = 0, 1, 6
CODES = {"f4": 0, "f2": 1, "i1": 2, "i4": 3, "i2": 6, "u4": 8, "i8": 9, "u8": 10, bfloat16: 27}
DROPOUT, UNIFORM, NORMAL, TRUNCATED = range(4)


def settled(acl, address, count, dtype="u1"):
    acl.do("aclrtSynchronizeDevice")
    return acl.download(address, count, dtype)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 3), st.integers(0, 3))
def test_matrices(acl, no_findings, width, height, first_gap, second_gap):
    source = np.random.default_rng(0).integers(1, 256, (height, width + first_gap), "u1")
    expected, pitch = np.zeros((height, width + second_gap), "u1"), width + second_gap
    first, second, result = acl.upload(source * 0), acl.upload(expected), np.zeros_like(source)
    acl.do("aclrtMemcpy2d", first, source.shape[1], source, source.shape[1], width, height, 1)
    acl.do("aclrtMemcpy2dAsync", second, pitch, first, source.shape[1], width, height, 3, None)
    acl.do("aclrtMemcpy2dAsync", result, source.shape[1], second, pitch, width, height, 2, None)
    expected[:, :width], source[:, width:] = source[:, :width], 0
    assert np.array_equal(settled(acl, second, expected.shape), expected)
    assert np.array_equal(result, source)


def test_matrix_refusals(acl):
    device, host = acl.malloc(64), np.zeros(1024, "u1")
    assert acl.aclrtMemcpy2d(None, 0, None, 0, 0, 4, 1) == 0
    assert acl.aclrtMemcpy2d(device, 4, host, 8, 8, 2, 1) == acl.aclrtMemcpy2d(device, 8, device, 8, 8, 2, 3) == 100000
    assert (
        acl.aclrtMemcpy2d(device, 64, host, 8, 8, 3, 1) == acl.aclrtMemcpy2d(device, 2**63, host, 8, 8, 3, 1) == 107000
    )


def batch(destinations, sources, size, *directions):
    attributes = np.uint32([[0, to, 0, 1 - to, 0, 0, 0, 0] for _, to in directions])
    sizes, starts = np.uint64([size] * len(sources)), np.uint64([start for start, _ in directions])
    return np.uint64(destinations), sizes, np.uint64(sources), sizes, len(sources), attributes, starts, len(starts)


@pytest.mark.parametrize(
    "function", ["aclrtMemcpyBatch", "aclrtMemcpyBatchV2", "aclrtMemcpyBatchAsync", "aclrtMemcpyBatchAsyncV2"]
)
def test_batches(acl, no_findings, function):
    host, device, index = acl.pinned(3, "i8"), acl.upload(np.int64([0, 0, 0])), np.zeros(1, "u8")
    host[:] = 1, 2, 3
    rest = [index] * ("V2" not in function) + [None] * ("Async" in function)
    sources = [host.ctypes.data + 8 * each for each in (2, 0, 1)]
    acl.do(function, *batch([device, device + 8, device + 16], sources, 8, (0, DEVICE), (2, DEVICE)), *rest)
    assert settled(acl, device, 3, "i8").tolist() == [3, 1, 2]
    assert index == (0 if "V2" in function else 2**64 - 1)


def test_a_batch_names_the_copy_that_goes_the_wrong_way(acl):
    host, device, index = np.ones(2, "i8"), acl.upload(np.int64([0, 0])), np.zeros(1, "u8")
    ends = [device, device + 8], [host.ctypes.data] * 2
    assert (acl.aclrtMemcpyBatch(*batch(*ends, 8, (0, DEVICE), (1, HOST)), index), index) == (107000, 1)
    assert acl.aclrtMemcpyBatchV2(*batch(*ends, 8, (1, DEVICE))) == 107000
    assert not acl.download(device, 16).any()


def test_words_and_the_conditional_copy(acl, no_findings):
    device, host = acl.upload(np.zeros(4, "u4")), acl.pinned(2, "u4")
    acl.do("aclrtMemsetD32", device, 16, 0x01020304, 1)
    acl.do("aclrtMemsetD32Async", device + 4, 12, 0xFFFFFFFE, 1, None)
    acl.do("aclrtMemsetD32Async", host, 8, 7, 2, None)
    assert host.tolist() == [7, 7]
    acl.do("aclrtMemcpyAsyncWithCondition", device + 12, 4, host, 4, 1, None)
    assert settled(acl, device, 4, "u4").tolist() == [0x01020304, 0xFFFFFFFE, 0, 7]


def test_word_refusals(acl):
    device = acl.malloc(16)
    for pointer, room in (device + 1, 8), (device, 7), (np.zeros(2, "u4"), 8):
        assert acl.aclrtMemsetD32(pointer, room, 0, 2) == 100000


def test_indirect_copies_read_their_pointers_when_they_run(acl, no_findings):
    source, result = acl.upload(np.int64([1, 2, 3])), acl.upload(np.int64([0, 0, 0]))
    cells = acl.upload(np.uint64([result, source - 8]))
    acl.do("increment", cells + 8, 8, None)
    acl.do("aclrtMemcpyAsyncWithOffset", cells, 8, 16, cells + 8, 8, 8, INNER, None)
    size = acl.get("aclrtGetMemcpyDescSize", INNER, ...)
    descriptor = acl.malloc(size)
    acl.do("aclrtSetMemcpyDesc", descriptor, INNER, source + 16, result, 8, None)
    acl.do("aclrtMemcpyAsyncWithDesc", descriptor, INNER, None)
    assert (size, settled(acl, result, 3, "i8").tolist()) == (32, [3, 0, 2])


def test_a_wild_descriptor_fails_at_the_next_synchronization(acl):
    acl.do("aclrtMemcpyAsyncWithDesc", acl.upload(np.full(32, 0x11, "u1")), INNER, None)
    assert acl.aclrtSynchronizeStream(None) > 507000
    assert acl.status_of("aclrtGetMemcpyDescSize", 1, ...) == 207000


def test_cache_maintenance_checks_its_range(acl):
    device, descriptor = acl.upload(np.int64([5])), acl.malloc(acl.get("aclrtCmoGetDescSize"))
    for size, status in (8, 0), (4096, 107000):
        assert acl.aclrtMemFlush(device, size) == acl.aclrtMemInvalidate(device, size) == status
        assert acl.aclrtCmoAsync(device, size, 0, None) == status
        acl.do("aclrtCmoSetDesc", descriptor, device, size)
        acl.do("aclrtCmoAsyncWithDesc", descriptor, 0, None, None)
        assert bool(acl.aclrtSynchronizeStream(None)) == bool(status)
    assert (acl.aclrtDeviceL2CacheFlush(None), acl.aclrtDeviceL2CacheFlush(1)) == (0, 100000)
    assert acl.aclrtCmoAsyncWithBarrier(device, 8, 2, 1, None) == 207000
    assert acl.status_of("aclrtCmoWaitBarrier", ..., None, 0) == 207000
    assert acl.download(device, 1, "i8") == 5


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "f2", "f4", bfloat16])
def test_reductions(acl, no_findings, dtype):
    first, second = np.array([1, -5, 7], dtype), np.array([2, 3, -9], dtype)
    for kind, expected in (10, [3, -2, -2]), (11, [2, 3, 7]), (12, [1, -5, -9]):
        target = acl.upload(first)
        acl.do("aclrtReduceAsync", target, acl.upload(second), first.nbytes, kind, CODES[dtype], None, None)
        assert settled(acl, target, 3, dtype).tolist() == expected


def test_reduction_refusals(acl):
    device = acl.malloc(64)
    assert acl.aclrtReduceAsync(device, device, 8, 10, CODES["i8"], None, None) == 207000
    for size, kind in (0, 10), (8, 9), (4096, 10):
        assert acl.aclrtReduceAsync(device, device, size, kind, 0, None, None) == 107000


def draw(acl, function, dtype, values, count=40_000, seed=1, counter=0, indirect=False):
    def parameter(value):
        data = struct.pack("Q", acl.upload(value)) if indirect else value.tobytes()
        return struct.pack("B8sB6x", indirect, data, len(data))

    result = acl.malloc(8 * count)
    shape = b"".join(parameter(np.array([value], dtype)) for value in values)
    request = struct.pack("ii32sQQQ", CODES[dtype], function, shape, 0, result, acl.upload(np.uint64([counter, 0])))
    request += parameter(np.uint64([seed])) + parameter(np.uint64([count])) + bytes(8)
    acl.do("aclrtRandomNumAsync", request, None, None)
    return settled(acl, result, count // 8) if function == DROPOUT else settled(acl, result, count, dtype).astype("f8")


@pytest.mark.parametrize("dtype", ["i4", "i8", "u4", "u8", "f2", "f4", bfloat16])
def test_uniform_numbers(acl, no_findings, dtype):
    counts = np.bincount(draw(acl, UNIFORM, dtype, (2, 6)).astype(int))
    assert counts / counts.sum() == pytest.approx([0, 0, 0.25, 0.25, 0.25, 0.25], abs=0.015)


def test_normal_numbers_and_masks(acl, no_findings):
    normal, truncated = (draw(acl, function, "f4", (3, 2)) for function in (NORMAL, TRUNCATED))
    assert (normal.mean(), normal.std()) == pytest.approx((3, 2), abs=0.05)
    assert np.abs(truncated - 3).max() <= 4 < np.abs(normal - 3).max()
    assert np.unpackbits(draw(acl, DROPOUT, "f2", (0.25,))).mean() == pytest.approx(0.75, abs=0.01)


def test_the_seed_and_the_counter_decide_the_numbers(acl, no_findings):
    changes = {}, {"indirect": True}, {"seed": 2}, {"counter": 1}
    first, *others = (draw(acl, NORMAL, "f4", (0, 1), 16, **each).tolist() for each in changes)
    assert [each == first for each in others] == [True, False, False]
