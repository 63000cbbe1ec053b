"""The overflow status. Overflow itself is not detected, so the status is known only while nothing has computed."""

from foothill import system
from foothill.abi.ctype import U32, Address, Out, Size
from foothill.api.headers import acl_rt
from foothill.api.refusals import switch
from foothill.checks.extent import Extent
from foothill.errors import AclError, unsupported
from foothill.findings.finding import Finding
from foothill.runtime.access import Access, declare, judge_on_device
from foothill.runtime.lane import Lane, Task
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_STATUS_BYTES = 64


class _Fetch(Task):
    def judge(self, access: Access) -> Finding | None:
        return judge_on_device(access)

    def run(self, lane: Lane) -> None:
        if lane.process.may_have_overflowed:
            raise unsupported("detecting an overflow in a kernel or an operator")
        extent = self.accesses[0].extent
        system.view(extent.start, _STATUS_BYTES)[:] = bytes(_STATUS_BYTES)
        lane.process.machine.memory.written.mark(extent)


class _Reset(Task):
    def run(self, lane: Lane) -> None:
        lane.process.may_have_overflowed = False


def _uncaptured(thread: Thread, stream: Stream | None) -> Stream:
    stream = thread.stream(stream)
    stream.refuse_if_capturing()
    return stream


@acl_rt.function("aclrtSetStreamOverflowSwitch")
def set_stream_overflow_switch(thread: Thread, stream: Stream | None, flag: U32) -> None:
    _uncaptured(thread, stream).lane.checks_overflow = switch(flag, "flag")


@acl_rt.function("aclrtGetStreamOverflowSwitch")
def get_stream_overflow_switch(thread: Thread, stream: Stream | None, flag: Out[U32]) -> None:
    flag.set(thread.stream(stream).lane.checks_overflow)


@acl_rt.function("aclrtGetOverflowStatus")
def get_overflow_status(thread: Thread, output_addr: Address, output_size: Size, stream: Stream | None) -> None:
    """The stream fails as `unsupported` if anything has computed with the switch on since the last reset."""
    if output_size != _STATUS_BYTES:
        raise AclError(Status.RT_PARAM_INVALID, f"`outputSize` is {output_size}, but must be {_STATUS_BYTES}")
    access = declare(thread.process, thread.site, Extent(output_addr, _STATUS_BYTES), writes=True)
    _uncaptured(thread, stream).submit(thread, _Fetch(thread.site, [access]))


@acl_rt.function("aclrtResetOverflowStatus")
def reset_overflow_status(thread: Thread, stream: Stream | None) -> None:
    _uncaptured(thread, stream).submit(thread, _Reset(thread.site))
