"""Allocations, copies and memsets."""

import ctypes
import mmap

import numpy as np
import pytest
from memories import memory_info

GIB = 1 << 30


@pytest.mark.parametrize(
    ("function", "policy", "taken"),
    [
        ("aclrtMalloc", 0, 96),
        ("aclrtMalloc", 99, 96),
        ("aclrtMallocCached", 0, 96),
        ("aclrtMallocAlign32", 0, 64),
        ("aclrtMalloc", 6, 64),
    ],
)
def test_padding_and_alignment(acl, function, policy, taken):
    before, _ = memory_info(acl)
    address = acl.get(function, 33, policy)
    assert address % 64 == 0
    assert before - memory_info(acl)[0] == taken
    acl.do("aclrtFree", address)
    assert memory_info(acl)[0] == before


def test_memory_is_as_large_as_the_chips_and_committed_lazily(acl):
    free, total = memory_info(acl)
    assert 63 * GIB < free <= total == 64 * GIB  # kernel binaries of other tests may still be loaded
    assert memory_info(acl, 0) == (0, 0)
    large = acl.malloc(60 * GIB)
    acl.write(large + 60 * GIB - 4, np.int32([42]))
    assert acl.download(large + 60 * GIB - 4, 1, "i4") == 42
    assert acl.status_of("aclrtMalloc", ..., 5 * GIB, 0) == 207001
    assert acl.status_of("aclrtMalloc", ..., 2**64 - 1, 0) == 207001


def test_allocation_refusals(acl):
    assert acl.status_of("aclrtMalloc", ..., 0, 0) == 100000
    assert acl.aclrtMalloc(None, 8, 0) == acl.aclrtFree(None) == acl.aclrtFreeHost(None) == 100000
    device, pinned = acl.malloc(64), acl.get("aclrtMallocHost", 64)
    assert acl.aclrtFree(device + 8) == acl.aclrtFree(pinned) == acl.aclrtFreeHost(device) == 107000
    assert acl.aclrtFree(device) == acl.aclrtFreeHost(pinned) == 0


@pytest.mark.parametrize("size", [1, 4097, 40 << 20])
def test_a_round_trip_through_every_kind_of_memory(acl, no_findings, size):
    data = np.random.default_rng(size).integers(0, 256, size, "u1")
    result, copy, up, down = np.empty_like(data), np.empty_like(data), acl.pinned(size), acl.pinned(size)
    first, second, stream = acl.malloc(size), acl.malloc(size), acl.stream()
    acl.do("aclrtMemcpy", up, size, data, size, 0)
    acl.copy_async(first, up, size, stream)
    acl.copy_async(second, first, size, stream)
    acl.copy_async(down, second, size, stream)
    acl.copy_async(result, second, size, stream)  # pageable, so it waits for the stream
    acl.do("aclrtMemcpy", copy, size, result, size, 0)
    assert np.array_equal(down, data)
    assert np.array_equal(copy, data)


def test_copy_refusals_in_the_cards_order(acl):
    device, host = acl.malloc(64), np.zeros(64, "u1")
    assert acl.aclrtMemcpy(None, 0, None, 0, 1) == 0
    assert acl.aclrtMemcpy(None, 4, host, 8, 1) == 100000
    assert acl.aclrtMemcpy(device, 4, host, 8, 1) == 107000
    assert acl.aclrtMemcpy(device, 8, host, 8, 6) == acl.aclrtMemcpy(device, 8, host, 8, 8) == 100000
    assert acl.aclrtMemcpy(device, 8, device, 8, 3) == 0
    assert acl.aclrtMemcpyAsync(acl.pinned(8), 8, acl.pinned(8), 8, 0, None) == 207000


def test_a_blocking_copy_ignores_its_kind(acl):
    device = acl.malloc(4)
    acl.do("aclrtMemcpy", device, 4, np.int32([9]), 4, 2)
    assert acl.download(device, 1, "i4") == 9


def test_memsets(acl, no_findings):
    device, host = acl.upload(np.zeros(8, "u1")), np.zeros(4, "u1")
    acl.do("aclrtMemset", device + 1, 7, 0x1AB, 2)
    acl.do("aclrtMemsetAsync", device + 4, 4, 3, 3, None)
    acl.do("aclrtSynchronizeStream", None)
    acl.do("aclrtMemset", host, 4, 5, 3)
    assert acl.download(device, 8).tolist() == [0, 0xAB, 0xAB, 0, 3, 3, 3, 0]
    assert host.tolist() == [5, 5, 5, 0]


def test_bad_pointers_are_error_codes(acl):
    device = acl.upload(np.zeros(8192, "u1"))
    read_only = np.frombuffer(mmap.mmap(-1, 4096, prot=mmap.PROT_READ), "u1")
    for wild in 8, 0xDEAD_0000_0000, 2**64 - 8:
        assert acl.aclrtMemcpy(device, 64, wild, 64, 1) == 107000
        assert acl.aclrtMemcpy(wild, 64, device, 64, 2) == 107000
        assert acl.aclrtMalloc(wild, 8, 0) == 107000
        assert acl.aclInit(wild) == 107000
        assert acl.aclrtSynchronizeStream(wild) == 107017
        assert acl.function("aclCreateTensor", ctypes.c_void_p)(wild, 2, 0, None, 0, 2, None, 0, device) is None
    assert acl.aclrtMemcpy(read_only, 64, device, 64, 2) == 107000
    assert acl.aclrtGetDeviceCount(device) == 107000
    assert acl.aclrtMemcpy(device, 2**63, np.zeros(8), 2**63, 1) == 107000
    assert not acl.download(device, 8192).any()
