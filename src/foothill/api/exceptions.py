"""Exception callbacks: the program hears of a failed task before any synchronization returns its status."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Annotated

from foothill.abi.ctype import U32, Address, CType, In, Out, PointerType
from foothill.api.exception_types import (
    ArgumentsInfo,
    CoreDetail,
    CoreRegisters,
    CoreType,
    CpuDetail,
    Detail,
    ExceptionInfo,
    Expansion,
    KernelInfo,
    Kind,
)
from foothill.api.headers import acl_rt
from foothill.api.kernel_queries import given
from foothill.api.rt_headers import base
from foothill.errors import AclError
from foothill.runtime.binary import Binary, Function
from foothill.runtime.cpu_kernel import CpuFunction
from foothill.runtime.kernel import CoreFunction
from foothill.runtime.lane import Task
from foothill.runtime.launch import KernelFault, Launch, StoppedCore
from foothill.runtime.memory import Device
from foothill.runtime.process import Process
from foothill.runtime.service import ServiceThread
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_INVALID = 0xFFFF_FFFF  # in place of a field of no info
_INVALID_INFO = Status(-1)  # the same bits, as a status

acl_rt.define("typedef struct rtExceptionInfo aclrtExceptionInfo;")
Callback = Annotated[int, acl_rt.callback("aclrtExceptionInfoCallback", "void", "aclrtExceptionInfo* exceptionInfo")]
BinaryCallback = Annotated[
    int, acl_rt.callback("aclrtOpExceptionCallback", "void", "aclrtExceptionInfo* exceptionInfo, void* userData")
]


def _opaque(ctype: CType) -> CType:
    return replace(ctype, spelling="const aclrtExceptionInfo*")


Info = Annotated[In[ExceptionInfo], _opaque]


class _Callbacks:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.sole: int | None = None
        self.registered: dict[int, None] = {}
        self.registers: dict[tuple[int, int], tuple[int, int]] = {}  # by stream and task, while the callbacks run
        process.on_fault.append(self._notify)

    def _notify(self, stream: Stream, task: Task, error: AclError) -> None:
        fault = error if isinstance(error, KernelFault) else None
        calls: list[tuple[int, ...]] = [(each,) for each in (self.sole, *self.registered) if each]
        if fault and fault.launch.function.binary.exception_callback:
            calls.append(fault.launch.function.binary.exception_callback)

        def errand(thread: Thread) -> None:
            thread.choose_context(stream.context)
            with suppress(AclError), ExitStack() as stack:  # the fault is returned even if it cannot be described
                info = self._describe(_Loan(thread, stack), stream, task, error.status, fault)
                for function, *user_data in calls:
                    thread.invoke(function, info, *user_data)

        if calls:
            self._process.part(ServiceThread).run(errand)
            self.registers.pop((stream.id, task.id), None)

    def _describe(self, loan: "_Loan", stream: Stream, task: Task, status: Status, fault: KernelFault | None) -> int:
        expansion = Expansion()
        if fault:
            expansion = _expansion(loan, fault.launch)
            function = fault.launch.function
            if isinstance(function, CoreFunction) and fault.cores:
                cores = [_registers(function, stream.context.device, core) for core in fault.cores]
                address = loan.place(b"".join(map(CoreRegisters.layout.store, cores)))
                self.registers[stream.id, task.id] = address, len(cores)
        info = ExceptionInfo(
            taskid=task.id,
            streamid=stream.id,
            tid=task.thread_id,
            deviceid=stream.context.use.device_id,
            retcode=status,
            expandInfo=expansion,
        )
        return loan.place(ExceptionInfo.layout.store(info))


class _Loan:
    """Memory that the program may read until its callbacks return."""

    def __init__(self, thread: Thread, stack: ExitStack) -> None:
        self._thread = thread
        self.stack = stack

    def place(self, data: bytes) -> int:
        address = self._thread.place(data)
        self.stack.callback(self._thread.invoke, self._thread.process.services.free, address)
        return address

    def text(self, text: str) -> int:
        return self.place(text.encode(errors="surrogateescape"))


def _expansion(loan: _Loan, launch: Launch) -> Expansion:
    function, extent = launch.function, loan.stack.enter_context(launch.arguments_on_device())
    arguments, name = {"argAddr": extent.start, "argsize": launch.arguments.size}, loan.text(function.name)
    if isinstance(function, CpuFunction):
        names = {"soName": loan.text(function.binary.name), "functionName": loan.text(function.symbol)}
        detail = CpuDetail(funcHandle=function.handle, kernelName=name, **names, **arguments)
        return Expansion(type=Kind.AICPU, u=Detail(aicpuInfo=detail))
    assert isinstance(function, CoreFunction)
    binary = function.binary
    kernel = KernelInfo(binSize=len(binary.data), bin=binary.handle, kernelNameSize=len(function.name), kernelName=name)
    core = CoreDetail(exceptionArgs=ArgumentsInfo(exceptionKernelInfo=kernel, **arguments))
    return Expansion(type=Kind.AICORE, u=Detail(aicoreInfo=core))


def _registers(function: CoreFunction, device: Device, core: StoppedCore) -> CoreRegisters:
    """The error registers stay zero, since the finding says what their bits would."""
    kind = "cube" if core.on_cube else "vector"
    return CoreRegisters(
        coreId=core.number,
        coreType=CoreType.AIC if core.on_cube else CoreType.AIV,
        startPC=function.address(device, kind),
        currentPC=core.address and function.image_address(device, kind) + core.address,
    )


def _listening(thread: Thread) -> _Callbacks:
    thread.process.part(ServiceThread).start(thread)
    return thread.process.part(_Callbacks)


@acl_rt.function("aclrtSetExceptionInfoCallback")
def set_callback(thread: Thread, callback: Callback | None) -> None:
    """Replaces the one that this function set before. NULL removes it."""
    _listening(thread).sole = callback


@acl_rt.function("aclrtExceptionInfoCallbackRegister")
def register(thread: Thread, callback: Callback | None) -> None:
    _listening(thread).registered[given(callback, "callback")] = None


@acl_rt.function("aclrtExceptionInfoCallbackUnregister")
def unregister(thread: Thread, callback: Callback | None) -> None:
    thread.process.part(_Callbacks).registered.pop(given(callback, "callback"), None)


@acl_rt.function("aclrtBinarySetExceptionCallback")
def set_binary_callback(
    thread: Thread, bin_handle: Binary, callback: BinaryCallback, user_data: Address | None
) -> None:
    _listening(thread)
    bin_handle.exception_callback = callback, user_data or 0


@acl_rt.function("aclrtGetTaskIdFromExceptionInfo")
def get_task_id(thread: Thread, info: Info | None) -> U32:
    return info.get().taskid if info else _INVALID


@acl_rt.function("aclrtGetStreamIdFromExceptionInfo")
def get_stream_id(thread: Thread, info: Info | None) -> U32:
    return info.get().streamid if info else _INVALID


@acl_rt.function("aclrtGetThreadIdFromExceptionInfo")
def get_thread_id(thread: Thread, info: Info | None) -> U32:
    return info.get().tid if info else _INVALID


@acl_rt.function("aclrtGetDeviceIdFromExceptionInfo")
def get_device_id(thread: Thread, info: Info | None) -> U32:
    return info.get().deviceid if info else _INVALID


@acl_rt.function("aclrtGetErrorCodeFromExceptionInfo")
def get_error_code(thread: Thread, info: Info | None) -> U32:
    return info.get().retcode if info else _INVALID


def _of_kernel(info: In[ExceptionInfo] | None, status: Status) -> Expansion:
    """A callback cannot know beforehand whether the task was a kernel, so asking is no mistake."""
    if info is None:
        raise AclError(_INVALID_INFO, "`info` is NULL")
    expansion = info.get().expandInfo
    if expansion.type not in (Kind.AICORE, Kind.AICPU):
        raise AclError(status, "the task that failed is not a kernel", rule=None)
    return expansion


@acl_rt.function("aclrtGetArgsFromExceptionInfo")
def get_arguments(thread: Thread, info: Info | None, dev_args_ptr: Out[Address | None], dev_args_len: Out[U32]) -> None:
    """They are in device memory until the callback returns. The length is in bytes."""
    expansion = _of_kernel(info, _INVALID_INFO)
    detail = expansion.u.aicpuInfo if expansion.type is Kind.AICPU else expansion.u.aicoreInfo.exceptionArgs
    dev_args_ptr.set(detail.argAddr)
    dev_args_len.set(detail.argsize)


@acl_rt.function("aclrtGetFuncHandleFromExceptionInfo")
def get_function(thread: Thread, info: Info | None, func: Out[Function]) -> None:
    expansion = _of_kernel(info, Status.RT_PARAM_INVALID)
    if expansion.type is Kind.AICPU:
        func.set(thread.find(expansion.u.aicpuInfo.funcHandle, Function, "info"))
    else:
        kernel = expansion.u.aicoreInfo.exceptionArgs.exceptionKernelInfo
        func.set(thread.find(kernel.bin, Binary, "info").function(kernel.kernelName))


@base.function("rtGetExceptionRegInfo")
def get_registers(
    thread: Thread,
    exception_info: In[ExceptionInfo],
    exception_err_reg_info: Out[Annotated[int, PointerType("rtExceptionErrRegInfo_t*")]],
    num: Out[U32],
) -> None:
    """One entry for each core that faulted. They last until the callback returns."""
    info = exception_info.get()
    address, count = thread.process.part(_Callbacks).registers.get((info.streamid, info.taskid), (0, 0))
    exception_err_reg_info.set(address)
    num.set(count)
