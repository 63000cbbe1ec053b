import torch
from oracle import Out, covers, wide

SHAPES = [((3, 5), (3, 5)), ((2, 1, 5), (3, 1)), ((), ()), ((0, 3), (3,))]


@covers("Add")
def test_add(x):
    for first, second in SHAPES:
        a, b, alpha = x(*first), x(*second), True if x.dtype == torch.bool else 2
        yield a, b, alpha, Out(torch.add(wide(a), wide(b), alpha=alpha), x.dtype)


@covers("Mul")
def test_mul(x):
    for first, second in SHAPES:
        a, b = x(*first), x(*second)
        yield a, b, Out(a * b)
