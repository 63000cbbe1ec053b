"""Argument handles. A program may supply the memory of one, so a handle is an address in the program."""

from typing import Annotated

from foothill.abi.ctype import Address, Out, PointerType, Size
from foothill.api import binaries  # noqa: F401  (it declares the handles)
from foothill.api.headers import acl_rt
from foothill.api.refusals import positive
from foothill.errors import AclError
from foothill.findings import rules
from foothill.runtime.argument_list import MAX_PARAMETERS, ArgumentList, Parameter, buffer_bytes, parameter_limit
from foothill.runtime.binary import Function
from foothill.runtime.launch import MAX_ARGUMENT_BYTES
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status

_SLOT_BYTES = 16  # a handle's memory has one slot for itself and one for each parameter, whose handle that is

acl_rt.define("typedef void* aclrtArgsHandle;\ntypedef void* aclrtParamHandle;")
ArgsHandle = Annotated[int, PointerType("aclrtArgsHandle")]
ParamHandle = Annotated[int, PointerType("aclrtParamHandle")]


class _Lists:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.by_handle: dict[int, ArgumentList] = {}


class _ThreadMemory:
    """A part of a thread: the one handle that aclrtKernelArgsInit hands out again and again, and its buffer."""

    def __init__(self, thread: Thread) -> None:
        handle_bytes = _SLOT_BYTES * (1 + MAX_PARAMETERS)
        self.handle = thread.invoke(thread.process.services.calloc, 1, handle_bytes + MAX_ARGUMENT_BYTES)
        self.buffer = self.handle + handle_bytes


def list_of(thread: Thread, handle: int) -> ArgumentList:
    found = thread.process.part(_Lists).by_handle.get(handle)
    if found is None:
        message = f"`argsHandle` ({handle:#x}) was never initialized"
        help = "call aclrtKernelArgsInit or aclrtKernelArgsInitByUserMem first"
        raise AclError(Status.RT_INVALID_HANDLE, message, rule=rules.INVALID_HANDLE, help=help)
    return found


def _parameter(thread: Thread, args_handle: int, param_handle: int) -> Parameter:
    parameters = list_of(thread, args_handle).parameters
    slot, excess = divmod(param_handle - args_handle, _SLOT_BYTES)
    if excess or not 1 <= slot <= len(parameters):
        message = "`paramHandle` is no parameter of `argsHandle`, as that was last initialized"
        raise AclError(Status.RT_INVALID_HANDLE, message, rule=rules.INVALID_HANDLE)
    return parameters[slot - 1]


@acl_rt.function("aclrtKernelArgsInit")
def init(thread: Thread, func_handle: Function, args_handle: Out[ArgsHandle]) -> None:
    """Empties and returns the thread's only handle."""
    memory = thread.part(_ThreadMemory)
    arguments = ArgumentList(thread, func_handle, memory.buffer, MAX_ARGUMENT_BYTES, MAX_PARAMETERS)
    thread.process.part(_Lists).by_handle[memory.handle] = arguments
    args_handle.set(memory.handle)


@acl_rt.function("aclrtKernelArgsGetHandleMemSize")
def get_handle_size(thread: Thread, func_handle: Function, mem_size: Out[Size]) -> None:
    mem_size.set(_SLOT_BYTES * (1 + parameter_limit(func_handle)))


@acl_rt.function("aclrtKernelArgsGetMemSize")
def get_buffer_size(thread: Thread, func_handle: Function, user_args_size: Size, actual_args_size: Out[Size]) -> None:
    actual_args_size.set(buffer_bytes(func_handle, user_args_size) % 2**64)


@acl_rt.function("aclrtKernelArgsInitByUserMem")
def init_in_user_memory(
    thread: Thread, func_handle: Function, args_handle: ArgsHandle, user_host_mem: Address, actual_args_size: Size
) -> None:
    capacity = positive(actual_args_size, "actualArgsSize", Status.INVALID_PARAM)
    arguments = ArgumentList(thread, func_handle, user_host_mem, capacity, parameter_limit(func_handle))
    thread.process.part(_Lists).by_handle[args_handle] = arguments


@acl_rt.function("aclrtKernelArgsAppend")
def append(
    thread: Thread, args_handle: ArgsHandle, param: Address, param_size: Size, param_handle: Out[ParamHandle]
) -> None:
    arguments = list_of(thread, args_handle)
    arguments.append(param, positive(param_size, "paramSize", Status.INVALID_PARAM))
    param_handle.set(args_handle + _SLOT_BYTES * len(arguments.parameters))


@acl_rt.function("aclrtKernelArgsAppendPlaceHolder")
def append_placeholder(thread: Thread, args_handle: ArgsHandle, param_handle: Out[ParamHandle]) -> None:
    arguments = list_of(thread, args_handle)
    arguments.append(None)
    param_handle.set(args_handle + _SLOT_BYTES * len(arguments.parameters))


@acl_rt.function("aclrtKernelArgsGetPlaceHolderBuffer")
def get_placeholder_buffer(
    thread: Thread, args_handle: ArgsHandle, param_handle: ParamHandle, data_size: Size, buffer_addr: Out[Address]
) -> None:
    placeholder = _parameter(thread, args_handle, param_handle)
    buffer_addr.set(
        list_of(thread, args_handle).reserve_data(placeholder, positive(data_size, "dataSize", Status.INVALID_PARAM))
    )


@acl_rt.function("aclrtKernelArgsParaUpdate")
def update(
    thread: Thread, args_handle: ArgsHandle, param_handle: ParamHandle, param: Address, param_size: Size
) -> None:
    parameter = _parameter(thread, args_handle, param_handle)
    list_of(thread, args_handle).update(parameter, param, positive(param_size, "paramSize", Status.INVALID_PARAM))


@acl_rt.function("aclrtKernelArgsFinalize")
def finalize(thread: Thread, args_handle: ArgsHandle) -> None:
    list_of(thread, args_handle).finalize()
