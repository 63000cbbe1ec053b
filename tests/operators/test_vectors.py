import math

import pytest
import torch
from oracle import Out, covers, refusal, wide

ORDERS = (0.0, 0.5, 1.0, 2.0, 3.0, math.inf)


@covers("Dot")
def test_dot(x):
    for length in 7, 0:
        a, b = x(length), x(length)
        yield a, b, Out(wide(a).dot(wide(b)), x.dtype)


@covers("Ger")
def test_outer(x):
    yield (a := x(3)), (b := x(4)), Out(a.outer(b))


@covers("Addr")
def test_add_outer(x):
    a, b = x(3), x(4)
    beta, alpha = (True, True) if x.dtype == torch.bool else (2, 3)
    yield (c := x(3, 4)), a, b, beta, alpha, Out(wide(c).addr(wide(a), wide(b), beta=beta, alpha=alpha), x.dtype)
    yield (c := x(4)), a, b, None, None, Out(wide(c).addr(wide(a), wide(b)), x.dtype)


@covers("LinalgCross")
def test_cross(x):
    yield (a := x(2, 3, 4)), (b := x(1, 3, 1)), -2, Out(torch.linalg.cross(wide(a), wide(b), dim=-2), x.dtype)


@covers("Trace")
def test_trace(x):
    for a in x(3, 4), x(0, 2):
        yield a, Out(a.diagonal().sum())


@covers("Einsum")
def test_einsum(x):
    for equation, a, b in ("a,b->ab", x(2), x(3)), ("abcd,abced->abce", x(2, 1, 3, 4), x(2, 1, 3, 5, 4)):
        yield [a, b], equation, Out(torch.einsum(equation, a.double(), b.double()), x.dtype)


@covers("Cdist")
def test_distances(x):
    for p in ORDERS:
        yield (a := x(2, 1, 3, 5)), (b := x(2, 4, 5)), p, 2, Out(torch.cdist(wide(a), wide(b), p), x.dtype)
    yield x(2, 0), x(3, 0), 2.0, 2, Out(torch.zeros(2, 3), x.dtype)


@covers("CdistBackward")
def test_distances_backward(x):
    for p in ORDERS:
        a, b, grad = x(2, 3, 5), x(1, 4, 5), x(2, 3, 4)
        distances = torch.cdist(leaf := wide(a).clone().requires_grad_(), wide(b), p)
        (expected,) = torch.autograd.grad(distances, leaf, wide(grad))
        tolerance = None if x.dtype == torch.float32 else 0.1  # the distances arrive rounded
        yield grad, a, b, distances.to(x.dtype), -1 if p == torch.inf else p, Out(expected, x.dtype, tolerance)


@covers({"Pdist": None, "PdistForward": None})
def test_pair_distances(x, _):
    for p in ORDERS:
        yield (a := x(4, 3)), p, Out(torch.pdist(wide(a), p), x.dtype)


@covers("aclRfft1D")
def test_real_transform(x):
    for n, dim, code, norm in (-1, -1, 1, "backward"), (9, 0, 2, "forward"), (4, 1, 3, "ortho"):
        a = x(3, 6)
        yield a, n, dim, code, Out(torch.view_as_real(torch.fft.rfft(a, n if n > 0 else None, dim, norm)))


@covers("aclStft")
def test_short_time_transform(x):
    a, window, onesided = x(2, 20), x(5), not x.dtype.is_complex
    spectrum = torch.stft(a, 8, 3, 5, window, False, normalized=True, onesided=onesided, return_complex=True)
    yield a, window, Out(spectrum), 8, 3, 5, True, onesided, True
    spectrum = torch.stft(a[0], 8, 4, 6, torch.ones(6).to(x.dtype), False, onesided=False, return_complex=True)
    yield a[0], None, Out(torch.view_as_real(spectrum)), 8, 4, 6, False, False, False


Z = torch.zeros


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Dot", (Z(2), Z(3), Z(())), "`tensor` has the shape [3]"),
        ("LinalgCross", (Z(4), Z(4), 0, Z(4)), "must have 3 elements"),
        ("Einsum", ([Z(2), Z(2)], "i,j->ij", Z(2, 2)), "`equation` must be exactly"),
        ("Pdist", (Z(2, 2), -1.0, Z(1)), "`p` is -1.0"),
        ("aclRfft1D", (Z(4), 4, 0, 0, Z(3, 2)), "`norm` is 0"),
        ("aclStft", (Z(4), None, Z(1), 8, 1, 8, 0, 0, 0), "`nFft` is 8"),
    ],
)
def test_refusals(acl, name, arguments, message):
    assert message in refusal(acl, name, *arguments)
