"""Cache maintenance. There is no cache to act on: the calls check their ranges, and take their place in a stream."""

import struct
from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import U32, Address, Const, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.refusals import absent_on, at_most, positive, reserved
from foothill.checks.extent import Extent
from foothill.errors import unsupported
from foothill.runtime.lane import Task
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Indirect, Origin, Store, checked
from foothill.status import Status

_MAX_BARRIERS = 6
_DESCRIPTOR = struct.Struct("<12xIQ8x")  # size and address, where the card has them

acl_rt.macros("ACL_RT_CMO_", {"MAX_BARRIER_NUM": _MAX_BARRIERS}, "{}U")


@acl_rt.enum("aclrtCmoType", "ACL_RT_CMO_TYPE_", invalid=Status.RT_FEATURE_NOT_SUPPORT)
class Operation(IntEnum):
    PREFETCH = 0
    WRITEBACK = 1
    INVALID = 2
    FLUSH = 3


@acl_rt.struct("aclrtBarrierCmoInfo")
class Barrier(Struct):
    cmoType: Operation
    barrierId: U32


@acl_rt.struct("aclrtBarrierTaskInfo")
class Barriers(Struct):
    barrierNum: Size
    cmoInfo: Annotated[list[Barrier], array(Barrier, _MAX_BARRIERS)]


def _maintenance(origin: Thread | Origin, address: int, size: int) -> Task:
    """The task declares no access: it changes no value, so it races with nothing."""
    positive(size, "size")
    checked(origin, Extent(address, size), writes=False)
    return Task(origin.site)


class _Described(Indirect):
    def resolve(self, origin: Origin, values: list[int]) -> Task:
        size, address = values
        return _maintenance(origin, address, size)


@acl_rt.function("aclrtMemFlush")
@acl_rt.function("aclrtMemInvalidate")
def flush(thread: Thread, dev_ptr: Address, size: Size) -> None:
    positive(size, "size", Status.INVALID_PARAM)
    _maintenance(thread, dev_ptr, size)


@acl_rt.function("aclrtDeviceL2CacheFlush")
def flush_l2(thread: Thread, rsv: Address | None) -> None:
    reserved(rsv, "rsv", Status.INVALID_PARAM)
    _ = thread.context


@acl_rt.function("aclrtCmoAsync")
def maintain(thread: Thread, src: Address, size: Size, cmo_type: Operation, stream: Stream | None) -> None:
    thread.stream(stream).submit(thread, _maintenance(thread, src, size))


@acl_rt.function("aclrtCmoGetDescSize")
def get_descriptor_size(thread: Thread, size: Out[Size]) -> None:
    size.set(_DESCRIPTOR.size)


@acl_rt.function("aclrtCmoSetDesc")
def set_descriptor(thread: Thread, cmo_desc: Address, src: Address, size: Size) -> None:
    positive(size, "size")
    at_most(size, 2**32 - 1, "size")
    Store(thread, cmo_desc, _DESCRIPTOR.pack(size, src)).block_on(thread)


@acl_rt.function("aclrtCmoAsyncWithDesc")
def maintain_with_descriptor(
    thread: Thread, cmo_desc: Address, cmo_type: Operation, stream: Stream | None, reserve: Const[Address] | None
) -> None:
    reserved(reserve, "reserve")
    thread.stream(stream).submit(thread, _Described(thread, [(cmo_desc, _DESCRIPTOR)]))


@acl_rt.function("aclrtCmoAsyncWithBarrier")
def maintain_with_barrier(
    thread: Thread, src: Address, size: Size, cmo_type: Operation, barrier_id: U32, stream: Stream | None
) -> None:
    absent_on(thread, "Atlas A2", "Atlas A3")
    raise unsupported("cache barriers")


@acl_rt.function("aclrtCmoWaitBarrier")
def wait_barrier(thread: Thread, task_info: Out[Barriers], stream: Stream | None, flag: U32) -> None:
    absent_on(thread, "Atlas A2", "Atlas A3")
    raise unsupported("cache barriers")
