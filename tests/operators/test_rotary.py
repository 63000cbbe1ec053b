import torch
from oracle import Out, covers, wide


def embed(x, cos, sin, mode):
    if mode == 3:
        return embed(torch.cat((x[..., ::2], x[..., 1::2]), -1), cos, sin, 0)
    if mode == 1:
        return x * cos + torch.stack((-x[..., 1::2], x[..., ::2]), -1).flatten(-2) * sin
    parts = x.chunk(4 if mode == 2 else 2, -1)
    return (
        x * cos + torch.cat([each for a, b in zip(parts[::2], parts[1::2], strict=True) for each in (-b, a)], -1) * sin
    )


def cases(x):
    for mode, shape in enumerate([(1, 3, 1, 8), (2, 3, 1, 8), (2, 3, 2, 8), (1, 1, 1, 8)]):
        yield x(2, 3, 2, 8), x(*shape), x(*shape), mode
    yield x(2, 0, 2, 8), x(1, 0, 1, 8), x(1, 0, 1, 8), 0


@covers("RotaryPositionEmbedding")
def test_rotary_position_embedding(x):
    for *tensors, mode in cases(x):
        yield *tensors, mode, Out(embed(*map(wide, tensors), mode), x.dtype)


@covers("RotaryPositionEmbeddingGrad")
def test_rotary_position_embedding_grad(x):
    for a, cos, sin, mode in cases(x):
        dy, leaves = x(*a.shape), [wide(each).clone().requires_grad_() for each in (a, cos, sin)]
        dx, *others = (Out(each, x.dtype) for each in torch.autograd.grad(embed(*leaves, mode), leaves, wide(dy)))
        yield dy, cos, sin, a, mode, dx, *others
    yield dy, cos, sin, None, mode, dx, Out(x(0)), Out(x(0))
