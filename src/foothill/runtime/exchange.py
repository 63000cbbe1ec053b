"""An HCCL call on a stream. It is two tasks: one offers a copy of what the rank sends, and one awaits the others.

So no rank touches another's memory, and a call may work in place.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from foothill import address_space
from foothill.checks.clocks import Moment
from foothill.checks.extent import Extent
from foothill.errors import AclError, unsupported
from foothill.findings.finding import Finding, Label
from foothill.findings.rules import Level
from foothill.runtime import payload
from foothill.runtime.access import Access, declare, judge_on_device, uninitialized
from foothill.runtime.communicator import named, report_mismatch
from foothill.runtime.lane import Lane, Task
from foothill.runtime.meeting import Arrival, Call, Meeting
from foothill.runtime.payload import Buffer, Payload
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.stream import Stream
    from foothill.runtime.thread import Thread

FAILED = Status.RT_FFTS_PLUS_TIMEOUT  # what Atlas A2 gives when it has waited for a peer in vain


def check_stream(call: Call, stream: Stream) -> None:
    mine, theirs = call.communicator.device, stream.context.device
    if mine is not theirs:
        message = f"the stream is on device {theirs.index}, and the communicator on device {mine.index}"
        raise AclError(Status.INVALID_PARAM, message, related=[Label.at(stream.created_at, "created here")])
    if stream.only_records or (stream.capture and stream.capture.graph.parent):
        raise unsupported("HCCL calls in a built graph, or in the body of a conditional")


def submit(thread: Thread, calls: Sequence[tuple[Call, Stream]]) -> None:
    """Calls that are submitted together do not wait for each other."""
    offers = []
    firsts: dict[Stream, Offer] = {}
    for call, stream in calls:
        call.communicator.threads.add(thread)
        accesses = _accesses(call, call.sends.values(), writes=False) + _accesses(
            call, call.receives.values(), writes=True
        )
        offer = Offer(call, accesses, firsts.get(stream))
        firsts.setdefault(stream, offer)
        if not stream.capture:
            offer.book()
        stream.submit(thread, offer)
        offers.append((stream, offer))
    for stream, offer in offers:
        stream.submit(thread, Finish(offer))


def _accesses(call: Call, buffers: Iterable[Buffer], *, writes: bool) -> list[Access]:
    """Parts that follow each other make one access."""
    runs: list[tuple[str, Extent]] = []
    for buffer in sorted({each for each in buffers if each.size}):
        start = runs.pop()[1].start if runs and runs[-1][1].end == buffer.address else buffer.address
        runs.append((buffer.operand, Extent(start, buffer.extent.end - start)))
    return [declare(call.communicator.process, call.site, run, writes=writes, operand=name) for name, run in runs]


class Offer(Task):
    """It declares the call's writes too, since on a card they may begin at once."""

    meeting: Meeting

    def __init__(self, call: Call, accesses: Iterable[Access], first: Offer | None) -> None:
        """`first` is the earliest of the offers that came to this stream together, unless this one is."""
        super().__init__(call.site, accesses)
        self.call = call
        self._first = first
        self._start: Moment | None = None
        self.launched = self  # what stands in for it in its graph's latest launch

    def book(self) -> None:
        self.meeting = Meeting.book(self.call)
        self.provides = self.meeting, self.call.seat

    def for_launch(self) -> Task:
        self.launched = Offer(self.call, self.accesses, self._first and self._first.launched)
        self.launched.book()
        return self.launched

    def judge(self, access: Access) -> Finding | None:
        return judge_on_device(access)

    def run(self, lane: Lane) -> None:
        call, written = self.call, lane.process.machine.memory.written
        if call.reduction is not None:
            self._check_written(lane)
        with lane.scheduler.unlocked():
            copies = {buffer: buffer.read() for buffer in set(call.sends.values())}
        payloads = {seat: Payload(copies[each], each.written_bits(written)) for seat, each in call.sends.items()}
        # A peer that has finished cannot tell that this rank is done with its buffers, so it gets the moment before.
        now = lane.timeline.now()
        self._start = (self._first and self._first._start) or now._replace(time=now.time - 1)
        self.meeting.arrive(call.seat, Arrival(self._start, payloads))

    def skip(self) -> None:
        member = self.call.communicator
        if self.call.seat not in self.meeting.arrivals and not member.process.gone:  # an exit has its own finding
            member.group.failure = member.group.failure or f"the stream of rank {member} failed or was aborted"

    def _check_written(self, lane: Lane) -> None:
        written = lane.process.machine.memory.written
        for access in self.accesses:
            tracked = not access.writes and access.extent.start in address_space.DEVICE
            if tracked and (address := written.first_unwritten(access.extent)) is not None:
                lane.process.report(uninitialized(access, address))


class Finish(Task):
    def __init__(self, offer: Offer) -> None:
        super().__init__(offer.site)
        self.allocations = offer.allocations
        self.offer = offer

    def for_launch(self) -> Task:
        return Finish(self.offer.launched)

    def ready(self) -> bool:
        return self.offer.meeting.agreed or bool(self.offer.meeting.group.failure)

    def needs(self) -> Iterator[Hashable]:
        meeting = self.offer.meeting
        for seat, member in meeting.absent():
            yield from [(meeting, seat)] if seat in meeting.calls else member.drivers

    def run(self, lane: Lane) -> None:
        call, meeting, written = self.offer.call, self.offer.meeting, lane.process.machine.memory.written
        for finding in filter(None, map(judge_on_device, self.offer.accesses)):
            if finding.level is Level.ERROR:  # the offer has reported it, or else the free that came since
                raise AclError(self.fault_status, finding.title, rule=None)
        if not meeting.agreed:
            for buffer in call.receives.values():  # one finding is enough
                buffer.mark(written)
            raise AclError(FAILED, f"{self.site.callee} failed: {meeting.group.failure}", rule=None)
        # A collective orders a rank only after those whose data it gets. A send also awaits its receive.
        for seat in meeting.arrivals if call.pair else call.receives:
            lane.timeline.acquire(meeting.arrivals[seat].moment)
        deliveries = [(each, meeting.arrivals[seat].payloads[call.seat]) for seat, each in call.receives.items()]
        with lane.scheduler.unlocked():
            if call.reduction is not None and deliveries:
                buffer = deliveries[0][0]
                deliveries = [(buffer, payload.reduce(call.reduction, buffer.element, [got for _, got in deliveries]))]
            for buffer, got in deliveries:
                buffer.write(got.data)
        for buffer, got in deliveries:
            buffer.mark(written, got.written_bits)


def report_cycle(finishes: Iterable[Finish]) -> None:
    offers = sorted((each.offer for each in finishes), key=lambda offer: offer.call.communicator.device.index)
    labels = [
        Label.at(
            offer.site,
            f"rank {offer.call.communicator} waits for {named(member for _, member in offer.meeting.absent())} "
            f"in {offer.call.action}",
        )
        for offer in offers
    ]
    help = "call collectives in one order on all ranks, and let one side of a pair receive first, or batch the two"
    report_mismatch([offer.call.communicator for offer in offers], "ranks wait for each other in a cycle", labels, help)
