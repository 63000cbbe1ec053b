import numpy as np
import pytest
import torch
from oracle import Out, Ref, covers, refusal, wide

SHAPES = (2, 3), (), (0,), (4,)
UNARY = "Abs Sqrt Reciprocal Log Log2 Log10 Log1p Sin Cos Tan Sinh Cosh Tanh Asin Acos Atan Erf Erfc Sigmoid"
BINARY = {name: getattr(torch, name.lower()) for name in ("Add", "Sub", "Mul", "Div", "Maximum", "Minimum", "Pow")}
TERNARY = {"Addcmul": torch.addcmul, "Addcdiv": torch.addcdiv}


def named(pattern, functions):
    return {f"Foreach{pattern.format(name)}": function for name, function in functions.items()}


def only(*names):
    return {name: BINARY[name] for name in names}


def lists(x, count=1, low=1, high=3):
    return [[x(*shape, low=low, high=high) for shape in SHAPES] for _ in range(count)]


def outs(function, *tensors):
    return [Out(function(*map(wide, each)), each[0].dtype) for each in zip(*tensors, strict=True)]


def refs(function, *tensors):
    return [Ref(each[0], function(*map(wide, each))) for each in zip(*tensors, strict=True)]


def number(x, value=3):
    """Of the type that the documentation asks for with the tensors' type."""
    dtype = torch.int32 if not x.dtype.is_floating_point else torch.float32 if x.dtype == torch.bfloat16 else x.dtype
    return torch.tensor(value, dtype=dtype)


@covers(named("{}", {name: getattr(torch, name.lower()) for name in [*UNARY.split(), "Neg", "Sign"]}))
def test_unary(x, function):
    (a,) = lists(x, low=-1.2, high=1.2)
    yield a, outs(function, a)


@covers({"ForeachExp": torch.exp, "ForeachExpm1": torch.expm1}, dtypes=[torch.float32, torch.half, torch.bfloat16])
def test_exponentials(x, function):
    (a,) = lists(x, low=-2)
    yield a, outs(function, a)


@covers(
    {"ForeachACosInplace": torch.acos, "ForeachLogInplace": torch.log, "ForeachZeroInplace": torch.zeros_like},
    dtypes=[torch.float32, torch.half, torch.bfloat16],
)
def test_unary_in_place(x, function):
    yield (refs(function, *lists(x, low=0.1, high=1)),)


@covers(named("{}Scalar", BINARY) | named("{}ScalarV2", BINARY))
def test_with_a_scalar(x, function):
    (a,), scalar = lists(x, high=4), number(x, 2)
    yield a, scalar, outs(lambda each: function(each, scalar), a)


@covers(named("{}ScalarInplace", only("Mul", "Sub")))
def test_with_a_scalar_in_place(x, function):
    yield refs(lambda each: function(each, 3), *lists(x)), number(x)


@covers(named("{}ScalarList", BINARY))
def test_with_a_scalar_for_each(x, function):
    (a,), scalars = lists(x), [2.5, 1.0, 0.0, 2.0] if x.dtype.is_floating_point else [2, 1, 0, 3]
    yield a, scalars, outs(function, a, list(map(torch.tensor, scalars)))


@covers(named("{}List", only("Mul", "Div", "Maximum", "Minimum", "Pow")))
def test_two_lists(x, function):
    a, b = lists(x, 2)
    yield a, b, outs(function, a, b)


@covers(named("{}ListInplace", only("Mul", "Div")))
def test_two_lists_in_place(x, function):
    a, b = lists(x, 2)
    yield refs(function, a, b), b


@covers(named("{}List", only("Add", "Sub")) | named("{}ListV2", only("Add", "Sub")))
def test_scaled_sums(x, function):
    a, b = lists(x, 2)
    yield a, b, number(x), outs(lambda *pair: function(*pair, alpha=3), a, b)


@covers(named("{}ListInplace", only("Add", "Sub")))
def test_scaled_sums_in_place(x, function):
    a, b = lists(x, 2)
    yield refs(lambda *pair: function(*pair, alpha=3), a, b), b, number(x)


@covers(named("{}Scalar", TERNARY) | named("{}ScalarV2", TERNARY))
def test_three_lists(x, function):
    tensors = lists(x, 3)
    yield *tensors, number(x), outs(lambda *each: function(*each, value=3), *tensors)


@covers(named("{}ScalarList", TERNARY) | named("{}List", TERNARY))
def test_three_lists_with_a_factor_for_each(x, function):
    tensors, scalars = lists(x, 3), x(len(SHAPES))
    yield *tensors, scalars, outs(lambda a, b, c, value: function(a, b, c, value=value.item()), *tensors, scalars)


@covers("ForeachLerpList")
def test_lerp(x):
    tensors = lists(x, 3, low=-1, high=2)
    yield *tensors, outs(torch.lerp, *tensors)


@covers("ForeachLerpScalar")
def test_lerp_by_a_scalar(x):
    a, b = lists(x, 2)
    yield a, b, 0.3, outs(lambda *pair: torch.lerp(*pair, 0.3), a, b)


@covers("ForeachPowScalarAndTensor")
def test_powers_of_a_scalar(x):
    (a,) = lists(x)
    yield 2.0 if x.dtype.is_floating_point else 2, a, outs(lambda each: 2**each, a)


@covers(dict.fromkeys(("ForeachRoundOffNumber", "ForeachRoundOffNumberV2")))
def test_rounding(x, _):
    a = torch.tensor([-2.5, -1.5, -0.25, 0.5, 2, 2.75])
    modes = [a.round(), a.floor(), a.ceil(), [-3, -2, 0, 1, 2, 3], a.trunc(), [-3, -1, -1, 1, 2, 3], a.frac(), a]
    for mode, expected in enumerate(modes, 1):
        expected = torch.as_tensor(expected) if x.dtype.is_floating_point else a.trunc() * (mode != 7)
        yield [a.to(x.dtype)], np.int8([mode]).reshape(()), [Out(expected, x.dtype)]


@covers("ForeachCopy")
def test_copy(x):
    (a,) = lists(x)
    yield a, [Out(each) for each in a]
    if x.dtype == torch.float32:
        yield a, [Out(each.bfloat16()) for each in a]


@covers("ForeachNorm")
def test_norm(x):
    a = [x(2, 3), x(), x(4)]
    for order in 1.0, 2.0, float("inf"):
        yield a, order, outs(lambda each, order=order: torch.linalg.vector_norm(each, order), a)


@covers("ForeachNonFiniteCheckAndUnscale")
def test_unscale(x):
    for last in 1, float("inf"), float("nan"):
        grads, found, scale = [x(2, 3), torch.tensor([last], dtype=x.dtype)], torch.zeros(1), torch.tensor([0.25])
        after, flag = [each.float().clone() for each in grads], found.clone()
        torch._amp_foreach_non_finite_check_and_unscale_(after, flag, scale)
        yield list(map(Ref, grads, after)), Ref(found, flag), scale


ONE, TWO = torch.ones(1), torch.ones(2)


@pytest.mark.parametrize(
    ("name", "arguments", "status", "words"),
    [
        ("ForeachAbs", ([ONE], [ONE, ONE]), 161002, "`out` has 2 tensors"),
        ("ForeachAbs", ([ONE, ONE.half()], [ONE, ONE]), 161002, "`x[1]` is ACL_FLOAT16"),
        ("ForeachAbs", ([TWO], [ONE]), 561002, "`out[0]` has the shape [1]"),
        ("ForeachSqrt", ([ONE], [TWO]), 161002, "`out[0]` has the shape [2]"),
        ("ForeachAbs", ([ONE, None], [ONE, ONE]), 161001, "`x[1]` is NULL"),
        ("ForeachAddScalar", ([ONE], TWO, [ONE]), 161002, "`scalar` has 2 elements"),
        ("ForeachAddScalarV2", ([ONE], 1, [ONE]), 161002, "`scalar` is ACL_INT64"),
        ("ForeachAddScalarList", ([ONE], [], [ONE]), 161002, "`scalars` has 0 items"),
        ("ForeachExp", ([ONE.char()], [ONE.char()]), 207000, "on ACL_INT8"),
        ("ForeachNorm", ([ONE], 3.0, [ONE]), 207000, "of order 3"),
    ],
)
def test_refusals(acl, name, arguments, status, words):
    assert words in refusal(acl, name, *arguments, status=status)
