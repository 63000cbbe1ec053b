"""What all cores share: L2, and the memory behind it. Each serves one copy after another, as they come."""

from collections import OrderedDict

import numpy as np
from numpy.typing import NDArray

from foothill.chips import Chip
from foothill.chips.rates import Rates
from foothill.engine.hardware import Memory
from foothill.engine.log import Log
from foothill.profiling.costs import Costs, numbers


class MemorySystem:
    """L2 starts empty. It keeps whole copies, so a hit needs an earlier copy with the same first byte and size."""

    def __init__(self, log: Log, costs: Costs, chip: Chip, rates: Rates) -> None:
        self.memory_cycles = 0.0  # for which the memory has been busy
        self._l2_free_at = self._memory_free_at = 0.0
        self._held: OrderedDict[int, int] = OrderedDict()  # the bytes of each, the least recently used first
        self._room = chip.l2_bytes
        self._in_use_until: dict[int, float] = {}  # of the copies that bypass L2
        self._contention = rates.same_address_factor

        entries, traffic, gigahertz = log.entries, costs.traffic_bytes, chip.megahertz / 1000
        sizes, pieces = entries["bytes"].astype(np.int64), entries["pieces"].astype(np.int64)
        writes, cached = entries["destination"] == Memory.GM, entries["bypasses_l2"] == 0
        # The addresses are below 2^46, and two sizes at one address seldom agree in their lowest 18 bits.
        keys = entries["global_address"] << 18 | entries["bytes"] & (1 << 18) - 1

        def distinct_bytes(chosen: NDArray[np.bool_]) -> int:
            return int(sizes[chosen][np.unique(keys[chosen], return_index=True)[1]].sum())

        # What is written reaches the memory only as far as L2 overflows.
        overflow = distinct_bytes(cached & (traffic > 0)) - chip.l2_bytes
        evicted = min(max(overflow / max(distinct_bytes(cached & writes), 1), 0), 1)
        missed = np.where(
            cached, traffic * np.where(writes, evicted, 1), np.maximum(traffic, pieces * rates.uncached_piece_bytes)
        )
        alone = np.maximum(traffic / rates.missed_bytes_per_cycle, pieces * rates.missed_piece_cycles) * ~writes

        self._keys, self._sizes, self._cached, self._missed_alone = numbers(keys, sizes, cached, alone)
        self._in_l2, self._in_memory = numbers(
            traffic * (gigahertz / rates.l2_gigabytes_per_second),
            missed * (gigahertz / rates.memory_gigabytes_per_second),
        )

    def end_of(self, index: int, start: float, own_cycles: float) -> float:
        """When a copy that begins at `start` has moved its last byte. Calls come in the order of their starts."""
        key, cached, cycles = self._keys[index], self._cached[index], self._in_memory[index]
        self._l2_free_at = max(self._l2_free_at, start) + self._in_l2[index]
        end: float = max(start + own_cycles, self._l2_free_at)
        if cached and (self._hold(key, self._sizes[index]) or not cycles):
            return end
        if self._in_use_until.get(key, 0) > start:
            cycles *= self._contention
        self.memory_cycles += cycles
        self._memory_free_at = max(self._memory_free_at, start) + cycles
        end = max(end, self._memory_free_at, start + self._missed_alone[index])
        if not cached:
            self._in_use_until[key] = end
        return end

    def _hold(self, key: int, size: int) -> bool:
        """Whether L2 had it already."""
        if key in self._held:
            self._held.move_to_end(key)
            return True
        self._held[key] = size
        self._room -= size
        while self._room < 0:
            self._room += self._held.popitem(last=False)[1]
        return False
