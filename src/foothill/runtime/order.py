"""The order between the host and all streams, and the findings for accesses that lack it."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from foothill.checks.clocks import HostTimeline, Timeline
from foothill.checks.extent import Extent
from foothill.checks.history import Stamp
from foothill.findings import rules
from foothill.findings.finding import Finding, Label, callers
from foothill.findings.site import Dialect, Site
from foothill.runtime.access import Access
from foothill.runtime.memory import Allocation

if TYPE_CHECKING:
    from foothill.runtime.lane import Lane, Task
    from foothill.runtime.machine import Machine
    from foothill.runtime.thread import Thread


class _Note(NamedTuple):
    access: Access
    signals: bool
    graph_launch: Site | None
    touch: bool = False  # a load or store of the host's own code


class Order:
    """A part of the machine."""

    def __init__(self, machine: Machine) -> None:
        self.host = HostTimeline()
        self.pending: OrderedDict[object, int] = OrderedDict()  # the host's time when each queued task came
        self.blocked: dict[Lane, Sequence[Task]] = {}
        self.blocked_hosts: dict[Thread, tuple[Lane, Callable[[], object]]] = {}  # on what, and until when

    def access(self, timeline: Timeline, access: Access, signals: bool, graph_launch: Site | None) -> list[Finding]:
        if (allocation := access.allocation) is None:
            return []
        note = _Note(access, signals, graph_launch)
        if allocation.freed_at:  # while a kernel ran: its accesses are known only at its end
            return [_freed_early(allocation.freed_at, note)]
        history, extent = allocation.storage.history, access.extent.shifted(-allocation.address)
        history.forget(next(iter(self.pending.values()), self.host.time))
        stamp = Stamp(timeline.now(), access.writes, note)
        others = history.unordered(extent, access.writes, timeline)
        if access.writes and not signals:
            history.supersede(extent, timeline)
        history.record(extent, stamp)
        return self._races(timeline, stamp, others) if others else []

    def _races(self, timeline: Timeline, stamp: Stamp, others: list[Stamp]) -> list[Finding]:
        races = {}
        for other in others:
            if other.note.signals and not stamp.writes:
                timeline.acquire(other.moment)
            elif not (other.note.signals and stamp.note.signals):
                races[other.note.access.site] = other
        return [self._race(stamp, other) for other in races.values()]

    def note_touch(self, touch: Access) -> None:
        """For the tasks that are yet to run to be judged by."""
        assert touch.allocation
        stamp = Stamp(self.host.step(), touch.writes, _Note(touch, False, None, touch=True))
        touch.allocation.history.record(touch.extent.shifted(-touch.allocation.address), stamp)

    def see_writes(self, timeline: Timeline, poll: Access) -> None:
        """Polling is synchronization: whoever waited for these bytes follows those who wrote them."""
        if allocation := poll.allocation:
            for stamp in allocation.history.unordered(poll.extent.shifted(-allocation.address), False, timeline):
                timeline.acquire(stamp.moment)

    def freed_in_use(self, allocation: Allocation, site: Site) -> Iterator[Finding]:
        stamps = allocation.history.unordered(Extent(0, allocation.capacity), True, self.host)
        notes = [stamp.note for stamp in stamps if stamp.note.access.allocation is allocation]  # not of its aliases
        for note in {note.access.site: note for note in notes}.values():
            yield _freed_early(site, note)

    def _race(self, second: Stamp, first: Stamp) -> Finding:
        if first.moment.timeline is self.host:  # it overtook a task that was submitted before it
            first, second = second, first
        mine, theirs = second.note.access, first.note.access
        if second.note.touch:
            return host_race(mine, theirs)
        # Even pyasc's tutorials do this, and rely on its launch being slow, so it is only a warning.
        pyasc_overtakes = (mine.site.dialect, theirs.site.dialect) == (Dialect.PYASC, Dialect.PYTORCH)
        if pyasc_overtakes:
            help = "pyasc has a stream of its own: call torch.npu.synchronize() before the launch"
        elif second.moment.timeline is self.host:
            help = "a blocking copy does not wait for streams: synchronize the stream first"
        else:
            help = "order the streams: aclrtRecordEvent after the first access, aclrtStreamWaitEvent before the second"
        title = (
            f"{mine.action} {'while' if mine.operand else 'bytes that'} {theirs.actor} may still be {_doing(theirs)}"
        )
        launches = _launches(second.note) + _launches(first.note)
        return Finding(
            rules.STREAM_RACE,
            title + " it" * bool(mine.operand),
            _label(mine),
            (_label(theirs),),
            tuple(dict.fromkeys(launches)),
            scope=mine.actor if mine.kernel else "",
            help=help,
            lenient=pyasc_overtakes,
        )


def host_race(touch: Access, access: Access) -> Finding:
    assert touch.allocation
    verb = "writes" if touch.writes else "reads"
    return Finding(
        rules.HOST_RACE,
        f"the host {verb} pinned memory that {access.actor} may still be {_doing(access)}",
        Label.at(touch.site, f"{verb} byte {touch.extent.start - touch.allocation.address}"),
        (_label(access),),
    )


def _freed_early(site: Site, note: _Note) -> Finding:
    return Finding(
        rules.USE_AFTER_FREE,
        f"{site.callee} releases memory that {note.access.actor} may still be {_doing(note.access)}",
        Label.at(site, "released here"),
        (_label(note.access),),
        _launches(note),
        help="synchronize that work's stream first; a free does not wait for it",
    )


def _doing(access: Access) -> str:
    return "writing" if access.writes else "reading"


def _label(access: Access) -> Label:
    return Label.at(access.site, f"{'writes' if access.writes else 'reads'} {access.offsets}")


def _launches(note: _Note) -> tuple[Label, ...]:
    in_graph = (Label.at(note.graph_launch, "in the graph launched"),) if note.graph_launch else ()
    return callers(note.access.site) + in_graph
