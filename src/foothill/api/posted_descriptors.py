"""The descriptors that a stub makes and destroys without waiting. abi/posting.py says when it may."""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from foothill.abi.posting import Carried, Posting
from foothill.api.base import Format
from foothill.api.descriptors import NO_SCALARS, acl_meta
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import BoolArray, Descriptor, FloatArray, IntArray, Items, Scalar, Tensor, View
from foothill.runtime.thread import Thread

Words = tuple[Any, ...]

_DATA_TYPES: dict[Any, Any] = {each.value: each for each in DataType}  # a number without a name stays as it is
_FORMATS: dict[Any, Any] = {each.value: each for each in Format}
_SCALAR_BYTES = "".join(  # a C string, by type
    f"\\{DataType(code).bytes_for(1) if code in _DATA_TYPES and code not in NO_SCALARS else 0:o}"
    for code in range(max(DataType) + 1)
)


@lru_cache(maxsize=4096)
def _items(data: bytes, code: str = "q") -> tuple[Any, ...]:
    return struct.unpack(f"{len(data) // struct.calcsize(code)}{code}", data)


def _tensor(thread: Thread, words: Words, dims: bytes, strides: bytes, storage_dims: bytes) -> None:
    _, _, code, _, offset, format, _, _, address = words
    dtype: Any = _DATA_TYPES.get(code, code)
    layout: Any = _FORMATS.get(format, format)
    Tensor(thread, View(dtype, _items(dims), _items(strides), offset, _items(storage_dims), layout, address))


def _scalar(thread: Thread, words: Words, value: bytes, *_: bytes) -> None:
    Scalar(thread, _DATA_TYPES[words[1]], value)


def _array(kind: type[Items[Any]], code: str, thread: Thread, words: Words, values: bytes, *_: bytes) -> None:
    kind(thread, _items(values, code))


def _destroy(kind: type[Descriptor], name: str, thread: Thread, words: Words, *_: bytes) -> None:
    thread.process.handles.find(words[0], kind, name).destroy(thread.site)


def _declare(kind: type[Descriptor], name: str, create: Callable[..., None], arrays: Sequence[Carried]) -> None:
    destroyer = f"aclDestroy{kind.__name__}"
    acl_meta.amend(f"aclCreate{kind.__name__}", posting=Posting(destroyer, create, arrays))
    acl_meta.amend(destroyer, posting=Posting(destroyer, partial(_destroy, kind, name)))


_declare(
    Tensor,
    "tensor",
    _tensor,
    [Carried(0, "viewDimsNum", "8"), Carried(3, "viewDimsNum", "8"), Carried(6, "storageDimsNum", "8")],
)
_declare(
    Scalar,
    "scalar",
    _scalar,
    [Carried(0, "1", f'uint64_t(uint32_t(dataType) <= {max(DataType)} ? "{_SCALAR_BYTES}"[dataType] : 0)')],
)
for _kind, _code in (IntArray, "q"), (FloatArray, "f"), (BoolArray, "?"):
    _declare(_kind, "array", partial(_array, _kind, _code), [Carried(0, "size", "sizeof *value")])
for _name in "TensorList", "ScalarList":
    acl_meta.amend(f"aclCreate{_name}", adopts=True)
