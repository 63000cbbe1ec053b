"""The built-in operators, called as their declarations say."""

import contextlib
import ctypes
import difflib
import functools
import re
import sys
import typing
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from foothill.card.link import Argument, new_word, word_at
from foothill.operators import families
from foothill.operators import operator as declared
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import FORMAT_ND
from foothill.operators.operands import Number, Output
from foothill.operators.operator import OPERATORS, Operator
from foothill.python_api import arrays, values
from foothill.python_api.arrays import Array
from foothill.python_api.streams import Work
from foothill.status import Status

_ATTRIBUTES: dict[Any, str] = {
    bool: "?",
    int: "i8",
    float: "f8",
    declared.Int8: "i1",
    declared.Int32: "i4",
    declared.Uint32: "u4",
    declared.Uint64: "u8",
    declared.Float32: "f4",
}
_LISTS: dict[Any, tuple[str, str]] = {
    declared.Ints: ("IntArray", "i8"),
    declared.Floats: ("FloatArray", "f4"),
    declared.Bools: ("BoolArray", "?"),
}
_DATA_TYPES = {each.numpy_name: each for each in DataType if each.numpy_name and not each.is_packed}


class Operators:
    """`card.ops.Add(x, y, 1, out)` queues aclnnAdd on the current stream, and gives back its outputs."""

    def __init__(self, work: Work) -> None:
        families.load()
        self._work = work

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in OPERATORS:
            near = difflib.get_close_matches(name.removeprefix("aclnn").capitalize(), OPERATORS, 3)
            raise AttributeError(f"Foothill has no operator {name}" + f"; it has {', '.join(near)}" * bool(near))
        return functools.partial(_call, self._work, OPERATORS[name])

    def __dir__(self) -> list[str]:
        return list(OPERATORS)


def _call(work: Work, operator: Operator, /, *given: Any, **named: Any) -> Any:
    session, stream = work.session, work.stream()
    parameters = {re.sub("[A-Z]", r"_\g<0>", each.name).lower(): each for each in operator.c_parameters}
    optional = [name for name, each in parameters.items() if each.optional]
    bound = dict(zip(parameters, values.bind(operator.name, list(parameters), given, named, optional), strict=True))
    with contextlib.closing(_Descriptors(work)) as made:
        words = {
            name: 0 if value is None and name in optional else made.word(parameters[name].kind, value, name)
            for name, value in bound.items()
        }
        size, executor = new_word(), new_word()
        session.call(f"{operator.symbol}GetWorkspaceSize", *words.values(), size, executor)
        workspace = arrays.allocate(work, word_at(size), np.uint8) if word_at(size) else None
        address = 0 if workspace is None else workspace._address
        session.call(operator.symbol, address, word_at(size), word_at(executor), stream._handle)
        work.keep(stream, [workspace, *made.arrays])
        written = [name for name, each in parameters.items() if _is_output(each.kind) or each.name == "selfRef"]
        outputs = [made.as_it_is_now(bound[name], words[name]) for name in written]
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _is_output(kind: Any) -> bool:
    inner = typing.get_args(kind)[0] if typing.get_args(kind) else kind
    return isinstance(inner, type) and issubclass(inner, Output)


def _data_type(dtype: Any, name: str) -> int:
    if (found := _DATA_TYPES.get(np.dtype(dtype).name)) is None:
        raise TypeError(f"`{name}` has the type {np.dtype(dtype)}, which no operator takes")
    return found.value


def _buffer(data: bytes) -> Argument:
    return ctypes.create_string_buffer(data)


class _Descriptors:
    """Those of one call."""

    def __init__(self, work: Work) -> None:
        self.arrays: list[Array] = []
        self._work = work
        self._kinds: dict[int, str] = {}

    def word(self, kind: Any, value: Any, name: str) -> int | str:
        if kind is str:
            if not isinstance(value, str):
                raise TypeError(f"`{name}` must be a string, not {value!r}")
            return value
        if kind is DataType:
            return _data_type(value, name)
        if kind in _ATTRIBUTES:
            return int.from_bytes(values.pack_number(value, np.dtype(_ATTRIBUTES[kind]), name), sys.byteorder)
        if kind in _LISTS or typing.get_origin(kind) is list:
            if not isinstance(value, Sequence | np.ndarray):
                raise TypeError(f"`{name}` must be a sequence, not {value!r}")
            return self._list(kind, {f"{name}[{at}]": each for at, each in enumerate(value)})
        return self._scalar(value, name) if kind is Number else self._tensor(value, name)

    def as_it_is_now(self, output: Any, handle: int | str) -> Any:
        """An operator whose result's shape depends on the data has rewritten the descriptor."""
        if not isinstance(output, Array):
            return output
        dims = self._work.session.get("aclGetViewShape", handle, None, new_word())
        shape = tuple(np.frombuffer(self._work.session.link.take(dims), np.int64).tolist())
        return output if shape == output.shape else output.reshape(-1)[: int(np.prod(shape))].reshape(shape)

    def close(self) -> None:
        for handle, kind in self._kinds.items():
            self._work.session.call(f"aclDestroy{kind}", handle)

    def _create(self, kind: str, *arguments: Argument) -> int:
        if not (handle := self._work.session.result(f"aclCreate{kind}", *arguments)):
            self._work.session.report(f"aclCreate{kind}", Status.NN_PARAM_INVALID.value)
        self._kinds[handle] = kind
        return handle

    def _tensor(self, value: Any, name: str) -> int:
        array = arrays.own_array(self._work, value, f"`{name}`")
        self.arrays.append(array)
        dims = _buffer(np.array(array.shape, np.int64).tobytes()), len(array.shape)
        return self._create("Tensor", *dims, _data_type(array.dtype, name), 0, 0, FORMAT_ND, *dims, array._address)

    def _scalar(self, value: Any, name: str) -> int:
        if not isinstance(value, int | float | complex | np.generic):
            raise TypeError(f"`{name}` must be a number, not {value!r}")
        scalar = np.array(value)
        return self._create("Scalar", _buffer(scalar.tobytes()), _data_type(scalar.dtype, name))

    def _list(self, kind: Any, items: dict[str, Any]) -> int:
        if kind in _LISTS:
            descriptor, code = _LISTS[kind]
            data = b"".join(values.pack_number(value, np.dtype(code), name) for name, value in items.items())
            return self._create(descriptor, _buffer(data), len(items))
        descriptor, make = ("ScalarList", self._scalar) if kind == list[Number] else ("TensorList", self._tensor)
        handles = [0 if value is None else make(value, name) for name, value in items.items()]
        created = self._create(descriptor, _buffer(np.array(handles, np.uint64).tobytes()), len(handles))
        for handle in filter(None, handles):  # the list destroys them
            del self._kinds[handle]
        return created
