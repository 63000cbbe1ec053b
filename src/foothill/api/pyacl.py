"""What the `acl` package asks the card, beyond CANN's own functions."""

from foothill import address_space
from foothill.abi.ctype import Address, Const, Size
from foothill.abi.header import Header
from foothill.api.headers import ACL_LIBRARIES
from foothill.errors import AclError, unsupported
from foothill.findings import rules
from foothill.runtime.stream import Stream
from foothill.runtime.thread import EXIT_GRACE_SECONDS, Thread
from foothill.status import Status

pyacl = Header("foothill/pyacl.h", includes=["<stdbool.h>", "acl/acl_base.h"], libraries=ACL_LIBRARIES)


@pyacl.function("pyaclCall", void=True)
def refuse(thread: Thread, what: str) -> None:
    """Reports a function that the package lacks."""
    raise unsupported(what)


@pyacl.function("pyaclView")
def check_view(thread: Thread, ptr: Const[Address], size: Size) -> None:
    """Fails unless the host can read the bytes."""
    for address in ptr, ptr + size - 1:
        if address in address_space.DEVICE:
            help = "copy the data to the host first, with aclrtMemcpy"
            raise AclError(
                Status.INVALID_PARAM, "the host reads device memory", rule=rules.HOST_DEVICE_ACCESS, help=help
            )
        if address not in address_space.PINNED:  # which may be guarded just now, and is judged when it is touched
            thread.process.host.read(address, 1)


@pyacl.function("pyaclRecords")
def records(thread: Thread, stream: Stream | None) -> bool:
    """Whether a task of the stream goes into a graph, and so may run any number of times."""
    stream = thread.stream(stream)
    return bool(stream.capture or stream.update or stream.only_records)


@pyacl.function("pyaclRetire", void=True)
def retire(thread: Thread, callback: Address) -> None:
    """Lets submitted work finish, and never calls `callback` again, since its interpreter is about to end."""
    process = thread.process
    streams = process.handles.live(Stream)
    thread.wait_until(lambda: all(each.idle for each in streams), EXIT_GRACE_SECONDS)
    process.retired.add(callback)
    thread.wait_until(lambda: callback not in process.invoked, EXIT_GRACE_SECONDS)
