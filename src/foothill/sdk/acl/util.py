"""Addresses of Python's buffers, buffers at addresses, and threads."""

from __future__ import annotations

import ctypes
import errno
import math
import threading
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from ._binding import OWN
from ._codecs import ADDRESS, require

_NUMPY_CODES = dict(enumerate("?bBhHiIlLqQfdgFDG")) | {23: "e"}  # by NumPy's type numbers


def bytes_to_ptr(data: bytes, /) -> int:
    """The address is good for as long as you keep `data`."""
    if not isinstance(data, bytes):
        raise ValueError(f"acl.util.bytes_to_ptr needs bytes, not {type(data).__name__}")
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0


def ptr_to_bytes(ptr: int, size: int, /) -> bytes:
    """A copy of host memory."""
    return bytes(_view(ptr, size, "acl.util.ptr_to_bytes"))


def numpy_to_ptr(array: Any, /) -> int:
    """The address is good for as long as you keep `array`."""
    _require_array(array, "acl.util.numpy_to_ptr")
    if not array.flags.c_contiguous:
        warnings.warn("the array is not contiguous; use acl.util.numpy_contiguous_to_ptr", stacklevel=2)
    return int(array.ctypes.data)


def numpy_contiguous_to_ptr(array: Any, /) -> tuple[int, Any]:
    """The address of the array or of a contiguous copy, and that array, which you must keep."""
    _require_array(array, "acl.util.numpy_contiguous_to_ptr")
    contiguous = array if array.flags.c_contiguous else array.copy()
    return contiguous.ctypes.data, contiguous


def ptr_to_numpy(ptr: int, shape: tuple[int, ...], type_number: int, /) -> Any:
    """A view of host memory. `type_number` is the `num` of a NumPy dtype."""
    import numpy as np

    name = "acl.util.ptr_to_numpy"
    if not isinstance(shape, tuple):
        raise ValueError(f"{name}: shape must be a tuple, not {type(shape).__name__}")
    if type_number not in _NUMPY_CODES:
        raise ValueError(f"{name}: {type_number!r} is not the number of a numeric type of NumPy")
    dtype = np.dtype(_NUMPY_CODES[type_number])
    count = math.prod(ADDRESS.check(length, f"{name}: each length") for length in shape)
    return np.ndarray(shape, dtype, _view(ptr, count * dtype.itemsize, name))


def _require_array(array: object, name: str) -> None:
    import numpy as np

    if not isinstance(array, np.ndarray):
        raise ValueError(f"{name} needs an ndarray, not {type(array).__name__}")


def _view(ptr: int, size: int, name: str) -> Any:
    ptr, size = ADDRESS.check(ptr, f"{name}: ptr"), ADDRESS.check(size, f"{name}: size")
    if size and OWN["view"](ptr, size) != 0:
        raise ValueError(f"{name}: the {size} bytes at {ptr:#x} are not in host memory")
    return (ctypes.c_char * size).from_address(ptr) if size else bytearray()


class _Thread(threading.Thread):
    """Like a thread that C started, it does not keep the program alive, and its id is its own until it is joined."""

    def __init__(self, work: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self.error: Exception | None = None
        self.joined = threading.Event()
        self._work = work

    def run(self) -> None:
        try:
            self._work()
        except Exception as error:
            self.error = error
            traceback.print_exc()
        self.joined.wait()


_threads: dict[int, _Thread] = {}


def start_thread(fn: Callable[..., object], args: object, /) -> tuple[int, int]:
    """Runs `fn(args)`, or `fn()` for None. Returns the id that `acl.rt.subscribe_report` takes, and 0."""
    require(fn, Callable, "callable", "acl.util.start_thread: fn")
    thread = _Thread(fn if args is None else lambda: fn(args))
    thread.start()
    thread_id = thread.ident or 0
    _threads[thread_id] = thread
    return thread_id, 0


def stop_thread(thread_id: int, /) -> int:
    """Waits for the thread to end. If its function raised, this raises RuntimeError."""
    thread = _threads.pop(ADDRESS.check(thread_id, "acl.util.stop_thread: thread_id"), None)
    if thread is None:
        return errno.ESRCH
    thread.joined.set()
    thread.join()
    if thread.error:
        raise RuntimeError(f"the thread failed with {thread.error!r}") from thread.error
    return 0
