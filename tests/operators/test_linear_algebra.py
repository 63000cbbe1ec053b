import math

import pytest
import torch
from oracle import Out, covers, refusal, wide


def regular(x, *shape):
    return (x(*shape, low=-1, high=1) + 4 * torch.eye(shape[-1])).to(x.dtype)


@pytest.mark.filterwarnings("ignore:torch.triangular_solve")
@covers("TriangularSolve")
def test_triangular_solve(x):
    a, b = regular(x, 2, 1, 3, 3), x(2, 3, 4)
    for flags in (False, False, False), (True, False, True), (True, True, False), (False, True, False):
        yield b, a, *flags, Out(torch.triangular_solve(b, a, *flags).solution), Out(a.expand(2, 2, 3, 3))
    yield x(3, 0), a[0, 0], True, False, False, Out(x(3, 0)), Out(a[0, 0])


@covers("Inverse")
def test_inverse(x):
    a = regular(x, 2, 3, 3)
    expected = wide(a).inverse()
    yield a, Out(expected, x.dtype)
    a[0], expected[0] = 0, math.nan
    yield a, Out(expected, x.dtype)


@covers("LinalgCholesky")
def test_cholesky(x):
    a = regular(x, 2, 3, 3)
    for upper in False, True:
        yield a + a.mT, upper, Out(torch.linalg.cholesky(wide(a + a.mT), upper=upper), x.dtype)


@covers("Slogdet")
def test_signed_log_determinant(x):
    for a in x(4, 3, 3), x(2, 2) * 0:
        yield a, *(Out(each.to(x.dtype)) for each in a.slogdet())


@covers("Logdet")
def test_log_determinant(x):
    yield (a := x(4, 3, 3)), Out(a.logdet())


@covers({"LinalgQr": {0: "reduced", 1: "complete", 2: "r"}, "Qr": {True: "reduced", False: "complete"}})
def test_qr(x, modes):
    for a in x(2, 4, 3), x(2, 3), x(0, 3):
        for number, mode in modes.items():
            yield a, number, *(Out(each, x.dtype) for each in torch.linalg.qr(wide(a), mode))


@covers("Svd")
def test_singular_values(x):
    """The vectors' signs are arbitrary, so they are judged by the product."""
    a, kept = x(2, 4, 3), []
    sigma = torch.linalg.svdvals(a).to(x.dtype)

    def judge(v):
        u = torch.from_numpy(kept.pop())
        torch.testing.assert_close(u[..., :3] * sigma[:, None] @ torch.from_numpy(v).mH, a, atol=1e-4, rtol=0)
        torch.testing.assert_close(u.mH @ u, torch.eye(u.shape[-1]).to(u).expand(2, -1, -1), atol=1e-4, rtol=0)

    for full in False, True:
        yield a, full, True, Out(sigma), Out(x(2, 4, 3 + full), judge=kept.append), Out(x(2, 3, 3), judge=judge)
    yield a, False, False, Out(sigma), x(1), x(1)


def test_refusals(acl):
    wide_matrix, square = torch.zeros(2, 3), torch.zeros(3, 3)
    assert "must be square" in refusal(acl, "Inverse", wide_matrix, wide_matrix)
    assert "`mode` is 3" in refusal(acl, "LinalgQr", square, 3, square, square)
    assert "but `A` has 3" in refusal(acl, "TriangularSolve", wide_matrix, square, 0, 0, 0, wide_matrix, square)
