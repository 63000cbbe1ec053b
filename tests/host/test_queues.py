"""TDT channels and queues, and shared buffers."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import Client

FULL, EMPTY = 207014, 207013


@pytest.fixture
def tdt(sdk, acl):
    return Client(*(sdk.libraries / f"lib{name}.so" for name in ("acl_tdt_channel", "acl_tdt_queue")))


def value(tdt, name, *arguments):
    return tdt.function(name, ctypes.c_uint64)(*arguments)


def dataset_of(tdt, *items):
    dataset = value(tdt, "acltdtCreateDataset")
    for item in items:
        tdt.do("acltdtAddDataItem", dataset, item)
    return dataset


@pytest.mark.parametrize("on_device", [False, True])
def test_a_dataset_crosses_a_channel(acl, tdt, no_findings, on_device):
    data = np.arange(6, dtype="i4")
    item = value(tdt, "acltdtCreateDataItem", 0, np.int64([2, 3]), 2, 3, acl.upload(data) if on_device else data, 24)
    end = value(tdt, "acltdtCreateDataItem", 1, None, 0, 0, None, 0)
    sent, received = dataset_of(tdt, item, end), dataset_of(tdt)
    channel = value(tdt, "acltdtCreateChannelWithCapacity", 0, b"name", 2)
    assert [tdt.acltdtSendTensor(channel, sent, timeout) for timeout in (-1, 0, 0, 1)] == [0, 0, FULL, FULL]
    data[:] = 0
    tdt.do("acltdtStopChannel", channel)
    tdt.do("acltdtReceiveTensor", channel, received, -1)
    assert tdt.get("acltdtQueryChannelSize", channel, ...) == 1

    assert value(tdt, "acltdtGetDatasetSize", received) == 2
    first, last = (value(tdt, "acltdtGetDataItem", received, index) for index in (0, 1))
    assert [tdt.acltdtGetTensorTypeFromItem(each) for each in (first, last, None)] == [0, 1, -1]
    assert [tdt.acltdtGetDataTypeFromItem(each) for each in (first, last)] == [3, -1]
    assert (value(tdt, "acltdtGetDimNumFromItem", first), value(tdt, "acltdtGetDataSizeFromItem", first)) == (2, 24)
    assert tdt.get("acltdtGetDimsFromItem", first, ..., 2, ctype=ctypes.c_int64 * 2)[:] == [2, 3]
    assert (ctypes.c_int32 * 6).from_address(value(tdt, "acltdtGetDataAddrFromItem", first))[:] == list(range(6))
    slices = np.ones((2, 1), "u8")
    tdt.do("acltdtGetSliceInfoFromItem", first, *slices)
    assert (slices.any(), tdt.function("acltdtGetDatasetName", ctypes.c_char_p)(received)) == (False, b"")

    tdt.do("acltdtCleanChannel", channel)
    assert tdt.acltdtReceiveTensor(channel, received, 0) == EMPTY
    tdt.do("acltdtDestroyChannel", channel)


def test_misused_channels(acl, tdt):
    assert [value(tdt, "acltdtCreateChannelWithCapacity", 0, b"name", each) for each in (1, 8193)] == [0, 0]
    assert value(tdt, "acltdtCreateDataItem", 0, None, 1, 0, None, 0) == 0
    channel, data = value(tdt, "acltdtCreateChannelWithCapacity", 0, b"name", 2), np.zeros(4, "u1")
    host, device = (value(tdt, "acltdtCreateDataItem", 0, None, 0, 0, each, 4) for each in (data, acl.malloc(4)))
    dataset = dataset_of(tdt, host)
    assert tdt.acltdtAddDataItem(dataset, device) == tdt.acltdtReceiveTensor(channel, dataset, 0) == 100000
    tdt.do("acltdtDestroyDataItem", host)
    assert tdt.acltdtSendTensor(channel, dataset, 0) == 107017
    assert [tdt.acltdtDestroyDataset(dataset) for _ in range(2)] == [0, 107017]
    assert [tdt.acltdtDestroyChannel(channel) for _ in range(2)] == [0, 107017]


def test_a_receiver_waits_for_its_sender(tdt):
    channel = value(tdt, "acltdtCreateChannelWithCapacity", 0, b"name", 2)
    sent = dataset_of(tdt, value(tdt, "acltdtCreateDataItem", 1, None, 0, 0, None, 0))
    received = dataset_of(tdt)
    with ThreadPoolExecutor(1) as other:
        receiving = other.submit(lambda: [tdt.acltdtReceiveTensor(channel, received, -1) for _ in range(9)])
        assert [tdt.acltdtSendTensor(channel, sent, -1) for _ in range(9)] == receiving.result() == [0] * 9


def queue_of(tdt, depth):
    attributes = value(tdt, "acltdtCreateQueueAttr")
    tdt.do("acltdtSetQueueAttr", attributes, 1, 4, np.uint32([depth]))
    queue = tdt.get("acltdtCreateQueue", attributes, ...)
    tdt.do("acltdtDestroyQueueAttr", attributes)
    return queue


def routes_of(tdt, *pairs):
    routes = value(tdt, "acltdtCreateQueueRouteList")
    for pair in pairs:
        route = value(tdt, "acltdtCreateQueueRoute", *pair)
        tdt.do("acltdtAddQueueRoute", routes, route)
        tdt.do("acltdtDestroyQueueRoute", route)
    return routes


def test_a_queue_keeps_its_name_and_its_messages(acl, tdt):
    attributes, name, size = value(tdt, "acltdtCreateQueueAttr"), ctypes.c_char_p(b"work"), np.zeros(1, "u8")
    tdt.do("acltdtSetQueueAttr", attributes, 0, 8, ctypes.byref(name))
    assert tdt.get("acltdtGetQueueAttr", attributes, 0, 8, size, ..., ctype=ctypes.c_char_p) == b"work"
    assert (tdt.get("acltdtGetQueueAttr", attributes, 1, 8, size, ...), size[0]) == (8, 4)
    queue = tdt.get("acltdtCreateQueue", attributes, ...)
    assert tdt.status_of("acltdtCreateQueue", attributes, ...) == 100000

    tdt.do("acltdtEnqueueData", queue, b"abc", 3, b"note", 4, -1, 0)
    memory, note = acl.malloc(8), np.zeros(1, "S4")
    assert (tdt.acltdtDequeueData(queue, memory, 2, size, None, 0, 0), size[0]) == (107000, 3)
    tdt.do("acltdtDequeueData", queue, memory, 8, size, note, 4, 0)
    assert (acl.download(memory, 3).tobytes(), note[0]) == (b"abc", b"note")
    assert [tdt.acltdtDestroyQueue(queue) for _ in range(2)] == [0, 107000]


def test_routes_fan_out_and_wait_for_room(tdt):
    source, narrow, wide = (queue_of(tdt, depth) for depth in (2, 2, 8))
    routes = routes_of(tdt, (source, narrow), (source, wide))
    tdt.do("acltdtBindQueueRoutes", routes)
    assert tdt.acltdtBindQueueRoutes(routes_of(tdt, (wide, source))) == tdt.acltdtDestroyQueue(wide) == 500001
    assert [tdt.acltdtEnqueueData(source, np.uint8([n]), 1, None, 0, 0, 0) for n in range(5)] == [0] * 4 + [FULL]

    def drain(queue):
        byte, size = np.zeros(1, "u1"), np.zeros(1, "u8")
        return [int(byte[0]) for _ in iter(lambda: tdt.acltdtDequeueData(queue, byte, 1, size, None, 0, 0), EMPTY)]

    assert [drain(wide), drain(narrow), drain(wide)] == [[0, 1], [0, 1, 2, 3], [2, 3]]

    query, found = value(tdt, "acltdtCreateQueueRouteQueryInfo"), routes_of(tdt)
    tdt.do("acltdtSetQueueRouteQueryInfo", query, 0, 4, np.int32([1]))
    assert tdt.acltdtQueryQueueRoutes(query, found) == 100000
    tdt.do("acltdtSetQueueRouteQueryInfo", query, 2, 4, np.uint32([wide]))
    tdt.do("acltdtQueryQueueRoutes", query, found)
    route, size = value(tdt, "acltdtCreateQueueRoute", 0, 0), np.zeros(1, "u8")
    tdt.do("acltdtGetQueueRoute", found, 0, route)
    assert value(tdt, "acltdtGetQueueRouteNum", found) == 1
    assert [tdt.get("acltdtGetQueueRouteParam", route, field, 4, size, ...) for field in range(3)] == [source, wide, 1]

    tdt.do("acltdtUnbindQueueRoutes", routes)
    assert [tdt.acltdtDestroyQueue(each) for each in (source, narrow, wide)] == [0] * 3
    assert [tdt.acltdtDestroyQueueRouteList(routes) for _ in range(2)] == [0, 107017]
    assert [tdt.acltdtDestroyQueueRouteQueryInfo(query) for _ in range(2)] == [0, 107017]


def test_a_host_is_refused_the_devices_own_calls(tdt):
    names = """acltdtEnqueue acltdtDequeue acltdtGrantQueue acltdtAttachQueue acltdtAllocBuf acltdtFreeBuf
        acltdtGetBufData acltdtSetBufDataLen acltdtGetBufDataLen acltdtAppendBufChain acltdtGetBufChainNum
        acltdtGetBufFromChain acltdtGetBufUserData acltdtSetBufUserData acltdtCopyBufRef""".split()
    assert {tdt.status_of(name, ..., ..., ..., ...) for name in names} == {200006}


def test_references_share_a_buffers_data(acl):
    buffer, size = acl.get("aclrtAllocBuf", 64), np.zeros(1, "u8")
    address = acl.get("aclrtGetBufData", buffer, ..., size)
    ctypes.memmove(address, b"data", 4)
    assert (size[0], acl.get("aclrtGetBufDataLen", buffer, ...)) == (64, 0)
    assert [acl.aclrtSetBufDataLen(buffer, length) for length in (4, 65)] == [0, 107000]
    assert [acl.aclrtSetBufUserData(buffer, b"note", 4, offset) for offset in (92, 93)] == [0, 100000]
    copy = acl.get("aclrtCopyBufRef", buffer, ...)
    assert [acl.aclrtFreeBuf(buffer) for _ in range(2)] == [0, 107017]
    assert ctypes.string_at(acl.get("aclrtGetBufData", copy, ..., size), 4) == b"data"
    assert acl.get("aclrtGetBufDataLen", copy, ...) == 4
    assert acl.get("aclrtGetBufUserData", copy, ..., 3, 93, ctype=ctypes.c_char * 4) == b"ote"
    acl.do("aclrtFreeBuf", copy)


def test_chains_of_buffers(acl):
    head, *rest = buffers = [acl.get("aclrtAllocBuf", 8) for _ in range(3)]
    assert [acl.aclrtAppendBufChain(head, each) for each in (*rest, head, rest[0])] == [0, 0, 107000, 107000]
    assert acl.get("aclrtGetBufChainNum", head, ...) == 3
    assert [acl.get("aclrtGetBufFromChain", head, index, ...) for index in range(3)] == buffers
    assert acl.status_of("aclrtGetBufFromChain", head, 3, ...) == 107000
    acl.do("aclrtFreeBuf", head)


@pytest.mark.parametrize(
    ("library", "name"),
    [("ascendcl", "aclrtMemPoolTrimTo"), ("platform", "aclplatformGetDeviceInfo")],
)
def test_what_is_not_built_loads_and_fails_by_name(sdk, acl, library, name):
    assert Client(sdk.libraries / f"lib{library}.so").function(name)() == 207000
    assert f"Foothill does not support {name}" in acl.message()
