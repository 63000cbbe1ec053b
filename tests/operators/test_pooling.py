import math

import numpy as np
import pytest
import torch
from gradients import gradients
from oracle import Out, covers, refusal, wide
from torch.nn import functional as F

# By rank: a shape, then kernelSize, stride, padding and ceilMode.
WINDOWS = {
    2: [
        ((2, 2, 6, 7), [3, 2], [2, 1], [1, 0], False),
        ((2, 6, 5), [3], [2], [1], True),
        ((1, 2, 5, 5), [2], [], [1], True),
        ((1, 2, 5, 4), [1], [2], [0], False),
        ((0, 2, 4, 4), [2], [2], [0], False),
    ],
    3: [((1, 2, 4, 5, 4), [2, 3, 2], [1, 2, 2], [1, 1, 0], True), ((2, 3, 3, 3), [2], [], [0], False)],
}
DIVISORS = [(True, 0), (False, 0), (True, 5)]
ADAPTIVE = {2: [((2, 2, 7, 3), [3, 5]), ((2, 4, 5), [1, 1])], 3: [((1, 2, 5, 4, 3), [2, 3, 3])]}


def by_rank(name, rank):
    return getattr(F, name.replace("#", str(rank)))


def with_gradient(x, function, a):
    g = x(*function(wide(a)).shape)
    return g, Out(*gradients(function, g, a), x.dtype)


def averages(x, rank):
    for shape, *window in WINDOWS[rank]:
        for with_padding, divisor in DIVISORS:

            def function(a, arguments=(*window, with_padding, divisor or None)):
                return by_rank("avg_pool#d", rank)(a, *arguments)

            yield x(*shape), function, (*window, with_padding, divisor, *[0] * (rank == 2))


@covers({"AvgPool2d": 2, "AvgPool3d": 3})
def test_average_pool(x, rank):
    for a, function, attributes in averages(x, rank):
        yield a, *attributes, Out(function(wide(a)), x.dtype)


@covers({"AvgPool2dBackward": 2, "AvgPool3dBackward": 3})
def test_average_pool_backward(x, rank):
    for a, function, attributes in averages(x, rank):
        g, expected = with_gradient(x, function, a)
        yield g, a, *attributes, expected


@covers({"AdaptiveAvgPool2d": 2, "AdaptiveAvgPool3d": 3})
def test_adaptive_average_pool(x, rank):
    for shape, size in ADAPTIVE[rank]:
        a = x(*shape)
        yield a, size, Out(by_rank("adaptive_avg_pool#d", rank)(wide(a), size), x.dtype)


@covers({"AdaptiveAvgPool2dBackward": 2, "AdaptiveAvgPool3dBackward": 3})
def test_adaptive_average_pool_backward(x, rank):
    for shape, size in ADAPTIVE[rank]:
        a = x(*shape)
        g, expected = with_gradient(x, lambda a, size=size: by_rank("adaptive_avg_pool#d", rank)(a, size), a)
        yield g, a, expected


@covers({"AdaptiveMaxPool2d": 2, "AdaptiveMaxPool3d": 3})
def test_adaptive_max_pool(x, rank):
    for shape, size in ADAPTIVE[rank]:
        a = x(*shape)
        y, indices = by_rank("adaptive_max_pool#d", rank)(wide(a), size, return_indices=True)
        yield a, size, Out(y, x.dtype), Out(indices, torch.int64 if rank == 2 else torch.int32)


@covers({"AdaptiveMaxPool2dBackward": 2, "AdaptiveMaxPool3dBackward": 3})
def test_adaptive_max_pool_backward(x, rank):
    for shape, size in ADAPTIVE[rank]:
        a, pool = x(*shape), by_rank("adaptive_max_pool#d", rank)
        g, expected = with_gradient(x, lambda a, pool=pool, size=size: pool(a, size), a)
        yield g, a, pool(wide(a), size, return_indices=True)[1].int(), expected


def maxima(x, rank):
    for shape, *window, ceil in WINDOWS[rank]:
        attributes = *window, [1], ceil

        def function(a, attributes=attributes, **options):
            return by_rank("max_pool#d", rank)(a, *attributes, **options)

        a = x(*shape).round()  # so that there are ties
        y, indices = function(wide(a), return_indices=True)
        yield a, attributes, function, y, indices.int()


def mask_of(indices, kernel):
    """Its shape is documented. Its contents are those of the vendor's aclnn_max_pool2d_with_indices.cpp."""
    window, blocks = kernel[0] * kernel[-1], math.ceil(indices.shape[-2] * indices.shape[-1] / 16) + 1
    mask = np.full((*indices.shape[:-2], window, blocks * 32), 3, "i1")
    if window > 1:
        mask.reshape(-1)[: 4 * indices.numel()] = indices.numpy().ravel().view("i1")
    return mask


@covers({"MaxPool2dWithIndices": 2, "MaxPool3dWithArgmax": 3})
def test_max_pool_with_indices(x, rank):
    for a, attributes, _, y, indices in maxima(x, rank):
        yield a, *attributes, Out(y, x.dtype), Out(indices)


@covers({"MaxPool2dWithIndicesBackward": 2, "MaxPool3dWithArgmaxBackward": 3})
def test_max_pool_with_indices_backward(x, rank):
    for a, attributes, function, _, indices in maxima(x, rank):
        g, expected = with_gradient(x, function, a)
        yield g, a, indices, *attributes, expected


@covers("MaxPool2dWithMask", strided=False)
def test_max_pool_with_mask(x):
    for a, attributes, _, y, indices in maxima(x, 2):
        yield a, *attributes, Out(y, x.dtype), Out(mask_of(indices, attributes[0]))


@covers("MaxPool2dWithMaskBackward", strided=False)
def test_max_pool_with_mask_backward(x):
    for a, attributes, function, _, indices in maxima(x, 2):
        g, expected = with_gradient(x, function, a)
        yield g, a, mask_of(indices, attributes[0]), *attributes, expected


@covers("MaxPool")
def test_max_pool(x):
    a = x(2, 2, 6, 7)
    yield a, [3, 2], [], 0, [], [], 0, Out(F.max_pool2d(a, (3, 2), 1))
    yield a, [3], [2], 0, [1, 0], [1, 1], 1, Out(F.max_pool2d(a, 3, 2, (1, 0), ceil_mode=True))
    yield a, [3], [2], 0, [2, 0, 1, 1], [1], 0, Out(F.max_pool2d(F.pad(a, (0, 1, 2, 1), value=-math.inf), 3, 2))


@covers({"GlobalAveragePool": torch.mean, "GlobalMaxPool": torch.amax})
def test_global_pool(x, function):
    a = x(2, 3, 4, 2, 2)
    yield a, Out(function(wide(a), (2, 3, 4), keepdim=True), x.dtype)


def resizings(x, rank, mode, takes_scales):
    """An image, the function, its result's size, and alignCorners and the scales where the operator has them."""
    for corners in (None,) if mode.startswith("nearest") else (False, True):
        for size, scales in ([7, 3, 5], None), (None, [1.7, 0.7, 2.0]):
            if takes_scales or size:

                def function(a, options=(size and size[:rank], scales and scales[:rank], mode, corners)):
                    return F.interpolate(a, *options)

                a = x(2, 2, *[4, 5, 3][:rank])
                attributes = [corners] * (corners is not None) + (scales or [-1] * 3)[: rank * takes_scales]
                yield a, function, function(wide(a)).shape[2:], attributes


@covers(
    {
        "UpsampleNearest1d": (1, "nearest", False),
        "UpsampleNearest1dV2": (1, "nearest", True),
        "UpsampleNearest2d": (2, "nearest", False),
        "UpsampleNearest2dV2": (2, "nearest", True),
        "UpsampleNearest3d": (3, "nearest", True),
        "UpsampleNearestExact2d": (2, "nearest-exact", True),
        "UpsampleNearestExact1d": (1, "nearest-exact", True),
        "UpsampleNearestExact3d": (3, "nearest-exact", True),
        "UpsampleTrilinear3d": (3, "trilinear", True),
        "UpsampleLinear1d": (1, "linear", True),
        "UpsampleBilinear2d": (2, "bilinear", True),
        "UpsampleBicubic2d": (2, "bicubic", True),
    }
)
def test_upsample(x, row):
    for a, function, size, attributes in resizings(x, *row):
        yield a, size, *attributes, Out(function(wide(a)), x.dtype)


@covers(
    {
        "UpsampleNearest1dBackward": (1, "nearest"),
        "UpsampleNearest2dBackward": (2, "nearest"),
        "UpsampleNearest3dBackward": (3, "nearest"),
        "UpsampleNearestExact2dBackward": (2, "nearest-exact"),
        "UpsampleLinear1dBackward": (1, "linear"),
        "UpsampleNearestExact1dBackward": (1, "nearest-exact"),
        "UpsampleNearestExact3dBackward": (3, "nearest-exact"),
        "UpsampleTrilinear3dBackward": (3, "trilinear"),
        "UpsampleBilinear2dBackwardV2": (2, "bilinear"),
        "UpsampleBicubic2dBackward": (2, "bicubic"),
    }
)
def test_upsample_backward(x, row):
    for a, function, size, attributes in resizings(x, *row, True):
        g, expected = with_gradient(x, function, a)
        yield g, size, a.shape, *attributes, expected


@covers("UpsampleBilinear2dBackward")
def test_the_first_bilinear_gradient_goes_by_the_lengths(x):
    for a, function, size, (corners,) in resizings(x, 2, "bilinear", False):
        g, expected = with_gradient(x, function, a)
        yield g, size, a.shape, corners, 1.9, 0.7, expected


A = torch.zeros(1, 1, 4, 4)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("AvgPool2d", (A, [2], [2], [2], 0, 1, 0, 0, A), "more than half of `kernelSize`"),
        ("AvgPool2d", (A, [5], [1], [0], 0, 1, 0, 0, A), "the kernel spans 5 elements"),
        ("AdaptiveAvgPool2d", (A, [1 << 40, 2], A), "`out` has the shape [1, 1, 4, 4]"),
        ("MaxPool", (A, [2], [2], 1, [0], [1], 0, A), "`autoPad` is 1"),
        ("MaxPool2dWithIndices", (A, [2], [2], [0], [2], 0, A, A.int()), "`dilation` is [2]"),
        ("UpsampleNearest2d", (A, [0, 4], A), "`outputSize` is [0, 4]"),
    ],
)
def test_refusals(acl, name, arguments, message):
    assert message in refusal(acl, name, *arguments)
