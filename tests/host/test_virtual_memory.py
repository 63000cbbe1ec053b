"""Reserved addresses, physical memory, and memory that processes and devices share."""

import os
import subprocess
import sys

import numpy as np
import pytest
from memories import PAGE, increment, memory_info, reserve
from support import ROOT
from tensors import compute, tensor

HBM_HUGE, HBM_HUGE1G, DEVICE = 4, 10, 1
NONE, READ, READWRITE = 0, 1, 3
PEER = """
import sys
import numpy as np
from support import Client
acl = Client(*sys.argv[1:])
for line in sys.stdin:
    print(repr(eval(line)), flush=True)
"""


def properties(attribute=HBM_HUGE, device=0):
    return np.uint32([0, 0, attribute, device, DEVICE, 0, 0, 0])


def physical(acl, size=PAGE):
    return acl.get("aclrtMallocPhysical", size, properties(), 0)


def mapped(acl, handle, function="aclrtMapMem"):
    address = reserve(acl)
    acl.do(function, address, PAGE, 0, handle, 0)
    return address


def grant(acl, address, flags, size=PAGE):
    acl.do("aclrtMemSetAccess", address, size, np.uint32([flags, 0, DEVICE, 0, 0, 0]), 1)


@pytest.fixture
def peer(sdk, card):
    """Another process on the same card. It evaluates an expression, and gives its value."""
    command = [sys.executable, "-c", PEER, sdk.libraries / "libascendcl.so"]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT / "tests"}
    with subprocess.Popen(command, **options) as process:

        def ask(expression):
            print(expression, file=process.stdin, flush=True)
            return eval(process.stdout.readline())

        ask("acl.do('aclrtSetDevice', 0)")
        ask.pid = process.pid
        yield ask
        ask("acl.aclrtResetDeviceForce(0)")


def test_granularity_and_properties(acl, no_findings):
    assert acl.get("aclrtMemGetAllocationGranularity", properties(), 0, ...) == PAGE
    assert acl.get("aclrtMemGetAllocationGranularity", properties(HBM_HUGE1G), 1, ...) == 1 << 30
    before, _ = memory_info(acl)
    handle, answer = physical(acl, 1), np.full(8, 9, "u4")
    assert before - memory_info(acl)[0] == PAGE
    acl.do("aclrtMemGetAllocationPropertiesFromHandle", handle, answer)
    assert np.array_equal(answer, properties())
    acl.do("aclrtFreePhysical", handle)
    assert memory_info(acl)[0] == before


def test_two_mappings_alias_for_copies_kernels_and_operators(acl, no_findings):
    handle = physical(acl)
    first, second = mapped(acl, handle), mapped(acl, handle)
    acl.write(first, np.int64([5]))
    assert increment(acl, second, 2) == 0
    square = tensor(acl, np.int64([0]), None, second)
    compute(acl, "InplaceMul", square, square)  # unwritten bits would be a finding
    assert acl.download(first, 1, "i8") == 49


def test_work_crosses_from_one_mapping_into_the_next(acl, no_findings):
    address, handles = reserve(acl, 2 * PAGE), [physical(acl), physical(acl)]
    for index, handle in enumerate(handles):
        acl.do("aclrtMapMem", address + index * PAGE, PAGE, 0, handle, 0)
    values, start = np.arange(3 * 4096, dtype="i4"), address + PAGE - 64  # the kernel's result and two operands
    acl.write(start, values)
    acl.do("add_regions", start, 32)
    acl.do("aclrtSynchronizeDevice")
    values[:32] = values[4096:][:32] + values[8192:][:32]
    assert np.array_equal(acl.download(start, values.size, "i4"), values)
    assert np.array_equal(acl.download(mapped(acl, handles[1]), 100, "i4"), values[16:116])
    base, size = np.zeros(1, "u8"), np.zeros(1, "u8")
    acl.do("aclrtMemGetAddressRange", address + PAGE + 5, base, size)
    assert (base, size) == (address + PAGE, PAGE)


def test_addresses_can_be_mapped_again_to_other_memory(acl, no_findings):
    handles, address = [physical(acl), physical(acl)], reserve(acl)
    for value, handle in enumerate(handles):
        acl.do("aclrtMapMem", address, PAGE, 0, handle, 0)
        acl.write(address, np.int64([value]))
        assert increment(acl, address, 10) == 0
        acl.do("aclrtUnmapMem", address)
    acl.do("aclrtReleaseMemAddress", address)
    assert [acl.download(mapped(acl, handle), 1, "i8") for handle in handles] == [10, 11]


def test_physical_memory_lasts_until_its_last_handle_and_mapping_end(acl, no_findings):
    before, _ = memory_info(acl)
    handle = physical(acl)
    address = mapped(acl, handle)
    assert acl.get("aclrtMemRetainAllocationHandle", address, ...) == handle
    acl.write(address, np.int64([7]))
    acl.do("aclrtFreePhysical", handle)
    acl.do("aclrtFreePhysical", handle)
    again = acl.get("aclrtMemRetainAllocationHandle", address, ...)
    acl.do("aclrtUnmapMem", address)
    address = mapped(acl, again)
    acl.do("aclrtFreePhysical", again)
    assert acl.download(address, 1, "i8") == 7
    acl.do("aclrtUnmapMem", address)
    assert memory_info(acl)[0] == before


def test_permissions_bind_copies_and_kernels(acl):
    address, cell = mapped(acl, physical(acl), "aclrtMemMapNoAccess"), np.zeros(1, "i8")
    for flags, write, read, kernel in (NONE, 107000, 107000, 507035), (READWRITE, 0, 0, 0), (READ, 107000, 0, 507035):
        if flags:
            grant(acl, address, flags)
        assert acl.get("aclrtMemGetAccess", address, np.uint32([0, DEVICE]), ...) == flags
        assert acl.aclrtMemset(address, 8, 0, 8) == write
        assert increment(acl, address, 1) == kernel
        assert acl.aclrtMemcpy(cell, 8, address, 8, 2) == read
    assert cell == 1


def test_mapping_refusals(acl):
    handle, address = physical(acl), reserve(acl, 2 * PAGE)
    for start, size, offset in (address + 64, PAGE, 0), (address, 2 * PAGE, 0), (address, PAGE, PAGE):
        assert acl.aclrtMapMem(start, size, offset, handle, 0) == 107000
    assert acl.aclrtMapMem(acl.malloc(PAGE), PAGE, 0, handle, 0) == 107000
    acl.do("aclrtMapMem", address, PAGE, 0, handle, 0)
    assert acl.aclrtMapMem(address, PAGE, 0, handle, 0) == 107000
    assert acl.aclrtReleaseMemAddress(address) == acl.aclrtFree(address) == 107000
    assert acl.aclrtMemset(address + PAGE - 4, 8, 0, 8) == 107000
    assert acl.status_of("aclrtMallocPhysical", ..., 65 << 30, properties(), 0) == 207001
    assert acl.status_of("aclrtMallocPhysical", ..., PAGE, properties(2), 0) == 100000  # DDR, on a device
    assert acl.status_of("aclrtReserveMemAddress", ..., 2**64 - 1, 0, None, 0) == 207001


def test_what_atlas_a2_lacks(acl, no_findings):
    handle = physical(acl)
    assert acl.status_of("aclrtReserveMemAddressNoUCMemory", ..., 1 << 30, 0, 50 << 40, 0) == 207000
    assert acl.aclrtMemMapSelectedLink(reserve(acl), PAGE, mapped(acl, handle), 0) == 207000
    assert acl.aclrtIpcMemSetAttr(b"key", 0, 1) == 207000
    assert acl.status_of("aclrtIpcMemImportPidInterServer", b"key", ..., 1) == 207000
    assert acl.status_of("aclrtMemExportToShareableHandleV2", handle, 0, 2, ...) == 207000


def export_key(acl, address, size, flags):
    key = np.zeros(65, "u1")
    acl.do("aclrtIpcMemGetExportKey", address, size, key, 65, flags)
    return key.tobytes().rstrip(b"\0")


def test_a_key_opens_memory_to_the_listed_processes(acl, peer):
    address = acl.upload(np.int64([1, 2, 3]))
    key = export_key(acl, address + 8, 16, 0)
    assert peer(f"acl.status_of('aclrtIpcMemImportByKey', ..., {key}, 0)") != 0
    assert acl.get("aclrtDeviceGetBareTgid") == os.getpid()
    assert peer("acl.get('aclrtDeviceGetBareTgid')") == peer.pid
    assert peer(f"acl.aclrtIpcMemSetImportPid({key}, np.int32([{peer.pid}]), 1)") == 107000
    acl.do("aclrtIpcMemSetImportPid", key, np.int32([1, peer.pid]), 2)
    theirs = peer(f"acl.get('aclrtIpcMemImportByKey', {key}, 0)")
    peer(f"acl.write({theirs} + 8, np.int64([30]))")
    assert increment(acl, address + 8, 18) == 0
    assert peer(f"acl.download({theirs}, 2, 'i8').tolist()") == [20, 30]
    assert acl.download(address, 3, "i8").tolist() == [1, 20, 30]
    assert peer(f"acl.aclrtFree({theirs})") == 107000
    assert peer(f"acl.aclrtIpcMemClose({key})") == acl.aclrtIpcMemClose(key) == 0
    assert peer(f"acl.aclrtMemset({theirs}, 8, 0, 8)") == 107000
    assert peer(f"acl.status_of('aclrtIpcMemImportByKey', ..., {key}, 0)") == 107000


def test_imported_memory_outlives_its_exporter(acl, no_findings, peer):
    before, _ = memory_info(acl)
    theirs = peer("acl.upload(np.int64([40]))")
    key = peer(f"(key := np.zeros(65, 'u1'), acl.do('aclrtIpcMemGetExportKey', {theirs}, 8, key, 65, 1))[0].tobytes()")
    address = acl.get("aclrtIpcMemImportByKey", key, 1)
    peer("acl.do('aclrtResetDeviceForce', 0), acl.do('aclrtSetDevice', 0)")
    assert increment(acl, address, 2) == 0
    assert acl.download(address, 1, "i8") == 42
    acl.do("aclrtIpcMemClose", key)
    assert memory_info(acl)[0] == before


@pytest.mark.parametrize("version", [1, 2])
def test_a_shareable_handle(acl, peer, version):
    before, _ = memory_info(acl)
    handle, pids = physical(acl), np.int32([peer.pid])
    address = mapped(acl, handle)
    acl.write(address, np.int64([11]))
    if version == 1:
        shared = acl.get("aclrtMemExportToShareableHandle", handle, 0, 0, ...)
        call = f"'aclrtMemImportFromShareableHandle', {shared}, 0, ..."
        allow = "aclrtMemSetPidToShareableHandle", shared, pids, 1
    else:
        shared = acl.get("aclrtMemExportToShareableHandleV2", handle, 0, 1, ...)
        call = f"'aclrtMemImportFromShareableHandleV2', np.uint64([{shared}]), 1, 0, ..."
        allow = "aclrtMemSetPidToShareableHandleV2", np.uint64([shared]), 1, pids, 1
    assert acl.status_of("aclrtMemExportToShareableHandle", handle, 0, 0, ...) == 107000
    assert peer(f"acl.status_of({call})") != 0
    acl.do(*allow)
    imported = peer(f"acl.get({call})")
    acl.do("aclrtUnmapMem", address)
    acl.do("aclrtFreePhysical", handle)
    assert peer(f"acl.status_of({call})") == 107000
    theirs = peer(f"acl.get('aclrtReserveMemAddress', {PAGE}, 0, None, 0)")
    peer(f"acl.do('aclrtMapMem', {theirs}, {PAGE}, 0, {imported}, 0)")
    assert peer(f"acl.download({theirs}, 1, 'i8').tolist()") == [11]
    assert before - memory_info(acl)[0] == PAGE
    peer("acl.do('aclrtResetDeviceForce', 0)")
    assert memory_info(acl)[0] == before


def test_peer_access_goes_one_way(acl):
    def status():
        return [acl.get("aclrtDevicePeerAccessStatus", *pair, ...) for pair in ((0, 1), (1, 0))]

    address = acl.malloc(64)
    assert acl.get("aclrtDeviceCanAccessPeer", 0, 1) == 1
    assert acl.status_of("aclrtDeviceCanAccessPeer", ..., 0, 0) == acl.aclrtDeviceEnablePeerAccess(0, 0) == 100000
    assert acl.aclrtDeviceEnablePeerAccess(1, 1) == 200006
    assert (status(), acl.aclrtMemP2PMap(address, 64, 1, 0)) == ([0, 0], 107000)
    acl.do("aclrtDeviceEnablePeerAccess", 1, 0)
    assert (status(), acl.aclrtMemP2PMap(address, 64, 1, 0)) == ([1, 0], 0)
    acl.do("aclrtDeviceDisablePeerAccess", 1)
    assert status() == [0, 0]


def test_a_graph_meets_the_mapping_of_its_launch(acl, no_findings):
    address, stream = mapped(acl, physical(acl)), acl.stream()
    acl.do("aclmdlRICaptureBegin", stream, 0)
    acl.do("aclrtMemsetAsync", address, 4, 9, 4, stream)
    graph = acl.get("aclmdlRICaptureEnd", stream, ...)
    acl.do("aclrtUnmapMem", address)
    acl.do("aclrtMapMem", address, PAGE, 0, physical(acl), 0)
    acl.do("aclmdlRIExecuteAsync", graph, stream)
    acl.do("aclrtSynchronizeStream", stream)
    assert acl.download(address, 4).tolist() == [9] * 4


def test_racing_tasks_on_two_mappings_take_effect_in_the_order_of_submission(acl):
    handle, views, stream = physical(acl, PAGE), [reserve(acl), reserve(acl)], acl.stream()
    for view in views:
        acl.do("aclrtMapMem", view, PAGE, 0, handle, 0)
    acl.write(views[0], np.int64([0]))
    for _ in range(30):
        acl.do("increment", views[0], 1, stream)
    assert acl.download(views[1], 1, "i8") == 30
