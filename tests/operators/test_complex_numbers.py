import numpy as np
import torch
from elementwise_cases import floating, pairs, shapes
from oracle import Out, covers, refusal, wide


@covers("Complex", dtypes=[torch.float32, torch.float64])
def test_complex(x):
    for a, b in [*pairs(x), (x(2), torch.tensor(torch.inf, dtype=x.dtype))]:
        yield a, b, Out(torch.complex(a, b))


@covers("Polar")
def test_polar(x):
    for a, b in pairs(x):
        yield a, b, Out(torch.polar(a, b))


@covers("Real", dtypes=[torch.float16, torch.float32, torch.complex64, torch.complex128])
def test_real(x):
    for shape in shapes(x):
        a = x(*shape)
        yield a, Out(a.real)


@covers("AngleV2")
def test_angle(x):
    for shape in shapes(x):
        a = x(*shape)
        yield a, Out(wide(a).angle(), floating(x.dtype).to_real())


def test_the_parts_and_the_whole_have_one_precision(acl):
    floats, wide_complexes = np.zeros(3, "f4"), np.zeros(3, "c16")
    assert "`out` is ACL_COMPLEX128" in refusal(acl, "Complex", floats, floats, wide_complexes)
    assert "`out` is ACL_FLOAT" in refusal(acl, "Real", wide_complexes, floats)
