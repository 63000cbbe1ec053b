import numpy as np
import pytest
import torch
from oracle import Out, Ref, covers, refusal, wide
from torch.nn import functional as F

NO_QUANTIZATION = [None] * 4
HALVES = [torch.float16, torch.bfloat16]
ENDS, COUNTS = torch.tensor([2, 2, 6]), torch.tensor([2, 0, 4])
GROUP_OF_ROW = [0, 0, 2, 2, 2, 2]


def by_rows(a, weight):
    return torch.einsum("mk,mkn->mn", a.float(), weight.float()[GROUP_OF_ROW])


@covers("GroupedMatmulV3")
def test_grouped_matmul(x):
    a, weight, bias, ends = x(6, 4), x(3, 4, 5), x(3, 5), torch.tensor([2, 2, 6])
    parts = a.split([2, 0, 4])
    results = [wide(part) @ wide(w) + wide(b) for part, w, b in zip(parts, weight, bias, strict=True)]
    whole, separate = [Out(torch.cat(results), x.dtype)], [Out(each, x.dtype) for each in results]
    yield [a], [weight], [bias], *NO_QUANTIZATION, ends, 3, 0, whole
    yield [a], list(weight), list(bias), *NO_QUANTIZATION, ends, 2, 0, whole
    yield parts, list(weight), list(bias), *NO_QUANTIZATION, None, 2, 0, whole
    yield parts, list(weight), list(bias), *NO_QUANTIZATION, None, 0, -1, separate
    b = x(6, 5)
    by_depth = torch.stack(
        [wide(first).T @ wide(second) for first, second in zip(parts, b.split([2, 0, 4]), strict=True)]
    )
    yield [a.T], [b], None, *NO_QUANTIZATION, ends, 3, 2, [Out(by_depth, x.dtype)]


@covers({"GroupedMatmul": [], "GroupedMatmulV2": [0]})
def test_groups_from_the_host(x, group_type):
    a, weight = x(6, 4), x(3, 4, 5)
    for split_item, results in (3, [by_rows(a, weight)]), (1, by_rows(a, weight).split([2, 0, 4])):
        outs = [Out(each, x.dtype) for each in results]
        yield [a], list(weight), None, *NO_QUANTIZATION, [2, 2, 6], split_item, *group_type, outs


@covers({"GroupedMatmulV4": [], "GroupedMatmulV5": [None]}, dtypes=HALVES)
def test_later_versions(x, tuning):
    def call(a, weight, out, groups=ENDS, form=0, act=0, **vectors):
        lists = [vectors.get(key) for key in ("bias", "scale", "offset", "antiscale", "antioffset", "rows")]
        lists = [None if each is None else [each] for each in lists]
        return [a], [weight], *lists, groups, None, None, None, 3, 0, form, act, *tuning, [out], None, None

    a, weight = x(6, 4), x(3, 4, 5)
    yield call(a, weight, Out(by_rows(a, weight), x.dtype), COUNTS, 1)
    yield call(a, weight, Out(by_rows(a, weight), x.dtype), torch.tensor([[0, 2], [2, 4], [1, 0]]), 2)
    before = x(6, 5)
    yield call(a, weight, Ref(before, torch.cat([by_rows(a, weight)[:3], before[3:]])), torch.tensor([2, 2, 3]))
    weight, scale, offset = x(3, 4, 5, dtype=torch.int8), x(3, 5), x(3, 5)
    real = (weight + wide(offset)[:, None]) * wide(scale)[:, None]
    yield call(a, weight, Out(by_rows(a, real), x.dtype), antiscale=scale, antioffset=offset)
    a, bias, rows = x(6, 4, dtype=torch.int8), x(3, 5, dtype=torch.int32), x(6, dtype=torch.float32)
    sums = by_rows(a, weight) + bias[GROUP_OF_ROW]
    yield call(a, weight, Out(sums, torch.int32), bias=bias)
    scaled, vectors = sums * wide(scale)[GROUP_OF_ROW], {"bias": bias, "scale": wide(scale)}
    yield call(a, weight, Out(scaled * rows[:, None], x.dtype), rows=rows, **vectors)
    for act, function in {1: F.relu, 2: lambda t: F.gelu(t, approximate="tanh"), 5: F.silu}.items():
        yield call(a, weight, Out(function(scaled), x.dtype), act=act, **vectors)


@pytest.mark.parametrize(
    ("weight", "ends", "modes", "words"),
    [
        (np.zeros((3, 4, 5), "f2"), np.int64([2, 6]), (3, 0), "`groupListOptional` has the shape [2]"),
        (np.zeros((3, 4, 5), "f2"), None, (3, 0), "`groupListOptional` is needed"),
        (np.zeros((3, 4, 5), "f2"), None, (3, -1), "`groupType` cannot be -1"),
        (np.zeros((3, 4, 5), "i1"), ENDS, (3, 0), "`antiquantScaleOptional` is needed"),
        (np.zeros((3, 7, 5), "f2"), ENDS, (3, 0), "`x[0]` has the shape [6, 4]"),
    ],
)
def test_refusals(acl, weight, ends, modes, words):
    a, y = np.zeros((6, 4), "f2"), np.zeros((6, 5), "f2")
    assert words in refusal(acl, "GroupedMatmulV3", [a], [weight], None, *NO_QUANTIZATION, ends, *modes, [y])


@covers({"FFN": False, "FFNV2": True})
def test_feed_forward(x, later):
    a, first, second, bias1, bias2 = x(6, 4), x(3, 4, 8, low=-1, high=1), x(3, 8, 4), x(3, 8), x(3, 4)
    hidden = F.relu(by_rows(a, first) + bias1[GROUP_OF_ROW])
    out = Out(by_rows(hidden, second) + bias2[GROUP_OF_ROW], x.dtype)
    yield (
        a,
        first,
        second,
        (ENDS if later else COUNTS).tolist(),
        bias1,
        bias2,
        *[None] * 8,
        "relu",
        0,
        *[True] * later,
        out,
    )
    left, right = (wide(a) @ wide(first[0])).view(2, 3, 8).chunk(2, -1)
    out = Out(left * F.silu(right) @ wide(second[0, :4]), x.dtype)
    yield a.view(2, 3, 4), first[0], second[0, :4], *[None] * 11, "swiglu", 1, *[False] * later, out


@covers("TransposeBatchMatMul")
def test_transposed_product(x):
    a, b = x(4, 3, 5), x(4, 5, 2)
    product = (wide(a) @ wide(b)).transpose(0, 1)
    yield a, b, None, None, [0, 1, 2], [0, 1, 2], [1, 0, 2], 0, 1, Out(product, x.dtype)
    split = Out(torch.stack(product.flatten(1).chunk(2, 1)), x.dtype)
    yield a.transpose(0, 1), b.mT, None, None, [1, 0, 2], [0, 2, 1], [1, 0, 2], 0, 2, split
