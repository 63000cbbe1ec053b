import numpy as np
import pytest
import torch
from elementwise_cases import nonzero, number, pairs, result, shapes
from ml_dtypes import bfloat16
from oracle import Out, Ref, covers, refusal, wide


def difference(a, b, alpha):
    return (a.int() - alpha * b.int()).bool() if a.dtype == torch.bool else torch.sub(a, b, alpha=alpha)


def total(a, b, alpha):
    return torch.add(a, b, alpha=bool(alpha) if a.dtype == torch.bool else alpha)


@covers({"Add": total, "Sub": difference, "Rsub": torch.rsub})
def test_sums_of_tensors(x, function):
    for a, b in pairs(x):
        for alpha in 1, (0 if x.dtype == torch.bool else 2):
            yield a, b, alpha, Out(function(wide(a), wide(b), alpha=alpha), x.dtype)


@covers({"Adds": total, "Subs": difference, "Rsubs": torch.rsub})
def test_sums_with_a_scalar(x, function):
    for shape in shapes(x):
        a, b, alpha = x(*shape), number(x, 3), 1 if x.dtype == torch.bool else 2
        yield a, b, alpha, Out(function(wide(a), wide(b), alpha=alpha), x.dtype)


@covers("AddV3")
def test_add_to_a_scalar(x):
    b = x(3, 5)
    yield 3, b, 2, Out(3 + 2 * wide(b), x.dtype)


@covers("InplaceAddV3")
def test_add_to_a_scalar_updates_the_tensor(x):
    b = x(3, 5)
    yield 3, Ref(b, 3 + 2 * wide(b)), 2


@covers("Mul")
def test_mul(x):
    for a, b in pairs(x):
        yield a, b, Out(a * b)


@covers("Muls")
def test_muls(x):
    for shape in shapes(x):
        a = x(*shape)
        yield a, number(x, 3), Out(a * number(x, 3))


@covers("Addcmul")
def test_addcmul(x):
    for a, b in pairs(x):
        c = x(*b.shape)
        yield a, b, c, 3, Out(torch.addcmul(wide(a), wide(b), wide(c), value=3), x.dtype)


@covers("Addcdiv")
def test_addcdiv(x):
    for a, b in pairs(x):
        c, mode = nonzero(x(*b.shape)), None if x.dtype.is_floating_point else "trunc"
        yield a, b, c, 3, Out(wide(a) + torch.div(3 * wide(b), wide(c), rounding_mode=mode), x.dtype)


@covers("Lerp")
def test_lerp(x):
    for a, b in pairs(x):
        weight = x(*b.shape)
        yield a, b, weight, Out(torch.lerp(wide(a), wide(b), wide(weight)), x.dtype)


@covers("Lerps")
def test_lerps(x):
    for a, b in pairs(x):
        yield a, b, 0.75, Out(torch.lerp(wide(a), wide(b), 0.75), x.dtype)


@covers({"Sum": (5,), "AddN": (3, 5)})
def test_sums_of_lists(x, shape):
    a, b, c = x(3, 5), x(*shape), x(*shape)
    yield [a], Out(a)
    yield [a, b, c], Out(wide(a) + wide(b) + wide(c), x.dtype)


@covers("MaskedScale")
def test_masked_scale(x):
    for dtype in torch.uint8, torch.float16:
        a, mask = x(3, 5), x(3, 5, dtype=dtype)
        yield a, mask, 1.25, Out(a.float() * mask.float() * 1.25, x.dtype)


@covers("Scale")
def test_scale(x):
    a = x(2, 3, 4)
    for axis, count, from_blob, shape, aligned in [
        (1, 1, True, (3,), (3, 1)),
        (-2, -1, True, (3, 4), (3, 4)),
        (1, 0, True, (1,), ()),
        (0, 1, False, (2, 3), (2, 3, 1)),
        (1, 1, False, (1,), ()),
    ]:
        scale, bias = x(*shape), x(*shape)
        scaled = wide(a) * wide(scale).reshape(aligned)
        yield a, scale, None, axis, count, from_blob, Out(scaled, x.dtype)
        yield a, scale, bias, axis, count, from_blob, Out(scaled + wide(bias).reshape(aligned), x.dtype)


ONE = np.int32(1)


@pytest.mark.parametrize(
    ("name", "arguments", "dtype", "expected"),
    [
        ("Adds", (np.float16([-2048]), np.float32(2049), ONE), "f4", 0),  # the scalar is rounded to a half
        ("Adds", (np.int32([2049]), np.float16(0), ONE), "f4", 2048),  # the scalar's type, however narrow
        ("Adds", (np.int32([2**24 + 1]), np.float64(0), ONE), "f8", 2**24 + 1),
        ("Adds", (np.int32([2**24 + 1]), np.float64(-(2**24)), ONE), "f4", 0),  # a double gives way to `out`
        ("Adds", (np.int8([100]), np.int64(100), ONE), "i8", -56),
        ("Adds", (np.array([True]), np.int64(4), ONE), "i8", 5),
        ("Subs", (np.float32([1]), np.complex64(2j), ONE), "c8", 1 - 2j),
        ("Muls", (np.array([1], bfloat16), np.float32(257)), "f4", 257),
        ("Muls", (np.float16([1]), np.float32(2049)), "f4", 2048),
        ("Muls", (np.int32([3]), np.float32(1.5)), "i4", 4),  # the cast to `out` is not checked
    ],
)
def test_promotion_with_a_scalar(acl, name, arguments, dtype, expected):
    assert result(acl, name, *arguments, dtype=dtype) == [expected]


F, H, L = np.zeros(3, "f4"), np.zeros(3, "f2"), np.zeros(3, "i8")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("Adds", (L, np.float32(1), ONE, L), "cannot be cast to `out`"),
        ("Subs", (L, ONE, np.float32(1), L), "`alpha` is ACL_FLOAT"),
        ("InplaceSub", (F[:1], F, ONE), "`selfRef` has the shape [1]"),
        ("Rsubs", (F, np.True_, ONE, F), "`other` is ACL_BOOL"),
        ("Addcmul", (F.astype("i1"), F.astype("u1"), F.astype("u1"), ONE, L), "`tensor2` is ACL_INT16"),
        ("Lerp", (F, H, F, F), "`end` is ACL_FLOAT16, but must be ACL_FLOAT"),
        ("MaskedScale", (F, F[:1], 1.0, F), "`mask` has the shape [1]"),
        ("Scale", (F, F[:2], None, 0, 1, 1, F), "`scale` has the shape [2]"),
        ("Scale", (F, F, None, 0, 2, 1, F), "`scale` spans 2 axes"),
    ],
)
def test_refusals(acl, name, arguments, words):
    assert words in refusal(acl, name, *arguments)
