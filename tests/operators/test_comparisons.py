import numpy as np
import pytest
import torch
from elementwise_cases import number, pairs, result, shapes, usable
from oracle import Out, covers, refusal, wide

COMPARISONS = {stem: getattr(torch, stem.lower()) for stem in "Eq Ne Gt Ge Lt Le".split()}
KINDS = {name: getattr(torch, name.lower()) for name in "IsFinite IsInf IsNegInf IsPosInf".split()}


def edges(x):
    values = [torch.nan, torch.inf, -torch.inf, 0, 1, -2] if x.dtype.is_floating_point else [0, 1, 2]
    return torch.tensor(values).to(x.dtype)


@covers({f"{stem}Tensor": function for stem, function in COMPARISONS.items()})
def test_comparisons_of_tensors(x, function):
    a, b = edges(x)[:, None].expand(-1, len(edges(x))), edges(x)
    yield a, b, Out(function(usable(a), usable(b)))


@covers({f"{stem}Scalar": function for stem, function in COMPARISONS.items()})
def test_comparisons_with_a_scalar(x, function):
    yield edges(x), number(x, 1), Out(function(usable(edges(x)), 1))


@covers(KINDS | {"Signbit": lambda a: a < 0})
def test_kinds_of_numbers(x, function):
    for a in [edges(x), *(x(*shape) for shape in shapes(x))]:
        yield a, Out(function(usable(a)))


@covers("IsClose")
def test_is_close(x):
    for a, b in [*pairs(x), (edges(x)[:, None], edges(x))]:
        for equal_nan in False, True:
            yield a, b, 0.25, 0.5, equal_nan, Out(torch.isclose(wide(a), wide(b), 0.25, 0.5, equal_nan))


@covers("Equal")
def test_equal(x):
    a = x(3, 5)
    for first, second in (a, a), (a, x(3, 5)), (a, a[None]), (x(0), x(0)), (edges(x), edges(x)):
        yield first, second, Out(torch.tensor([torch.equal(usable(first), usable(second))]))


@covers("PrecisionCompare")
def test_precision_compare(x):
    a = x(3, 5)
    yield a, a, Out(np.array(0, "u4"))
    yield a, x(3, 5), Out(np.array(503, "u4"))


@covers("IsInTensorScalar")
def test_is_the_scalar(x):
    for invert in False, True:
        yield edges(x), 1, False, invert, Out(torch.isin(wide(edges(x)), 1, invert=invert))


@covers("IsInScalarTensor")
def test_is_in_a_tensor(x):
    for value, among, invert in (1, edges(x), False), (1, edges(x), True), (9, x(3, 5), False), (1, x(0), True):
        yield value, among, False, invert, Out(torch.isin(value, wide(among), invert=invert))


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("EqScalar", (np.float16([2048]), np.float32(2049)), True),  # rounded to a half
        ("LtScalar", (np.float16([2048]), np.float32(2049)), False),
        ("GeScalar", (np.float16([2048]), np.float32(2049)), False),  # not rounded
        ("GtScalar", (np.float32([0.1]), np.float64(0.1)), False),  # near enough to count as a float
        ("GtScalar", (np.float32([100.3]), np.float64(100.3)), True),
        ("EqScalar", (np.uint8([1]), np.int64(257)), True),
        ("LtScalar", (np.uint8([1]), np.int64(257)), True),
        ("LeScalar", (np.int32([2**24 + 1]), np.float64(2**24)), True),  # in float
        ("Signbit", (np.float32([-0.0]),), False),
    ],
)
def test_where_atlas_a2_has_rules_of_its_own(acl, name, arguments, expected):
    assert result(acl, name, *arguments, dtype="?") == [expected]


F, T = np.zeros(3, "f4"), np.zeros(3, "?")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("GtTensor", (F.astype("u4"), F, T), "`other` is ACL_FLOAT, which has no common type"),
        ("LtScalar", (F, np.complex64(1), T), "`other` is ACL_COMPLEX64"),
        ("IsFinite", (F, F), "`out` is ACL_FLOAT"),
        ("Equal", (F, F, T), "`out` has the shape [3]"),
    ],
)
def test_refusals(acl, name, arguments, words):
    assert words in refusal(acl, name, *arguments)


@covers("LessScalar", dtypes=[torch.float32, torch.int64])
def test_at_most(x):
    a = torch.tensor([0, 1, 2], dtype=x.dtype)
    yield a, 1, Out(torch.ge(torch.tensor(1), a))
