"""Allocation, copies and memsets."""

from enum import IntEnum

from foothill import address_space
from foothill.abi.ctype import I32, Address, Const, Out, Size
from foothill.api.headers import acl_rt
from foothill.errors import AclError
from foothill.runtime.memory import round_up
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Copy, Fill
from foothill.status import Status

_BLOCK_BYTES = 32


@acl_rt.enum("aclrtMemMallocPolicy", "ACL_MEM_MALLOC_", invalid=None)
class Policy(IntEnum):
    HUGE_FIRST = 0
    HUGE_ONLY = 1
    NORMAL_ONLY = 2
    HUGE_FIRST_P2P = 3
    HUGE_ONLY_P2P = 4
    NORMAL_ONLY_P2P = 5
    HUGE1G_ONLY = 6
    HUGE1G_ONLY_P2P = 7
    ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x100
    ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000
    ACL_MEM_ACCESS_USER_SPACE_READONLY = 0x100000


@acl_rt.enum("aclrtMemcpyKind", "ACL_MEMCPY_")
class CopyKind(IntEnum):
    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 4
    HOST_TO_BUF_TO_DEVICE = 5
    INNER_DEVICE_TO_DEVICE = 6
    INTER_DEVICE_TO_DEVICE = 7


@acl_rt.enum("aclrtMemAttr", "ACL_", invalid=Status.RT_PARAM_INVALID)
class MemoryKind(IntEnum):
    DDR_MEM = 0
    HBM_MEM = 1
    DDR_MEM_HUGE = 2
    DDR_MEM_NORMAL = 3
    HBM_MEM_HUGE = 4
    HBM_MEM_NORMAL = 5
    DDR_MEM_P2P_HUGE = 6
    DDR_MEM_P2P_NORMAL = 7
    HBM_MEM_P2P_HUGE = 8
    HBM_MEM_P2P_NORMAL = 9
    HBM_MEM_HUGE1G = 10
    HBM_MEM_P2P_HUGE1G = 11
    MEM_NORMAL = 12
    MEM_HUGE = 13
    MEM_HUGE1G = 14
    MEM_P2P_NORMAL = 15
    MEM_P2P_HUGE = 16
    MEM_P2P_HUGE1G = 17


def _allocate(thread: Thread, size: int, *, padding: int = 0, pinned: bool = False) -> int:
    if size == 0:
        raise AclError(Status.INVALID_PARAM, "`size` is 0", help="skip the allocation when there is no data")
    device = thread.context.device
    capacity = round_up(size, _BLOCK_BYTES) + padding
    return thread.process.memory.allocate(None if pinned else device, size, capacity, thread.site).address


@acl_rt.function("aclrtMalloc")
@acl_rt.function("aclrtMallocCached")
def malloc(thread: Thread, dev_ptr: Out[Address], size: Size, policy: Policy) -> None:
    gigabyte_pages = policy & 0xFF in (Policy.HUGE1G_ONLY, Policy.HUGE1G_ONLY_P2P)
    dev_ptr.set(_allocate(thread, size, padding=0 if gigabyte_pages else _BLOCK_BYTES))


@acl_rt.function("aclrtMallocAlign32")
def malloc_align32(thread: Thread, dev_ptr: Out[Address], size: Size, policy: Policy) -> None:
    dev_ptr.set(_allocate(thread, size))


@acl_rt.function("aclrtMallocHost")
def malloc_host(thread: Thread, host_ptr: Out[Address], size: Size) -> None:
    host_ptr.set(_allocate(thread, size, pinned=True))


@acl_rt.function("aclrtFree")
def free(thread: Thread, dev_ptr: Address) -> None:
    thread.process.memory.free(thread.process.memory.allocation_to_free(dev_ptr, pinned=False), thread.site)


@acl_rt.function("aclrtFreeHost")
def free_host(thread: Thread, host_ptr: Address) -> None:
    thread.process.memory.free(thread.process.memory.allocation_to_free(host_ptr, pinned=True), thread.site)


@acl_rt.function("aclrtGetMemInfo")
def get_mem_info(thread: Thread, attr: MemoryKind, free: Out[Size], total: Out[Size]) -> None:
    device = thread.context.device
    present = not attr.name.startswith("DDR")
    free.set(present * (device.chip.memory_bytes - device.used_bytes))
    total.set(present * device.chip.memory_bytes)


def _required(address: int | None, name: str) -> int:
    if address is None:
        raise AclError(Status.INVALID_PARAM, f"`{name}` is NULL")
    return address


def _check_room(count: int, room: int, name: str) -> None:
    if count > room:
        raise AclError(Status.RT_PARAM_INVALID, f"`count` is {count}, more than `{name}`, which is {room}")


def _copy(thread: Thread, dst: int | None, room: int, src: int | None, count: int, kind: CopyKind) -> Copy | None:
    """The addresses decide the direction, whatever `kind` says. None if there is nothing to do."""
    if count == 0:
        return None
    destination, source = _required(dst, "dst"), _required(src, "src")
    if kind > CopyKind.HOST_TO_BUF_TO_DEVICE:
        raise AclError(Status.INVALID_PARAM, f"this call does not take ACL_MEMCPY_{kind.name}")
    _check_room(count, room, "destMax")
    return None if destination == source else Copy(thread, destination, source, count)


@acl_rt.function("aclrtMemcpy")
def memcpy(
    thread: Thread, dst: Address | None, dest_max: Size, src: Const[Address] | None, count: Size, kind: CopyKind
) -> None:
    if copy := _copy(thread, dst, dest_max, src, count, kind):
        copy.block_on(thread)


@acl_rt.function("aclrtMemcpyAsync")
def memcpy_async(
    thread: Thread,
    dst: Address | None,
    dest_max: Size,
    src: Const[Address] | None,
    count: Size,
    kind: CopyKind,
    stream: Stream | None,
) -> None:
    if copy := _copy(thread, dst, dest_max, src, count, kind):
        if copy.source not in address_space.DEVICE and copy.destination not in address_space.DEVICE:
            message = "a stream cannot copy from host to host"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="use aclrtMemcpy or memcpy")
        copy.queue_on(thread, thread.stream(stream))


def _fill(thread: Thread, address: int | None, room: int, value: int, count: int) -> Fill:
    destination = _required(address, "devPtr")
    _check_room(count, room, "maxCount")
    return Fill(thread, destination, value & 0xFF, count)


@acl_rt.function("aclrtMemset")
def memset(thread: Thread, dev_ptr: Address | None, max_count: Size, value: I32, count: Size) -> None:
    if count:
        _fill(thread, dev_ptr, max_count, value, count).block_on(thread)


@acl_rt.function("aclrtMemsetAsync")
def memset_async(
    thread: Thread, dev_ptr: Address | None, max_count: Size, value: I32, count: Size, stream: Stream | None
) -> None:
    if count:
        _fill(thread, dev_ptr, max_count, value, count).queue_on(thread, thread.stream(stream))
