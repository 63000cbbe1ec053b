"""Who runs when.

Each busy stream has a thread, and streams really overlap. Only a brief task may run on the thread of its caller.
So that even a racy program gives the same results on every run, tasks that share an allocation take turns in the order
of their submission.
"""

import itertools
import os
import threading
import time
import traceback
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import NoReturn, Protocol

# A task gives up its turn-taking after so long, since the earlier one may be polling for its result.
_PATIENCE_SECONDS = 2.0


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
    deferred: Callable[[bool], None] | None = None


class _Unlocked:
    def __init__(self, lock: threading.Lock, before: Callable[[], None]) -> None:
        self._lock = lock
        self._before = before

    def __enter__(self) -> None:
        self._before()
        self._lock.release()

    def __exit__(self, *exception: object) -> None:
        self._lock.acquire()


class Scheduler:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._unlocked = _Unlocked(self.lock, self._hand_over)
        self._errands: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._spare_threads = 0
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
        self._working += 1  # counted from now, not from when the thread gets the lock
        self._errands.put(work)
        if self._spare_threads:
            self._spare_threads -= 1
        else:
            threading.Thread(target=self._run_errands, name="stream", daemon=True).start()

    def defer(self, work: Callable[[bool], None]) -> None:
        """For work that is too brief to be worth another thread: this one does it when it has answered its client.

        If it has to wait before that, `work` is spawned after all. Its argument says whether it is on this thread.
        """
        self._hand_over()
        self._working += 1
        self._role.deferred = work

    def catch_up(self) -> None:
        """Does this thread's deferred work. It takes the lock."""
        if work := self._role.deferred:
            self._role.deferred = None
            with self.lock:
                self._work(work, True)

    def _hand_over(self) -> None:
        if work := self._role.deferred:
            self._role.deferred = None
            self._working -= 1
            self.spawn(partial(work, False))

    def _run_errands(self) -> NoReturn:
        while True:
            work = self._errands.get()
            with self.lock:
                self._work(work)
                self._spare_threads += 1
            del work

    def _work(self, work: Callable[..., None], *arguments: object) -> None:
        self._role.working = True
        try:
            work(*arguments)
        except BaseException:  # a fault of ours; its stream would never finish, so the card ends
            traceback.print_exc()
            os._exit(1)
        self._stop_working()

    def _stop_working(self) -> None:
        self._role.working = False
        self._working -= 1
        self.wake()

    def unlocked(self) -> AbstractContextManager[None]:
        return self._unlocked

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
        if self._waiters:
            for waiter in [waiter for waiter in self._waiters if waiter.condition()]:
                self._resume(waiter)
        if self._held and self._working == 0 and (held := [ticket for ticket in self._held if not ticket.excused]):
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

    def is_next(self, ticket: Ticket) -> bool:
        return ticket.excused or all(next(iter(self._lines[claim])) is ticket for claim in ticket.claims)

    def await_turn(self, ticket: Ticket) -> None:
        if not self.is_next(ticket):
            self._held.add(ticket)
            self.wait_until(partial(self.is_next, ticket), _PATIENCE_SECONDS)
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
        self._working += 1
        self._role.working = True
        try:
            self.await_turn(ticket)
            yield
        finally:
            self.release(ticket)
            self._stop_working()
