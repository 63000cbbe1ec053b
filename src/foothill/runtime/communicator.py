"""HCCL's communicators. All ranks are clients of one card, so they find each other here, and not over a network."""

from __future__ import annotations

import itertools
import uuid
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.resource import Resource
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.machine import Machine
    from foothill.runtime.meeting import Meeting
    from foothill.runtime.memory import Device
    from foothill.runtime.thread import Thread

_NOTE_AFTER_SECONDS = 10.0


class Group:
    """What the ranks of one communicator share."""

    def __init__(self, size: int, name: str, parent: Group | None = None, parent_ranks: Sequence[int] = ()) -> None:
        self.size = size
        self.name = name
        self.members: dict[int, Communicator] = {}
        self.meetings: dict[Hashable, Meeting] = {}  # that some rank has yet to reach
        self.subgroups: dict[Hashable, Group] = {}
        self.failure = ""  # once there is one, the ranks are out of step for good
        self._parent = parent
        self._parent_ranks = parent_ranks

    @property
    def complete(self) -> bool:
        return len(self.members) == self.size

    def member(self, rank: int) -> Communicator:
        """A rank that has yet to create its part of a subgroup is known by its part of the parent."""
        if rank in self.members or self._parent is None:
            return self.members[rank]
        return self._parent.member(self._parent_ranks[rank])

    def review(self) -> None:
        """A rank has left, and others may wait for it."""
        for meeting in list(self.meetings.values()):
            meeting.review()
        for subgroup in self.subgroups.values():
            subgroup.review()


def report_mismatch(
    parties: Sequence[Communicator], title: str, labels: Iterable[Label], help: str = "", notes: Sequence[str] = ()
) -> None:
    """Reports once, and fails the parties' groups, which ends all waits in them."""
    first, *others = dict.fromkeys(labels)
    finding = Finding(rules.COLLECTIVE_MISMATCH, title, first, tuple(others), notes=tuple(notes), help=help)
    for process in {each.process.audience: each.process for each in parties if not each.process.gone}.values():
        process.report(finding)
    for each in parties:
        each.group.failure = each.group.failure or title
    parties[0].process.machine.scheduler.wake()


def named(ranks: Iterable[object]) -> str:
    *others, last = map(str, ranks)
    return f"ranks {', '.join(others)} and {last}" if others else f"rank {last}"


class Communicator(Resource):
    """One rank's part of a group."""

    noun = "communicator"

    def __init__(self, thread: Thread, group: Group, rank: int, device: Device, name: str = "") -> None:
        super().__init__(thread.process.handles, thread.site)
        self.process = thread.process
        self.group = group
        self.rank = rank
        self.device = device
        self.name = name or group.name
        self.threads: set[Thread] = set()  # that have joined or called through it
        self._calls: Counter[Hashable] = Counter()
        group.members[rank] = self
        self.process.on_close.append(group.review)

    def __str__(self) -> str:
        """A subgroup numbers its ranks anew, so the device tells which process is meant."""
        return f"{self.rank}" if self.rank == self.device.index else f"{self.rank} (device {self.device.index})"

    @property
    def drivers(self) -> set[Thread]:
        """The threads that its next call is expected from."""
        siblings = (each for each in self.process.handles.live(Communicator) if each.device is self.device)
        return self.threads or {thread for each in siblings for thread in each.threads}

    def count_call(self, kind: Hashable) -> int:
        """The ranks' calls of one kind belong together by their number."""
        self._calls[kind] += 1
        return self._calls[kind]

    def split(self, thread: Thread, id: int, ranks: tuple[int, ...], name: str) -> Communicator:
        """This rank's part of a subgroup. It does not wait for the others."""
        key = id, ranks, self.count_call((Group, id, ranks))
        subgroup = Group(len(ranks), f"{self.group.name}_sub_{id}", self.group, ranks)
        part = Communicator(
            thread, self.group.subgroups.setdefault(key, subgroup), ranks.index(self.rank), self.device, name
        )
        part.threads.add(thread)
        return part

    def destroy(self, site: Site) -> None:
        """Calls that are already queued still take place."""
        super().destroy(site)
        self.group.review()

    def await_peers(self, thread: Thread, timeout: float) -> None:
        group = self.group

        def wait(seconds: float) -> bool:
            return thread.wait_until(lambda: group.complete or group.failure, seconds)

        def absent() -> str:
            return named(rank for rank in range(group.size) if rank not in group.members)

        if not wait(min(timeout, _NOTE_AFTER_SECONDS)) and timeout > _NOTE_AFTER_SECONDS:
            self.process.reporter.say(f"foothill: note: {self.created_at.callee} of rank {self} waits for {absent()}")
            wait(timeout - _NOTE_AFTER_SECONDS)
        status = Status.INVALID_PARAM
        if not (group.complete or group.failure):
            status = Status.RT_WAIT_TIMEOUT
            members = [group.members[rank] for rank in sorted(group.members)]
            report_mismatch(
                members,
                f"{absent()} did not join the communicator within {timeout:g} seconds",
                [Label.at(each.created_at, f"rank {each} waits") for each in members],
                "initialize it on every rank; if they are only slow, raise HCCL_CONNECT_TIMEOUT",
            )
        if group.failure and not group.complete:
            self.destroy(thread.site)
            raise AclError(status, group.failure, rule=None)


class Rendezvous:
    """The groups that are being formed: a part of the machine."""

    def __init__(self, machine: Machine) -> None:
        self.id = uuid.uuid4().hex
        self._serials = itertools.count()
        self._forming: dict[Hashable, Group] = {}

    def new_name(self) -> str:
        return f"{self.id}_{next(self._serials)}"

    def join(self, thread: Thread, key: Hashable, size: int, rank: int, name: str) -> Communicator:
        """Those who give the same key form a group."""
        device, group = thread.context.device, self._forming.get(key)
        if group is None or any(each.process.gone for each in group.members.values()):
            group = self._forming[key] = Group(size, self.new_name())
        if group.failure:
            raise AclError(Status.INVALID_PARAM, group.failure, rule=None)
        for other in group.members.values():
            if conflict := _conflict(other, size, rank, device):
                labels = [
                    Label.at(thread.site, f"rank {rank} of {size}, on device {device.index}"),
                    Label.at(other.created_at, f"rank {other.rank} of {group.size}, on device {other.device.index}"),
                ]
                report_mismatch([other], conflict[0], labels, conflict[1])
                raise AclError(Status.INVALID_PARAM, group.failure, rule=None)
        communicator = Communicator(thread, group, rank, device, name)
        communicator.threads.add(thread)
        if group.complete:
            del self._forming[key]
            thread.process.machine.scheduler.wake()
        return communicator


def _conflict(other: Communicator, size: int, rank: int, device: Device) -> tuple[str, str] | None:
    """Why a newcomer cannot be in one group with a member, and the fix."""
    if size != other.group.size:
        return "the ranks disagree on the size of their communicator", "pass the same number of ranks on each"
    if rank == other.rank:
        return f"two callers join a communicator as rank {rank}", "give each a rank of its own"
    if device is other.device:
        help = "set each rank's own device first, with aclrtSetDevice or torch.npu.set_device"
        return f"two ranks of a communicator are on device {device.index}", help
    return None
