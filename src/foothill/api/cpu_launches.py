"""`<<<>>>` on a kernel for the AI CPUs, whose library bisheng put into the program."""

from dataclasses import replace

from foothill.abi.ctype import U32, Address, Const, Size
from foothill.api.kernels import launch_header, submit
from foothill.engine import cpu_binary
from foothill.engine.binary import BadBinary
from foothill.errors import AclError
from foothill.findings import rules
from foothill.runtime.cpu_kernel import CpuFunction, CpuLibrary
from foothill.runtime.launch import HostArguments
from foothill.runtime.process import Process
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_BLOCK_OFFSET = 16  # after the pointer to it, and aligned for any type


class _Libraries:
    """A part of a process. A library is loaded on the first launch of one of its kernels."""

    def __init__(self, process: Process) -> None:
        self._host = process.host
        self._loaded: dict[bytes, CpuLibrary] = {}  # by their digests

    def function(self, thread: Thread, address: int) -> CpuFunction:
        header = cpu_binary.Header.from_bytes(self._host.read(address, cpu_binary.HEADER_BYTES))
        if header.digest not in self._loaded or self._loaded[header.digest].destroyed_at:
            data = header.checked(self._host.read(address + header.library_offset, header.library_size))
            self._loaded[header.digest] = CpuLibrary(thread, data)
        names = self._host.read(address + cpu_binary.HEADER_BYTES, header.names_size)
        symbol, name, _ = names.decode(errors="replace").split("\0", 2)
        return self._loaded[header.digest].entry(thread, name, symbol)


@launch_header.function("foothillLaunchOnCpu")
def launch(
    thread: Thread,
    kernel: Const[Address],
    num_blocks: U32,
    stream: Stream | None,
    arguments: Const[Address] | None,
    size: Size,
    by_address: bool,
) -> None:
    """The arguments are the kernel's parameters, or else `byAddress` what its only parameter is to point at."""
    thread.site = replace(thread.site, callee="")
    target = thread.stream(stream)
    try:
        function = thread.process.part(_Libraries).function(thread, kernel)
    except BadBinary as error:
        message, help = f"the AI CPU kernel cannot be used: {error}", "compile its definition with `bisheng -x aicpu`"
        raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.KERNEL_FAULT, help=help) from None
    block = HostArguments.read(thread, arguments or 0, size)
    if by_address:
        block = HostArguments(bytes(_BLOCK_OFFSET) + block.data, ((0, _BLOCK_OFFSET),) * bool(size))
    submit(thread, function, num_blocks, block, target)
