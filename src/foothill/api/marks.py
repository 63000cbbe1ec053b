"""Marks for the profiler, which programs leave in place when it is off."""

from foothill.abi.ctype import Size
from foothill.abi.header import Header
from foothill.errors import AclError
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

acl_prof = Header("acl/acl_prof.h", includes=["acl/acl_base.h"], libraries=["msprofiler"])


@acl_prof.function("aclprofMarkEx")
def mark(thread: Thread, msg: str, msg_len: Size, stream: Stream | None) -> None:
    """Fails in silence, as on a card whose profiler is off."""
    raise AclError(Status.PROFILING_FAILURE, "the profiler is off", rule=None)
