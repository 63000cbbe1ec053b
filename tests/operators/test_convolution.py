import pytest
import torch
from gradients import gradients
from oracle import Out, Ref, covers, refusal, wide
from torch.nn import functional as F

# The shapes of input and weight; then stride, padding, dilation, transposed, outputPadding and groups.
CASES = [
    ((2, 3, 7), (4, 3, 3), ([2], [1], [1], False, [0], 1)),
    ((1, 4, 6), (4, 1, 3), ([1], [0], [1], False, [0], 4)),
    ((2, 4, 7, 6), (6, 2, 3, 2), ([2, 1], [1, 2], [1, 2], False, [0, 0], 2)),
    ((1, 2, 3, 4, 5), (3, 2, 2, 1, 3), ([1, 2, 3], [0, 0, 1], [1, 1, 1], False, [0, 0, 0], 1)),
    ((0, 2, 4, 4), (3, 2, 3, 3), ([1, 1], [0, 0], [1, 1], False, [0, 0], 1)),
    ((2, 3, 4), (3, 2, 3), ([3], [0], [1], True, [0], 1)),
    ((2, 4, 3, 4), (4, 3, 3, 2), ([2, 1], [1, 1], [1, 3], True, [1, 2], 2)),
]


def small(x, *shape):
    return x(*shape, low=-1, high=1)


def operands(x, shape, weight_shape, attributes):
    channels = weight_shape[1] * attributes[-1] if attributes[3] else weight_shape[0]
    return small(x, *shape), small(x, *weight_shape), small(x, channels)


@covers("Convolution")
def test_convolution(x):
    for case in CASES:
        tensors = operands(x, *case)
        yield *tensors, *case[2], Out(torch.convolution(*map(wide, tensors), *case[2]), x.dtype), 0
    a, weight = small(x, 1, 2, 4, 5), small(x, 3, 2, 2, 2)
    y = F.conv2d(F.pad(wide(a), (2, 3, 0, 1)), wide(weight))
    yield a, weight, None, [1, 1], [0, 1, 2, 3], [1, 1], False, [0, 0], 1, Out(y, x.dtype), 0


@covers("ConvDepthwise2d")
def test_depthwise_convolution(x):
    a, weight, bias = small(x, 2, 3, 5, 5), small(x, 6, 1, 3, 2), small(x, 6)
    y = F.conv2d(wide(a), wide(weight), wide(bias), 2, 1, 1, 3)
    yield a, weight, [3, 2], bias, [2, 2], [1, 1], [1, 1], Out(y, x.dtype), 0


@covers("ConvolutionBackward")
def test_convolution_backward(x):
    for case in CASES:
        a, weight, bias = tensors = operands(x, *case)

        def forward(*tensors, attributes=case[2]):
            return torch.convolution(*tensors, *attributes)

        g = small(x, *forward(*map(wide, tensors)).shape)
        results = [Out(each, x.dtype) for each in gradients(forward, g, *tensors)]
        yield g, a, weight, bias.shape, *case[2], [True] * 3, 0, *results
    yield g, a, weight, None, *case[2], [False, True, False], 0, Ref(a, a), results[1], None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weight": torch.zeros(2, 4, 3)}, "`input` has 3 channels"),
        ({"weight": torch.zeros(2, 3, 9)}, "the kernel spans 9 elements"),
        ({"stride": [0]}, "`stride` is [0]"),
        ({"groups": 0}, "`groups` is 0"),
        ({"output": torch.zeros(1, 2, 4)}, "the result has [1, 2, 3]"),
        ({"cubeMathType": 9}, "`cubeMathType` is 9"),
    ],
)
def test_refusals(acl, changes, message):
    arguments = {
        "input": torch.zeros(1, 3, 5),
        "weight": torch.zeros(2, 3, 3),
        "bias": None,
        "stride": [1],
        "padding": [0],
    }
    arguments |= {"dilation": [1], "transposed": 0, "outputPadding": [0], "groups": 1, "output": torch.zeros(1, 2, 3)}
    assert message in refusal(acl, "Convolution", *(arguments | {"cubeMathType": 0} | changes).values())


def test_vast_padding_is_not_allocated(acl):
    a, vast = torch.zeros(1, 1, 1), [1 << 40]
    arguments = a, a, None, vast, vast, [1], False, [0], 1, torch.zeros(1, 1, 3), 0
    assert "does not support `padding`" in refusal(acl, "Convolution", *arguments, status=207000)


@covers("Convolution", dtypes=[torch.float32])
def test_factors_in_float16(x):
    a, weight = x(1, 2, 5), x(3, 2, 2)
    y = F.conv1d(a.half().float(), weight.half().float())
    yield a, weight, None, [1], [0], [1], False, [0], 1, Out(y), 2


@covers({"Convolution": False, "ConvolutionBackward": True}, dtypes=[torch.float32])
def test_the_cube_rounds_as_for_products(x, backward):
    a, one = torch.tensor([[[1 + 2**-10, 1 + 2**-11, 1 + 2**-13]]]), torch.ones(1, 1, 1)
    hf32, attributes = torch.tensor([[[1 + 2**-10, 1 + 2**-11, 1]]]), ([1], [0], [1], False, [0], 1)
    for mode, expected in enumerate([a, hf32, a.half().float(), hf32, a]):
        if backward:
            yield a, a, one, None, *attributes, [True, False, False], mode, Out(expected, tolerance=0), None, None
        else:
            yield a, one, None, *attributes, Out(expected, tolerance=0), mode


@covers("ConvTbc")
def test_time_major(x):
    tensors = small(x, 5, 2, 3), small(x, 2, 3, 4), small(x, 4)
    yield *tensors, 1, Out(torch.conv_tbc(*map(wide, tensors), 1), x.dtype), 0


@covers("ConvTbcBackward")
def test_time_major_backward(x):
    g, tensors = small(x, 6, 2, 4), (small(x, 5, 2, 3), small(x, 2, 3, 4), small(x, 4))
    expected = gradients(lambda *leaves: torch.conv_tbc(*leaves, 1), g, *tensors)
    yield g, *tensors, 1, 0, *(Out(each, x.dtype) for each in expected)
