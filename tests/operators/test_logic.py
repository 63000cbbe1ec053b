import numpy as np
import pytest
import torch
from elementwise_cases import number, pairs, shapes, usable
from oracle import Out, covers, refusal

BITWISE = {stem: getattr(torch, f"bitwise_{stem.lower()}") for stem in ("And", "Or", "Xor")}


@covers({f"Logical{stem}": getattr(torch, f"logical_{stem.lower()}") for stem in BITWISE})
def test_logical(x, function):
    for a, b in pairs(x):
        a, b = (each * x(*each.shape, dtype=torch.bool) for each in (a, b))
        yield a, b, Out(function(a, b))


@covers("LogicalNot")
def test_logical_not(x):
    for shape in shapes(x):
        a = x(*shape) * x(*shape, dtype=torch.bool)
        yield a, Out(a.logical_not())


@covers({f"Bitwise{stem}Tensor": each for stem, each in BITWISE.items()} | {"BitwiseAndTensorOut": torch.bitwise_and})
def test_bitwise(x, function):
    for a, b in pairs(x, low=-99, high=99):
        yield a, b, Out(function(usable(a), usable(b)), x.dtype)


@covers({f"Bitwise{stem}Scalar": each for stem, each in BITWISE.items()})
def test_bitwise_with_a_scalar(x, function):
    a, b = x(3, 5, low=-99, high=99), number(x, 22)
    yield a, b, Out(function(usable(a), usable(b)), x.dtype)


@covers("BitwiseNot")
def test_bitwise_not(x):
    for shape in shapes(x):
        a = x(*shape)
        yield a, Out(~a)


@covers({"LeftShift": torch.bitwise_left_shift, "RightShift": torch.bitwise_right_shift})
def test_shifts(x, function):
    a, bits = x(3, 5, low=-99, high=99), torch.tensor([0, 1, 3, 7, 70]).to(x.dtype)
    yield a, bits, Out(function(usable(a), usable(bits)), x.dtype)


@covers("LeftShifts")
def test_shift_by_a_scalar(x):
    a = x(3, 5, low=-99, high=99)
    yield a, number(x, 3), Out(usable(a) << 3, x.dtype)


@covers("SWhere")
def test_where(x):
    for a, b in pairs(x):
        for dtype in torch.bool, torch.uint8:
            condition = x(2, *a.shape, dtype=dtype)
            yield condition, a, b, Out(torch.where(condition.bool(), usable(a), usable(b)), x.dtype)


F, L = np.zeros(3, "f4"), np.zeros(3, "i8")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("BitwiseAndScalar", (L, np.float32(1), L), "`other` is ACL_FLOAT"),
        ("BitwiseOrTensor", (L, L, L.astype("?")), "cannot be cast to `out`"),
        ("RightShift", (L, L, F), "`out` is ACL_FLOAT"),
        ("SWhere", (F, F, F, F), "`condition` is ACL_FLOAT"),
    ],
)
def test_refusals(acl, name, arguments, words):
    assert words in refusal(acl, name, *arguments)
