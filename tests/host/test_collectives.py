"""HCCL's operations. tests/pytorch/test_distributed.py has more ranks, in processes of their own."""

import ctypes
import struct

import ml_dtypes
import numpy as np
import pytest
from ranks import (
    BFP16,
    E_NOT_SUPPORT,
    E_PARA,
    E_PTR,
    E_REMOTE,
    FP16,
    FP32,
    FP64,
    INT8,
    INT16,
    INT32,
    INT64,
    MAX,
    MIN,
    PEER_FAILED,
    PROD,
    SUM,
    UINT8,
)

ROWS = np.int32([[1, 2, 3, 4], [10, 20, 30, 40]])
OUT, IN = "out", "in"


def u64(*values):
    return np.uint64(values)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("HcclAllReduce", lambda rank: (IN, OUT, 3, INT32, SUM), [[11, 22, 33, 0]] * 2),
        ("HcclReduce", lambda rank: (IN, OUT, 4, INT32, PROD, 1), [[0] * 4, [10, 40, 90, 160]]),
        ("HcclReduceScatter", lambda rank: (IN, OUT, 2, INT32, SUM), [[11, 22, 0, 0], [33, 44, 0, 0]]),
        (
            "HcclReduceScatterV",
            lambda rank: (IN, u64(1, 2), u64(3, 0), OUT, 1 + rank, INT32, SUM),
            [[44, 0, 0, 0], [11, 22, 0, 0]],
        ),
        ("HcclBroadcast", lambda rank: (IN if rank else OUT, 2, INT32, 1), [[10, 20, 0, 0], [0] * 4]),
        ("HcclScatter", lambda rank: (IN if rank else None, OUT, 2, INT32, 1), [[10, 20, 0, 0], [30, 40, 0, 0]]),
        ("HcclAllGather", lambda rank: (IN, OUT, 2, INT32), [[1, 2, 10, 20]] * 2),
        ("HcclAllGatherV", lambda rank: (IN, 1 + rank, OUT, u64(1, 2), u64(3, 0), INT32), [[10, 20, 0, 1]] * 2),
        ("HcclAlltoAll", lambda rank: (IN, 2, INT32, OUT, 2, INT32), [[1, 2, 10, 20], [3, 4, 30, 40]]),
        (
            "HcclAlltoAllV",
            lambda rank: (IN, u64(1, 2), u64(3, 0), INT32, OUT, u64(1, 1) + rank, u64(2, 0), INT32),
            [[40, 0, 4, 0], [10, 20, 1, 2]],
        ),
        ("HcclAlltoAllVC", lambda rank: (IN, u64(1, 3, 2, 0), INT32, OUT, INT32), [[1, 10, 20, 0], [2, 3, 4, 0]]),
        ("HcclAllReduce", lambda rank: (None, None, 0, INT32, SUM), [[0] * 4] * 2),
    ],
)
def test_what_each_rank_gets(pair, no_findings, name, arguments, expected):
    buffers = {IN: pair.uploads(ROWS), OUT: pair.uploads(0 * ROWS)}
    for rank in pair:
        pair.call(rank, name, *(buffers[each][rank] if isinstance(each, str) else each for each in arguments(rank)))
    assert pair.results(buffers[OUT], 4) == expected
    assert pair.results(buffers[IN], 4) == ROWS.tolist()


@pytest.mark.parametrize(
    ("code", "dtype"),
    [(INT8, "i1"), (INT16, "i2"), (INT64, "i8"), (FP16, "f2"), (FP32, "f4"), (BFP16, ml_dtypes.bfloat16)],
)
def test_reductions_in_place(pair, no_findings, code, dtype):
    rows = np.array([[-3, 5, 7], [2, -6, 7]], dtype)
    for op, expected in (SUM, [-1, -1, 14]), (MAX, [2, 5, 7]), (MIN, [-3, -6, 7]):
        data = pair.uploads(rows)
        for rank in pair:
            pair.call(rank, "HcclAllReduce", data[rank], data[rank], 3, code, op)
        assert pair.results(data, 3, dtype) == [expected] * 2


def test_a_call_returns_at_once_and_holds_its_stream(pair, no_findings):
    pair.call(1, "HcclBarrier")
    assert pair.aclrtSynchronizeStreamWithTimeout(pair.streams[1], 30) == 507046
    pair.call(0, "HcclBarrier")
    assert pair.synchronize() == [0, 0]


def test_calls_meet_in_the_hosts_order_whatever_their_streams(pair, no_findings, acl):
    data = pair.uploads(ROWS)
    gate, other = acl.get("aclrtCreateNotify", 0), pair.stream()
    pair.do("aclrtWaitAndResetNotify", gate, pair.streams[1], 0)
    for rank in pair:
        pair.call(rank, "HcclBroadcast", data[rank], 1, INT32, 0)
        pair.do("HcclBroadcast", data[rank] + 4, 2, INT32, 1, pair.comms[rank], other if rank else pair.streams[0])
    assert pair.aclrtSynchronizeStreamWithTimeout(other, 30) == 507046
    pair.do("aclrtRecordNotify", gate, None)
    pair.do("aclrtSynchronizeStream", other)
    assert pair.results(data, 4) == [[1, 20, 30, 4], [1, 20, 30, 40]]


@pytest.mark.parametrize("batched", [False, True], ids=["group", "batch"])
def test_both_may_send_first_if_they_receive_together_with_it(pair, no_findings, batched):
    data, out = pair.uploads(ROWS), pair.uploads(0 * ROWS)
    for rank in pair:
        if batched:
            items = (struct.pack("iQQiI", kind, at[rank], 4, INT32, 1 - rank) for kind, at in enumerate([data, out]))
            pair.call(rank, "HcclBatchSendRecv", b"".join(items), 2)
        else:
            pair.do("HcclGroupStart")
            pair.call(rank, "HcclSend", data[rank], 4, INT32, 1 - rank)
            pair.call(rank, "HcclRecv", out[rank], 4, INT32, 1 - rank)
            pair.do("HcclGroupEnd")
    assert pair.results(out, 4) == ROWS[::-1].tolist()


def test_each_launch_of_a_graph_meets_the_peers_next_call(pair, no_findings):
    data = pair.uploads(ROWS)
    pair.do("aclmdlRICaptureBegin", pair.streams[1], 0)
    pair.call(1, "HcclAllReduce", data[1], data[1], 4, INT32, SUM)
    graph = pair.get("aclmdlRICaptureEnd", pair.streams[1], ...)
    for _ in range(3):
        pair.do("aclmdlRIExecuteAsync", graph, pair.streams[1])
    for _ in range(3):
        pair.call(0, "HcclAllReduce", data[0], data[0], 4, INT32, SUM)
    assert pair.results(data, 4) == [(4 * ROWS.sum(0)).tolist()] * 2


@pytest.mark.parametrize(("root", "expected"), [(0, []), (1, ["stream-race"])])
def test_a_broadcast_orders_a_rank_after_the_root_only(pair, findings, root, expected):
    data, shared = pair.uploads(ROWS), pair.upload(ROWS)
    for rank in pair:
        if rank == 0:
            pair.do("aclrtMemsetAsync", shared, 4, 0, 4, pair.streams[0])
        pair.call(rank, "HcclBroadcast", data[rank], 4, INT32, root)
    pair.do("aclrtMemsetAsync", shared, 4, 1, 4, pair.streams[1])
    assert pair.synchronize() == [0, 0]
    assert [each.rule.id for each in findings()] == expected


def test_never_written_bytes_travel_and_are_reported_when_reduced(pair, findings):
    half_written, out = [pair.malloc(8) for _ in pair], pair.uploads(ROWS)
    pair.write(half_written[1], np.int32([5]))
    for rank in pair:
        pair.call(rank, "HcclBroadcast", half_written[1] if rank else out[0], 2, INT32, 1)
        pair.call(rank, "HcclAllReduce", out[rank], out[rank], 1, INT32, SUM)
    assert (pair.results(out, 1), findings()) == ([[15], [15]], [])
    for rank in pair:
        pair.call(rank, "HcclAllReduce", out[rank], out[rank], 2, INT32, SUM)
    assert (pair.synchronize(), [each.rule.id for each in findings()]) == ([0, 0], ["uninitialized"])


def test_a_rank_whose_call_faults_does_not_hang_its_peer(pair, findings):
    data = [pair.upload(np.zeros(1000 if rank else 4, "i4")) for rank in pair]
    for rank in pair:
        pair.call(rank, "HcclAllReduce", data[rank], data[rank], 1000, INT32, SUM)
    first, second = pair.synchronize()
    assert (first != 0, second) == (True, PEER_FAILED)
    assert {each.rule.id for each in findings()} == {"out-of-bounds"}


def test_a_buffer_is_freed_while_its_rank_waits(pair, findings):
    data = pair.uploads(ROWS)
    pair.call(1, "HcclRecv", data[1], 4, INT32, 0)
    assert pair.aclrtSynchronizeStreamWithTimeout(pair.streams[1], 30) == 507046
    pair.do("aclrtFree", data[1])
    pair.call(0, "HcclSend", data[0], 4, INT32, 1)
    assert pair.synchronize()[1] != 0
    assert [each.rule.id for each in findings()] == ["use-after-free"]


def test_a_mismatch_fails_the_communicator_for_good(pair, findings):
    data, out = pair.uploads(ROWS), pair.uploads(ROWS)
    for rank in pair:
        pair.call(
            rank, "HcclAlltoAllV", data[rank], u64(1, 2), u64(0, 1), INT32, out[rank], u64(1, 1), u64(0, 1), INT32
        )
    assert pair.synchronize() == [PEER_FAILED] * 2
    assert pair.get("HcclGetCommAsyncError", pair.comms[0], ..., ctype=ctypes.c_int) == E_REMOTE
    pair.call(0, "HcclBarrier")
    assert pair.synchronize() == [PEER_FAILED, 0]
    assert [each.rule.id for each in findings()] == ["collective-mismatch"]
    assert "rank 0 sends 2 int32 to rank 1, which expects 1 int32" in pair.message()


def test_refusals(pair):
    data, _ = pair.uploads(ROWS)
    mine = pair.comms[0], pair.streams[0]
    assert pair.HcclAllReduce(None, data, 1, INT32, SUM, *mine) == E_PTR
    assert pair.HcclAllReduce(data, data, 1 << 40, INT32, SUM, *mine) == E_PARA
    for code, op in (UINT8, SUM), (FP64, SUM), (BFP16, PROD), (99, SUM):
        assert pair.HcclAllReduce(data, data, 1, code, op, *mine) == E_NOT_SUPPORT
    assert pair.HcclBroadcast(data, 1, INT32, 2, *mine) == E_PARA
    assert pair.HcclSend(data, 1, INT32, 0, *mine) == E_NOT_SUPPORT
    assert pair.HcclAlltoAll(data, 1, INT32, data, 1, INT32, *mine) == E_PARA
    assert pair.HcclAllGatherV(data, 2, data, u64(1, 1), u64(0, 1), INT32, *mine) == E_PARA
    assert pair.HcclBarrier(pair.comms[0], None) == E_PTR
    assert pair.HcclBarrier(pair.comms[0], pair.streams[1]) == E_PARA
