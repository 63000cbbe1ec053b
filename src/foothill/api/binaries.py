"""Loading kernel binaries, and finding their functions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Annotated

from foothill.abi.ctype import I32, U32, U64, Address, Const, In, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.engine.binary import MAX_BYTES, BadBinary, read_file
from foothill.errors import AclError, unsupported
from foothill.runtime.binary import Binary, Function
from foothill.runtime.cpu_kernel import CpuLibrary, operators_in
from foothill.runtime.embedded import EmbeddedBinaries
from foothill.runtime.kernel import CoreBinary
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

MAGICS = {"AICORE": 0x43554245, "VECTOR_CORE": 0x41415246, "CUBE_CORE": 0x41494343}
_BUILT_IN, _JSON_AND_LIBRARY, _LIBRARY_ALONE = range(3)  # the values of cpuKernelMode


class BinaryData(Resource):
    """Only says where the bytes are. They are read when the binary is loaded."""

    noun = "binary description"

    def __init__(self, thread: Thread, address: int, size: int) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.address = address
        self.size = size


acl_rt.handle(BinaryData, "aclrtBinary")
acl_rt.handle(Binary, "aclrtBinHandle")
acl_rt.handle(Function, "aclrtFuncHandle")
acl_rt.macros("ACL_RT_BINARY_MAGIC_ELF_", MAGICS)


@acl_rt.enum("aclrtBinaryLoadOptionType", "ACL_RT_BINARY_LOAD_OPT_", invalid=Status.RT_PARAM_INVALID)
class OptionType(IntEnum):
    LAZY_LOAD = 1
    MAGIC = 2
    LAZY_MAGIC = 2
    CPU_KERNEL_MODE = 3


@acl_rt.struct("aclrtBinaryLoadOptionValue")
class OptionValue(Struct):
    is_union = True
    isLazyLoad: U32
    magic: U32
    cpuKernelMode: I32
    rsv: Annotated[list[int], array(U32, 4)]


@acl_rt.struct("aclrtBinaryLoadOption")
class Option(Struct):
    type: OptionType
    value: OptionValue


@acl_rt.struct("aclrtBinaryLoadOptions")
class Options(Struct):
    options: Out[Option] | None
    numOpt: Size


@dataclass
class _Choices:
    lazy: bool = False
    cpu_mode: int | None = None


def _choices(options: Out[Options] | None, *, from_file: bool) -> _Choices:
    choices = _Choices()
    if options is None:
        return choices
    given = options.get()
    if given.options is None:
        raise AclError(Status.RT_PARAM_INVALID, "the list of options is NULL")
    for option in given.options.take(given.numOpt):
        value = option.value.magic
        allowed = {
            OptionType.LAZY_LOAD: [0, 1],
            OptionType.MAGIC: [] if from_file else list(MAGICS.values()),
            OptionType.CPU_KERNEL_MODE: [_BUILT_IN, _JSON_AND_LIBRARY] if from_file else [_LIBRARY_ALONE],
        }[option.type]
        if value not in allowed:
            help = f"use {' or '.join(map(hex, allowed))}" if allowed else "leave it out when loading a file"
            raise AclError(Status.RT_PARAM_INVALID, f"the option {option.type.name} cannot be {value:#x}", help=help)
        if option.type is OptionType.LAZY_LOAD:
            choices.lazy = bool(value)
        elif option.type is OptionType.CPU_KERNEL_MODE:
            choices.cpu_mode = value
    return choices


@contextmanager
def _loading(what: str) -> Iterator[None]:
    try:
        yield
    except BadBinary as error:
        raise AclError(Status.RT_PARAM_INVALID, f"{what} cannot be loaded: {error}") from None


def load_data(thread: Thread, address: int, size: int, *, for_cpu: bool = False, lazy: bool = False) -> Binary:
    if not 0 < size <= MAX_BYTES:
        raise AclError(Status.RT_PARAM_INVALID, f"the binary's length is {size}, not 1 to {MAX_BYTES}")
    data = thread.process.host.read(address, size)
    with _loading("the binary"):
        return CpuLibrary(thread, data) if for_cpu else CoreBinary(thread, data, lazy=lazy)


@acl_rt.function("aclrtBinaryLoadFromData")
def load_from_data(
    thread: Thread, data: Const[Address], length: Size, options: In[Options] | None, bin_handle: Out[Binary]
) -> None:
    choices = _choices(options, from_file=False)
    bin_handle.set(load_data(thread, data, length, for_cpu=choices.cpu_mode is not None, lazy=choices.lazy))


@acl_rt.function("aclrtBinaryLoadFromFile")
def load_from_file(thread: Thread, bin_path: str, options: Out[Options] | None, bin_handle: Out[Binary]) -> None:
    choices = _choices(options, from_file=True)
    if choices.cpu_mode == _BUILT_IN:
        raise unsupported("CANN's built-in AI CPU operators, which cpuKernelMode 0 asks for")
    if choices.cpu_mode is None:
        with _loading(bin_path):
            bin_handle.set(CoreBinary(thread, _read(thread, bin_path), lazy=choices.lazy))
        return
    stem = bin_path.removesuffix(Path(bin_path).suffix)
    with _loading(f"{stem}.json"):
        operators = operators_in(_read(thread, f"{stem}.json"))
    with _loading(f"{stem}.so"):
        library = CpuLibrary(thread, _read(thread, f"{stem}.so"), Path(f"{stem}.so").name)
    for name, symbol in operators.items():
        library.entry(thread, name, symbol)
    bin_handle.set(library)


def _read(thread: Thread, path: str) -> bytes:
    return read_file(Path(f"/proc/{thread.process.pid}/cwd", path))


@acl_rt.function("aclrtCreateBinary")
def create_binary(thread: Thread, data: Const[Address], data_len: Size) -> BinaryData:
    return BinaryData(thread, data, data_len)


@acl_rt.function("aclrtDestroyBinary")
def destroy_binary(thread: Thread, binary: BinaryData) -> None:
    binary.destroy(thread.site)


@acl_rt.function("aclrtBinaryLoad")
def load(thread: Thread, binary: Const[BinaryData], bin_handle: Out[Binary]) -> None:
    bin_handle.set(load_data(thread, binary.address, binary.size))


@acl_rt.function("aclrtBinaryUnLoad")
def unload(thread: Thread, bin_handle: Binary) -> None:
    bin_handle.destroy(thread.site)


@acl_rt.function("aclrtBinaryGetFunction")
def get_function(thread: Thread, bin_handle: Const[Binary], kernel_name: str, func_handle: Out[Function]) -> None:
    func_handle.set(bin_handle.function(kernel_name))


def for_cores(binary: Binary) -> CoreBinary:
    if not isinstance(binary, CoreBinary):
        raise AclError(Status.RT_PARAM_INVALID, "the binary is an AI CPU library")
    return binary


@acl_rt.function("aclrtBinaryGetFunctionByEntry")
def get_function_by_entry(thread: Thread, bin_handle: Binary, func_entry: U64, func_handle: Out[Function]) -> None:
    """The entry is a tiling key."""
    func_handle.set(for_cores(bin_handle).with_key(func_entry))


@acl_rt.function("aclrtBinaryGetDevAddress")
def get_dev_address(
    thread: Thread, bin_handle: Const[Binary], bin_addr: Out[Address] | None, bin_size: Out[Size]
) -> None:
    binary = for_cores(bin_handle)
    if bin_addr is None:
        raise AclError(Status.RT_PARAM_INVALID, "`binAddr` is NULL")
    bin_addr.set(0 if binary.lazy else binary.address_on(thread.context.device))
    bin_size.set(len(binary.data))


@acl_rt.function("aclrtRegisterCpuFunc")
def register_cpu_function(
    thread: Thread, handle: Const[Binary], func_name: str, kernel_name: str, func_handle: Out[Function]
) -> None:
    if not isinstance(handle, CpuLibrary):
        raise AclError(
            Status.RT_PARAM_INVALID, "the binary is not an AI CPU library", help="load it with cpuKernelMode"
        )
    func_handle.set(handle.entry(thread, kernel_name, func_name))


@acl_rt.function("aclrtGetFuncBySymbol")
def get_function_by_symbol(thread: Thread, symbol: Const[Address], func_handle: Out[Function]) -> None:
    thread.stream(None)  # it needs a current context
    func_handle.set(thread.process.part(EmbeddedBinaries).function_of_symbol(thread, symbol))
