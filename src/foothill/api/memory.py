"""Allocation, copies and memsets."""

from enum import IntEnum
from typing import Annotated

from foothill import address_space
from foothill.abi.ctype import I32, U8, U16, U32, U64, Address, Const, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.errors import AclError
from foothill.rounding import round_up
from foothill.runtime.memory import GIGANTIC_PAGE_BYTES, HUGE_PAGE_BYTES, PAGE_BYTES, Kind
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Copy, Fill
from foothill.status import Status

_BLOCK_BYTES = 32
_MAX_ATTRIBUTES = 256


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


@acl_rt.enum("aclrtMallocAttrType", "ACL_RT_MEM_ATTR_", invalid=Status.RT_PARAM_INVALID)
class MallocAttributeType(IntEnum):
    RSV = 0
    MODULE_ID = 1
    DEVICE_ID = 2
    VA_FLAG = 3


@acl_rt.struct("aclrtMallocAttrValue")
class MallocAttributeValue(Struct):
    is_union = True
    moduleId: U16
    deviceId: U32
    vaFlag: U32
    rsv: Annotated[list[int], array(U8, 8)]


@acl_rt.struct("aclrtMallocAttribute")
class MallocAttribute(Struct):
    attr: MallocAttributeType
    value: MallocAttributeValue


@acl_rt.struct("aclrtMallocConfig")
class MallocConfig(Struct):
    attrs: Out[MallocAttribute]
    numAttrs: Size


def _allocate(thread: Thread, size: int, policy: int, *, padding: int = 0, pinned: bool = False) -> int:
    if size == 0:
        raise AclError(Status.INVALID_PARAM, "`size` is 0", help="skip the allocation when there is no data")
    device, page_bytes = thread.context.device, _page_bytes(policy & 0xFF, size)
    capacity = round_up(size, _BLOCK_BYTES) + padding * (page_bytes < GIGANTIC_PAGE_BYTES)
    allocation = thread.process.memory.allocate(None if pinned else device, size, capacity, thread.site)
    allocation.page_bytes = page_bytes
    return allocation.address


def _page_bytes(policy: int, size: int) -> int:
    if policy in (Policy.HUGE1G_ONLY, Policy.HUGE1G_ONLY_P2P):
        return GIGANTIC_PAGE_BYTES
    if policy in (Policy.NORMAL_ONLY, Policy.NORMAL_ONLY_P2P):
        return PAGE_BYTES
    huge = policy in (Policy.HUGE_ONLY, Policy.HUGE_ONLY_P2P) or size > HUGE_PAGE_BYTES // 2
    return HUGE_PAGE_BYTES if huge else PAGE_BYTES


def _check_config(thread: Thread, cfg: Out[MallocConfig] | None) -> None:
    """A module's id only labels memory, and registered pinned memory always keeps its address, as vaFlag asks."""
    if cfg is None or (config := cfg.get()).numAttrs == 0:
        return
    if config.numAttrs > _MAX_ATTRIBUTES:
        raise AclError(Status.RT_PARAM_INVALID, f"`cfg.numAttrs` is {config.numAttrs}; the limit is {_MAX_ATTRIBUTES}")
    current = thread.context.use.device_id
    for attribute in config.attrs.take(config.numAttrs):
        if attribute.attr is MallocAttributeType.DEVICE_ID and attribute.value.deviceId != current:
            message = f"`cfg` names device {attribute.value.deviceId}, but the current one is {current}"
            raise AclError(Status.RT_PARAM_INVALID, message)


@acl_rt.function("aclrtMalloc")
@acl_rt.function("aclrtMallocCached")
def malloc(thread: Thread, dev_ptr: Out[Address], size: Size, policy: Policy) -> None:
    dev_ptr.set(_allocate(thread, size, policy, padding=_BLOCK_BYTES * thread.process.machine.chip.pads_allocations))


@acl_rt.function("aclrtMallocAlign32")
def malloc_align32(thread: Thread, dev_ptr: Out[Address], size: Size, policy: Policy) -> None:
    dev_ptr.set(_allocate(thread, size, policy))


@acl_rt.function("aclrtMallocWithCfg")
@acl_rt.function("aclrtMallocForTaskScheduler")
def malloc_with_cfg(
    thread: Thread, dev_ptr: Out[Address], size: Size, policy: Policy, cfg: Out[MallocConfig] | None
) -> None:
    _check_config(thread, cfg)
    dev_ptr.set(_allocate(thread, size, policy))


@acl_rt.function("aclrtMallocHost")
def malloc_host(thread: Thread, host_ptr: Out[Address], size: Size) -> None:
    host_ptr.set(_allocate(thread, size, Policy.NORMAL_ONLY, pinned=True))


@acl_rt.function("aclrtMallocHostWithCfg")
def malloc_host_with_cfg(thread: Thread, ptr: Out[Address], size: U64, cfg: Out[MallocConfig] | None) -> None:
    _check_config(thread, cfg)
    malloc_host(thread, ptr, size)


@acl_rt.function("aclrtFree")
def free(thread: Thread, dev_ptr: Address) -> None:
    thread.process.memory.free(thread.process.memory.allocation_to_free(dev_ptr, Kind.DEVICE), thread.site)


@acl_rt.function("aclrtFreeHost")
def free_host(thread: Thread, host_ptr: Address) -> None:
    thread.process.memory.free(thread.process.memory.allocation_to_free(host_ptr, Kind.PINNED), thread.site)


@acl_rt.function("aclrtFreeWithDevSync")
def free_with_dev_sync(thread: Thread, dev_ptr: Address) -> None:
    _synchronize_device(thread)
    free(thread, dev_ptr)


@acl_rt.function("aclrtFreeHostWithDevSync")
def free_host_with_dev_sync(thread: Thread, host_ptr: Address) -> None:
    _synchronize_device(thread)
    free_host(thread, host_ptr)


def _synchronize_device(thread: Thread) -> None:
    for context in list(thread.context.use.contexts):
        context.synchronize(thread)


@acl_rt.function("aclrtGetMemInfo")
def get_mem_info(thread: Thread, attr: MemoryKind, free: Out[Size], total: Out[Size]) -> None:
    device = thread.context.device
    present = not attr.name.startswith("DDR")
    thread.process.machine.await_clean_up(thread.process.id)
    free.set(present * device.free_bytes)
    total.set(present * device.chip.memory_bytes)


def required(address: int | None, name: str) -> int:
    if address is None:
        raise AclError(Status.INVALID_PARAM, f"`{name}` is NULL")
    return address


def _check_room(count: int, room: int, name: str) -> None:
    if count > room:
        raise AclError(Status.RT_PARAM_INVALID, f"`count` is {count}, more than `{name}`, which is {room}")


def on_host(thread: Thread, address: int) -> bool:
    """Managed memory is not: it is wherever it is needed."""
    if address in address_space.DEVICE:
        return False
    found = thread.process.memory.find(address)
    return found is None or found.kind is not Kind.MANAGED


def _copy(thread: Thread, dst: int | None, room: int, src: int | None, count: int, kind: CopyKind) -> Copy | None:
    """The addresses decide the direction, whatever `kind` says. None if there is nothing to do."""
    if count == 0:
        return None
    destination, source = required(dst, "dst"), required(src, "src")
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
@acl_rt.function("aclrtMemcpyAsyncWithCondition")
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
        if on_host(thread, copy.source) and on_host(thread, copy.destination):
            message = "a stream cannot copy from host to host"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help="use aclrtMemcpy or memcpy")
        copy.queue_on(thread, thread.stream(stream))


def _fill(thread: Thread, address: int | None, room: int, value: int, count: int) -> Fill:
    destination = required(address, "devPtr")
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


def _fill_words(thread: Thread, ptr: int | None, room: int, value: int, count: int) -> Fill:
    address = required(ptr, "ptr")
    if address % 4:
        raise AclError(Status.INVALID_PARAM, "`ptr` is not a multiple of 4")
    if 4 * count > room:
        raise AclError(Status.INVALID_PARAM, f"{count} words need {4 * count} bytes, but `memSize` is {room}")
    if address not in address_space.MEMORY:
        raise AclError(Status.INVALID_PARAM, "`ptr` came from neither aclrtMalloc nor aclrtMallocHost")
    return Fill(thread, address, value.to_bytes(4, "little"), 4 * count)


@acl_rt.function("aclrtMemsetD32")
def memset_d32(thread: Thread, ptr: Address | None, mem_size: Size, value: U32, n: Size) -> None:
    if n:
        _fill_words(thread, ptr, mem_size, value, n).block_on(thread)


@acl_rt.function("aclrtMemsetD32Async")
def memset_d32_async(
    thread: Thread, ptr: Address | None, mem_size: Size, value: U32, n: Size, stream: Stream | None
) -> None:
    if n:
        fill = _fill_words(thread, ptr, mem_size, value, n)
        if on_host(thread, fill.destination):  # the host fills its own memory at once
            fill.block_on(thread)
        else:
            fill.queue_on(thread, thread.stream(stream))
