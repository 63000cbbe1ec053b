"""The rt layer's binaries and launches."""

from typing import Annotated

from foothill.abi.ctype import U32, U64, Address, Const, HandleType, In, Out, StringType, ctype_of
from foothill.api import binaries
from foothill.api.kernels import LaunchConfig, configured, nonempty, placeholders_at, submit
from foothill.api.rt_headers import RtStream, kernel, respelled, rts_kernel, twin
from foothill.api.rt_kernel_types import (
    CachePlan,
    CoreArguments,
    CpuArguments,
    CpuKernelArguments,
    CpuKernelType,
    DeviceBinary,
    TaskConfig,
)
from foothill.errors import AclError, unsupported
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.runtime.binary import Binary, Function
from foothill.runtime.cpu_kernel import CpuFunction, CpuLaunch, CpuLibrary
from foothill.runtime.launch import Arguments, DeviceArguments, HostArguments, Shape
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAGICS = {"ELF": 0x43554245, "ELF_AICPU": 0x41415243, "ELF_AIVEC": 0x41415246, "ELF_AICUBE": 0x41494343}
_FLAGS = {"DEFAULT": 0, "DUMPFLAG": 0x2, "CUSTOM_AICPU": 0x8, "USE_SPECIAL_TIMEOUT": 0x100}

kernel.macros("RT_DEV_BINARY_MAGIC_", _MAGICS)
kernel.macros("RT_KERNEL_", _FLAGS)
Handle = Annotated[Binary, HandleType("void*", kind=Binary)]

twin(rts_kernel, "rtsBinaryLoadFromFile", "aclrtBinaryLoadFromFile", options=ctype_of(In[binaries.Options] | None))
twin(rts_kernel, "rtsBinaryUnload", "aclrtBinaryUnLoad")
twin(rts_kernel, "rtsRegisterCpuFunc", "aclrtRegisterCpuFunc")
twin(rts_kernel, "rtsFuncGetByName", "aclrtBinaryGetFunction")
twin(rts_kernel, "rtsFuncGetByEntry", "aclrtBinaryGetFunctionByEntry")
twin(rts_kernel, "rtsFuncGetAddr", "aclrtGetFunctionAddr")
twin(rts_kernel, "rtsFuncGetName", "aclrtGetFunctionName")
twin(
    rts_kernel,
    "rtsLaunchKernelWithHostArgs",
    "aclrtLaunchKernelWithHostArgs",
    argsSize=ctype_of(U32),
    placeHolderNum=ctype_of(U32),
)
twin(kernel, "rtFuncGetSize", "aclrtGetFunctionSize")
twin(kernel, "rtFunctionGetAttribute", "aclrtGetFunctionAttribute")
twin(kernel, "rtFunctionGetBinary", "aclrtFunctionGetBinary")
twin(kernel, "rtFunctionGetParamCount", "aclrtFunctionGetParamCount")
twin(kernel, "rtFunctionGetParamInfo", "aclrtFunctionGetParamInfo")
twin(kernel, "rtFunctionGetAvailDynUbufPerBlock", "aclrtFunctionGetAvailDynUbufPerBlock")
twin(kernel, "rtGetFuncBySymbol", "aclrtGetFuncBySymbol")
twin(kernel, "rtDevBinaryUnRegister", "aclrtBinaryUnLoad")


class _Stubs:
    """A part of a process: the function behind each address that the program chose for it, and where it did."""

    def __init__(self, process: Process) -> None:
        self._registered: dict[int, tuple[Function, Site]] = {}

    def add(self, stub: int, function: Function, site: Site) -> None:
        known, known_site = self._registered.get(stub, (function, site))
        if known is not function and not known.destroyed_at:
            related = [Label.at(known_site, "registered here")]
            raise AclError(Status.RT_KERNEL_DUPLICATE, f"`stubFunc` already stands for {known.name}", related=related)
        self._registered[stub] = function, site

    def find(self, stub: int) -> Function:
        if stub not in self._registered or self._registered[stub][0].destroyed_at:
            help = "register it with rtFunctionRegister, and keep its binary registered"
            raise AclError(Status.RT_INTERNAL_ERROR, "`stubFunc` stands for no kernel", help=help)
        return self._registered[stub][0]


@kernel.function("rtDevBinaryRegister")
@kernel.function("rtRegisterAllKernel")
def register_binary(thread: Thread, bin: In[DeviceBinary], hdl: Out[Handle]) -> None:
    given_binary = bin.get()
    if given_binary.magic not in _MAGICS.values():
        message = f"the magic number is {given_binary.magic:#x}"
        raise AclError(Status.RT_PARAM_INVALID, message, help="use one of RT_DEV_BINARY_MAGIC_ELF*")
    for_cpu = given_binary.magic == _MAGICS["ELF_AICPU"]
    hdl.set(binaries.load_data(thread, given_binary.data, given_binary.length, for_cpu=for_cpu))


@kernel.function("rtFunctionRegister")
def register_function(
    thread: Thread,
    bin_handle: Handle,
    stub_func: Const[Address],
    stub_name: str,
    kernel_info_ext: Annotated[str, StringType("const void*")] | None,
    func_mode: U32,
) -> None:
    """`kernelInfoExt` is the kernel's name in the binary."""
    name = kernel_info_ext or stub_name
    function = bin_handle.entry(thread, name, name) if isinstance(bin_handle, CpuLibrary) else bin_handle.function(name)
    thread.process.part(_Stubs).add(stub_func, function, thread.site)


@kernel.function("rtKernelLaunch")
def launch_by_stub(
    thread: Thread,
    stub_func: Const[Address],
    num_blocks: U32,
    args: Address,
    args_size: U32,
    sm_desc: Out[CachePlan] | None,
    stm: RtStream | None,
) -> None:
    function = thread.process.part(_Stubs).find(stub_func)
    submit(thread, function, num_blocks, nonempty(HostArguments.read(thread, args, args_size)), stm)


def _arguments(thread: Thread, info: CoreArguments | CpuArguments, more: list[tuple[int, int]]) -> Arguments:
    if info.isNoNeedH2DCopy:
        return nonempty(DeviceArguments(info.args, info.argsSize))
    inputs = placeholders_at(info.hostInputInfoPtr, info.hostInputInfoNum, "hostInputInfoPtr")
    return nonempty(HostArguments.read(thread, info.args, info.argsSize, *inputs, *more))


@kernel.function("rtKernelLaunchWithHandleV2")
def launch_by_key(
    thread: Thread,
    hdl: Handle,
    tiling_key: U64,
    num_blocks: U32,
    args_info: Out[CoreArguments],
    sm_desc: Out[CachePlan] | None,
    stm: RtStream | None,
    cfg_info: In[TaskConfig] | None,
) -> None:
    info = args_info.get()
    tiling = [(info.tilingAddrOffset, info.tilingDataOffset)] if info.hasTiling else []
    function = binaries.for_cores(hdl).with_key(tiling_key, Status.RT_INTERNAL_ERROR)
    task = function.launch(thread, num_blocks, _arguments(thread, info, tiling))
    if cfg_info:
        task.reshape(Shape(dynamic_bytes=cfg_info.get().localMemorySize))
        if cfg_info.get().neverTimeout:
            task.timeout_microseconds = None
    thread.stream(stm).submit(thread, task)


def _cpu_launch(thread: Thread, function: CpuFunction, block_count: int, info: CpuArguments) -> CpuLaunch:
    offsets = placeholders_at(info.kernelOffsetInfoPtr, info.kernelOffsetInfoNum, "kernelOffsetInfoPtr")
    return function.launch(thread, block_count, _arguments(thread, info, offsets))


@rts_kernel.function("rtsLaunchCpuKernel")
def launch_on_cpus(
    thread: Thread,
    func_handle: Annotated[Function, respelled],
    num_blocks: U32,
    stm: RtStream | None,
    cfg: Annotated[In[LaunchConfig], respelled] | None,
    args_info: Out[CpuKernelArguments],
) -> None:
    if not isinstance(func_handle, CpuFunction):
        raise AclError(Status.RT_PARAM_INVALID, f"{func_handle.name} is not an AI CPU kernel")
    info = args_info.get()
    task = _cpu_launch(thread, func_handle, num_blocks, info.baseArgs)
    if info.cpuParamHeadOffset >= task.arguments.size:
        raise AclError(Status.RT_PARAM_INVALID, "`cpuParamHeadOffset` is outside the arguments")
    task.head_offset = info.cpuParamHeadOffset
    thread.stream(stm).submit(thread, configured(task, cfg))


@kernel.function("rtAicpuKernelLaunchExWithArgs")
def launch_on_cpus_by_name(
    thread: Thread,
    kernel_type: U32,
    op_name: str,
    num_blocks: U32,
    args_info: In[CpuArguments],
    sm_desc: Out[CachePlan] | None,
    stm: RtStream | None,
    flags: U32,
) -> None:
    """The arguments hold the names of a library that the process has loaded, and of a function in it."""
    info = args_info.get()
    if kernel_type in (CpuKernelType.CCE, CpuKernelType.FWK, CpuKernelType.HWTS) or info.isNoNeedH2DCopy:
        raise unsupported(f"an AI CPU launch of type {kernel_type}" + " with device arguments" * info.isNoNeedH2DCopy)
    data = HostArguments.read(thread, info.args, info.argsSize).data
    file, symbol = (_name_at(data, offset) for offset in (info.soNameAddrOffset, info.kernelNameAddrOffset))
    libraries = [library for library in thread.process.handles.live(CpuLibrary) if library.name == file]
    if not libraries:
        error = unsupported(f"AI CPU libraries that are installed on the device, such as `{file}`")
        error.help = "load your own first, with aclrtBinaryLoadFromFile and cpuKernelMode 1"
        raise error
    task = _cpu_launch(thread, libraries[-1].entry(thread, op_name, symbol), num_blocks, info)
    if flags & _FLAGS["USE_SPECIAL_TIMEOUT"]:
        task.timeout_microseconds = info.timeout * 10**6
    thread.stream(stm).submit(thread, task)


def _name_at(arguments: bytes, offset: int) -> str:
    name, terminator, _ = arguments[offset:].partition(b"\0")
    if not (name and terminator):
        raise AclError(Status.RT_PARAM_INVALID, f"the arguments hold no name at byte {offset}")
    return name.decode(errors="surrogateescape")
