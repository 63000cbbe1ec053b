import itertools
from functools import partial

import pytest
import torch
from gradients import gradients
from oracle import Out, covers, refusal, wide
from torch.nn import functional as F

# The lengths after, from 7 by 9; then alignCorners and the scales.
RESIZES = [([3, 4], False, 0, 0), ([10, 2], True, 0, 0), ([1, 1], True, 0, 0), ([2, 13], False, 0.4, 1.5)]
ANTIALIASED = {"Bilinear": torch.ops.aten._upsample_bilinear2d_aa, "Bicubic": torch.ops.aten._upsample_bicubic2d_aa}


def resized(kind, size, aligned, height, width, image):
    return ANTIALIASED[kind](image, size, aligned, height or None, width or None)


@covers({"UpsampleBilinear2dAA": "Bilinear", "UpsampleBicubic2dAA": "Bicubic"})
def test_antialiasing(x, kind):
    for case in RESIZES:
        image = x(2, 2, 7, 9)
        yield image, *case, Out(resized(kind, *case, wide(image)), x.dtype)


@covers({"UpsampleBilinear2dAABackward": "Bilinear", "UpsampleBicubic2dAAGrad": "Bicubic"})
def test_antialiasing_backward(x, kind):
    for size, *rest in RESIZES:
        g = x(2, 2, *size)
        (expected,) = gradients(partial(resized, kind, size, *rest), g, x(2, 2, 7, 9))
        yield g, size, [2, 2, 7, 9], *rest, Out(expected, x.dtype)


def samplings(x, rank):
    """Every mode for float32, and one for the other types. An axis of length 1 has nothing to reflect in."""
    modes = list(itertools.product(range(5 - rank), range(3), [False, True]))
    for mode in modes if x.dtype == torch.float32 else modes[:1]:
        image, grid = x(2, 3, *[1, 4, 5][-rank:], low=-1, high=1), x(2, *[2, 3, 4][-rank:], rank, low=-2.5, high=2.5)
        yield image, grid, mode
    yield x(0, 3, *[2] * rank), x(0, *[2] * rank, rank), modes[0]


def sampled(mode, image, grid):
    return torch.grid_sampler(image, grid, *mode)


@covers({"GridSampler2D": 2, "GridSampler3D": 3})
def test_grid_sampling(x, rank):
    for image, grid, mode in samplings(x, rank):
        yield image, grid, *mode, Out(sampled(mode, wide(image), wide(grid)), x.dtype)


@covers({"GridSampler2DBackward": 2, "GridSampler3DBackward": 3})
def test_grid_sampling_backward(x, rank):
    for image, grid, mode in samplings(x, rank):
        g = x(*image.shape[:2], *grid.shape[1:-1], low=-1, high=1)
        to_image, to_grid = (Out(each, x.dtype) for each in gradients(partial(sampled, mode), g, image, grid))
        yield g, image, grid, *mode, [True, True], to_image, to_grid
    yield g, image, grid, *mode, [False, True], None, to_grid


@covers("GridSampler2D", dtypes=[torch.float32])
def test_points_far_outside_read_zeros(x):
    yield x(1, 1, 2, 2), torch.tensor([[[[1e30, 0], [0, -1e9]]]]), 0, 0, False, Out(torch.zeros(1, 1, 1, 2))


@pytest.mark.filterwarnings("ignore:Since version 1.3.0")
@covers("AffineGrid")
def test_affine_grid(x):
    for size, aligned in itertools.product([[2, 3, 4, 5], [1, 1, 2, 1, 3]], [False, True]):
        theta = x(size[0], len(size) - 2, len(size) - 1)
        yield theta, size, aligned, Out(F.affine_grid(wide(theta), size, aligned), x.dtype)


def test_volumes_have_no_cubic_mode(acl):
    a, grid = torch.zeros(1, 1, 1, 1, 1), torch.zeros(1, 1, 1, 1, 3)
    assert "`interpolationMode` is 2" in refusal(acl, "GridSampler3D", a, grid, 2, 0, False, a)
