"""Checks operators through their C functions against PyTorch or a documented formula.

A test is a generator. It yields each call's arguments in their C order, with the right values in place of outputs:

    @covers("Softmax")
    def test_softmax(x):
        for dim in 0, -1:
            a = x(3, 5)
            yield a, dim, Out(torch.softmax(wide(a), dim), x.dtype)

It runs once for each type that the operator declares. Each call is made on dense tensors, then on strided views with
offsets, and then in place if the operator has such a variant. A tensor is PyTorch's or NumPy's, and a number, list or
None becomes what the parameter takes. No finding may appear, and nothing outside an output may change.
"""

import ctypes
import typing
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import pytest
import torch
from tensors import CODES, plan, scalar, tensor

from foothill import api
from foothill.operators import operator as declared
from foothill.operators.operands import Number
from foothill.operators.operator import OPERATORS

api.load()
torch.set_num_threads(1)

COVERED = set()
# Relative and absolute. They are the vendor's thresholds for half types, and tighter for the others.
TOLERANCES = {
    "float16": 2**-9,
    "bfloat16": 2**-6,
    "float32": 2e-5,
    "complex64": 2e-5,
    "float64": 1e-11,
    "complex128": 1e-11,
}
_NAMES = {code: dtype.name for dtype, code in CODES.items()}
_PLAIN = {float: ctypes.c_double, declared.Float32: ctypes.c_float, str: lambda text: ctypes.c_char_p(text.encode())}
_ARRAYS = {declared.Ints: ("Int", "i8"), declared.Floats: ("Float", "f4"), declared.Bools: ("Bool", "?")}


@dataclass
class Out:
    """An output: its right values, and its type if that is not theirs."""

    expected: object
    dtype: torch.dtype | None = None
    tolerance: float | None = None
    room: tuple | None = None  # its shape at first, if the result's depends on the data
    judge: object = None  # a function of the result that asserts in place of the comparison, as for random numbers


@dataclass
class Ref:
    """A tensor that is updated: its values before and after."""

    before: object
    expected: object
    tolerance: float | None = None
    judge: object = None


class Sampler:
    """Makes seeded random tensors of the type under test."""

    def __init__(self, dtype):
        self.dtype = dtype
        self.rng = np.random.default_rng(0)

    def __call__(self, *shape, low=-4, high=4, dtype=None):
        dtype = dtype or self.dtype
        if dtype == torch.bool:
            return torch.from_numpy(np.asarray(self.rng.random(shape) < 0.5))
        if not (dtype.is_floating_point or dtype.is_complex):
            low = low if dtype.is_signed else max(0, low)
            return torch.from_numpy(np.asarray(self.rng.integers(np.ceil(low), np.floor(high) + 1, shape))).to(dtype)
        values = self.rng.uniform(low, high, shape)
        values = values + 1j * self.rng.uniform(low, high, shape) if dtype.is_complex else values
        return torch.from_numpy(np.asarray(values)).to(dtype)

    def indices(self, length, *shape):
        return torch.from_numpy(np.asarray(self.rng.integers(0, length, shape)))


def wide(values):
    """Half types as float32, in which the operators compute too."""
    return values.float() if values.dtype in (torch.float16, torch.bfloat16) else values


def to_numpy(values):
    if not isinstance(values, torch.Tensor):
        return np.asarray(values)
    values = values.detach().resolve_conj()
    return (
        values.view(torch.int16).numpy().view(ml_dtypes.bfloat16) if values.dtype == torch.bfloat16 else values.numpy()
    )


def covers(names, *, dtypes=None, strided=True):
    """`names` is an operator's, or a dict that gives the test a second argument for each of several operators.

    `dtypes` replaces the declared types, where those of another parameter matter. `strided` is False for an
    operator whose documentation asks for dense tensors.
    """
    table = {names: None} if isinstance(names, str) else names
    COVERED.update(variant.name for name in table for variant in _variants(name))

    def decorate(cases):
        @pytest.mark.parametrize("name", table)
        def test(acl, no_findings, name):
            operator, *in_place = _variants(name)
            called = set()
            for dtype in dtypes or [getattr(torch, _NAMES[code]) for code in sorted(operator.dtypes[""])]:
                for arguments in cases(Sampler(dtype), *([] if isinstance(names, str) else [table[name]])):
                    calls = [(operator, arguments, False), (operator, arguments, True)][: 1 + strided]
                    calls += [(each, own, strided) for each in in_place if (own := _in_place(each, arguments))]
                    for each in calls:
                        try:
                            _Call(acl, *each).check()
                        except AssertionError as error:  # printing tensors takes longer than the call
                            raise AssertionError(f"{error}\nwith {each[1]}") from None
                        called.add(each[0].name)
            assert called == {each.name for each in _variants(name)}

        return test

    return decorate


def refusal(acl, name, *arguments, status=161002):
    """The message with which the first phase refuses these arguments."""
    assert plan(acl, name, *_Call(acl, OPERATORS[name], arguments, False)._words)[0] == status
    return acl.message()


def _variants(name):
    operator = OPERATORS[name]
    twins = [each for each in OPERATORS.values() if each.aliased is not None and each.plan is operator.plan]
    return [operator, *(each for each in twins if each.name != name and each.header == operator.header)]


def _in_place(operator, arguments):
    """The arguments of the in-place variant, if the result fits its first one."""
    first, out = to_numpy(arguments[0]), arguments[operator.aliased]
    result = to_numpy(out.expected.to(out.dtype) if out.dtype else out.expected)
    if first.shape != result.shape or (first.dtype != result.dtype and result.dtype != bool):
        return None
    rest = [each for index, each in enumerate(arguments) if index not in (0, operator.aliased)]
    return Ref(
        first, result.astype(first.dtype) if result.dtype == bool else out.expected, out.tolerance, out.judge
    ), *rest


class _Call:
    def __init__(self, acl, operator, arguments, strided):
        self._acl, self._operator, self._strided = acl, operator, strided
        self._addresses, self._outputs = [], []
        pairs = zip(operator.c_parameters, arguments, strict=True)
        self._words = [self._word(parameter.name, parameter.kind, value) for parameter, value in pairs]
        self._story = f"aclnn{operator.name}{' on strided views' * strided}"

    def check(self):
        acl, name = self._acl, self._operator.name
        status, size, executor = plan(acl, name, *self._words)
        assert status == 0, f"{acl.message()}\n{self._story}"
        self._addresses.append(acl.malloc(size + 1))
        acl.do(declared.prefixed(name), self._addresses[-1], size, executor, None)
        assert acl.aclrtSynchronizeStream(None) == 0, f"{acl.message()}\n{self._story}"
        for output in self._outputs:
            self._compare(*output)
        for address in self._addresses:
            acl.do("aclrtFree", address)

    def _word(self, name, kind, value):
        acl = self._acl
        if value is None:
            return None
        if kind in _ARRAYS:
            noun, dtype = _ARRAYS[kind]
            return acl.function(f"aclCreate{noun}Array", ctypes.c_void_p)(np.array(value, dtype), len(value))
        if typing.get_origin(kind) is list:
            (item,) = typing.get_args(kind)
            handles = np.uint64([self._word(f"{name}[{at}]", item, each) or 0 for at, each in enumerate(value)])
            noun = "Scalar" if item is Number else "Tensor"
            return acl.function(f"aclCreate{noun}List", ctypes.c_void_p)(handles, len(value))
        if kind is Number:
            return scalar(acl, np.float32(value) if type(value) is float else to_numpy(value))
        if isinstance(value, torch.Tensor | np.ndarray | Out | Ref):
            return self._tensor(name, value)
        if isinstance(value, torch.dtype):
            return CODES[to_numpy(torch.zeros(0, dtype=value)).dtype]
        return _PLAIN[kind](value) if kind in _PLAIN else int(value) % 2**64

    def _tensor(self, name, value):
        if isinstance(value, Out):
            expected = to_numpy(value.expected)
            dtype = to_numpy(torch.zeros(0, dtype=value.dtype)).dtype if value.dtype else expected.dtype
            first = np.full(value.room or expected.shape, 3).astype(dtype)
        else:
            first = to_numpy(value.before if isinstance(value, Ref) else value)
        if self._strided and first.size and not getattr(value, "room", None):  # reversed axes, with gaps and an offset
            storage = np.ones((*first.shape[::-1], 2), first.dtype)
            view = storage[..., 1].T
        else:
            storage = np.ones(first.shape, first.dtype)
            view = storage[...]
        view[...] = first
        self._addresses.append(self._acl.upload(storage))
        handle = tensor(self._acl, view, storage, self._addresses[-1])
        if isinstance(value, Out | Ref):
            self._outputs.append((name, value, handle, self._addresses[-1], storage, view))
        return handle

    def _compare(self, name, wanted, handle, address, storage, view):
        before, expected = storage.copy(), to_numpy(wanted.expected)
        if storage.size:
            storage[...] = self._acl.download(address, storage.shape, storage.dtype)
        result = view.copy()
        if getattr(wanted, "room", None):
            dims, rank = ctypes.POINTER(ctypes.c_int64)(), ctypes.c_uint64()
            self._acl.do("aclGetViewShape", handle, ctypes.byref(dims), ctypes.byref(rank))
            shape = dims[: rank.value]
            result = result.ravel()[: np.prod(shape, dtype=int)].reshape(shape)
        elif storage.shape != view.shape:
            assert (storage[..., 0] == before[..., 0]).all(), f"it wrote outside `{name}`: {self._story}"
        if wanted.judge:
            return wanted.judge(result)
        message = f"`{name}` of {self._story}"
        assert result.shape == expected.shape, message
        tolerance = TOLERANCES.get(result.dtype.name, 0) if wanted.tolerance is None else wanted.tolerance
        if result.dtype.name not in TOLERANCES and not tolerance:
            return np.testing.assert_array_equal(result, expected.astype(result.dtype), message)
        with np.errstate(all="ignore"):  # rounding the oracle's value makes both overflow alike
            result, expected = (
                each.astype("c16" if each.dtype.kind == "c" else "f8")
                for each in (result, expected.astype(result.dtype))
            )
        return np.testing.assert_allclose(result, expected, tolerance, tolerance, err_msg=message)
