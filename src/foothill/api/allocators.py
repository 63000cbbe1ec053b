"""A program's own allocators, which it registers by stream for other libraries to look up."""

from dataclasses import dataclass, replace
from typing import Annotated

from foothill.abi.ctype import Out, PointerType
from foothill.abi.header import Header, camel_case
from foothill.api.headers import ACL_LIBRARIES, acl_base_rt
from foothill.errors import AclError
from foothill.runtime.process import Process
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

header = Header("acl/acl_rt_allocator.h", includes=["acl/acl_base.h"], libraries=ACL_LIBRARIES)
acl_base_rt.define("\n".join(f"typedef void* aclrtAllocator{each};" for each in ("", "Block", "Addr")))

_ALLOC = header.callback("aclrtAllocatorAllocFunc", "void*", "aclrtAllocator allocator, size_t size")
_FREE = header.callback("aclrtAllocatorFreeFunc", "void", "aclrtAllocator allocator, aclrtAllocatorBlock block")
_ADVISE = header.callback(
    "aclrtAllocatorAllocAdviseFunc", "void*", "aclrtAllocator allocator, size_t size, aclrtAllocatorAddr addr"
)
_GET_ADDRESS = header.callback("aclrtAllocatorGetAddrFromBlockFunc", "void*", "aclrtAllocatorBlock block")

Object = Annotated[int, PointerType("aclrtAllocator")]
AllocFunction = Annotated[int, _ALLOC]
FreeFunction = Annotated[int, _FREE]
AdviseFunction = Annotated[int, _ADVISE]
GetAddressFunction = Annotated[int, _GET_ADDRESS]


@dataclass
class _Allocator:
    obj: int = 0
    alloc_func: int = 0
    free_func: int = 0
    alloc_advise_func: int = 0  # optional
    get_addr_from_block_func: int = 0


class Description(Resource):
    noun = "allocator descriptor"

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.allocator = _Allocator()


acl_base_rt.handle(Description, "aclrtAllocatorDesc")


def _registry(process: Process) -> dict[Stream, tuple[Description, _Allocator]]:
    """A part of a process."""
    return {}


@header.function("aclrtAllocatorCreateDesc")
def create(thread: Thread) -> Description:
    return Description(thread)


@header.function("aclrtAllocatorDestroyDesc")
def destroy(thread: Thread, allocator_desc: Description) -> None:
    allocator_desc.destroy(thread.site)


@header.function("aclrtAllocatorSetObjToDesc")
def set_object(thread: Thread, allocator_desc: Description, allocator: Object) -> None:
    allocator_desc.allocator.obj = allocator


@header.function("aclrtAllocatorSetAllocFuncToDesc")
def set_alloc(thread: Thread, allocator_desc: Description, func: AllocFunction) -> None:
    allocator_desc.allocator.alloc_func = func


@header.function("aclrtAllocatorSetFreeFuncToDesc")
def set_free(thread: Thread, allocator_desc: Description, func: FreeFunction) -> None:
    allocator_desc.allocator.free_func = func


@header.function("aclrtAllocatorSetAllocAdviseFuncToDesc")
def set_advise(thread: Thread, allocator_desc: Description, func: AdviseFunction) -> None:
    allocator_desc.allocator.alloc_advise_func = func


@header.function("aclrtAllocatorSetGetAddrFromBlockFuncToDesc")
def set_get_address(thread: Thread, allocator_desc: Description, func: GetAddressFunction) -> None:
    allocator_desc.allocator.get_addr_from_block_func = func


@header.function("aclrtAllocatorRegister")
def register(thread: Thread, stream: Stream, allocator_desc: Description) -> None:
    for name, value in vars(allocator_desc.allocator).items():
        if not value and name != "alloc_advise_func":
            raise AclError(Status.INVALID_PARAM, f"the descriptor's `{camel_case(name)}` was never set")
    thread.process.part(_registry)[stream] = allocator_desc, replace(allocator_desc.allocator)


@header.function("aclrtAllocatorGetByStream")
def get_by_stream(
    thread: Thread,
    stream: Stream,
    allocator_desc: Out[Description],
    allocator: Out[Object] | None,
    alloc_func: Out[AllocFunction] | None,
    free_func: Out[FreeFunction] | None,
    alloc_advise_func: Out[AdviseFunction] | None,
    get_addr_from_block_func: Out[GetAddressFunction] | None,
) -> None:
    if stream not in thread.process.part(_registry):
        raise AclError(Status.INVALID_PARAM, "the stream has no allocator", rule=None)
    description, found = thread.process.part(_registry)[stream]
    allocator_desc.set(description)
    outputs = allocator, alloc_func, free_func, alloc_advise_func, get_addr_from_block_func
    for output, value in zip(outputs, vars(found).values(), strict=True):
        if output:
            output.set(value)


@header.function("aclrtAllocatorUnregister")
def unregister(thread: Thread, stream: Annotated[int, PointerType("aclrtStream")]) -> None:
    """The stream may have been destroyed already."""
    registry = thread.process.part(_registry)
    for each in [each for each in registry if each.handle == stream]:
        del registry[each]
