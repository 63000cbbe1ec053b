import numpy as np
import pytest
import torch
from elementwise_cases import floating, shapes, usable
from oracle import Out, covers, refusal, wide

OF_FLOATS = (
    "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Digamma Erf Erfc Erfinv Exp Exp2 Expm1 Lgamma Log Log10 Log1p Log2 "
    "Reciprocal Rsqrt Sin Sinc Sinh Sqrt Tan"
).split()
OF_ANY_TYPE = {name: getattr(torch, name.lower()) for name in "Ceil Floor Neg Round Square Trunc".split()} | {
    "Frac": lambda a: a.frac() if a.is_floating_point() else torch.zeros_like(a),
    "Sign": torch.sgn,
}


def samples(x):
    """Floats are also tried near 0, where several functions have their whole domain, and at special values."""
    first, *others = (x(*shape) for shape in shapes(x))
    if x.dtype.is_floating_point:
        special = torch.tensor([[0, 1, 0.5, 2.5, -1.5], [-1, -2, 1e-4, torch.inf, torch.nan]], dtype=x.dtype)
        first = torch.cat([first, special, x(2, 5, low=-1, high=1)])
    return first, *others


@covers({name: getattr(torch, name.lower()) for name in OF_FLOATS})
def test_functions_of_floats(x, function):
    for a in samples(x):
        dtype = floating(x.dtype)
        yield a, Out(function(a.to(torch.promote_types(dtype, torch.float64))), dtype)


@covers(OF_ANY_TYPE)
def test_functions_that_keep_the_type(x, function):
    for a in samples(x):
        yield a, Out(function(usable(a)), x.dtype)


@covers("Abs")
def test_abs(x):
    for a in samples(x):
        yield a, Out(a if x.dtype == torch.bool else a.abs())


@covers("RoundDecimals")
def test_round_to_decimals(x):
    a = x(3, 5, low=-99, high=99)
    if not x.dtype.is_floating_point:
        yield a, 2, Out(a)
        return
    for decimals in 0, 1, -1, 400:
        yield a, decimals, Out(torch.round(wide(a), decimals=decimals), x.dtype)


F, H, L = np.zeros(3, "f4"), np.zeros(3, "f2"), np.zeros(3, "i8")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("Cos", (F.astype("u2"), F), "`input` is ACL_UINT16"),
        ("InplaceSin", (L,), "`selfRef` is ACL_INT64"),
        ("Exp", (L, L), "cannot be cast to `out`"),
        ("Exp", (F, F[:2]), "`out` has the shape [2]"),
        ("Sign", (F, H), "`result` is ACL_FLOAT16"),
        ("Log10", (L, H), "`out` is ACL_FLOAT16, but must be ACL_FLOAT"),
        ("Abs", (F.astype("c8"), F.astype("c8")), "`out` is ACL_COMPLEX64"),
    ],
)
def test_refusals(acl, name, arguments, words):
    assert words in refusal(acl, name, *arguments)
