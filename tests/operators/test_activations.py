import numpy as np
import pytest
import torch
from gradients import gradients
from oracle import Out, Ref, covers, refusal, wide
from torch.nn import functional as F

APPROXIMATIONS = ["none", "tanh"]


def samples(x):
    yield from (x(3, 5), x(), x(0, 2))
    if x.dtype.is_floating_point:
        yield torch.tensor([-200, -3.5, -0.25, 0.125, 30, 200], dtype=x.dtype)


def real(a):
    return wide(a) if a.is_floating_point() or a.is_complex() else a.float()


def tanh_gelu(a):
    return F.gelu(a, approximate="tanh")


def swish(beta):
    return lambda a: a * torch.sigmoid(beta * a)


def elu(a):
    return torch.ops.aten.elu(a, 1.5, 2, 0.5)


# The function, and the operator's scalars.
FORWARD = {
    "Relu": (F.relu,),
    "SquaredRelu": (lambda a: F.relu(a) ** 2,),
    "Gelu": (tanh_gelu,),
    "FastGelu": (swish(1.702),),
    "Silu": (F.silu,),
    "Mish": (F.mish,),
    "LogSigmoid": (F.logsigmoid,),
    "Hardsigmoid": (F.hardsigmoid,),
    "Hardswish": (F.hardswish,),
    "Selu": (F.selu,),
    "Swish": (swish(0.5), 0.5),
    "LeakyRelu": (lambda a: F.leaky_relu(a, 0.25), 0.25),
    "Elu": (elu, 1.5, 2, 0.5),
    "Celu": (lambda a: F.celu(a, 2), 2.0),
    "Softplus": (lambda a: F.softplus(a, 2, 3), 2.0, 3),
    "Threshold": (lambda a: F.threshold(a, 1, 7), 1, 7),
    "Hardtanh": (lambda a: F.hardtanh(a, 1, 3), 1, 3),
    "Hardshrink": (lambda a: F.hardshrink(a, 1.5), 1.5),
    "Softshrink": (lambda a: F.softshrink(a, 1.5), 1.5),
    "Shrink": (lambda a: (a > 1) * (a - 0.5) + (a < -1) * (a + 0.5), 1.0, 0.5),
}
BACKWARD = {
    f"{name}Backward": FORWARD[name]
    for name in "Gelu FastGelu Silu Mish Hardsigmoid Hardswish Swish Softplus Hardtanh Hardshrink Softshrink".split()
} | {"HardswishBackwardV2": (F.hardswish,), "ThresholdBackward": (lambda a: F.threshold(a, 1, 7), 1)}


@covers(FORWARD)
def test_forward(x, row):
    function, *scalars = row
    for a in samples(x):
        yield a, *scalars, Out(function(real(a)).to(x.dtype))


@covers({"Sigmoid": torch.sigmoid, "Tanh": torch.tanh})
def test_functions_that_take_integers(x, function):
    for a in samples(x):
        yield a, Out(function(a))


@covers(BACKWARD)
def test_backward(x, row):
    function, *scalars = row
    for a in samples(x):
        if function is F.hardswish:
            a = a.masked_fill(a.abs() == 3, 1)
        g = x(*a.shape)
        yield g, a, *scalars, Out(gradients(function, real(g), real(a))[0], x.dtype)


@covers({"HardswishBackward": [-0.5, 1.5], "HardswishBackwardV2": [0, 1]})
def test_hardswish_at_its_corners(x, slopes):
    yield torch.ones(2, dtype=x.dtype), torch.tensor([-3, 3], dtype=x.dtype), Out(torch.tensor(slopes, dtype=x.dtype))


@covers(
    {
        "SigmoidBackward": torch.ops.aten.sigmoid_backward,
        "TanhBackward": torch.ops.aten.tanh_backward,
        "SeluBackward": lambda g, y: torch.ops.aten.elu_backward(g, 1.67326324235, 1.05070098736, 1, True, y),
    }
)
def test_backward_from_the_result(x, function):
    g, y = x(3, 5), x(3, 5, low=-1, high=1)
    yield g, y, Out(function(real(g), real(y)).to(x.dtype))


@covers("Swish")
def test_swish_without_beta(x):
    a = x(4)
    yield a, None, Out(F.silu(wide(a)), x.dtype)


@covers("GeluV2")
def test_gelu(x):
    for number, name in enumerate(APPROXIMATIONS):
        for a in samples(x):
            yield a, number, Out(F.gelu(wide(a), approximate=name), x.dtype)


@covers("GeluBackwardV2")
def test_gelu_backward(x):
    for name in APPROXIMATIONS:
        g, a = x(3, 5), x(3, 5)
        yield g, a, name, Out(torch.ops.aten.gelu_backward(wide(g), wide(a), approximate=name), x.dtype)


@covers("LogSigmoidForward")
def test_log_sigmoid_leaves_its_buffer_alone(x):
    a = x(3, 5)
    yield a, Out(F.logsigmoid(wide(a)), x.dtype), Ref(a, a)


@covers("LogSigmoidBackward")
def test_log_sigmoid_backward(x):
    g, a = x(3, 5), x(3, 5)
    yield g, a, x(0), Out(*gradients(F.logsigmoid, g, a), x.dtype)


@covers("LeakyReluBackward")
def test_leaky_relu_backward(x):
    g, a = x(3, 5), x(3, 5)
    yield g, a, 0.25, False, Out(*gradients(lambda a: F.leaky_relu(a, 0.25), g, a), x.dtype)


@covers("EluBackward")
def test_elu_backward(x):
    for is_result in False, True:
        g, a = x(3, 5), x(3, 5)
        expected = torch.ops.aten.elu_backward(wide(g), 1.5, 2, 0.5, is_result, wide(a))
        yield g, 1.5, 2, 0.5, is_result, a, Out(expected, x.dtype)


@covers("Logit")
def test_logit(x):
    for eps in -1, 0.25:
        a = x(3, 5, low=-0.25, high=1.25)
        yield a, eps, Out(torch.logit(wide(a), eps), x.dtype)


@covers("LogitGrad")
def test_logit_grad(x):
    for eps in -1, 0.25:
        g, a = x(3, 5), x(3, 5, low=-0.25, high=1.25)
        yield a, g, eps, Out(torch.ops.aten.logit_backward(wide(g), wide(a), eps), x.dtype)


PRELU_SHAPES = [((2, 3, 4), 3), ((2, 3, 4), 1), ((5,), 1), ((), 1)]


@covers("Prelu")
def test_prelu(x):
    for shape, slopes in PRELU_SHAPES:
        a, weight = x(*shape), x(slopes)
        yield a, weight, Out(F.prelu(wide(a), wide(weight)), x.dtype)


@covers("PreluBackward")
def test_prelu_backward(x):
    for shape, slopes in PRELU_SHAPES:
        g, a, weight = x(*shape), x(*shape), x(slopes)
        yield g, a, weight, *(Out(each, x.dtype) for each in gradients(F.prelu, g, a, weight))


@covers("AddRelu")
def test_add_relu(x):
    a, b = x(3, 5), x(5)
    yield a, b, 2, Out(F.relu(wide(a) + 2 * wide(b)), x.dtype)


SOFTMAXES = {"Softmax": torch.softmax, "LogSoftmax": torch.log_softmax}


@covers(SOFTMAXES)
def test_softmax(x, function):
    for a in (*samples(x), torch.tensor([-torch.inf, 1, 2], dtype=x.dtype)):
        for dim in 0, -1:
            yield a, dim, Out(function(wide(a), dim), x.dtype)


@covers(
    {
        "SoftmaxBackward": torch.ops.aten._softmax_backward_data,
        "LogSoftmaxBackward": torch.ops.aten._log_softmax_backward_data,
    }
)
def test_softmax_backward(x, function):
    for shape, dim in ((3, 5), 0), ((3, 5), -1), ((), 0):
        g, y = x(*shape), x(*shape, low=-1, high=1)
        yield g, y, dim, Out(function(wide(g), wide(y), dim, torch.float32), x.dtype)


def gated(activation, dim, left):
    def function(a):
        first, second = a.chunk(2, dim)
        return activation(first) * second if left else first * activation(second)

    return function


@covers({"Glu": lambda a, dim: F.glu(a, dim), "SwiGlu": lambda a, dim: gated(F.silu, dim, True)(a)})
def test_gates(x, function):
    for dim in 0, -1:
        a = x(4, 6)
        yield a, dim, Out(function(wide(a), dim), x.dtype)


@covers({"GluBackward": lambda a: F.glu(a, 0), "SwiGluGrad": gated(F.silu, 0, True)})
def test_gates_backward(x, function):
    g, a = x(2, 6), x(4, 6)
    yield g, a, 0, Out(*gradients(function, g, a), x.dtype)


@covers("GeluMul")
def test_gelu_mul(x):
    for name, gelu in (None, F.gelu), ("none", F.gelu), ("tanh", tanh_gelu):
        a = x(3, 6)
        yield a, name, Out(gated(gelu, -1, True)(wide(a)), x.dtype)


def ge_glu_cases(x, sides):
    for side in sides:
        for approximate, gelu in enumerate((F.gelu, tanh_gelu)):
            a, left = x(3, 6), side == [True]
            yield a, (1, approximate, *side), gated(gelu, 1, left), gelu(wide(a).chunk(2, 1)[not left])


@covers({"GeGlu": [[]], "GeGluV3": [[False], [True]]})
def test_ge_glu(x, sides):
    for a, attributes, function, activated in ge_glu_cases(x, sides):
        yield a, *attributes, Out(function(wide(a)), x.dtype), Out(activated, x.dtype)


@covers({"GeGluBackward": [[]], "GeGluV3Backward": [[False], [True]]})
def test_ge_glu_backward(x, sides):
    for a, attributes, function, activated in ge_glu_cases(x, sides):
        g = x(3, 3)
        yield g, a, activated.to(x.dtype), *attributes, Out(*gradients(function, g, a), x.dtype)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Relu", (torch.zeros(2), torch.zeros(2, dtype=torch.float16)), "`out` is ACL_FLOAT16"),
        ("InplaceTanh", (torch.zeros(2, dtype=torch.int32),), "cannot be cast to `selfRef`"),
        ("GeluV2", (torch.zeros(2), 2, torch.zeros(2)), "`approximate` is 2"),
        ("Celu", (torch.zeros(2), 0.0, torch.zeros(2)), "`alpha` is 0"),
        ("Prelu", (torch.zeros(2, 3), torch.zeros(2), torch.zeros(2, 3)), "`self` has 3 channels"),
        ("Hardtanh", (torch.zeros(2), 1.0, 0.0, torch.zeros(2)), "`clipValueMin` is greater"),
        ("Softmax", (torch.zeros(2), 1, torch.zeros(2)), "`dim` is 1"),
        ("SwiGlu", (torch.zeros(3), 0, torch.zeros(1)), "`x` [3] cannot be halved"),
    ],
)
def test_refusals(acl, name, arguments, message):
    assert message in refusal(acl, name, *arguments)


@covers("RReluWithNoise")
def test_randomized_relu(x):
    a, slopes = x(500), []
    yield a, a, 0.125, 0.5, False, 1, 0, Out(F.rrelu(wide(a), 0.125, 0.5), x.dtype)
    values = wide(a).numpy()

    def judge_noise(noise):
        slopes[:] = noise.astype(float)
        drawn = noise[values < 0].astype(float)
        assert (noise[values > 0] == 1).all()
        np.testing.assert_allclose(np.quantile(drawn, [0, 0.5, 1]), [0.125, 0.3125, 0.5], atol=0.04)

    def judge(result):
        np.testing.assert_allclose(result.astype(float), values * np.array(slopes), 2**-6)

    yield a, Out(a, judge=judge_noise), 0.125, 0.5, True, 1, 0, Out(a, judge=judge)
