"""What each field of a kernel binary's metadata may hold. A checksum only shows that it is as someone wrote it."""

from collections.abc import Callable
from typing import Any

Check = Callable[[Any], bool]


def _below(limit: int) -> Check:
    return lambda value: type(value) is int and 0 <= value < limit


def _flag(value: Any) -> bool:
    return type(value) is bool


def _text(value: Any) -> bool:
    return type(value) is str and "\0" not in value and value.encode(errors="replace").decode() == value


def _list_of(check: Check) -> Check:
    return lambda value: type(value) is list and all(map(check, value))


def _row(*checks: Check) -> Check:
    return lambda value: (
        type(value) is list
        and len(value) == len(checks)
        and all(check(each) for check, each in zip(checks, value, strict=True))
    )


_WORD, _LONG, _ARGUMENT_BYTES = _below(1 << 32), _below(1 << 64), _below(1 << 24)
_CUBE_CORES, _VECTOR_CORES = _below(2), _below(3)
_RECORDS = _list_of(lambda value: type(value) is dict)
_FIELDS: dict[str, Check] = {
    **dict.fromkeys(("name", "signature", "initial"), _text),
    **dict.fromkeys(("automatic_sync", "mixed", "has_threads"), _flag),
    **dict.fromkeys(("arch", "unit", "schedule_mode", "max_threads", "static_bytes", "unreserved_bytes"), _WORD),
    **dict.fromkeys(("kernels", "variables"), _RECORDS),
    "machine": lambda value: type(value) is str and value.isprintable(),
    "images": lambda value: type(value) is dict and all(map(_WORD, value.values())),
    "cube_cores": _CUBE_CORES,
    "vector_cores": _VECTOR_CORES,
    "parameters": _list_of(_row(_ARGUMENT_BYTES, _ARGUMENT_BYTES)),
    "entries": _row(_WORD, _WORD),
    "tiling_keys": _list_of(_LONG),
    "keyed_cores": _list_of(_row(_LONG, _CUBE_CORES, _VECTOR_CORES, _flag)),
    "size": _below(1 << 48),
}


def first_wrong(record: dict[str, Any]) -> str | None:
    """The name of a field that is unknown or holds what it may not, here or in a kernel or variable within."""
    for name, value in record.items():
        if name not in _FIELDS or not _FIELDS[name](value):
            return name
        for inner in value if _FIELDS[name] is _RECORDS else ():
            if (wrong := first_wrong(inner)) is not None:
                return wrong
    return None
