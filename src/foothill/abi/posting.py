"""Functions whose stubs need not wait for the card, since they can see that a call will succeed.

A framework makes and destroys several descriptors for each operator. The stub picks the handle, copies the arrays, and
returns. Anything unusual, such as a bad pointer or a stale handle, becomes an ordinary call and gets its error.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from foothill.runtime.thread import Thread


class Carried(NamedTuple):
    """An array behind a parameter. Its length and the size of its items are C expressions; a size of 0 is unusual."""

    parameter: int
    length: str
    item_bytes: str


class Posting(NamedTuple):
    """Of a function that creates a handle, or else of the one that destroys it."""

    destroyer: str
    # Stands for the function's handler, and has nothing to refuse. It gets the raw arguments and the arrays' bytes.
    apply: Callable[[Thread, tuple[Any, ...], bytes, bytes, bytes], object]
    arrays: Sequence[Carried] = ()
