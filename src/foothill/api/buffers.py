"""Shared buffers (Mbufs): counted references to a block of host memory, which can be chained."""

from __future__ import annotations

from dataclasses import dataclass

from foothill.abi.ctype import U32, Address, Const, Out, Size
from foothill.api.headers import acl_base_rt, acl_rt
from foothill.errors import AclError
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

USER_DATA_BYTES = 96
_MAX_BYTES = 4 << 30
_MAX_CHAIN_LENGTH = 128


@dataclass
class _Block:
    address: int
    size: int
    references: int = 0


class Buffer(Resource):
    noun = "shared buffer"

    def __init__(self, thread: Thread, block: _Block) -> None:
        super().__init__(thread.process.handles, thread.site)
        block.references += 1
        self.block = block
        self.length = 0
        self.user_data = bytearray(USER_DATA_BYTES)
        self.chain = [self]  # one list for all of its members


acl_base_rt.handle(Buffer, "aclrtMbuf")


@acl_rt.function("aclrtAllocBuf")
def alloc_buf(thread: Thread, buf: Out[Buffer], size: Size) -> None:
    if not 0 < size <= _MAX_BYTES:
        status = Status.RT_PARAM_INVALID if size else Status.INVALID_PARAM
        raise AclError(status, f"`size` is {size}, outside 1..{_MAX_BYTES}")
    address = thread.invoke(thread.process.services.calloc, 1, size)
    if not address:
        raise AclError(Status.RT_MEMORY_ALLOCATION, f"the host has no {size:,} bytes free")
    buf.set(Buffer(thread, _Block(address, size)))


@acl_rt.function("aclrtFreeBuf")
def free_buf(thread: Thread, buf: Buffer) -> None:
    """Frees the buffers that follow it in its chain too."""
    start = buf.chain.index(buf)  # the manual is silent on chains here, so their freeing is a guess
    freed, buf.chain[start:] = buf.chain[start:], []
    for each in freed:
        each.destroy(thread.site)
        each.block.references -= 1
        if not each.block.references:
            thread.invoke(thread.process.services.free, each.block.address)


@acl_rt.function("aclrtCopyBufRef")
def copy_buf_ref(thread: Thread, buf: Const[Buffer], new_buf: Out[Buffer]) -> None:
    copy = Buffer(thread, buf.block)
    copy.length, copy.user_data = buf.length, buf.user_data.copy()
    new_buf.set(copy)


@acl_rt.function("aclrtGetBufData")
def get_buf_data(thread: Thread, buf: Const[Buffer], data_ptr: Out[Address], size: Out[Size]) -> None:
    data_ptr.set(buf.block.address)
    size.set(buf.block.size)


@acl_rt.function("aclrtGetBufDataLen")
def get_buf_data_len(thread: Thread, buf: Buffer, len: Out[Size]) -> None:
    len.set(buf.length)


@acl_rt.function("aclrtSetBufDataLen")
def set_buf_data_len(thread: Thread, buf: Buffer, len: Size) -> None:
    if len > buf.block.size:
        raise AclError(Status.RT_PARAM_INVALID, f"`len` is {len}, but the buffer has {buf.block.size} bytes")
    buf.length = len


def _user_bytes(offset: int, size: int) -> slice:
    if offset + size > USER_DATA_BYTES:
        raise AclError(
            Status.INVALID_PARAM, f"bytes {offset}..{offset + size} leave the {USER_DATA_BYTES} of user data"
        )
    return slice(offset, offset + size)


@acl_rt.function("aclrtGetBufUserData")
def get_buf_user_data(thread: Thread, buf: Const[Buffer], data_ptr: Address, size: Size, offset: Size) -> None:
    thread.process.host.write(data_ptr, bytes(buf.user_data[_user_bytes(offset, size)]))


@acl_rt.function("aclrtSetBufUserData")
def set_buf_user_data(thread: Thread, buf: Buffer, data_ptr: Const[Address], size: Size, offset: Size) -> None:
    place = _user_bytes(offset, size)
    buf.user_data[place] = thread.process.host.read(data_ptr, size)


def _chain(head: Buffer, name: str) -> list[Buffer]:
    if head.chain[0] is not head:
        raise AclError(Status.RT_PARAM_INVALID, f"`{name}` is not the first buffer of its chain")
    return head.chain


@acl_rt.function("aclrtAppendBufChain")
def append_buf_chain(thread: Thread, head_buf: Buffer, buf: Buffer) -> None:
    chain, tail = _chain(head_buf, "headBuf"), _chain(buf, "buf")
    if chain is tail:
        raise AclError(Status.RT_PARAM_INVALID, "a chain cannot follow itself")
    if len(chain) + len(tail) > _MAX_CHAIN_LENGTH:
        raise AclError(Status.RT_PARAM_INVALID, f"a chain has at most {_MAX_CHAIN_LENGTH} buffers")
    chain += tail
    for each in tail:
        each.chain = chain


@acl_rt.function("aclrtGetBufChainNum")
def get_buf_chain_num(thread: Thread, head_buf: Buffer, num: Out[U32]) -> None:
    num.set(len(_chain(head_buf, "headBuf")))


@acl_rt.function("aclrtGetBufFromChain")
def get_buf_from_chain(thread: Thread, head_buf: Buffer, index: U32, buf: Out[Buffer]) -> None:
    chain = _chain(head_buf, "headBuf")
    if index >= len(chain):
        raise AclError(Status.RT_PARAM_INVALID, f"`index` is {index}, but the chain has {len(chain)} buffers")
    buf.set(chain[index])
