"""Reserved addresses, physical memory and mappings."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import U8, U32, U64, Address, In, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.memory import MemoryKind
from foothill.api.pointers import Location, Place
from foothill.api.refusals import absent_on, at_most, positive, reserved
from foothill.errors import AclError, unsupported
from foothill.rounding import round_up
from foothill.runtime.memory import GIGANTIC_PAGE_BYTES, HUGE_PAGE_BYTES, Kind, Permission
from foothill.runtime.thread import Thread
from foothill.runtime.virtual import Pages, Physical, VirtualMemory
from foothill.status import Status

_MAX_DESCRIPTIONS = 1024
_ON_HOST = (Place.HOST, Place.HOST_NUMA)

acl_rt.handle(Physical, "aclrtDrvMemHandle")
acl_rt.macros("ACL_RT_MEM_LINK_IDX_", {"0": 0, "1": 1})
acl_rt.enum("aclrtMemAccessFlags", "ACL_RT_MEM_ACCESS_FLAGS_", invalid=Status.RT_PARAM_INVALID)(Permission)


@acl_rt.enum("aclrtMemAllocationType", "ACL_MEM_ALLOCATION_TYPE_")
class AllocationType(IntEnum):
    PINNED = 0


@acl_rt.enum("aclrtMemHandleType", "ACL_MEM_HANDLE_TYPE_")
class HandleType(IntEnum):
    NONE = 0
    POSIX = 2


@acl_rt.enum("aclrtMemGranularityOptions", "ACL_RT_MEM_ALLOC_GRANULARITY_", invalid=Status.RT_PARAM_INVALID)
class Granularity(IntEnum):
    MINIMUM = 0
    RECOMMENDED = 1
    UNDEF = 0xFFFF


@acl_rt.struct("aclrtPhysicalMemProp")
class Properties(Struct):
    handleType: HandleType
    allocationType: AllocationType
    memAttr: MemoryKind
    location: Location
    reserve: U64


@acl_rt.struct("aclrtMemAccessDesc")
class AccessDescription(Struct):
    flags: Permission
    location: Location
    rsv: Annotated[list[int], array(U8, 12)]


def _pages(properties: Properties) -> Pages:
    attribute, place = properties.memAttr, properties.location.type
    if place in (Place.UNREGISTERED, Place.MANAGED):
        raise AclError(Status.INVALID_PARAM, f"physical memory cannot be ACL_MEM_LOCATION_TYPE_{place.name}")
    if attribute in (MemoryKind.DDR_MEM, MemoryKind.HBM_MEM):
        raise AclError(Status.INVALID_PARAM, f"ACL_{attribute.name} names no size of page", help="use ACL_HBM_MEM_HUGE")
    if place is Place.DEVICE and attribute.name.startswith("DDR"):
        raise AclError(Status.INVALID_PARAM, f"ACL_{attribute.name} is for the host, not for a device")
    return Pages(attribute, GIGANTIC_PAGE_BYTES if attribute.name.endswith("1G") else HUGE_PAGE_BYTES)


@acl_rt.function("aclrtMemGetAllocationGranularity")
def get_granularity(thread: Thread, prop: Out[Properties], option: Granularity, granularity: Out[Size]) -> None:
    at_most(option, Granularity.RECOMMENDED, "option")
    granularity.set(_pages(prop.get()).size)


@acl_rt.function("aclrtReserveMemAddress")
def reserve_address(
    thread: Thread, vir_ptr: Out[Address], size: Size, alignment: Size, expect_ptr: Address | None, flags: U64
) -> None:
    positive(size, "size", Status.INVALID_PARAM)
    at_most(flags, 1, "flags", Status.INVALID_PARAM)
    reserved(alignment, "alignment")
    if expect_ptr:
        raise unsupported("reserving addresses at a chosen `expectPtr`")
    vir_ptr.set(thread.process.part(VirtualMemory).reserve(size))


@acl_rt.function("aclrtReserveMemAddressNoUCMemory")
def reserve_cached_address(
    thread: Thread, vir_ptr: Out[Address], size: Size, alignment: Size, expect_ptr: Address | None, flags: U64
) -> None:
    absent_on(thread, "Atlas A2")
    raise unsupported("reserving addresses at a chosen `expectPtr`")


@acl_rt.function("aclrtReleaseMemAddress")
def release_address(thread: Thread, vir_ptr: Address) -> None:
    thread.process.part(VirtualMemory).release(vir_ptr)


@acl_rt.function("aclrtMallocPhysical")
def malloc_physical(thread: Thread, handle: Out[Physical], size: Size, prop: In[Properties], flags: U64) -> None:
    positive(size, "size", Status.INVALID_PARAM)
    reserved(flags, "flags", Status.INVALID_PARAM)
    process, properties = thread.process, prop.get()
    reserved(properties.handleType or properties.allocationType, "prop.handleType", Status.INVALID_PARAM)
    pages, device_id = _pages(properties), properties.location.id
    if properties.location.type in _ON_HOST:
        raise unsupported("physical memory on the host")
    device, capacity = process.devices.device(device_id), round_up(size, pages.size)
    process.memory.make_room(device, capacity)
    storage = process.machine.memory.store(device, size, capacity, process.id)
    handle.set(Physical(process, thread.site, storage, pages, device_id))


@acl_rt.function("aclrtFreePhysical")
def free_physical(thread: Thread, handle: Physical) -> None:
    thread.process.part(VirtualMemory).free(handle, thread.site)


def _map(
    thread: Thread, address: int, size: int, offset: int, handle: Physical, flags: int, permission: Permission
) -> None:
    positive(size, "size", Status.INVALID_PARAM)
    reserved(flags, "flags", Status.INVALID_PARAM)
    reserved(offset, "offset")
    thread.process.part(VirtualMemory).map(address, size, handle, permission, thread.site)


@acl_rt.function("aclrtMapMem")
def map_mem(thread: Thread, vir_ptr: Address, size: Size, offset: Size, handle: Physical, flags: U64) -> None:
    _map(thread, vir_ptr, size, offset, handle, flags, Permission.READWRITE)


@acl_rt.function("aclrtMemMapNoAccess")
def map_no_access(thread: Thread, vir_ptr: Address, size: Size, offset: Size, handle: Physical, flags: U64) -> None:
    _map(thread, vir_ptr, size, offset, handle, flags, Permission.NONE)


@acl_rt.function("aclrtUnmapMem")
def unmap_mem(thread: Thread, vir_ptr: Address) -> None:
    thread.process.memory.free(thread.process.memory.allocation_to_free(vir_ptr, Kind.MAPPED), thread.site)


@acl_rt.function("aclrtMemSetAccess")
def set_access(thread: Thread, vir_ptr: Address, size: Size, desc: Out[AccessDescription], count: Size) -> None:
    positive(size, "size")
    positive(count, "count")
    at_most(count, _MAX_DESCRIPTIONS, "count")
    virtual, grants = thread.process.part(VirtualMemory), []
    for description in desc.take(count):
        if description.location.type is Place.DEVICE:
            grants.append((thread.process.devices.device(description.location.id), description.flags))
        elif description.location.type not in _ON_HOST:
            raise AclError(Status.RT_PARAM_INVALID, "`desc.location` is neither a device nor the host")
        elif description.flags:
            raise unsupported("access by the host to physical memory of a device")
    for mapping in virtual.mappings(vir_ptr, size):
        for device, permission in grants:
            virtual.permit(mapping, device, permission)


@acl_rt.function("aclrtMemGetAccess")
def get_access(thread: Thread, vir_ptr: Address, location: Out[Location], flag: Out[U64]) -> None:
    process, where = thread.process, location.get()
    mapping = process.memory.holding(vir_ptr, 1, "virPtr", Kind.MAPPED)
    at_most(where.type, Place.DEVICE, "location.type")
    on_device = where.type is Place.DEVICE
    flag.set(on_device and process.part(VirtualMemory).permission(mapping, process.devices.device(where.id)))


@acl_rt.function("aclrtMemRetainAllocationHandle")
def retain_handle(thread: Thread, vir_ptr: Address, handle: Out[Physical]) -> None:
    mapping = thread.process.memory.holding(vir_ptr, 1, "virPtr", Kind.MAPPED)
    handle.set(thread.process.part(VirtualMemory).retain(mapping, thread.site))


@acl_rt.function("aclrtMemGetAllocationPropertiesFromHandle")
def get_properties(thread: Thread, handle: Physical, prop: Out[Properties]) -> None:
    prop.set(Properties(memAttr=handle.pages.attribute, location=Location(id=handle.device_id, type=Place.DEVICE)))


@acl_rt.function("aclrtMemMapSelectedLink")
def map_selected_link(thread: Thread, vir_ptr_dst: Address, size: Size, vir_ptr_src: Address, link_idx: U32) -> None:
    """Both links lead to the same bytes."""
    absent_on(thread, "Atlas A2")
    positive(size, "size")
    at_most(link_idx, 1, "linkIdx")
    virtual = thread.process.part(VirtualMemory)
    for mapping in virtual.mappings(vir_ptr_src, size):
        physical = virtual.retain(mapping, thread.site)
        try:
            virtual.map(
                vir_ptr_dst + mapping.address - vir_ptr_src, mapping.size, physical, mapping.permission, thread.site
            )
        finally:
            virtual.free(physical, thread.site)
