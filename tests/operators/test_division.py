import numpy as np
import pytest
import torch
from elementwise_cases import floating, nonzero, number, pairs, result, shapes
from oracle import Out, covers, refusal, wide

REMAINDER = [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int32, torch.int64]


def operands(x, scalar):
    if scalar:
        return [(x(*shape, low=-9, high=9), number(x, 3)) for shape in shapes(x)]
    return [(a, nonzero(b)) for a, b in pairs(x, low=-9, high=9)]


def floored(a, b):
    """The documented formula."""
    return (wide(a) / wide(b)).floor()


@covers({"Div": False, "Divs": True})
def test_div(x, scalar):
    for a, b in operands(x, scalar):
        yield a, b, Out(wide(a) / wide(b), floating(x.dtype))


@covers({"DivMod": False, "DivMods": True})
def test_div_with_a_mode(x, scalar):
    for a, b in operands(x, scalar):
        quotient = (wide(a) / wide(b)).to(floating(x.dtype))
        yield a, b, 0, Out(quotient, tolerance=1e-6 if x.dtype == torch.float64 else None)  # it is computed in float
        if not x.dtype.is_complex:
            yield a, b, 1, Out(quotient.trunc(), x.dtype)
            yield a, b, 2, Out(floored(a, b), x.dtype)


@covers({"FloorDivide": False, "FloorDivides": True})
def test_floor_divide(x, scalar):
    for a, b in operands(x, scalar):
        yield a, b, Out(floored(a, b), x.dtype)


@covers({"RemainderTensorTensor": False, "RemainderTensorScalar": True}, dtypes=REMAINDER)
def test_remainder(x, scalar):
    for a, b in operands(x, scalar):
        yield a, b, Out(torch.remainder(wide(a), wide(b)), x.dtype)


@covers("RemainderScalarTensor", dtypes=REMAINDER)
def test_remainder_of_a_scalar(x):
    b = nonzero(x(3, 5))
    yield 7, b, Out(torch.remainder(7, wide(b)), x.dtype)


@covers({"FmodTensor": False, "FmodScalar": True})
def test_fmod(x, scalar):
    for a, b in operands(x, scalar):
        yield a, b, Out(torch.fmod(wide(a), wide(b)), x.dtype)


@covers("Gcd", dtypes=[torch.int16, torch.int32, torch.int64])
def test_gcd(x):
    for a, b in pairs(x, low=-30, high=30):
        yield a, b, Out(torch.gcd(a, b))


@pytest.mark.parametrize(
    ("name", "arguments", "dtype", "expected"),
    [
        ("Div", (np.int32([7]), np.int32([2])), "i4", 3),  # only the common type has to fit `out`
        ("Divs", (np.float16([1024]), np.float32(2**17)), "f2", 2**-7),  # as a half, the scalar would be infinite
        ("Divs", (np.float16([1024]), np.float64(2**17)), "f2", 0),
        ("DivMod", (np.int32([-(2**24) - 1]), np.int32([1]), 1), "i4", -(2**24) - 1),
        ("DivMod", (np.int64([2**24 + 1]), np.int64([1]), 1), "i8", 2**24),  # through float
        ("DivMod", (np.int64([2**60 + 1]), np.int64([1]), 2), "i8", 2**60 + 1),
        ("FloorDivides", (np.int8([100]), np.int64(-300)), "i8", -1),  # the scalar counts as a tensor
        ("RemainderTensorTensor", (np.array(-7, "i1"), np.array(3, "i4")), "i4", 2),  # rank 0 into [1]
    ],
)
def test_types_and_shapes_that_differ(acl, name, arguments, dtype, expected):
    assert result(acl, name, *arguments, dtype=dtype) == [expected]


F, C, B = np.zeros(3, "f4"), np.zeros(3, "c8"), np.zeros(3, "i1")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("DivMod", (F, F, 3, F), "`mode` is 3"),
        ("DivMod", (F, C, 2, C), "`other` is ACL_COMPLEX64"),
        ("Div", (F, F, B), "cannot be cast to `out`"),
        ("FloorDivides", (F, np.complex64(1), F), "`other` is ACL_COMPLEX64"),
        ("RemainderTensorTensor", (B, B, B), "`self` and `other` is ACL_INT8"),
        ("InplaceRemainderTensorTensor", (np.array(1, "f4"), F[:1]), "`selfRef` has the shape []"),
        ("Gcd", (B, B, B), "`self` and `other` is ACL_INT8"),
    ],
)
def test_refusals(acl, name, arguments, words):
    assert words in refusal(acl, name, *arguments)
