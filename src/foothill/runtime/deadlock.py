"""Looks at streams that are all waiting: a closed cycle is a finding, and anything else only a note."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site, locate
from foothill.runtime import exchange
from foothill.runtime.lane import Lane
from foothill.runtime.order import Order

if TYPE_CHECKING:
    from foothill.runtime.process import Process


def break_cycles(process: Process, host_site: Site) -> None:
    """Reports streams whose signals are all queued behind each other's waits, and fails those waits."""
    order = process.machine.part(Order)
    blocked = order.blocked
    # torch-npu gives every wait for an event a time-out of half an hour, which must not hide a cycle of ranks.
    waits = [task for lane in _in_cycles(order, blocked) for task in blocked[lane]]
    if collectives := [task for task in waits if isinstance(task, exchange.Finish)]:
        exchange.report_cycle(collectives)  # their failure releases the rest
        return
    stuck = _in_cycles(order, [lane for lane, tasks in blocked.items() if not any(task.timeout for task in tasks)])
    if not any(lane.process is process for lane in stuck):
        return
    sites = sorted((task.site for lane in stuck for task in blocked[lane]), key=lambda site: locate(site).line)
    first, *others = (Label.at(site, "waits for a signal that is queued behind a wait") for site in sites)
    title = "streams wait for each other in a closed cycle" if others else "a stream waits for its own later signal"
    help = "submit each signal before the wait that would hold it back"
    process.report(
        Finding(rules.DEADLOCK, title, first, tuple(others), (Label.at(host_site, "the host waits"),), help=help)
    )
    for lane in stuck:
        lane.deadlocked = True
    process.machine.scheduler.wake()


def _in_cycles(order: Order, suspects: Iterable[Lane]) -> set[Lane]:
    blocked = order.blocked
    provided = {lane: {part.provides for task in lane.queued() for part in task.parts()} - {None} for lane in blocked}
    for thread, (lane, released) in order.blocked_hosts.items():
        if lane in blocked and not released():
            provided[lane].add(thread)

    def providers(need: Hashable) -> set[Lane]:
        """None of them is running, or the card would not be stalled."""
        return {lane for lane in blocked if need in provided[lane]}

    needs = {lane: [[providers(need) for need in task.needs()] for task in blocked[lane]] for lane in suspects}
    stuck = set(needs)

    def holders(lane: Lane) -> list[set[Lane]]:
        """For each task, the stuck streams that keep it from one of its needs."""
        return [{other for others in task if others <= stuck for other in others} for task in needs[lane]]

    while hopeful := {lane for lane in stuck if not all(holders(lane))}:
        stuck -= hopeful
    held_by = {lane: set().union(*holders(lane)) for lane in stuck}
    while bystanders := stuck - {other for lane in stuck for other in held_by[lane]}:
        stuck -= bystanders  # they wait for the cycle, and are not part of it
    return stuck


def note_long_wait(process: Process, host_site: Site) -> None:
    blocked = process.machine.part(Order).blocked
    waits = [task.site for lane in blocked if lane.process is process for task in blocked[lane] if not task.timeout]
    if waits:
        places = ", ".join(dict.fromkeys(map(_describe, waits)))
        process.reporter.say(f"foothill: note: {_describe(host_site)} still waits, and nothing has released {places}")


def _describe(site: Site) -> str:
    location = locate(site)
    return f"{site.callee} at {location.path}:{location.line}" if location.line else site.callee
