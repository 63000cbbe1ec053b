"""Devices, contexts, streams, events, memory, kernels and callbacks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _binding, _callbacks, _codecs

_derived = _binding.functions(__name__)
globals().update(_derived)

_STREAM_ATTRIBUTES = {
    1: ("failureMode", "failure_mode"),
    2: ("overflowSwitch", "overflow_switch"),
    3: ("userCustomTag", "user_custom_tag"),
}
_exception_callback: Callable[[int], object] | None = None
_exception_entry = _callbacks.Entry(lambda info: _exception_callback and _exception_callback(info))


def launch_callback(fn: Callable[[Any], object], user_data: object, block_type: int, stream: int, /) -> int:
    """The thread that subscribed to the stream calls `fn(user_data)`, from `process_report`."""
    submit = _derived["launch_callback"]
    return _callbacks.launch(fn, user_data, stream, lambda entry, token: submit(entry, token, block_type, stream))


def launch_host_func(stream: int, fn: Callable[[Any], object], args: object, /) -> int:
    """The stream waits while a thread of the runtime, or one that subscribed, calls `fn(args)`."""
    submit = _derived["launch_host_func"]
    return _callbacks.launch(fn, args, stream, lambda entry, token: submit(stream, entry, token))


def set_exception_info_callback(fn: Callable[[int], object] | None = None, /) -> int:
    """`fn(info)` is called when a task fails. None removes it."""
    global _exception_callback
    _codecs.require(fn, (Callable, type(None)), "callable or None", "the callback")
    _exception_callback = fn
    return int(_derived["set_exception_info_callback"](0 if fn is None else _exception_entry.address()))


def get_stream_attribute(stream: int, attribute: int, /) -> tuple[dict[str, Any], int]:
    """The dict holds only the member of the union that `attribute` selects."""
    members, status = _derived["get_stream_attribute"](stream, attribute)
    key, member = _STREAM_ATTRIBUTES.get(attribute, ("reserved", "reserve"))
    return {key: members[member]}, status


def get_primary_ctx_state(device_id: int, /) -> tuple[int, int, int]:
    """Whether it is active, the reserved flags, and the status."""
    active, status = _derived["get_primary_ctx_state"](device_id, 0)
    return active, 0, status


def get_group_count(count: int, /) -> Any:
    """pyACL asks for an argument here, and ignores it."""
    return _derived["get_group_count"]()


def set_memcpy_desc(desc: int, kind: int, src_addr: int, dst_addr: int, count: int, config: int, /) -> tuple[int, int]:
    return desc, _derived["set_memcpy_desc"](desc, kind, src_addr, dst_addr, count, config)
