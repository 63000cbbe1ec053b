"""Extents and the written bits, against a plain set of addresses."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from foothill.checks.extent import Extent
from foothill.checks.written import WrittenBits

BASE, SIZE = 4096, 1024

axes = st.lists(st.tuples(st.integers(1, 4), st.integers(-24, 24)), max_size=3)
views = st.tuples(st.integers(BASE + 300, BASE + 600), st.sampled_from([1, 2, 4, 19, 70]), axes)
copies = st.tuples(st.integers(BASE, BASE + 700), st.integers(BASE, BASE + 700), st.integers(1, 200))


def both(first, item_bytes, axes):
    offsets = itertools.product(
        range(item_bytes), *([step * stride for step in range(count)] for count, stride in axes)
    )
    extent = Extent.strided(first, item_bytes, [count for count, _ in axes], [stride for _, stride in axes])
    return extent, {first + sum(parts) for parts in offsets}


@given(views)
def test_an_extent_spans_its_view(view):
    extent, addresses = both(*view)
    assert (extent.start, extent.end) == (min(addresses), max(addresses) + 1)


@given(st.lists(st.tuples(views, copies), max_size=6), views)
def test_marks_and_copies(steps, query):
    bits, written = WrittenBits(memoryview(bytearray(SIZE // 8)), BASE), set()
    for view, (destination, source, size) in steps:
        extent, addresses = both(*view)
        bits.mark(extent)
        written |= addresses
        bits.copy(destination, source, size)
        carried = {destination + offset for offset in range(size) if source + offset in written}
        written = written - set(range(destination, destination + size)) | carried
    assert {address for address in range(BASE, BASE + SIZE) if bits.any_written(address, address + 1)} == written
    extent, addresses = both(*query)
    assert bits.first_unwritten(extent) == min(addresses - written, default=None)


def test_a_large_range_that_was_found_written_is_looked_at_again_after_a_loss():
    size = 1 << 17
    bits, whole = WrittenBits(memoryview(bytearray(size // 4)), 0), Extent(0, size)
    bits.mark(whole)
    assert bits.first_unwritten(whole) is None
    bits.copy(1000, size, 3)
    assert bits.first_unwritten(whole) == 1000
    bits.mark(whole)
    assert bits.first_unwritten(whole) is None
