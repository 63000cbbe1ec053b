import numpy as np
import pytest
import torch
from oracle import Out, covers, refusal, wide
from tensors import plan, tensor


@covers("Bincount")
def test_count_values(x):
    a, weights = x(20, low=0), x(20, dtype=torch.float32)
    yield a, None, 0, Out(a.bincount())
    yield a, weights, 8, Out(a.bincount(weights, 8))
    yield a[:0], None, 2, Out(a[:0].bincount(minlength=2))


@covers("Histc")
def test_histogram(x):
    for a, low, high in (x(5, 6), -2, 2), (x(30), 0, 0), (x(), 1, 1), (x(0), 0, 0):
        yield a, 4, low, high, Out(a.double().histc(4, low, high), x.dtype)


@covers("SearchSorted")
def test_search(x):
    rows, values = x(2, 6), x(2, 4)
    ordered, sorter = rows.sort()
    yield rows, values, True, True, sorter, Out(torch.searchsorted(ordered, values, right=True, out_int32=True))
    for each in values, x():
        yield ordered[0], each, False, False, None, Out(torch.searchsorted(ordered[0], each))


@covers("SearchSorteds")
def test_search_scalar(x):
    row = x(9).sort().values
    for value in 1, 1.5:
        yield row, value, False, True, None, Out(torch.searchsorted(row, value, right=True))


def few(x, *shape):
    """Tensors with repeats, and the same in a type that PyTorch can sort."""
    values = x.indices(2 if len(shape) > 1 else 4, *shape)
    return values.to(x.dtype), values.bool().long() if x.dtype == torch.bool else values


@covers("Unique")
def test_unique(x):
    for a, plain in few(x, 9), few(x, 2, 3), few(x):
        values, inverse = plain.unique(return_inverse=True)
        yield a, True, True, Out(values, x.dtype, room=(9,)), Out(inverse)
        yield a, True, False, Out(values, x.dtype, room=(9,)), inverse.ravel()[:1]


@covers("Unique2")
def test_unique_with_counts(x):
    for a, plain in few(x, 9), few(x, 0):
        values, inverse, counts = plain.unique(return_inverse=True, return_counts=True)
        yield a, True, True, True, Out(values, x.dtype, room=(9,)), Out(inverse), Out(counts, room=(9,))


@covers("UniqueDim")
def test_unique_slices(x):
    a, plain = few(x, 2, 7)
    values, *rest = plain.unique(return_inverse=True, return_counts=True, dim=1)
    yield a, True, True, -1, Out(values, x.dtype, room=(2, 7)), *(Out(each, room=(7,)) for each in rest)


@covers("UniqueConsecutive")
def test_unique_runs(x):
    a, plain = few(x, 7, 2)
    for dim in 0, None:
        values, inverse, counts = plain.unique_consecutive(return_inverse=True, return_counts=True, dim=dim)
        outs = Out(values, x.dtype, room=(14,)), Out(inverse), Out(counts, room=(14,))
        yield a, True, True, 1000 if dim is None else dim, *outs


@covers("ExpSegsum")
def test_segment_sums(x):
    yield (a := x(2, 1, 4, low=-1, high=1)), Out(segment_sums(wide(a)), x.dtype)


def segment_sums(values):
    totals = values.cumsum(-1)
    return (totals[..., :, None] - totals[..., None, :]).exp().tril()


@covers("ExpSegsumBackward", dtypes=[torch.float32])
def test_segment_sums_backward(x):
    leaf, grad = x(2, 1, 4, low=-1, high=1).requires_grad_(), x(2, 1, 4, 4)
    sums = segment_sums(leaf)
    yield grad, sums, Out(*torch.autograd.grad(sums, leaf, grad))


def group_sums(rows, sizes):
    return Out(torch.stack([each.sum(0) for each in wide(rows).split(sizes)]), rows.dtype)


@covers("GroupedBiasAddGrad")
def test_group_sums(x):
    yield (a := x(2, 5, 3)), None, Out(wide(a).sum(1), x.dtype)
    yield (a := x(6, 3)), torch.tensor([2, 2, 6]), group_sums(a, [2, 0, 4])


@covers("GroupedBiasAddGradV2")
def test_group_sums_by_sizes(x):
    yield (a := x(6, 3)), torch.tensor([2, 0, 4]), 1, group_sums(a, [2, 0, 4])


@covers("Sinkhorn")
def test_sinkhorn(x):
    cost = x(4, 3, low=0, high=1)
    balanced = cost.double().exp()
    for _ in range(50):
        balanced /= 4 * balanced.sum(1, keepdim=True)
        balanced /= 3 * balanced.sum(0, keepdim=True)
    for tolerance in None, 0.0:
        yield cost, tolerance, Out(balanced, x.dtype)


@covers("AddLora")
def test_add_lora(x):
    y, a, b, picks = x(3, 48), x(2, 2, 16, 16) / 8, x(2, 2, 16, 16) / 8, torch.tensor([1, -1, 0], dtype=torch.int32)
    for first in a, None:
        rows = x(3, 16)
        inner = wide(rows) if first is None else torch.einsum("nh,nrh->nr", wide(rows), wide(a)[picks, 1])
        expected = wide(y)
        expected[:, 16:32] += 0.5 * torch.einsum("nr,nhr->nh", inner, wide(b)[picks, 1]) * (picks >= 0)[:, None]
        yield y, rows, b, picks, first, 1, 0.5, 16, 16, Out(expected, x.dtype)


@pytest.mark.parametrize("value", [-1, 3])
def test_a_value_without_a_bin_is_a_finding(acl, findings, value):
    _, size, executor = plan(acl, "Bincount", tensor(acl, np.int32([value])), None, 0, tensor(acl, np.zeros(3, "i8")))
    acl.do("aclnnBincount", acl.malloc(size), size, executor, None)
    assert acl.aclrtSynchronizeStream(None) != 0
    assert "out-of-bounds" in {each.rule.id for each in findings()}


def test_refusals(acl):
    floats, places = torch.zeros(4), torch.zeros(4, dtype=torch.int64)
    assert "must be finite and in order" in refusal(acl, "Histc", floats, 4, 2, 1, floats)
    assert "`minlength` is 5" in refusal(acl, "Bincount", places, None, 5, places)
    assert "must be ACL_INT32" in refusal(acl, "SearchSorted", floats, floats, True, False, None, places)


@covers("Bucketize")
def test_bucketize(x):
    a, edges = x(3, 5), torch.tensor([0, 1, 3], dtype=x.dtype)
    for narrow, right in (False, False), (True, True):
        yield a, edges, narrow, right, Out(torch.bucketize(a, edges, out_int32=narrow, right=right))
