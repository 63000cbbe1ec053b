"""Questions about memory: what an address is, and how much is in use."""

from enum import IntEnum
from typing import Annotated

from foothill import address_space
from foothill.abi.ctype import I32, U32, U64, Address, Char, Const, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.refusals import at_most, positive, reserved
from foothill.runtime.memory import PAGE_BYTES, Device, Kind
from foothill.runtime.registration import Registrations
from foothill.runtime.thread import Thread
from foothill.runtime.virtual import VirtualMemory

_TYPES = {"DEV": 0x2, "DVPP": 0x8, "RSVD": 0x10}
_MAX_ADDRESSES = 1 << 20

acl_rt.macros("ACL_RT_MEM_TYPE_", _TYPES)


@acl_rt.enum("aclrtMemLocationType", "ACL_MEM_LOCATION_TYPE_")
class Place(IntEnum):
    HOST = 0
    DEVICE = 1
    UNREGISTERED = 2
    MANAGED = 3
    HOST_NUMA = 4


@acl_rt.struct("aclrtMemLocation")
class Location(Struct):
    id: U32
    type: Place


@acl_rt.struct("aclrtPtrAttributes")
class PointerAttributes(Struct):
    location: Location
    pageSize: U32
    rsv: Annotated[list[int], array(U32, 4)]


@acl_rt.struct("aclrtMemUsageInfo")
class Usage(Struct):
    name: Annotated[bytes, array(Char, 32)]
    curMemSize: U64
    memPeakSize: U64
    reserved: Annotated[list[int], array(Size, 8)]


def _id_of(thread: Thread, device: Device) -> int:
    use = thread.process.devices.uses.get(device)
    return use.device_id if use else device.index


@acl_rt.function("aclrtPointerGetAttributes")
def pointer_get_attributes(thread: Thread, ptr: Const[Address], attributes: Out[PointerAttributes]) -> None:
    found = thread.process.memory.find(ptr)
    if found and found.device:
        location, page_bytes = Location(id=_id_of(thread, found.device), type=Place.DEVICE), found.page_bytes
    elif found:
        location = Location(type=Place.MANAGED if found.kind is Kind.MANAGED else Place.HOST)
        page_bytes = found.page_bytes
    elif thread.process.part(Registrations).holds(ptr):
        location, page_bytes = Location(type=Place.HOST), PAGE_BYTES
    else:
        location, page_bytes = Location(type=Place.UNREGISTERED), 0
    attributes.set(PointerAttributes(location=location, pageSize=page_bytes))


@acl_rt.function("aclrtMemGetAddressRange")
def get_address_range(thread: Thread, ptr: Address, pbase: Out[Address] | None, psize: Out[Size] | None) -> None:
    found = thread.process.memory.holding(ptr, 1, "ptr", *Kind)
    if pbase:
        pbase.set(found.address)
    if psize:
        psize.set(found.size)


@acl_rt.function("aclrtCheckMemType")
def check_mem_type(
    thread: Thread, addr_list: Out[Address | None], size: U32, mem_type: U32, check_result: Out[U32], reserve: U32
) -> None:
    def type_of(address: int) -> int:
        if thread.process.part(VirtualMemory).reservation_at(address):
            return _TYPES["RSVD"]
        return _TYPES["DEV"] if address in address_space.DEVICE and thread.process.memory.find(address) else 0

    reserved(reserve, "reserve")
    positive(size, "size")
    at_most(size, _MAX_ADDRESSES, "size")
    check_result.set(all(type_of(address or 0) & mem_type for address in addr_list.take(size)))


@acl_rt.function("aclrtGetMemUsageInfo")
def get_mem_usage_info(
    thread: Thread, device_id: I32, mem_usage_info: Out[Usage], input_num: Size, output_num: Out[Size]
) -> None:
    """All of a process's memory counts for the module APP."""
    device, owner = thread.process.devices.device(device_id), thread.process.id
    positive(input_num, "inputNum")
    mem_usage_info.set(Usage(name=b"APP", curMemSize=device.used_by[owner], memPeakSize=device.peak_by[owner]))
    output_num.set(1)
