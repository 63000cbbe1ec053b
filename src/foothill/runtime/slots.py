"""Hands out addresses so that overruns and stale pointers hit nothing else."""

import os
from bisect import bisect_right
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Generic, TypeVar

from foothill.errors import AclError
from foothill.status import Status

GRANULE = 8 * os.sysconf("SC_PAGE_SIZE")  # the memory whose written bits fill one page
_QUARANTINE_SLOTS = 1024  # of each size; freed addresses stay unused for so long, to expose stale pointers
_QUARANTINE_BYTES = 1 << 36

T = TypeVar("T")


@dataclass(eq=False)
class Slot(Generic[T]):
    """Room for one thing in its middle half. The rest keeps overruns off the neighbours."""

    start: int
    span: int
    content: T | None = None

    @property
    def middle(self) -> int:
        return self.start + self.span // 4


class Slots(Generic[T]):
    """Cuts a range of addresses into slots whose sizes are powers of two."""

    def __init__(self, addresses: range) -> None:
        self._addresses = addresses
        self._slots: list[Slot[T]] = []
        self._starts: list[int] = []
        self._end = addresses.start  # of the last slot
        self._freed: defaultdict[int, deque[Slot[T]]] = defaultdict(deque)

    def take(self, capacity: int) -> Slot[T]:
        span = max(GRANULE, 2 << (capacity - 1).bit_length())
        freed = self._freed[span]
        fits = self._end + span <= self._addresses.stop
        if freed and (not fits or len(freed) > min(_QUARANTINE_SLOTS, _QUARANTINE_BYTES // span)):
            freed[0].content = None
            return freed.popleft()
        if not fits:
            raise AclError(Status.RT_MEMORY_ALLOCATION, "the card has run out of addresses")
        self._slots.append(Slot(self._end, span))
        self._starts.append(self._end)
        self._end += span
        return self._slots[-1]

    def give_back(self, address: int) -> None:
        slot = self.at(address)
        self._freed[slot.span].append(slot)

    def at(self, address: int) -> Slot[T]:
        """The slot of an address that was handed out."""
        return self._slots[bisect_right(self._starts, address) - 1]

    def find(self, address: int) -> T | None:
        if self._addresses.start <= address < self._end:
            return self._slots[bisect_right(self._starts, address) - 1].content
        return None
