"""What tikicpulib.h rests on. Its launches are ordinary ones, on the default stream, that the call waits for."""

import os
from collections.abc import Iterator
from contextlib import suppress

from foothill import address_space
from foothill.abi.ctype import I32, U32, U64, Address, Const, Size
from foothill.abi.header import Header
from foothill.api.headers import ACL_LIBRARIES
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.site import Site
from foothill.rounding import round_up
from foothill.runtime.embedded import EmbeddedBinaries
from foothill.runtime.kernel import CoreFunction
from foothill.runtime.launch import HostArguments
from foothill.runtime.memory import Allocation, Kind
from foothill.runtime.thread import Thread
from foothill.status import Status

_UNSET = -1
# The cores of a block for each KernelMode: cube, vector, and whether that is a ratio.
_MODES = {0: (1, 2, True), 1: (1, 0, False), 2: (0, 1, False), 3: (1, 1, True)}
_PADDING_BYTES = 32  # as aclrtMalloc adds, so that both ways in judge an overrun alike
_BUILD_HELP = "link the kernel's CMake target with tikicpulib::<chip>, or compile it with `bisheng --run-mode=cpu`"

header = Header("foothill/cpu_debug.h", includes=["acl/acl_base.h"], libraries=ACL_LIBRARIES)
header.macros("FOOTHILL_KERNEL_MODE_", {"UNSET": _UNSET}, "({})")


@header.function("GmAlloc")
def allocate(thread: Thread, size: Size) -> Address:
    """Zeroed memory that the host and kernels both reach."""
    capacity = round_up(size, _PADDING_BYTES) + _PADDING_BYTES
    allocation = thread.process.memory.allocate(None, size, capacity, thread.site, Kind.CPU_DEBUG)
    thread.process.machine.memory.open_window(allocation, range(allocation.address, allocation.address + capacity))
    return Address(allocation.address)


@header.function("GmFree", void=True)
def free(thread: Thread, ptr: Address) -> None:
    thread.process.memory.free(thread.process.memory.allocation_to_free(ptr, Kind.CPU_DEBUG), thread.site)


@header.function("foothillRunOnCpu")
def run(
    thread: Thread,
    binary: Const[Address],
    signature: str,
    num_blocks: U32,
    arguments: Const[Address],
    size: Size,
    mode: I32,
    tiling_key: U64,
) -> None:
    """What ICPU_RUN_KF comes to. A thread that has no device gets device 0."""
    thread.site, process = Site(thread.site.frames, generated=1), thread.process
    try:
        stream = thread.stream(None)
    except AclError:
        process.devices.set(thread, 0)
        stream = thread.stream(None)
    function = _in_mode(process.part(EmbeddedBinaries).function(thread, binary, signature), mode, tiling_key)
    memory = process.machine.memory
    for allocation in process.memory.allocations.values():
        if allocation.kind is Kind.CPU_DEBUG:
            for extent in _touched_pages(memory.fd, allocation):
                memory.written.mark(extent)
    stream.submit(thread, function.launch(thread, num_blocks, HostArguments.read(thread, arguments, size)))
    stream.synchronize(thread)


@header.function("foothillNoKernelRan", void=True)
def no_kernel_ran(thread: Thread, name: str) -> None:
    message = f"ICPU_RUN_KF ran {name} as host code, since it is no kernel and calls none"
    help = f"mark it __global__, and {_BUILD_HELP}"
    raise AclError(Status.RT_KERNEL_LOOKUP, message, rule=rules.KERNEL_FAULT, help=help)


def _in_mode(function: CoreFunction, mode: int, tiling_key: int) -> CoreFunction:
    kernel = function.kernel.for_key(tiling_key)
    if mode != _UNSET:
        if mode not in _MODES:
            raise AclError(Status.RT_PARAM_INVALID, f"SetKernelMode was given {mode}, which is no KernelMode")
        kernel = kernel.on(*_MODES[mode])
    if missing := set(kernel.kinds) - set(function.kernel.compiled_kinds):
        message = f"the kernel mode needs {missing.pop()} cores, and {kernel.name} was not compiled for them"
        raise AclError(Status.RT_KERNEL_LOOKUP, message, rule=rules.KERNEL_FAULT, help=_BUILD_HELP)
    return function.variant(kernel, tiling_key)


def _touched_pages(memory_fd: int, allocation: Allocation) -> Iterator[Extent]:
    """The host's own writes are unseen. But a page that nobody has touched is still a hole in the card's file."""
    base = address_space.SHARED.start
    end = allocation.address
    with suppress(OSError):  # there is no data beyond
        while (start := base + os.lseek(memory_fd, end - base, os.SEEK_DATA)) < allocation.end:
            end = min(base + os.lseek(memory_fd, start - base, os.SEEK_HOLE), allocation.end)
            yield Extent(start, end - start)
