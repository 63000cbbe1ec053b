"""Where the ranks' calls of one collective, or a send and its receive, come together and are compared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from foothill.checks.clocks import Moment
from foothill.findings.finding import Label
from foothill.findings.site import Site
from foothill.runtime.communicator import Communicator, named, report_mismatch
from foothill.runtime.payload import Buffer, Payload, Reduction


@dataclass(frozen=True)
class Call:
    """One rank's share in an operation, whose parties each have a seat.

    In a collective the seats are the ranks. In a transfer the sender has seat 0, and the receiver seat 1.
    """

    communicator: Communicator
    site: Site
    terms: str  # what all parties must agree on, in words
    sends: Mapping[int, Buffer] = field(default_factory=dict)  # by the other party's seat
    receives: Mapping[int, Buffer] = field(default_factory=dict)
    reduction: Reduction | None = None  # of all that is received, into its one buffer
    pair: tuple[int, int] | None = None  # the ranks of a transfer

    @property
    def seat(self) -> int:
        return int(not self.sends) if self.pair else self.communicator.rank

    @property
    def action(self) -> str:
        if self.pair is None:
            return self.terms
        sender, receiver = self.pair
        return (
            f"a send of {self.terms} to rank {receiver}"
            if self.sends
            else f"a receive of {self.terms} from rank {sender}"
        )


class Arrival(NamedTuple):
    moment: Moment  # of the party's stream, just before the call
    payloads: Mapping[int, Payload]  # by the receiver's seat


class Meeting:
    def __init__(self, call: Call, key: Hashable) -> None:
        self.group = call.communicator.group
        self.calls: dict[int, Call] = {}
        self.arrivals: dict[int, Arrival] = {}
        self.agreed = False
        self._ranks: Sequence[int] = call.pair or range(self.group.size)
        self._key = key

    @classmethod
    def book(cls, call: Call) -> Meeting:
        """Calls meet in the order in which each rank's host issued them, whichever streams they are on."""
        key = call.pair, call.communicator.count_call((call.pair, call.seat))
        meeting = call.communicator.group.meetings.setdefault(key, cls(call, key))
        meeting.calls[call.seat] = call
        return meeting

    def absent(self) -> Iterator[tuple[int, Communicator]]:
        return ((seat, self.group.member(rank)) for seat, rank in enumerate(self._ranks) if seat not in self.arrivals)

    def arrive(self, seat: int, arrival: Arrival) -> None:
        self.arrivals[seat] = arrival
        if self.group.failure:
            self.group.meetings.pop(self._key, None)
        elif len(self.arrivals) < len(self._ranks):
            self.review()
        else:
            del self.group.meetings[self._key]
            self.agreed = self._terms_agree() and self._sizes_agree()

    def review(self) -> None:
        """Reports if those who have arrived wait for a rank that can no longer come."""
        waiting = [self.calls[seat] for seat in sorted(self.arrivals) if not self.calls[seat].communicator.process.gone]
        for seat, member in self.absent() if waiting and not self.group.failure else ():
            labels = _labels(waiting, "waiting in ")
            if member.destroyed_at and seat not in self.calls:
                deed = "destroyed its communicator"
                labels.append(Label.at(member.destroyed_at, f"rank {member} destroys it"))
            elif member.process.gone:
                deed = "exited"
            else:
                continue
            title = f"{waiting[0].site.callee} waits for rank {member}, which has {deed}"
            help = "make the call on every rank that it involves, and synchronize before a rank leaves"
            report_mismatch([call.communicator for call in waiting], title, labels, help)
            return

    def _terms_agree(self) -> bool:
        votes = Counter(call.terms for call in self.calls.values())
        if len(votes) == 1:
            return True
        calls = sorted(self.calls.values(), key=lambda call: (votes[call.terms], -call.seat))  # the odd one first
        odd, usual = calls[0], next(call for call in reversed(calls) if call.terms != calls[0].terms)
        title = f"rank {odd.communicator} has {odd.action} where rank {usual.communicator} has {usual.action}"
        help = "give a send and its receive the same count and type" if odd.pair else ""
        report_mismatch([call.communicator for call in calls], title, _labels(calls), help)
        return False

    def _sizes_agree(self) -> bool:
        """For collectives in which each rank gives counts of its own."""
        for seat, receiver in sorted(self.calls.items()):
            for source, expected in receiver.receives.items():
                sender = self.calls[source]
                if (sent := sender.sends[seat]).size != expected.size:
                    one, other = sender.communicator, receiver.communicator
                    title = (
                        f"in {receiver.site.callee}, rank {one} sends {sent} to rank {other}, which expects {expected}"
                    )
                    labels = (
                        Label.at(receiver.site, f"rank {other} receives"),
                        Label.at(sender.site, f"rank {one} sends"),
                    )
                    report_mismatch(
                        [one, other], title, labels, "make each count that is sent the one that is expected"
                    )
                    return False
        return True


def _labels(calls: Sequence[Call], prefix: str = "") -> list[Label]:
    """One for all ranks that do the same at the same line."""
    ranks: dict[Label, list[Communicator]] = {}
    for call in calls:
        ranks.setdefault(Label.at(call.site, prefix + call.action), []).append(call.communicator)
    return [
        Label(label.location, f"{named(sorted(members, key=lambda each: each.rank))}: {label.text}")
        for label, members in ranks.items()
    ]
