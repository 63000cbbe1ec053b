import torch
from moving import exact, moved, refusals, zeros
from oracle import Out, covers
from torch.nn.functional import pad

MODES = {
    f"{name}Pad{count}d": (mode, count)
    for name, mode in {"Reflection": "reflect", "Replication": "replicate", "Circular": "circular"}.items()
    for count in (1, 2, 3)
    if (mode, count) != ("circular", 1)
}


@covers("ConstantPadNd")
def test_constant_pad(x):
    for a, padding in (x(2, 3), (1, 2)), (x(3, 4), (-1, 2, 1, -2)), (x(0, 2), (0, 0, 1, 1)), (x(), ()):
        yield a, padding, 7, moved(pad, a, padding, "constant", 7)


def samples(x, count):
    yield x(2, *(4, 3, 4)[:count]), (2, 1, 0, 2, 3, 3)[: 2 * count]
    yield x(2, 1, *[4] * count), (-1, 2, 1, -2, 0, 0)[: 2 * count]
    yield x(0, 1, *[2] * count), (1,) * 2 * count


@covers(MODES)
def test_pads(x, row):
    mode, count = row
    for a, padding in samples(x, count):
        yield a, padding, moved(pad, a, padding, mode)


@covers({f"{name}Backward": row for name, row in MODES.items()})
def test_pad_gradients(x, row):
    mode, count = row
    for a, padding in samples(x, count):
        result = pad(leaf := exact(a).clone().requires_grad_(), padding, mode)
        gradient = x(*result.shape)
        yield gradient, a, padding, Out(torch.autograd.grad(result, leaf, exact(gradient))[0], x.dtype)


test_refusals = refusals(
    ("ConstantPadNd", (zeros(2), (1,), 0, zeros(3)), "`pad` has 1 items"),
    ("ConstantPadNd", (zeros(2), (-3, 4), 0, zeros(3)), "crops more"),
    ("ReflectionPad1d", (zeros(1, 3), (3, 0), zeros(1, 6)), "at most 2"),
    ("ReplicationPad1d", (zeros(1, 0), (1, 1), zeros(1, 2)), "only a batch may be empty"),
    ("CircularPad2d", (zeros(2, 2), (1,) * 4, zeros(4, 4)), "`self` has 2 axes"),
    ("ReflectionPad1dBackward", (zeros(1, 4), zeros(1, 3), (1, 1), zeros(1, 3)), "`gradOutput` has the shape"),
)
