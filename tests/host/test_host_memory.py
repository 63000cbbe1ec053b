"""Registered and managed memory, questions about pointers, and allocators."""

import ctypes
import mmap
import struct

import numpy as np
import pytest
from memories import PAGE, increment, memory_info, reserve
from tensors import compute, tensor

MAPPED, PINNED = 0x2, 0x1000_0000
HOST, DEVICE, UNREGISTERED, MANAGED = range(4)


def pages(count=2):
    return np.frombuffer(mmap.mmap(-1, count * 4096), "i8")


def managed(acl, size):
    address = acl.get("aclrtMemAllocManaged", size, 1)
    return np.frombuffer((ctypes.c_char * size).from_address(address), "i8")


def location(side, id=0):
    """An aclrtMemManagedLocation, which goes by value in one register."""
    return side | id << 32


@pytest.mark.parametrize("pinned", [False, True])
def test_kernels_and_operators_reach_registered_memory(acl, no_findings, pinned):
    host = acl.pinned(1024, "i8") if pinned else pages()
    address = acl.get("aclrtHostRegister", host, host.nbytes, 0, ...)
    host[:] = np.arange(1024)
    assert increment(acl, acl.get("aclrtHostGetDevicePointer", host[600:], ..., 0), 1 << 40) == 0
    host[2] = 9
    square = tensor(acl, host[:4], None, address)
    compute(acl, "InplaceMul", square, square)
    assert host.tolist() == [0, 1, 81, 9, *range(4, 600), 600 + (1 << 40), *range(601, 1024)]
    acl.do("aclrtHostUnregister", host)


def test_only_the_registered_pages_are_mapped_and_only_meanwhile(acl):
    host = acl.pinned(1024, "i8")
    host[:] = 0
    acl.do("aclrtHostRegisterV2", host[512:], 4096, MAPPED)
    assert [increment(acl, host[at:], 1) for at in (0, 512)] == [507035, 0]
    acl.do("aclrtHostUnregister", host[512:])
    assert increment(acl, host[512:], 1) == 507035
    assert host.sum() == 1


def test_a_graph_can_copy_from_locked_memory(acl, no_findings):
    host, device, stream = pages(), acl.malloc(8), acl.stream()
    acl.do("aclrtHostRegisterV2", host, host.nbytes, PINNED)
    acl.do("aclmdlRICaptureBegin", stream, 0)
    acl.copy_async(device, host, 8, stream)
    graph = acl.get("aclmdlRICaptureEnd", stream, ...)
    host[0] = 77
    acl.do("aclmdlRIExecuteAsync", graph, stream)
    acl.do("aclrtSynchronizeStream", stream)
    assert acl.download(device, 1, "i8") == 77


def test_registration_refusals(acl):
    host = pages()
    assert acl.aclrtHostUnregister(host) == 507911
    assert acl.aclrtHostRegisterV2(host, 8, 0) == acl.aclrtHostRegisterV2(host, 8, 1) == 107000
    assert acl.aclrtHostRegisterV2(host[1:], 8, MAPPED) == acl.aclrtHostRegisterV2(4096, 8, MAPPED) == 107000
    assert (
        acl.aclrtHostRegisterV2(acl.pinned(8), 8, PINNED) == acl.aclrtHostRegisterV2(acl.malloc(8), 8, MAPPED) == 107000
    )
    acl.do("aclrtHostRegisterV2", host, host.nbytes, PINNED)
    assert acl.aclrtHostRegisterV2(host[512:], 8, MAPPED) == 507910
    assert acl.status_of("aclrtHostGetDevicePointer", host, ..., 0) == 107000
    assert [acl.get("aclrtHostMemMapCapabilities", 0, engine, ...) for engine in (2, 3, 7)] == [1, 1, 0]


def test_the_host_and_kernels_share_managed_memory(acl, no_findings):
    memory, pinned = managed(acl, 16), acl.pinned(2, "i8")
    memory[:] = 3, 4
    assert increment(acl, memory, 2) == 0
    square = tensor(acl, memory, None, memory.ctypes.data)
    compute(acl, "InplaceMul", square, square)
    acl.copy_async(pinned, memory, 16, None)
    acl.do("aclrtSynchronizeDevice")
    assert memory.tolist() == pinned.tolist() == [25, 16]
    acl.do("aclrtFree", memory)


def test_advice_and_prefetches_are_kept_by_page(acl, no_findings):
    def attribute(which, size, count=1):
        values = np.zeros(count, "i4")
        acl.do("aclrtMemManagedGetAttr", which, start, size, values, values.nbytes)
        return values.tolist()

    start = managed(acl, 2 * PAGE).ctypes.data
    for advice, where in (0, 0), (2, location(1, 1)), (4, location(1, 1)), (4, location(2)):
        acl.do("aclrtMemManagedAdvise", start, PAGE, advice, where)
    assert [attribute(which, PAGE) for which in (1, 2, 4, 5)] == [[1], [1], [1], [1]]
    assert [attribute(which, 2 * PAGE) for which in (1, 2, 3, 4)] == [[0], [-2], [-2], [0]]
    assert sorted(attribute(3, PAGE, 3)) == [-2, -1, 1]
    for advice in 1, 3, 5:
        acl.do("aclrtMemManagedAdvise", start, PAGE, advice, location(1, 1))
    assert [attribute(which, PAGE) for which in (1, 2, 3)] == [[0], [-2], [-1]]

    acl.do("aclrtMemManagedPrefetchAsync", start, 2 * PAGE, location(2), 0, None)
    assert attribute(6, 2 * PAGE) == [-1]
    ranges = np.uint64([start, start + PAGE]), np.uint64([PAGE, PAGE]), 2
    acl.do("aclrtMemManagedPrefetchBatchAsync", *ranges, np.int32([2, 0, 1, 1]), np.uint64([0, 1]), 2, 0, None)
    values = np.zeros(2, "i4")
    outputs = np.uint64([values.ctypes.data, values[1:].ctypes.data]), np.uint64([4, 4])
    acl.do("aclrtMemManagedGetAttrs", np.int32([7, 8]), 2, start + PAGE, PAGE, *outputs)
    assert (values.tolist(), attribute(6, 2 * PAGE)) == ([1, 1], [-2])
    acl.do("aclrtFree", start)


def test_managed_refusals(acl):
    memory = managed(acl, 8)
    assert acl.status_of("aclrtMemAllocManaged", ..., 8, 0) == 100000
    assert (
        acl.aclrtMemManagedAdvise(acl.malloc(8), 8, 0, 0) == acl.aclrtMemManagedAdvise(memory, PAGE + 1, 0, 0) == 107000
    )
    assert acl.status_of("aclrtMemManagedGetAttr", 1, memory, 8, ..., 8) == acl.aclrtFreeHost(memory) == 107000


def test_what_a_pointer_is(acl, no_findings):
    def attributes(pointer):
        answer = np.zeros(7, "u4")
        acl.do("aclrtPointerGetAttributes", pointer, answer)
        return answer[:3].tolist()

    def matches(kinds, *addresses):
        return acl.get("aclrtCheckMemType", np.uint64(addresses), len(addresses), kinds, ..., 0)

    device, virtual = acl.get("aclrtMalloc", 64, 1), reserve(acl)
    assert attributes(device + 8) == [0, DEVICE, PAGE]
    assert attributes(acl.get("aclrtMalloc", 64, 2)) == [0, DEVICE, 4096]
    assert [attributes(each)[1] for each in (acl.pinned(8), pages(), managed(acl, 8))] == [HOST, UNREGISTERED, MANAGED]
    assert [matches(2, device), matches(2, device, virtual), matches(0x12, device, virtual)] == [1, 0, 1]


@pytest.mark.parametrize("function", ["aclrtMallocWithCfg", "aclrtMallocForTaskScheduler", "aclrtMallocHostWithCfg"])
def test_allocation_with_a_configuration(acl, function):
    attributes = np.uint32([[1, 33, 0], [2, 0, 0]])
    arguments = 64, *[0] * ("Host" not in function), np.uint64([attributes.ctypes.data, 2])
    address = acl.get(function, *arguments)
    acl.write(address, np.int64([6]))
    assert acl.download(address, 1, "i8") == 6
    acl.do("aclrtFreeHost" if "Host" in function else "aclrtFree", address)
    attributes[1, 1] = 1  # not the current device
    assert acl.status_of(function, ..., *arguments) == 107000


def test_a_free_that_synchronizes(acl, no_findings):
    before, _ = memory_info(acl)
    device, source, result, stream = acl.malloc(8), acl.pinned(1, "i8"), acl.pinned(1, "i8"), acl.stream()
    source[0] = 1
    acl.copy_async(device, source, 8, stream)
    acl.do("aclrtFreeHostWithDevSync", source)
    acl.do("increment", device, 1, stream)
    acl.copy_async(result, device, 8, stream)
    acl.do("aclrtFreeWithDevSync", device)
    assert (result[0], memory_info(acl)[0]) == (2, before)


def test_usage(acl, no_findings):
    free, total = memory_info(acl)
    held = total - free  # by the kernel binaries of other tests
    acl.do("aclrtFree", acl.get("aclrtMallocAlign32", 63 << 30, 0))
    acl.get("aclrtMallocAlign32", 4096, 0)
    rows = np.zeros(2 * 112, "u1")
    assert acl.get("aclrtGetMemUsageInfo", 0, rows, 2, ...) == 1
    assert struct.unpack_from("4s28xQQ", rows) == (b"APP\0", held + 4096, held + (63 << 30))


def test_a_stream_keeps_a_copy_of_its_allocator(acl):
    stream, description = acl.stream(), acl.function("aclrtAllocatorCreateDesc", ctypes.c_void_p)()
    assert acl.aclrtAllocatorRegister(stream, description) == 100000
    acl.do("aclrtAllocatorSetObjToDesc", description, 1)
    acl.do("aclrtAllocatorSetAllocFuncToDesc", description, 2)
    acl.do("aclrtAllocatorSetFreeFuncToDesc", description, 3)
    acl.do("aclrtAllocatorSetAllocAdviseFuncToDesc", description, 4)
    acl.do("aclrtAllocatorSetGetAddrFromBlockFuncToDesc", description, 5)
    acl.do("aclrtAllocatorRegister", stream, description)
    acl.do("aclrtAllocatorDestroyDesc", description)
    assert acl.aclrtAllocatorSetObjToDesc(description, 1) != 0
    found = np.zeros((6, 1), "u8")
    acl.do("aclrtAllocatorGetByStream", stream, *found)
    assert found.ravel().tolist() == [description, 1, 2, 3, 4, 5]
    assert acl.aclrtAllocatorUnregister(stream) == acl.aclrtAllocatorUnregister(stream) == 0
    assert acl.aclrtAllocatorGetByStream(stream, *found) == 100000
