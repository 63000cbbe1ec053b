"""Kernel launches."""

from foothill.abi.ctype import U32, Address, Const, Size
from foothill.abi.header import Header
from foothill.api.headers import ACL_LIBRARIES
from foothill.engine import binary as binary_format
from foothill.engine.binary import BadBinary, KernelBinary
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.site import Site
from foothill.runtime.kernel import MAX_ARGUMENT_BYTES, Binary, KernelLaunch
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

launch_header = Header("foothill/launch.h", includes=["acl/acl_base.h"], libraries=ACL_LIBRARIES)


@launch_header.function("foothillLaunch")
def launch(
    thread: Thread,
    binary: Const[Address],
    signature: str,
    num_blocks: U32,
    stream: Stream | None,
    arguments: Const[Address],
    size: Size,
) -> None:
    """What `<<<>>>` compiles to: launches a kernel of the binary that is embedded in the program."""
    thread.site = Site(thread.site.frames, generated=1)  # past the kernel's stub, to the launch
    target = thread.stream(stream)
    function = _embedded(thread, binary).functions.get(signature)
    if function is None:
        raise AclError(
            Status.RT_KERNEL_LOOKUP,
            "the kernel was not compiled for the device",
            rule=rules.KERNEL_FAULT,
            help="neither the kernel nor its launch may be hidden by a macro such as __NPU_ARCH__",
        )
    if size > MAX_ARGUMENT_BYTES:
        raise AclError(Status.RT_PARAM_INVALID, f"the arguments have {size} bytes, and may have {MAX_ARGUMENT_BYTES}")
    target.submit(thread, KernelLaunch(thread, function, num_blocks, thread.process.host.read(arguments, size)))


def _embedded(thread: Thread, address: int) -> Binary:
    """Loads a binary on its first launch. Its header holds a digest, and so identifies it."""
    process = thread.process
    header = process.host.read(address, binary_format.HEADER_BYTES)
    if header not in process.embedded_binaries:
        try:
            content = KernelBinary.from_bytes(process.host.read(address, binary_format.total_size(header)))
            process.embedded_binaries[header] = Binary(thread, content)
        except BadBinary as error:
            message, help = f"the kernel binary cannot be used: {error}", "rebuild the program for this card"
            raise AclError(Status.RT_PARAM_INVALID, message, rule=rules.KERNEL_FAULT, help=help) from None
    return process.embedded_binaries[header]
