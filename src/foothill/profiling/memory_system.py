"""What all cores share: L2, and the memory behind it. Each serves one copy after another, as they come."""

from collections import OrderedDict

import numpy as np

from foothill.chips import Chip
from foothill.chips.rates import Rates
from foothill.engine.hardware import Memory
from foothill.engine.log import Log
from foothill.profiling.costs import Costs


class MemorySystem:
    """L2 starts empty. It keeps whole copies, so a hit needs an earlier copy with the same first byte and size."""

    def __init__(self, log: Log, costs: Costs, chip: Chip, rates: Rates) -> None:
        entries, gigahertz = log.entries, chip.megahertz / 1000
        self._l2_cycles_per_byte = gigahertz / rates.l2_gigabytes_per_second
        self._memory_cycles_per_byte = gigahertz / rates.memory_gigabytes_per_second
        self._missed_cycles_per_byte = 1 / rates.missed_bytes_per_cycle
        self._l2_free_at = self._memory_free_at = 0.0
        self.memory_cycles = 0.0  # for which the memory has been busy
        self._held: OrderedDict[int, int] = OrderedDict()  # the bytes of each, the least recently used first
        self._room = chip.l2_bytes

        # The addresses are below 2^46, and two sizes at one address seldom agree in their lowest 18 bits.
        keys = entries["global_address"] << 18 | entries["bytes"] & (1 << 18) - 1
        writes, cached = entries["destination"] == Memory.GM, (entries["bypasses_l2"] == 0) & (costs.traffic_bytes > 0)
        _, firsts = np.unique(keys[cached], return_index=True)
        self._keeps_writes = entries["bytes"][cached][firsts].sum() <= chip.l2_bytes  # or else they push others out
        self._keys, self._writes, self._cached = keys.data, writes.data, cached.data
        self._bytes, self._traffic = np.ascontiguousarray(entries["bytes"]).data, costs.traffic_bytes.data

    def end_of(self, index: int, start: float, own_cycles: float) -> float:
        """When a copy that begins at `start` has moved its last byte. Calls come in the order of their starts."""
        traffic, writes = self._traffic[index], self._writes[index]
        self._l2_free_at = max(self._l2_free_at, start) + traffic * self._l2_cycles_per_byte
        end = max(start + own_cycles, self._l2_free_at)
        if self._cached[index]:
            was_held = self._hold(self._keys[index], self._bytes[index])
            if was_held or (writes and self._keeps_writes):
                return end
        self.memory_cycles += (cycles := traffic * self._memory_cycles_per_byte)
        self._memory_free_at = max(self._memory_free_at, start) + cycles
        return max(end, self._memory_free_at, 0 if writes else start + traffic * self._missed_cycles_per_byte)

    def _hold(self, key: int, size: int) -> bool:
        if key in self._held:
            self._held.move_to_end(key)
            return True
        self._held[key] = size
        self._room -= size
        while self._room < 0:
            self._room += self._held.popitem(last=False)[1]
        return False
