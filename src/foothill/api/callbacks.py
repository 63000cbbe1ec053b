"""Callbacks and host functions."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U64, Address
from foothill.api.headers import acl_rt, seconds
from foothill.errors import AclError
from foothill.runtime.callbacks import Callback, HostFunctions, Reports
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

CallbackFunction = Annotated[int, acl_rt.callback("aclrtCallback", "void", "void* userData")]
HostFunction = Annotated[int, acl_rt.callback("aclrtHostFunc", "void", "void* args")]


@acl_rt.enum("aclrtCallbackBlockType", "ACL_CALLBACK_")
class Blocking(IntEnum):
    NO_BLOCK = 0
    BLOCK = 1


@acl_rt.function("aclrtSubscribeReport")
def subscribe_report(thread: Thread, thread_id: U64, stream: Stream | None) -> None:
    thread.process.part(Reports).subscribe(thread_id, thread.stream(stream))


@acl_rt.function("aclrtUnSubscribeReport")
def unsubscribe_report(thread: Thread, thread_id: U64, stream: Stream | None) -> None:
    thread.process.part(Reports).unsubscribe(thread_id, thread.stream(stream))


@acl_rt.function("aclrtProcessReport")
def process_report(thread: Thread, timeout: I32) -> None:
    """Runs one callback."""
    thread.process.part(Reports).process_one(thread, seconds(timeout))


@acl_rt.function("aclrtLaunchCallback")
def launch_callback(
    thread: Thread, fn: CallbackFunction, user_data: Address | None, block_type: Blocking, stream: Stream | None
) -> None:
    stream = thread.stream(stream)
    inbox = thread.process.part(Reports).inbox(stream)
    if inbox is None:
        help = "call aclrtSubscribeReport first, or use aclrtLaunchHostFunc"
        raise AclError(Status.RT_STREAM_NO_CB_REG, "no thread takes the stream's callbacks", help=help)
    stream.submit(thread, Callback(thread, fn, user_data or 0, inbox, blocks=bool(block_type)))


@acl_rt.function("aclrtSubscribeHostFunc")
def subscribe_host_func(thread: Thread, host_func_thread_id: U64, exe_stream: Stream) -> None:
    thread.process.part(HostFunctions).subscribe(host_func_thread_id, thread.stream(exe_stream))


@acl_rt.function("aclrtUnSubscribeHostFunc")
def unsubscribe_host_func(thread: Thread, host_func_thread_id: U64, exe_stream: Stream) -> None:
    thread.process.part(HostFunctions).unsubscribe(host_func_thread_id, thread.stream(exe_stream))


@acl_rt.function("aclrtProcessHostFunc")
def process_host_func(thread: Thread, timeout: I32) -> None:
    thread.process.part(HostFunctions).process_one(thread, seconds(timeout))


@acl_rt.function("aclrtLaunchHostFunc")
def launch_host_func(thread: Thread, stream: Stream | None, fn: HostFunction, args: Address | None) -> None:
    """It runs on the stream's subscribed thread if there is one, and otherwise on a thread of the runtime."""
    stream = thread.stream(stream)
    inbox = thread.process.part(HostFunctions).inbox(stream)
    stream.submit(thread, Callback(thread, fn, args or 0, inbox, blocks=True))
