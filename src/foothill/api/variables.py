"""Device variables, by their symbol in the program or by their name in a binary."""

from foothill.abi.ctype import Address, Const, Out, Size
from foothill.api.binaries import for_cores
from foothill.api.headers import acl_rt
from foothill.api.memory import CopyKind, memcpy, memcpy_async
from foothill.errors import AclError
from foothill.runtime.binary import Binary
from foothill.runtime.embedded import EmbeddedBinaries
from foothill.runtime.memory import Allocation
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


def _variable(thread: Thread, symbol: int) -> Allocation:
    return thread.process.part(EmbeddedBinaries).variable_of_symbol(thread, symbol)


def _place(thread: Thread, symbol: int | None, offset: int, count: int, kind: CopyKind, direction: CopyKind) -> int:
    """The address for a copy to or from a variable."""
    if symbol is None:
        raise AclError(Status.INVALID_PARAM, "`symbol` is NULL")
    if kind not in (direction, CopyKind.DEFAULT):
        help = f"use ACL_MEMCPY_{direction.name} or ACL_MEMCPY_DEFAULT"
        raise AclError(Status.INVALID_PARAM, f"this call does not take ACL_MEMCPY_{kind.name}", help=help)
    variable = _variable(thread, symbol)
    if offset + count > variable.size:
        message = f"bytes {offset}..{offset + count} are outside the variable, which has {variable.size}"
        raise AclError(Status.INVALID_PARAM, message)
    return variable.address + offset


def _source(thread: Thread, room: int, symbol: int | None, count: int, offset: int, kind: CopyKind) -> int:
    if count > room:
        raise AclError(Status.INVALID_PARAM, f"`count` is {count}, more than `dstMax`, which is {room}")
    return _place(thread, symbol, offset, count, kind, CopyKind.DEVICE_TO_HOST)


@acl_rt.function("aclrtGetSymbolAddress")
def get_address(thread: Thread, symbol: Const[Address], dev_ptr: Out[Address]) -> None:
    dev_ptr.set(_variable(thread, symbol).address)


@acl_rt.function("aclrtGetSymbolSize")
def get_size(thread: Thread, symbol: Const[Address], size: Out[Size]) -> None:
    size.set(_variable(thread, symbol).size)


@acl_rt.function("aclrtBinaryGetGlobal")
def get_by_name(
    thread: Thread, bin_handle: Binary, name: str, dptr: Out[Address] | None, size: Out[Size] | None
) -> None:
    if dptr is None and size is None:
        raise AclError(Status.INVALID_PARAM, "`dptr` and `size` are both NULL")
    binary = for_cores(bin_handle)
    variable = binary.variable(name)
    if variable is None:
        help = "`foothill inspect` lists its variables"
        raise AclError(Status.RT_SYMBOL_NOT_FOUND, f"the binary has no variable `{name}`", help=help)
    if dptr:
        dptr.set(binary.memory_of(thread.context.device, variable).address)
    if size:
        size.set(variable.size)


@acl_rt.function("aclrtMemcpyToSymbol")
def copy_to(
    thread: Thread, symbol: Const[Address] | None, src: Const[Address] | None, count: Size, offset: Size, kind: CopyKind
) -> None:
    if count:
        memcpy(thread, _place(thread, symbol, offset, count, kind, CopyKind.HOST_TO_DEVICE), count, src, count, kind)


@acl_rt.function("aclrtMemcpyToSymbolAsync")
def copy_to_async(
    thread: Thread,
    symbol: Const[Address] | None,
    src: Const[Address] | None,
    count: Size,
    offset: Size,
    kind: CopyKind,
    stream: Stream | None,
) -> None:
    if count:
        destination = _place(thread, symbol, offset, count, kind, CopyKind.HOST_TO_DEVICE)
        memcpy_async(thread, destination, count, src, count, kind, stream)


@acl_rt.function("aclrtMemcpyFromSymbol")
def copy_from(
    thread: Thread,
    dst: Address | None,
    dst_max: Size,
    symbol: Const[Address] | None,
    count: Size,
    offset: Size,
    kind: CopyKind,
) -> None:
    if count:
        memcpy(thread, dst, dst_max, _source(thread, dst_max, symbol, count, offset, kind), count, kind)


@acl_rt.function("aclrtMemcpyFromSymbolAsync")
def copy_from_async(
    thread: Thread,
    dst: Address | None,
    dst_max: Size,
    symbol: Const[Address] | None,
    count: Size,
    offset: Size,
    kind: CopyKind,
    stream: Stream | None,
) -> None:
    if count:
        memcpy_async(thread, dst, dst_max, _source(thread, dst_max, symbol, count, offset, kind), count, kind, stream)
