"""The range of addresses that every Foothill process reserves, and what lies where in it.

One sparse shared file backs it. The card and its workers map all of it; clients map only pinned memory,
so that device memory is as inaccessible to them as on a real card.
"""

_TIB = 1 << 40

# Above AddressSanitizer's shadow, and far below where Linux puts programs and libraries.
DEVICE = range(0x1200_0000_0000, 0x1200_0000_0000 + 16 * _TIB)
PINNED = range(DEVICE.stop, DEVICE.stop + 4 * _TIB)
MEMORY = range(DEVICE.start, PINNED.stop)
# One bit for each byte of MEMORY: has it been written?
WRITTEN_BITS = range(MEMORY.stop, MEMORY.stop + len(MEMORY) // 8)
SHARED = range(MEMORY.start, WRITTEN_BITS.stop)
# Handles look like pointers, but nothing is behind them, and none is used twice.
HANDLES = range(SHARED.stop, SHARED.stop + 4 * _TIB)
RESERVED = range(SHARED.start, HANDLES.stop)
