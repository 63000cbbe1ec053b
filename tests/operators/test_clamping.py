import numpy as np
import torch
from elementwise_cases import pairs, result, shapes
from oracle import Out, covers, refusal, wide

REALS = [getattr(torch, name) for name in "half bfloat16 float double uint8 int8 int16 int32 int64".split()]


def edges(x):
    return torch.tensor([torch.nan, torch.inf, -torch.inf, 0, -0.0, 1.5]).to(x.dtype)


@covers({"Maximum": torch.maximum, "Minimum": torch.minimum})
def test_extrema(x, function):
    for a, b in pairs(x):
        yield a, b, Out(function(a, b))
    if x.dtype.is_floating_point:
        a, b = edges(x), edges(x).flip(0)
        yield a, b, Out(function(a, b))


@covers({"MaxN": torch.amax, "MinN": torch.amin})
def test_extrema_of_lists(x, function):
    for tensors in [x(3)], [x(3, 1), x(5), x(3, 5)]:
        yield tensors, Out(function(torch.stack(torch.broadcast_tensors(*tensors)), 0))


@covers("Clamp", dtypes=REALS)
def test_clamp(x):
    for a in [x(*shape) for shape in shapes(x)] + [edges(x)] * x.dtype.is_floating_point:
        for low, high in (1, 3), (3, 1), (None, 2), (2, None):
            yield a, low, high, Out(a.clamp(low, high))


@covers("ClampTensor", dtypes=REALS)
def test_clamp_by_tensors(x):
    a, low, high = x(5), x(3, 1), x(3, 5)
    for bounds in (low, high), (None, high), (low, None):
        yield a, *bounds, Out(a.clamp(*bounds))


@covers({"ClampMin": torch.clamp_min, "ClampMax": torch.clamp_max}, dtypes=REALS)
def test_one_bound(x, function):
    a = x(3, 5)
    yield a, 2, Out(function(a, 2))


@covers({"ClampMinTensor": torch.clamp_min, "ClampMaxTensor": torch.clamp_max}, dtypes=REALS)
def test_one_tensor_of_bounds(x, function):
    for a, b in pairs(x):
        yield a, b, Out(function(a, b))


@covers("NanToNum")
def test_nan_to_num(x):
    a = edges(x) if x.dtype.is_floating_point else x(3, 5)
    yield a, 7.0, 8.5, -9.0, Out(torch.nan_to_num(a, 7.0, 8.5, -9.0))


@covers("Heaviside")
def test_heaviside(x):
    for a, b in [*pairs(x), (edges(x), x(2, 1))]:
        yield a, b, Out(torch.heaviside(wide(a), wide(b)), x.dtype)


def test_scalar_bounds_take_the_type_of_out(acl):
    arguments = np.int32([5]), None, np.float32(2.5)
    assert [result(acl, "Clamp", *arguments, dtype=dtype) for dtype in ("i4", "f4")] == [[2], [2.5]]


def test_refusals(acl):
    floats, integers = np.zeros(3, "f4"), np.zeros(3, "i4")
    assert "are both NULL" in refusal(acl, "Clamp", floats, None, None, floats, status=161001)
    assert "cannot be cast to `out`" in refusal(acl, "ClampMin", floats, np.int32(0), integers)
    assert "cannot be cast to `selfRef`" in refusal(acl, "InplaceClampMaxTensor", integers, floats)
