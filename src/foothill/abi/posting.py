"""Functions whose stubs need not wait for the card, since they can see that a call will succeed.

A framework makes and destroys several descriptors for each operator. The stub picks the handle, copies the arrays, and
returns. Anything unusual, such as a bad pointer or a stale handle, becomes an ordinary call and gets its error.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple


class Carried(NamedTuple):
    """An array behind a parameter. Its length and the size of its items are C expressions; a size of 0 is unusual."""

    parameter: int
    length: str
    item_bytes: str


class Posting(NamedTuple):
    """Of a function that creates a handle, or else of the one that destroys it."""

    destroyer: str
    arrays: Sequence[Carried] = ()

    def by_address(self, words: bytes, contents: Sequence[bytes]) -> dict[int, bytes]:
        """Where two arrays begin at one address, the longer stands for both."""
        found: dict[int, bytes] = {}
        for array, content in zip(self.arrays, contents, strict=False):
            (address,) = struct.unpack_from("<Q", words, 8 * array.parameter)
            found[address] = max(content, found.get(address, b""))
        return found
