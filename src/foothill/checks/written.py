"""Which bytes of memory have been written: one bit each, shared with the engine."""

from foothill.checks.extent import Extent

_CHUNK_BYTES = 8 << 20  # of memory, looked at in one step
_ONES = b"\xff" * (_CHUNK_BYTES // 8 + 1)
_ZEROS = bytes(len(_ONES))
_REMEMBERED_BYTES, _MAX_REMEMBERED = 1 << 16, 1 << 14


class WrittenBits:
    def __init__(self, bits: memoryview, base: int) -> None:
        """Bit `n % 8` of `bits[n // 8]` stands for the byte at `base + n`."""
        self._bits = bits
        self._base = base
        self._whole: set[Extent] = set()  # large ones that were found written. Kernels only ever set bits.

    def mark(self, extent: Extent) -> None:
        if self._is_whole(extent):
            return
        if extent.axes:
            self.store(extent.start, extent.end, self.load(extent.start, extent.end) | extent.mask())
        else:
            self._fill(extent.start, extent.end)

    def first_unwritten(self, extent: Extent) -> int | None:
        """The lowest address of `extent` that was never written."""
        if self._is_whole(extent):
            return None
        if not extent.axes:
            return self._first_unwritten(extent.start, extent.end)
        missing = extent.mask() & ~self.load(extent.start, extent.end)
        return extent.start + _lowest_bit(missing) if missing else None

    def distrust(self) -> None:
        """For whoever clears bits, or shows others in their place."""
        self._whole.clear()

    def _is_whole(self, extent: Extent) -> bool:
        """Whether all bytes are written from its first to its last."""
        start, end = extent.start, extent.end
        if end - start < _REMEMBERED_BYTES:
            return self._uniform(start, end, _ONES) or self._first_unwritten(start, end) is None
        if extent not in self._whole and self._first_unwritten(start, end) is None:
            if len(self._whole) == _MAX_REMEMBERED:
                self.distrust()
            self._whole.add(extent)
        return extent in self._whole

    def any_written(self, start: int, end: int) -> bool:
        return any(not self._uniform(low, high, _ZEROS) and self.load(low, high) for low, high in _chunks(start, end))

    def copy(self, destination: int, source: int, size: int) -> None:
        """Carries the state of bytes along with a copy of them."""
        if self._first_unwritten(source, source + size) is None:
            self._fill(destination, destination + size)
        else:
            self.store(destination, destination + size, self.load(source, source + size))

    def _first_unwritten(self, start: int, end: int) -> int | None:
        for low, high in _chunks(start, end):
            if not self._uniform(low, high, _ONES):
                missing = ~self.load(low, high) & ((1 << (high - low)) - 1)
                if missing:
                    return low + _lowest_bit(missing)
        return None

    def _covering(self, start: int, end: int) -> slice:
        return slice((start - self._base) // 8, (end - self._base + 7) // 8)

    def _uniform(self, start: int, end: int, pattern: bytes) -> bool:
        """A quick test that also looks at the neighbours which share the first and last byte of bits."""
        return pattern.startswith(self._bits[(start - self._base) // 8 : (end - self._base + 7) // 8])

    def load(self, start: int, end: int) -> int:
        """A number whose bit `n` stands for the byte at `start + n`."""
        word = int.from_bytes(self._bits[self._covering(start, end)], "little")
        return word >> (start - self._base) % 8 & ((1 << (end - start)) - 1)

    def store(self, start: int, end: int, value: int) -> None:
        covering, shift = self._covering(start, end), (start - self._base) % 8
        old = int.from_bytes(self._bits[covering], "little")
        new = old & ~(((1 << (end - start)) - 1) << shift) | value << shift
        self._bits[covering] = new.to_bytes(covering.stop - covering.start, "little")
        if old & ~new:
            self.distrust()

    def _fill(self, start: int, end: int) -> None:
        inner_start = min(end, start + (self._base - start) % 8)
        inner_end = max(inner_start, end - (end - self._base) % 8)
        for low, high in (start, inner_start), (inner_end, end):
            if low < high:
                self.store(low, high, (1 << (high - low)) - 1)
        for low, high in _chunks(inner_start, inner_end):
            self._bits[self._covering(low, high)] = memoryview(_ONES)[: (high - low) // 8]


def _chunks(start: int, end: int) -> list[tuple[int, int]]:
    return [(low, min(end, low + _CHUNK_BYTES)) for low in range(start, end, _CHUNK_BYTES)]


def _lowest_bit(value: int) -> int:
    return (value & -value).bit_length() - 1
