import numpy as np
import pytest
import torch
from elementwise_cases import floating, pairs, result, shapes, usable
from oracle import Out, covers, refusal, wide


@covers("PowTensorTensor")
def test_pow(x):
    for a, b in pairs(x, low=-3, high=3):
        if x.dtype == torch.bool:
            b = x(*b.shape, low=0, dtype=torch.int32)
        yield a, b, Out(torch.pow(wide(a), wide(b)), torch.result_type(a, b))
        if x.dtype.is_floating_point:
            yield a.abs(), b, Out(torch.pow(wide(a).abs(), wide(b)), x.dtype)


@covers("PowTensorScalar")
def test_pow_by_a_scalar(x):
    for shape in shapes(x):
        a = x(*shape)
        yield a, 3, Out(wide(a) ** 3, torch.result_type(a, 3))
        yield a, 0.5, Out(wide(a) ** 0.5, floating(x.dtype))


@covers("PowScalarTensor")
def test_pow_of_a_scalar(x):
    for shape in shapes(x):
        b = x(*shape)
        yield 2, b, Out(2 ** wide(b), torch.result_type(2, b))
        yield 1.5, b, Out(1.5 ** wide(b), floating(x.dtype))


@covers({"LogAddExp": torch.logaddexp, "LogAddExp2": torch.logaddexp2})
def test_log_add_exp(x, function):
    for a, b in pairs(x, low=-120, high=120):
        yield a, b, Out(function(usable(a).float(), usable(b).float()))


@covers({"XLogYTensor": torch.xlogy, "Xlog1py": torch.special.xlog1py, "Atan2": torch.atan2})
def test_functions_of_two_tensors(x, function):
    for a, b in pairs(x):
        yield a, b, Out(function(wide(a), wide(b)), floating(x.dtype))
    if x.dtype.is_floating_point:
        a, b = torch.zeros(4, dtype=x.dtype), torch.tensor([0, -1, torch.inf, torch.nan], dtype=x.dtype)
        yield a, b, Out(function(wide(a), wide(b)), x.dtype)


@covers("XLogYScalarOther")
def test_x_log_scalar(x):
    a = x(3, 5)
    yield a, 2.5, Out(torch.xlogy(wide(a), 2.5), floating(x.dtype))


@covers("XLogYScalarSelf")
def test_scalar_log_y(x):
    b = x(3, 5)
    for a in 0.0, 2.5:
        yield a, b, Out(torch.xlogy(a, wide(b)), floating(x.dtype))


def test_a_double_exponent_computes_in_the_float_of_out(acl):
    assert result(acl, "PowTensorScalar", np.float16([300]), np.float64(2), dtype="f4") == [90000]


F, T = np.zeros(3, "f4"), np.zeros(3, "?")


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("PowTensorTensor", (T, T, F), "`self` and `exponent` are both ACL_BOOL"),
        ("InplacePowTensorScalar", (F.astype("i4"), np.float32(2)), "cannot be cast to `selfRef`"),
        ("LogAddExp", (F, F, F.astype("f8")), "`out` is ACL_DOUBLE"),
        ("XLogYScalarSelf", (np.complex64(1), F, F), "`self` is ACL_COMPLEX64"),
    ],
)
def test_refusals(acl, name, arguments, words):
    assert words in refusal(acl, name, *arguments)
