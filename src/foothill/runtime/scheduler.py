"""Who runs when.

Each busy stream has a thread, and streams really overlap. So that even a racy program gives the same
results on every run, tasks that share an allocation take turns in the order of their submission.
"""

import itertools
import os
import threading
import time
import traceback
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

# A task gives up its turn-taking after so long, since the earlier one may be polling for its result.
_PATIENCE_SECONDS = 2.0
_MAX_BUSY_STREAMS = 1 << 15


class Stored(Protocol):
    """An allocation. Mappings and imports of one storage stand in one line."""

    @property
    def storage(self) -> Hashable: ...


@dataclass(eq=False)
class Ticket:
    """A task's place in the line for each storage that it uses."""

    order: int
    claims: Collection[Hashable]
    excused: bool = False


@dataclass(eq=False)
class _Waiter:
    condition: Callable[[], object]
    working: bool
    gate: threading.Lock = field(default_factory=threading.Lock)


class _Role(threading.local):
    working = False


class Scheduler:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._threads = ThreadPoolExecutor(_MAX_BUSY_STREAMS, "stream")
        self._role = _Role()
        self._working = 0  # threads that are performing tasks, and not waiting
        self._waiters: dict[_Waiter, None] = {}
        self._order = itertools.count()
        self._lines: dict[Hashable, OrderedDict[Ticket, None]] = {}
        self._held: set[Ticket] = set()

    @property
    def stalled(self) -> bool:
        """True if no task will finish until the host acts."""
        return self._working == 0 and not self._held

    def spawn(self, work: Callable[[], None]) -> None:
        """Runs `work` on another thread, under the lock."""

        def run() -> None:
            try:
                with self.lock, self.working():
                    self._working -= 1
                    work()
            except BaseException:  # a fault of ours; its stream would never finish, so the card ends
                traceback.print_exc()
                os._exit(1)

        self._working += 1  # counted from now, not from when the thread gets the lock
        self._threads.submit(run)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Marks the calling thread as one that performs tasks."""
        self._working += 1
        self._role.working = True
        try:
            yield
        finally:
            self._role.working = False
            self._working -= 1
            self.wake()

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()

    def wait_until(self, condition: Callable[[], object], timeout: float | None = None, *, busy: bool = False) -> bool:
        """Sleeps until `condition` holds, or `timeout` seconds pass. Whoever changes it calls `wake`.

        A task is `busy` if what it waits for is already under way elsewhere.
        """
        deadline = None if timeout is None else time.monotonic() + timeout
        while not condition():
            remaining = -1 if deadline is None else deadline - time.monotonic()
            if deadline is not None and remaining <= 0:
                return False
            waiter = _Waiter(condition, self._role.working and not busy)
            waiter.gate.acquire()
            self._waiters[waiter] = None
            if waiter.working:
                self._working -= 1
                self.wake()
            with self.unlocked():
                waiter.gate.acquire(timeout=min(remaining, threading.TIMEOUT_MAX))
            if waiter in self._waiters:
                self._resume(waiter)
        return True

    def wake(self) -> None:
        for waiter in [waiter for waiter in self._waiters if waiter.condition()]:
            self._resume(waiter)
        if self._working == 0 and (held := [ticket for ticket in self._held if not ticket.excused]):
            # What the held tasks wait for is itself blocked, so the oldest of them goes ahead.
            min(held, key=lambda ticket: ticket.order).excused = True
            self.wake()

    def _resume(self, waiter: _Waiter) -> None:
        del self._waiters[waiter]
        self._working += waiter.working
        waiter.gate.release()

    def claim(self, allocations: Collection[Stored]) -> Ticket:
        ticket = Ticket(next(self._order), {allocation.storage for allocation in allocations})
        for storage in ticket.claims:
            self._lines.setdefault(storage, OrderedDict())[ticket] = None
        return ticket

    def await_turn(self, ticket: Ticket) -> None:
        def is_next() -> bool:
            return ticket.excused or all(next(iter(self._lines[claim])) is ticket for claim in ticket.claims)

        self._held.add(ticket)
        self.wait_until(is_next, _PATIENCE_SECONDS)
        self._held.remove(ticket)

    def release(self, ticket: Ticket) -> None:
        for storage in ticket.claims:
            del self._lines[storage][ticket]
            if not self._lines[storage]:
                del self._lines[storage]

    @contextmanager
    def turn(self, allocations: Collection[Stored]) -> Iterator[None]:
        """Lets a host thread use allocations after the tasks that were submitted before."""
        ticket = self.claim(allocations)
        with self.working():
            try:
                self.await_turn(ticket)
                yield
            finally:
                self.release(ticket)
