"""Checks Python values against C types, and lays them out. Nothing is truncated or filled in silently."""

import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from foothill.python_api.c_types import DType

# Gives the address of an array, for a pointer of this name.
Addresser = Callable[[object, str], int]


def bind(
    callee: str, names: Sequence[str], given: Sequence[Any], named: Mapping[str, Any], optional: Collection[str] = ()
) -> list[Any]:
    """The arguments of a call, in the order of its parameters."""
    bound = dict(zip(names, given, strict=False))
    if len(given) > len(names):
        problem = f"takes {len(names)} arguments, not {len(given)}"
    elif unknown := [name for name in named if name not in names]:
        problem = f"has no parameter `{unknown[0]}`"
    elif twice := [name for name in named if name in bound]:
        problem = f"got `{twice[0]}` twice"
    elif missing := [name for name in names if name not in {*bound, *named, *optional}]:
        problem = f"lacks `{missing[0]}`"
    else:
        return [{**bound, **named}.get(name) for name in names]
    raise TypeError(f"{callee}({', '.join(names)}) {problem}")


def fields_of(value: object) -> Mapping[str, Any] | None:
    """Of a dict or a NumPy record."""
    if isinstance(value, np.void | np.ndarray) and value.dtype.names and value.shape == ():
        return {name: value[name] for name in value.dtype.names}
    return value if isinstance(value, Mapping) else None


def pack(value: Any, dtype: DType, name: str, address_of: Addresser) -> bytes:
    if dtype.metadata:
        return np.uint64(0 if value is None else address_of(value, name)).tobytes()
    if dtype.subdtype:
        return _pack_items(value, *dtype.subdtype, name, address_of)
    if dtype.type is not np.void:
        return pack_number(value, dtype, name)
    if isinstance(value, bytes) and len(value) == dtype.itemsize:
        return value
    given = fields_of(value)
    if given is None or dtype.fields is None:
        wanted = "a dict, a NumPy record or " if dtype.fields else ""
        raise TypeError(f"`{name}` must be {wanted}{dtype.itemsize} bytes")
    if given.keys() != dtype.fields.keys():
        unknown, missing = given.keys() - dtype.fields, dtype.fields.keys() - given
        problem = f"has no field `{min(map(str, unknown))}`" if unknown else f"lacks the field `{min(missing)}`"
        raise TypeError(f"`{name}` {problem}; its struct has {', '.join(dtype.fields)}")
    data = bytearray(dtype.itemsize)
    for field, (kind, offset, *_) in dtype.fields.items():
        data[offset : offset + kind.itemsize] = pack(given[field], kind, f"{name}.{field}", address_of)
    return bytes(data)


def _pack_items(items: Any, item: DType, shape: tuple[int, ...], name: str, address_of: Addresser) -> bytes:
    if not shape:
        return pack(items, item, name, address_of)
    if not (isinstance(items, Sequence) or np.ndim(items)) or len(items) != shape[0]:
        raise TypeError(f"`{name}` must be a sequence of {shape[0]} items")
    return b"".join(_pack_items(each, item, shape[1:], f"{name}[{at}]", address_of) for at, each in enumerate(items))


def pack_number(value: Any, dtype: DType, name: str) -> bytes:
    number = value.item() if isinstance(value, np.generic) else value
    whole = dtype.kind in "biu"
    if not isinstance(number, numbers.Integral if whole else numbers.Real):
        raise TypeError(f"`{name}` is {dtype}, and so cannot be {value!r}")
    if whole:
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not least <= value <= most:
            raise OverflowError(f"`{name}` is {dtype}, which cannot hold {number}")
    return np.array(number, dtype).tobytes()
