"""Managed memory. The host and kernels share one copy of it, so advice and prefetches are only remembered."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum

from foothill.abi.ctype import I32, U32, U64, Address, Const, Out, Size
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.refusals import at_most, groups, positive, reserved
from foothill.errors import AclError
from foothill.findings.site import Site
from foothill.rounding import round_up
from foothill.runtime.lane import Task
from foothill.runtime.memory import HUGE_PAGE_BYTES, Allocation, Kind
from foothill.runtime.process import Process
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_ATTACH_GLOBAL = 1
_MAX_ITEMS = 4096
_HOST_ID, _NO_ID = -1, -2

acl_rt.macros("ACL_RT_MEM_", {"ATTACH_GLOBAL": _ATTACH_GLOBAL})


@acl_rt.enum("aclrtMemManagedAdviseType", "ACL_MEM_ADVISE_", invalid=Status.RT_PARAM_INVALID)
class Advice(IntEnum):
    SET_READ_MOSTLY = 0
    UNSET_READ_MOSTLY = 1
    SET_PREFERRED_LOCATION = 2
    UNSET_PREFERRED_LOCATION = 3
    SET_ACCESSED_BY = 4
    UNSET_ACCESSED_BY = 5


@acl_rt.enum("aclrtMemManagedLocationType", "ACL_MEM_LOCATIONTYPE_", invalid=Status.RT_PARAM_INVALID)
class Side(IntEnum):
    INVALID = 0
    DEVICE = 1
    HOST = 2
    HOST_NUMA = 3
    HOST_NUMA_CURRENT = 4


@acl_rt.enum("aclrtMemManagedRangeAttribute", "ACL_MEM_RANGE_ATTRIBUTE_", invalid=Status.RT_PARAM_INVALID)
class Attribute(IntEnum):
    READ_MOSTLY = 1
    PREFERRED_LOCATION = 2
    ACCESSED_BY = 3
    PREFERRED_LOCATION_TYPE = 4
    PREFERRED_LOCATION_ID = 5
    LAST_PREFETCH_LOCATION = 6
    LAST_PREFETCH_LOCATION_TYPE = 7
    LAST_PREFETCH_LOCATION_ID = 8


@acl_rt.struct("aclrtMemManagedLocation")
class ManagedLocation(Struct):
    type: Side
    id: I32


_Place = tuple[Side, int]
_NOWHERE = Side.INVALID, _NO_ID


@dataclass
class _Page:
    read_mostly: bool = False
    preferred: _Place = _NOWHERE
    prefetched: _Place = _NOWHERE
    accessed_by: set[_Place] = field(default_factory=set)


class _Pages:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._holdings = process.memory
        self._pages: dict[Allocation, list[_Page]] = {}
        process.memory.on_free.append(self._forget)

    def of(self, address: int, size: int) -> list[_Page]:
        positive(size, "size")
        allocation = self._holdings.holding(address, size, "ptr", Kind.MANAGED)
        if allocation not in self._pages:
            self._pages[allocation] = [_Page() for _ in range(allocation.size // HUGE_PAGE_BYTES)]
        offset = address - allocation.address
        return self._pages[allocation][offset // HUGE_PAGE_BYTES : (offset + size - 1) // HUGE_PAGE_BYTES + 1]

    def _forget(self, allocation: Allocation, site: Site) -> None:
        self._pages.pop(allocation, None)


def _place(thread: Thread, location: ManagedLocation) -> _Place:
    """The host has one NUMA node."""
    if location.type is Side.DEVICE:
        thread.process.devices.device(location.id)
        return Side.DEVICE, location.id
    if location.type is Side.INVALID or (location.type is Side.HOST_NUMA and location.id != 0):
        raise AclError(Status.RT_PARAM_INVALID, "`location` names no device, host or NUMA node")
    return (Side.HOST, _HOST_ID) if location.type is Side.HOST else (Side.HOST_NUMA, 0)


@acl_rt.function("aclrtMemAllocManaged")
def alloc_managed(thread: Thread, ptr: Out[Address], size: U64, flag: U32) -> None:
    if flag != _ATTACH_GLOBAL:
        raise AclError(Status.INVALID_PARAM, f"`flag` is {flag}, not ACL_RT_MEM_ATTACH_GLOBAL")
    positive(size, "size")
    size = round_up(size, HUGE_PAGE_BYTES)
    ptr.set(thread.context.process.memory.allocate(None, size, size, thread.site, Kind.MANAGED).address)


@acl_rt.function("aclrtMemManagedAdvise")
def advise(thread: Thread, ptr: Const[Address], size: U64, advise: Advice, location: ManagedLocation) -> None:
    for page in thread.process.part(_Pages).of(ptr, size):
        match advise:
            case Advice.SET_READ_MOSTLY | Advice.UNSET_READ_MOSTLY:
                page.read_mostly = advise is Advice.SET_READ_MOSTLY
            case Advice.SET_PREFERRED_LOCATION:
                page.preferred = _place(thread, location)
            case Advice.UNSET_PREFERRED_LOCATION:
                page.preferred = _NOWHERE
            case Advice.SET_ACCESSED_BY:
                page.accessed_by.add(_place(thread, location))
            case Advice.UNSET_ACCESSED_BY:
                page.accessed_by.discard(_place(thread, location))


def _values(pages: list[_Page], attribute: Attribute, count: int) -> list[int]:
    """What all the pages have in common."""
    if attribute is Attribute.READ_MOSTLY:
        return [all(page.read_mostly for page in pages)]
    if attribute is Attribute.ACCESSED_BY:
        ids = [id for _, id in sorted(set.intersection(*(page.accessed_by for page in pages)))]
        return (ids + [_NO_ID] * count)[:count]
    places = {page.preferred if attribute.name.startswith("PREFERRED") else page.prefetched for page in pages}
    side, id = places.pop() if len(places) == 1 else _NOWHERE
    return [side if attribute.name.endswith("_TYPE") else id]


@acl_rt.function("aclrtMemManagedGetAttr")
def get_attribute(
    thread: Thread, attribute: Attribute, ptr: Const[Address], size: Size, data: Address, data_size: Size
) -> None:
    count, rest = divmod(data_size, 4)
    if rest or not 1 <= count <= (_MAX_ITEMS if attribute is Attribute.ACCESSED_BY else 1):
        raise AclError(Status.RT_PARAM_INVALID, f"`dataSize` is {data_size}, but each value has 4 bytes")
    values = _values(thread.process.part(_Pages).of(ptr, size), attribute, count)
    thread.process.host.write(data, struct.pack(f"<{count}i", *values))


@acl_rt.function("aclrtMemManagedGetAttrs")
def get_attributes(
    thread: Thread,
    attributes: Out[Attribute],
    num_attributes: Size,
    ptr: Const[Address],
    size: Size,
    data: Out[Address],
    data_sizes: Out[Size],
) -> None:
    positive(num_attributes, "numAttributes")
    at_most(num_attributes, _MAX_ITEMS, "numAttributes")
    asked = attributes.take(num_attributes), data.take(num_attributes), data_sizes.take(num_attributes)
    for attribute, address, room in zip(*asked, strict=True):
        get_attribute(thread, attribute, ptr, size, address, room)


def _prefetch(thread: Thread, requests: list[tuple[int, int, ManagedLocation]], stream: Stream | None) -> None:
    moves = [(thread.process.part(_Pages).of(ptr, size), _place(thread, location)) for ptr, size, location in requests]
    thread.stream(stream).submit(thread, Task(thread.site))
    for pages, place in moves:  # the attribute tells of the request, not of its completion
        for page in pages:
            page.prefetched = place


@acl_rt.function("aclrtMemManagedPrefetchAsync")
def prefetch(
    thread: Thread, ptr: Const[Address], size: Size, location: ManagedLocation, flags: U32, stream: Stream | None
) -> None:
    reserved(flags, "flags", Status.INVALID_PARAM)
    _prefetch(thread, [(ptr, size, location)], stream)


@acl_rt.function("aclrtMemManagedPrefetchBatchAsync")
def prefetch_batch(
    thread: Thread,
    ptrs: Out[Const[Address]],
    sizes: Out[Size],
    count: Size,
    prefetch_locs: Out[ManagedLocation],
    prefetch_loc_idxs: Out[Size],
    num_prefetch_locs: Size,
    flags: U64,
    stream: Stream | None,
) -> None:
    reserved(flags, "flags", Status.INVALID_PARAM)
    at_most(count, _MAX_ITEMS, "count")
    positive(num_prefetch_locs, "numPrefetchLocs")
    at_most(num_prefetch_locs, count, "numPrefetchLocs")
    spans = groups(prefetch_loc_idxs.take(num_prefetch_locs), count, "prefetchLocIdxs")
    locations = [each for each, span in zip(prefetch_locs.take(num_prefetch_locs), spans, strict=True) for _ in span]
    _prefetch(thread, list(zip(ptrs.take(count), sizes.take(count), locations, strict=True)), stream)
