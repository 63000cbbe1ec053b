"""Python functions that the card calls."""

from __future__ import annotations

import atexit
import ctypes
import itertools
from collections.abc import Callable
from typing import Any

from ._binding import OWN
from ._codecs import require

_C_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_uint64)


class Entry:
    """A C function that leads to `target` until the interpreter ends. A call after that would crash."""

    def __init__(self, target: Callable[[int], object]) -> None:
        self._function = _C_FUNCTION(target)
        self._address: int = ctypes.cast(self._function, ctypes.c_void_p).value or 0
        self._used = self._retired = False
        atexit.register(self._retire)  # at the import, so that it runs after the program's own exit handlers

    def address(self) -> int:
        if self._retired:
            raise RuntimeError("the interpreter is ending, and takes no more callbacks")
        self._used = True
        return self._address

    def _retire(self) -> None:
        if self._used:
            OWN["retire"](self._address)
        self._retired = True


class _Launch:
    """It lives until it has run, and the launch has shown that it is in no graph. These come in either order."""

    def __init__(self, function: Callable[[Any], object], argument: object) -> None:
        self.function = function
        self.argument = argument
        self.token = next(_tokens)
        self._awaited = {"run", "launch"}
        _launches[self.token] = self

    def note(self, *events: str) -> None:
        self._awaited.difference_update(events)
        if not self._awaited:
            _launches.pop(self.token, None)


_tokens = itertools.count(1)
_launches: dict[int, _Launch] = {}


def _run(token: int) -> None:
    launched = _launches[token]
    launched.note("run")
    launched.function(launched.argument)


_entry = Entry(_run)


def launch(function: Callable[[Any], object], argument: object, stream: int, submit: Callable[[int, int], int]) -> int:
    """`submit` gets the C function and its argument, and returns the status."""
    require(function, Callable, "callable", "the callback")
    launched, status = _Launch(function, argument), None
    try:
        status = submit(_entry.address(), launched.token)
    finally:
        if status != 0:
            launched.note("run", "launch")
    if status == 0 and not OWN["records"](stream):
        launched.note("launch")
    return status
