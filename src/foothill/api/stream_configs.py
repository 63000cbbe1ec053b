"""Creating a stream from a struct of settings."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import U32, Address, Const, In, Out, PointerType, Size
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.streams import create_stream_with_config
from foothill.errors import AclError
from foothill.findings import rules
from foothill.runtime.process import Process
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


@acl_rt.struct("aclrtStreamConfigHandle")
class StreamConfig(Struct):
    workptr: Address | None
    workSize: Size
    flag: Size
    priority: U32


@acl_rt.enum("aclrtStreamConfigAttr", "ACL_RT_STREAM_")
class ConfigAttribute(IntEnum):
    WORK_ADDR_PTR = 0
    WORK_SIZE = 1
    FLAG = 2
    PRIORITY = 3


class _Configs:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.addresses: set[int] = set()


@acl_rt.function("aclrtCreateStreamConfigHandle")
def create_stream_config(thread: Thread) -> Annotated[int, PointerType("aclrtStreamConfigHandle*")]:
    """The caller may read the struct, so it lives on the caller's heap."""
    address = thread.place(bytes(StreamConfig.layout.size))
    thread.process.part(_Configs).addresses.add(address)
    return address


@acl_rt.function("aclrtDestroyStreamConfigHandle")
def destroy_stream_config(thread: Thread, handle: Out[StreamConfig]) -> None:
    addresses = thread.process.part(_Configs).addresses
    if handle.address not in addresses:
        message = "`handle` is not a live one from aclrtCreateStreamConfigHandle"
        raise AclError(Status.INVALID_PARAM, message, rule=rules.INVALID_HANDLE)
    addresses.remove(handle.address)
    thread.invoke(thread.process.services.free, handle.address)


@acl_rt.function("aclrtSetStreamConfigOpt")
def set_stream_config(
    thread: Thread, handle: Out[StreamConfig], attr: ConfigAttribute, attr_value: Const[Address], value_size: Size
) -> None:
    _, ctype, offset = StreamConfig.layout.members[attr]
    if value_size not in (4, ctype.size):
        raise AclError(Status.INVALID_PARAM, f"`valueSize` is {value_size}, and the attribute has {ctype.size} bytes")
    host = thread.process.host
    host.write(handle.address + offset, host.read(attr_value, value_size).ljust(ctype.size, b"\0"))


@acl_rt.function("aclrtCreateStreamV2")
def create_stream_v2(thread: Thread, stream: Out[Stream], handle: In[StreamConfig]) -> None:
    config = handle.get()
    create_stream_with_config(thread, stream, config.priority, config.flag)
