"""HCCL's collectives, sends and receives. As on a card, a call with nothing to move returns at once."""

import itertools
from collections.abc import Sequence
from typing import Annotated

from foothill import chips
from foothill.abi.ctype import U32, U64, Address, Const, Out, Ref, ReferenceType, ctype_of
from foothill.api.hccl_communicators import Batch, check_rank
from foothill.api.hccl_types import NULL_POINTER, DataType, Direction, Transfer, hccl
from foothill.api.refusals import at_most
from foothill.errors import AclError
from foothill.runtime.collectives import Caller
from foothill.runtime.communicator import Communicator
from foothill.runtime.payload import Buffer, Element, Reduction
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

Data = Address | None
ConstData = Const[Address] | None
Counts = Annotated[Ref[int], ReferenceType("const void*", target=ctype_of(U64))]

_MAX_COUNT = 0x7_FFFF_FFFF
_MAX_TRANSFERS = 1 << 16  # Foothill's own limit
_T = DataType
_ELEMENTS = {
    _T.INT8: Element("int8", 1),
    _T.INT16: Element("int16", 2),
    _T.INT32: Element("int32", 4),
    _T.INT64: Element("int64", 8),
    _T.UINT8: Element("uint8", 1),
    _T.UINT16: Element("uint16", 2),
    _T.UINT32: Element("uint32", 4),
    _T.UINT64: Element("uint64", 8),
    _T.FP16: Element("float16", 2),
    _T.BFP16: Element("bfloat16", 2),
    _T.FP32: Element("float32", 4),
    _T.FP64: Element("float64", 8),
}
_REDUCIBLE = {_T.INT8, _T.INT16, _T.INT32, _T.INT64, _T.FP16, _T.BFP16, _T.FP32}
_WITHOUT_PRODUCT = {_T.INT16, _T.BFP16}
# What Ascend 950 adds.
_NARROW_ELEMENTS = {each: Element(each.name.lower(), 1) for each in (_T.HIF8, _T.FP8E4M3, _T.FP8E5M2, _T.FP8E8M0)}
_WIDE_REDUCIBLE = {_T.UINT64, _T.FP64}


def _element(thread: Thread, data_type: DataType, op: Reduction | None = None) -> Element:
    chip = thread.process.machine.chip
    newest = chip.arch == chips.ARCH_950
    elements = _ELEMENTS | _NARROW_ELEMENTS if newest else _ELEMENTS
    allowed = set(elements) if op is None else _REDUCIBLE | _WIDE_REDUCIBLE if newest else _REDUCIBLE
    if data_type not in allowed or (op is Reduction.PROD and data_type in _WITHOUT_PRODUCT):
        what = f"HCCL_DATA_TYPE_{data_type.name}" + ("" if op is None else f" with HCCL_REDUCE_{op.name}")
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, f"{chip.name} does not take {what}", help="use another type")
    return elements[data_type]


def _buffer(name: str, address: int | None, count: int, element: Element) -> Buffer:
    if count > _MAX_COUNT:
        raise AclError(Status.INVALID_PARAM, f"the count for `{name}` is {count}, but may be at most {_MAX_COUNT}")
    if count and not address:
        raise AclError(NULL_POINTER, f"`{name}` is NULL")
    return Buffer(name, address or 0, count, element)


def _parts(
    name: str, address: int | None, counts: Sequence[int], element: Element, starts: Sequence[int] = ()
) -> list[Buffer]:
    """A buffer for each rank. Without `starts` they follow each other."""
    places = zip(starts or itertools.accumulate(counts, initial=0), counts, strict=False)
    return [_buffer(name, address, count, element).part(start, count) for start, count in places]


def _refuse_in_place(send_buf: int | None, recv_buf: int | None) -> None:
    if send_buf and send_buf == recv_buf:
        raise AclError(Status.INVALID_PARAM, "`sendBuf` and `recvBuf` are the same", help="it does not work in place")


def _check_own_count(comm: Communicator, count: int, name: str, counts: Sequence[int], list_name: str) -> None:
    if count != counts[comm.rank]:
        raise AclError(
            Status.INVALID_PARAM, f"`{name}` is {count}, but `{list_name}[{comm.rank}]` is {counts[comm.rank]}"
        )


def _check_peer(comm: Communicator, peer: int, name: str) -> None:
    check_rank(peer, comm.group.size, name)
    if peer == comm.rank:
        message = f"`{name}` is the caller's own rank"
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="only HcclBatchSendRecv lets a rank send to itself")


@hccl.function("HcclAllReduce")
def all_reduce(
    thread: Thread,
    send_buf: Data,
    recv_buf: Data,
    count: U64,
    data_type: DataType,
    op: Reduction,
    comm: Communicator,
    stream: Stream,
) -> None:
    if count:
        element = _element(thread, data_type, op)
        source, target = _buffer("sendBuf", send_buf, count, element), _buffer("recvBuf", recv_buf, count, element)
        thread.part(Batch).add(stream, Caller(comm, thread.site).all_reduce(source, target, op))


@hccl.function("HcclReduce")
def reduce(
    thread: Thread,
    send_buf: Data,
    recv_buf: Data,
    count: U64,
    data_type: DataType,
    op: Reduction,
    root: U32,
    comm: Communicator,
    stream: Stream,
) -> None:
    if count:
        check_rank(root, comm.group.size, "root")
        element = _element(thread, data_type, op)
        source, target = _buffer("sendBuf", send_buf, count, element), _buffer("recvBuf", recv_buf, count, element)
        thread.part(Batch).add(stream, Caller(comm, thread.site).reduce(source, target, op, root))


@hccl.function("HcclReduceScatter")
def reduce_scatter(
    thread: Thread,
    send_buf: Data,
    recv_buf: Data,
    recv_count: U64,
    data_type: DataType,
    op: Reduction,
    comm: Communicator,
    stream: Stream,
) -> None:
    if recv_count:
        element = _element(thread, data_type, op)
        sources = _parts("sendBuf", send_buf, [recv_count] * comm.group.size, element)
        target = _buffer("recvBuf", recv_buf, recv_count, element)
        thread.part(Batch).add(stream, Caller(comm, thread.site).reduce_scatter(sources, target, op))


@hccl.function("HcclReduceScatterV")
def reduce_scatter_v(
    thread: Thread,
    send_buf: Data,
    send_counts: Counts,
    send_displs: Counts,
    recv_buf: Data,
    recv_count: U64,
    data_type: DataType,
    op: Reduction,
    comm: Communicator,
    stream: Stream,
) -> None:
    if any(counts := send_counts.take(comm.group.size)):
        _check_own_count(comm, recv_count, "recvCount", counts, "sendCounts")
        element = _element(thread, data_type, op)
        sources = _parts("sendBuf", send_buf, counts, element, send_displs.take(len(counts)))
        target = _buffer("recvBuf", recv_buf, recv_count, element)
        thread.part(Batch).add(stream, Caller(comm, thread.site).reduce_scatter(sources, target, op))


@hccl.function("HcclBroadcast")
def broadcast(
    thread: Thread, buf: Data, count: U64, data_type: DataType, root: U32, comm: Communicator, stream: Stream
) -> None:
    if count:
        check_rank(root, comm.group.size, "root")
        buffer = _buffer("buf", buf, count, _element(thread, data_type))
        thread.part(Batch).add(stream, Caller(comm, thread.site).broadcast(buffer, root))


@hccl.function("HcclScatter")
def scatter(
    thread: Thread,
    send_buf: Data,
    recv_buf: Data,
    recv_count: U64,
    data_type: DataType,
    root: U32,
    comm: Communicator,
    stream: Stream,
) -> None:
    if recv_count:
        check_rank(root, comm.group.size, "root")
        element = _element(thread, data_type)
        sources = _parts("sendBuf", send_buf, [recv_count] * comm.group.size, element) if comm.rank == root else []
        target = _buffer("recvBuf", recv_buf, recv_count, element)
        thread.part(Batch).add(stream, Caller(comm, thread.site).scatter(sources, target, root))


@hccl.function("HcclAllGather")
def all_gather(
    thread: Thread,
    send_buf: Data,
    recv_buf: Data,
    send_count: U64,
    data_type: DataType,
    comm: Communicator,
    stream: Stream,
) -> None:
    if send_count:
        source = _buffer("sendBuf", send_buf, send_count, _element(thread, data_type))
        targets = _parts("recvBuf", recv_buf, [send_count] * comm.group.size, source.element)
        thread.part(Batch).add(stream, Caller(comm, thread.site).all_gather(source, targets))


@hccl.function("HcclAllGatherV")
def all_gather_v(
    thread: Thread,
    send_buf: Data,
    send_count: U64,
    recv_buf: Data,
    recv_counts: Counts,
    recv_displs: Counts,
    data_type: DataType,
    comm: Communicator,
    stream: Stream,
) -> None:
    if any(counts := recv_counts.take(comm.group.size)):
        _check_own_count(comm, send_count, "sendCount", counts, "recvCounts")
        source = _buffer("sendBuf", send_buf, send_count, _element(thread, data_type))
        targets = _parts("recvBuf", recv_buf, counts, source.element, recv_displs.take(len(counts)))
        thread.part(Batch).add(stream, Caller(comm, thread.site).all_gather(source, targets))


@hccl.function("HcclAlltoAll")
def all_to_all(
    thread: Thread,
    send_buf: ConstData,
    send_count: U64,
    send_type: DataType,
    recv_buf: ConstData,
    recv_count: U64,
    recv_type: DataType,
    comm: Communicator,
    stream: Stream,
) -> None:
    if send_count or recv_count:
        if (send_count, send_type) != (recv_count, recv_type):
            raise AclError(Status.INVALID_PARAM, "`recvCount` and `recvType` must equal `sendCount` and `sendType`")
        _refuse_in_place(send_buf, recv_buf)
        counts, element = [send_count] * comm.group.size, _element(thread, send_type)
        sources, targets = _parts("sendBuf", send_buf, counts, element), _parts("recvBuf", recv_buf, counts, element)
        thread.part(Batch).add(stream, Caller(comm, thread.site).all_to_all(sources, targets))


@hccl.function("HcclAlltoAllV")
def all_to_all_v(
    thread: Thread,
    send_buf: ConstData,
    send_counts: Counts,
    sdispls: Counts,
    send_type: DataType,
    recv_buf: ConstData,
    recv_counts: Counts,
    rdispls: Counts,
    recv_type: DataType,
    comm: Communicator,
    stream: Stream,
) -> None:
    _refuse_in_place(send_buf, recv_buf)
    size = comm.group.size
    sources = _parts("sendBuf", send_buf, send_counts.take(size), _element(thread, send_type), sdispls.take(size))
    targets = _parts("recvBuf", recv_buf, recv_counts.take(size), _element(thread, recv_type), rdispls.take(size))
    thread.part(Batch).add(stream, Caller(comm, thread.site).all_to_all(sources, targets))


@hccl.function("HcclAlltoAllVC")
def all_to_all_vc(
    thread: Thread,
    send_buf: ConstData,
    send_count_matrix: Counts,
    send_type: DataType,
    recv_buf: ConstData,
    recv_type: DataType,
    comm: Communicator,
    stream: Stream,
) -> None:
    _refuse_in_place(send_buf, recv_buf)
    size, rank = comm.group.size, comm.rank
    matrix = send_count_matrix.take(size * size)
    sources = _parts("sendBuf", send_buf, matrix[rank * size :][:size], _element(thread, send_type))
    targets = _parts("recvBuf", recv_buf, matrix[rank::size], _element(thread, recv_type))
    thread.part(Batch).add(stream, Caller(comm, thread.site).all_to_all(sources, targets))


@hccl.function("HcclBarrier")
def barrier(thread: Thread, comm: Communicator, stream: Stream) -> None:
    thread.part(Batch).add(stream, Caller(comm, thread.site).barrier())


@hccl.function("HcclSend")
def send(
    thread: Thread, send_buf: Data, count: U64, data_type: DataType, dest_rank: U32, comm: Communicator, stream: Stream
) -> None:
    if count:
        _check_peer(comm, dest_rank, "destRank")
        source = _buffer("sendBuf", send_buf, count, _element(thread, data_type))
        thread.part(Batch).add(stream, Caller(comm, thread.site).send(source, dest_rank))


@hccl.function("HcclRecv")
def receive(
    thread: Thread, recv_buf: Data, count: U64, data_type: DataType, src_rank: U32, comm: Communicator, stream: Stream
) -> None:
    if count:
        _check_peer(comm, src_rank, "srcRank")
        target = _buffer("recvBuf", recv_buf, count, _element(thread, data_type))
        thread.part(Batch).add(stream, Caller(comm, thread.site).receive(target, src_rank))


@hccl.function("HcclBatchSendRecv")
def batch_send_receive(
    thread: Thread, send_recv_info: Out[Transfer], item_num: U32, comm: Communicator, stream: Stream
) -> None:
    at_most(item_num, _MAX_TRANSFERS, "itemNum")
    caller, calls = Caller(comm, thread.site), []
    for index, item in enumerate(send_recv_info.take(item_num)):
        if item.count:
            name = f"sendRecvInfo[{index}]"
            check_rank(item.remoteRank, comm.group.size, f"{name}.remoteRank")
            buffer = _buffer(f"{name}.buf", item.buf, item.count, _element(thread, item.dataType))
            make = caller.send if item.sendRecvType is Direction.SEND else caller.receive
            calls.append(make(buffer, item.remoteRank))
    thread.part(Batch).add(stream, *calls)
