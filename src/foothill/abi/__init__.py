"""The C boundary. A C function is declared once, as the typed Python function that implements it.

Its header line, its exported stub and its marshalling are all derived from the annotations.
"""

import zlib


def id_of(name: str) -> int:
    """Depends on the name alone, so that libraries of another release still ask for the right function."""
    return zlib.crc32(name.encode())
