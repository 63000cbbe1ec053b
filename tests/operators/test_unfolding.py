import torch
from moving import exact, moved, refusals, zeros
from oracle import Out, covers
from torch.nn.functional import fold, unfold

# The kernel's size, dilation, padding and stride.
WINDOWS = ((2, 3), (1, 1), (0, 0), (1, 1)), ((3, 2), (2, 1), (3, 1), (2, 3))


@covers("Im2col")
def test_im2col(x):
    for window in WINDOWS:
        for a in x(2, 2, 4, 5), x(2, 4, 5), x(0, 1, 4, 5):
            yield a, *window, moved(unfold, a, *window)


@covers("Im2colBackward")
def test_im2col_backward(x):
    for window in WINDOWS:
        for shape in (2, 2, 4, 5), (2, 4, 5):
            columns = x(*unfold(zeros(*shape), *window).shape)
            yield columns, (4, 5), *window, moved(fold, columns, (4, 5), *window)


@covers("UnfoldGrad")
def test_unfold_gradient(x):
    for how in (2, 3, 1), (1, 2, 3), (1, 4, 2), (0, 1, 1):
        gradient = x(*zeros(2, 7, 5).unfold(*how).shape)
        yield gradient, (2, 7, 5), *how, Out(torch.ops.aten.unfold_backward(exact(gradient), (2, 7, 5), *how), x.dtype)


test_refusals = refusals(
    ("Im2col", (zeros(1, 2, 2), (3, 1), (1, 1), (0, 0), (1, 1), zeros(3, 0)), "does not fit"),
    ("Im2col", (zeros(1, 2, 2), (1, 1), (1, 1), (0, 0), (1, 0), zeros(1, 4)), "`stride` is [1, 0]"),
    ("Im2colBackward", (zeros(3, 1), (2, 2), (2, 2), (1, 1), (0, 0), (1, 1), zeros(1, 2, 2)), "has 3 rows"),
    ("UnfoldGrad", (zeros(1, 3), (2,), 0, 3, 1, zeros(2)), "`size` is 3"),
    ("UnfoldGrad", (zeros(1, 2), (2,), -1, 2, 1, zeros(2)), "`dim` is -1"),
)
