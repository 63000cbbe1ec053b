"""Copies of matrices, of batches, and through pointers that lie in device memory."""

import struct
from typing import Annotated

from foothill import address_space
from foothill.abi.ctype import U8, Address, Const, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.memory import CopyKind, on_host, required
from foothill.api.pointers import Location, Place
from foothill.api.refusals import at_most, groups, positive, reserved
from foothill.errors import AclError
from foothill.runtime.lane import Task
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Block, BlockCopy, Copy, Indirect, Origin, Store
from foothill.status import Status

_MAX_WIDTH = 5_000_000
_MAX_HEIGHT = 5 << 20
_MAX_BATCH = 4096
_NO_INDEX = 2**64 - 1
_POINTER = struct.Struct("<Q")
_DESCRIPTOR = struct.Struct("<12xIQQ")  # size, source and destination, where the card's DMA engine has them


@acl_rt.struct("aclrtMemcpyBatchAttr")
class BatchAttribute(Struct):
    dstLoc: Location
    srcLoc: Location
    rsv: Annotated[list[int], array(U8, 16)]


def _matrix(
    thread: Thread, dst: int | None, dpitch: int, src: int | None, spitch: int, width: int, height: int
) -> BlockCopy:
    block = Block(required(dst, "dst"), required(src, "src"), width, height, dpitch, spitch)
    if width > min(dpitch, spitch):
        raise AclError(Status.INVALID_PARAM, f"`width` is {width}, more than a pitch of {min(dpitch, spitch)}")
    at_most(height, _MAX_HEIGHT, "height", Status.INVALID_PARAM)
    return BlockCopy(thread, [block])


def _check_kind(kind: CopyKind, *allowed: CopyKind, status: Status = Status.INVALID_PARAM) -> None:
    if kind not in allowed:
        raise AclError(status, f"this call does not take ACL_MEMCPY_{kind.name}")


@acl_rt.function("aclrtMemcpy2d")
def memcpy_2d(
    thread: Thread,
    dst: Address | None,
    dpitch: Size,
    src: Const[Address] | None,
    spitch: Size,
    width: Size,
    height: Size,
    kind: CopyKind,
) -> None:
    if width and height:
        _check_kind(kind, CopyKind.HOST_TO_DEVICE, CopyKind.DEVICE_TO_HOST, CopyKind.DEFAULT)
        _matrix(thread, dst, dpitch, src, spitch, width, height).block_on(thread)


@acl_rt.function("aclrtMemcpy2dAsync")
def memcpy_2d_async(
    thread: Thread,
    dst: Address | None,
    dpitch: Size,
    src: Const[Address] | None,
    spitch: Size,
    width: Size,
    height: Size,
    kind: CopyKind,
    stream: Stream | None,
) -> None:
    if width and height:
        _check_kind(kind, CopyKind.HOST_TO_DEVICE, CopyKind.DEVICE_TO_HOST, CopyKind.DEVICE_TO_DEVICE, CopyKind.DEFAULT)
        at_most(width, _MAX_WIDTH, "width")
        _matrix(thread, dst, dpitch, src, spitch, width, height).queue_on(thread, thread.stream(stream))


def _batch(
    thread: Thread,
    dsts: Out[Address | None],
    dest_maxs: Out[Size],
    srcs: Out[Address | None],
    sizes: Out[Size],
    count: int,
    attrs: Out[BatchAttribute],
    starts: Out[Size],
    attribute_count: int,
    fail_index: Out[Size] | None = None,
) -> BlockCopy:
    if fail_index:
        fail_index.set(_NO_INDEX)
    positive(count, "numBatches", Status.INVALID_PARAM)
    at_most(count, _MAX_BATCH, "numBatches")
    positive(attribute_count, "numAttrs")
    at_most(attribute_count, count, "numAttrs")
    spans = groups(starts.take(attribute_count), count, "attrsIndexes")
    attributes = [each for each, span in zip(attrs.take(attribute_count), spans, strict=True) for _ in span]
    items = zip(dsts.take(count), dest_maxs.take(count), srcs.take(count), sizes.take(count), attributes, strict=True)
    blocks = []
    for index, (dst, room, src, size, attribute) in enumerate(items):
        if size == 0:
            continue
        at_most(size, room, f"sizes[{index}]", Status.INVALID_PARAM)
        block = Block(required(dst, f"dsts[{index}]"), required(src, f"srcs[{index}]"), size)
        if problem := _wrong_direction(thread, block, attribute):
            if fail_index:
                fail_index.set(index)
            raise AclError(Status.RT_PARAM_INVALID, f"copy {index} of the batch {problem}")
        blocks.append(block)
    return BlockCopy(thread, blocks)


def _wrong_direction(thread: Thread, block: Block, attribute: BatchAttribute) -> str:
    actual = [on_host(thread, address) for address in (block.source, block.destination)]
    if actual[0] == actual[1]:
        return "does not go between the host and a device"
    stated = [each.type not in (Place.DEVICE, Place.MANAGED) for each in (attribute.srcLoc, attribute.dstLoc)]
    return "" if stated == actual else "does not go the way that its attribute says"


@acl_rt.function("aclrtMemcpyBatch")
def memcpy_batch(
    thread: Thread,
    dsts: Out[Address | None],
    dest_maxs: Out[Size],
    srcs: Out[Address | None],
    sizes: Out[Size],
    num_batches: Size,
    attrs: Out[BatchAttribute],
    attrs_indexes: Out[Size],
    num_attrs: Size,
    fail_index: Out[Size],
) -> None:
    _batch(thread, dsts, dest_maxs, srcs, sizes, num_batches, attrs, attrs_indexes, num_attrs, fail_index).block_on(
        thread
    )


@acl_rt.function("aclrtMemcpyBatchV2")
def memcpy_batch_v2(
    thread: Thread,
    dsts: Out[Address | None],
    dest_maxs: Out[Size],
    srcs: Out[Address | None],
    sizes: Out[Size],
    num_batches: Size,
    attrs: Out[BatchAttribute],
    attrs_indexes: Out[Size],
    num_attrs: Size,
) -> None:
    _batch(thread, dsts, dest_maxs, srcs, sizes, num_batches, attrs, attrs_indexes, num_attrs).block_on(thread)


@acl_rt.function("aclrtMemcpyBatchAsync")
def memcpy_batch_async(
    thread: Thread,
    dsts: Out[Address | None],
    dest_maxs: Out[Size],
    srcs: Out[Address | None],
    sizes: Out[Size],
    num_batches: Size,
    attrs: Out[BatchAttribute],
    attrs_indexes: Out[Size],
    num_attrs: Size,
    fail_index: Out[Size],
    stream: Stream | None,
) -> None:
    batch = _batch(thread, dsts, dest_maxs, srcs, sizes, num_batches, attrs, attrs_indexes, num_attrs, fail_index)
    batch.queue_on(thread, thread.stream(stream))


@acl_rt.function("aclrtMemcpyBatchAsyncV2")
def memcpy_batch_async_v2(
    thread: Thread,
    dsts: Out[Address | None],
    dest_maxs: Out[Size],
    srcs: Out[Address | None],
    sizes: Out[Size],
    num_batches: Size,
    attrs: Out[BatchAttribute],
    attrs_indexes: Out[Size],
    num_attrs: Size,
    stream: Stream | None,
) -> None:
    batch = _batch(thread, dsts, dest_maxs, srcs, sizes, num_batches, attrs, attrs_indexes, num_attrs)
    batch.queue_on(thread, thread.stream(stream))


def _device_copy(origin: Thread | Origin, destination: int, source: int, size: int) -> Copy:
    for name, address in ("source", source), ("destination", destination):
        if address not in address_space.DEVICE:
            raise AclError(Status.RT_PARAM_INVALID, f"the {name} of the copy, {address:#x}, is not device memory")
    return Copy(origin, destination, source, size)


class _DescribedCopy(Indirect):
    def resolve(self, origin: Origin, values: list[int]) -> Task:
        size, source, destination = values
        return _device_copy(origin, destination, source, size)


class _OffsetCopy(Indirect):
    def __init__(self, thread: Thread, cells: tuple[int, int], offsets: tuple[int, int], size: int) -> None:
        super().__init__(thread, [(cell, _POINTER) for cell in cells])
        self._offsets = offsets
        self._size = size

    def resolve(self, origin: Origin, values: list[int]) -> Task:
        return _device_copy(origin, values[0] + self._offsets[0], values[1] + self._offsets[1], self._size)


@acl_rt.function("aclrtMemcpyAsyncWithOffset")
def memcpy_with_offset(
    thread: Thread,
    dst: Out[Address] | None,
    dest_max: Size,
    dst_data_offset: Size,
    src: Out[Const[Address]] | None,
    count: Size,
    src_data_offset: Size,
    kind: CopyKind,
    stream: Stream | None,
) -> None:
    """`dst` and `src` point to device memory that holds the two base addresses."""
    if count:
        _check_kind(kind, CopyKind.INNER_DEVICE_TO_DEVICE, status=Status.RT_PARAM_INVALID)
        if dst is None or src is None:
            raise AclError(Status.RT_PARAM_INVALID, f"`{'src' if dst else 'dst'}` is NULL")
        at_most(count, dest_max, "count")
        copy = _OffsetCopy(thread, (dst.address, src.address), (dst_data_offset, src_data_offset), count)
        thread.stream(stream).submit(thread, copy)


@acl_rt.function("aclrtGetMemcpyDescSize")
def get_descriptor_size(thread: Thread, kind: CopyKind, desc_size: Out[Size]) -> None:
    _check_kind(kind, CopyKind.INNER_DEVICE_TO_DEVICE, status=Status.RT_FEATURE_NOT_SUPPORT)
    desc_size.set(_DESCRIPTOR.size)


@acl_rt.function("aclrtSetMemcpyDesc")
def set_descriptor(
    thread: Thread,
    desc: Address,
    kind: CopyKind,
    src_addr: Address,
    dst_addr: Address,
    count: Size,
    config: Address | None,
) -> None:
    _check_kind(kind, CopyKind.INNER_DEVICE_TO_DEVICE, status=Status.RT_FEATURE_NOT_SUPPORT)
    reserved(config, "config")
    positive(count, "count")
    at_most(count, 2**32 - 1, "count")
    _device_copy(thread, dst_addr, src_addr, count)  # for its checks
    Store(thread, desc, _DESCRIPTOR.pack(count, src_addr, dst_addr)).block_on(thread)


@acl_rt.function("aclrtMemcpyAsyncWithDesc")
def memcpy_with_descriptor(thread: Thread, desc: Address, kind: CopyKind, stream: Stream | None) -> None:
    _check_kind(kind, CopyKind.INNER_DEVICE_TO_DEVICE, status=Status.RT_FEATURE_NOT_SUPPORT)
    thread.stream(stream).submit(thread, _DescribedCopy(thread, [(desc, _DESCRIPTOR)]))
