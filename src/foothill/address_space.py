"""The range of addresses that every Foothill process reserves, and what lies where in it.

One sparse shared file backs it. The card and its workers map all of it; clients map only pinned memory,
so that device memory is as inaccessible to them as on a real card.
"""

from foothill import system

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


def bits_of(address: int) -> int:
    """Where the written bit of a byte is."""
    return WRITTEN_BITS.start + (address - MEMORY.start) // 8


def alias(address: int, size: int, source: int, fd: int) -> None:
    """Shows the bytes of `source`, and their written bits, at `address`. The same two addresses undo that."""
    system.remap_shared(address, size, fd, source - SHARED.start)
    system.remap_shared(bits_of(address), size // 8, fd, bits_of(source) - SHARED.start)
