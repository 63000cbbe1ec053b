import math

import pytest
import torch
from oracle import Out, Ref, covers, refusal, wide

OVER_AXES = [((3, 4, 5), [1], False), ((3, 4, 5), [-1, 0], True), ((2, 3), [], False), ((), [0], True)]
OVER_NOTHING = [((2, 0), [1], False), ((0, 3), [1], True)]
ALONG_ONE = [((3, 4, 5), 1, False), ((3, 4), -1, True), ((), 0, True), ((0, 3), 1, False)]


def with_nan(values):
    if values.is_floating_point() and values.numel() > 1:
        values.view(-1)[1] = math.nan
    return values


@covers({"ReduceSum": torch.sum, "ReduceNansum": torch.nansum})
def test_sums(x, reference):
    for shape, dims, keep in OVER_AXES + OVER_NOTHING:
        a = with_nan(x(*shape))
        yield a, dims, keep, x.dtype, Out(reference(wide(a), dims, keep), x.dtype)
    if not x.dtype.is_complex:
        a = x(300, low=0)
        yield a, [0], False, torch.float32, Out(reference(a, 0, dtype=torch.float32).reshape(1))


@covers("Prod")
def test_product(x):
    for shape in (2, 2), (), (0,):
        a = x(*shape)
        yield a, x.dtype, Out(wide(a).prod(), x.dtype)


@covers("ProdDim")
def test_product_along(x):
    for shape, dim, keep in ALONG_ONE:
        a = x(*shape)
        yield a, dim, keep, x.dtype, Out(wide(a).prod(dim, keep), x.dtype)


def average(values, dims, keep):
    exact = values.is_floating_point() or values.is_complex()
    return wide(values).mean(dims, keep) if exact else values.double().mean(dims, keep).trunc()


@covers("Mean")
def test_mean(x):
    for shape, dims, keep in OVER_AXES + OVER_NOTHING * x.dtype.is_floating_point:
        a = x(*shape)
        yield a, dims, keep, x.dtype, Out(average(a, dims, keep), x.dtype)


@covers("MeanV2")
def test_mean_v2(x):
    for shape, dims, keep in OVER_AXES:
        a = x(*shape)
        yield a, dims, keep, False, Out(average(a, dims, keep), x.dtype)
    yield (a := x(2, 3)), [], False, True, Out(a)


@covers("ReduceLogSum")
def test_log_sum(x):
    for shape, dims, keep in OVER_AXES:
        a = x(*shape, low=1)
        yield a, dims, keep, False, Out(wide(a).sum(dims, keep).log(), x.dtype)
    yield (a := x(2, 3)), [], False, True, Out(a)


@covers("LogSumExp")
def test_log_sum_exp(x):
    for shape, dims, keep in OVER_AXES + OVER_NOTHING:
        a = x(*shape, high=120)
        yield a, dims, keep, Out(a.float().logsumexp(dims or [0, 1], keep))
    yield torch.tensor([[-math.inf, -math.inf], [math.inf, 0]]), [1], False, Out(torch.tensor([-math.inf, math.inf]))


@covers({"All": torch.all, "Any": torch.any})
def test_truth(x, reference):
    for shape, dims, keep in OVER_AXES + OVER_NOTHING:
        a = x(*shape) * x(*shape, dtype=torch.bool)
        yield a, dims, keep, Out(reference(a, dims or None, keep).bool())


@covers({"Max": torch.max, "Min": torch.min, "Median": torch.median, "NanMedian": torch.nanmedian})
def test_one_of_all(x, reference):
    for a in x(3, 4), x(), with_nan(x(5)):
        yield a, Out(reference(a))


@covers({"Amax": torch.amax, "Amin": torch.amin})
def test_extremes(x, reference):
    for shape, dims, keep in OVER_AXES:
        a = with_nan(x(*shape))
        yield a, dims, keep, Out(reference(a, dims, keep))


@covers("MaxV2")
def test_max_v2(x):
    for shape, dims, keep in OVER_AXES:
        a = x(*shape)
        yield a, dims, keep, False, Out(a.amax(dims, keep))
    yield (a := x(2, 3)), [], False, True, Out(a)


@covers({"ArgMax": torch.argmax, "ArgMin": torch.argmin})
def test_places(x, reference):
    for shape, dim, keep in ALONG_ONE:
        a = with_nan(x(*shape))
        yield a, dim, keep, Out(reference(a, dim, keep), torch.int32 if keep else torch.int64)


@covers({"MaxDim": torch.max, "MinDim": torch.min})
def test_extremes_with_places(x, reference):
    for shape, dim, keep in ALONG_ONE:
        a = with_nan(x(*shape))
        yield a, dim, keep, *map(Out, reference(a, dim, keep))


@covers("Aminmax")
def test_both_ends(x):
    for shape, dims, keep in OVER_AXES:
        a = x(*shape)
        yield a, dims, keep, Out(a.amin(dims, keep)), Out(a.amax(dims, keep))


@covers("AminmaxDim")
def test_both_ends_along(x):
    yield (a := x(3, 4)), -2, True, *map(Out, a.aminmax(dim=-2, keepdim=True))


@covers("AminmaxAll")
def test_both_ends_overall(x):
    yield (a := x(3, 4)), *map(Out, a.aminmax())


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
@covers(
    {
        "Var": torch.var,
        "VarCorrection": torch.var,
        "Std": torch.std,
        "VarMean": torch.var_mean,
        "StdMeanCorrection": torch.std_mean,
    }
)
def test_variances(x, reference):
    for shape, dims, keep in [*OVER_AXES, ((4, 2), None, True)]:
        for correction in 0, 1:
            a = x(*shape)
            results = reference(wide(a), dims, correction=correction, keepdim=keep)
            results = results if isinstance(results, tuple) else [results]
            yield a, dims, correction, keep, *(Out(each, x.dtype) for each in results)


@covers("Norm")
def test_norm(x):
    for shape, dims, keep in OVER_AXES:
        for order in 0.0, 1.0, 2.0, 3.5, -1.0, math.inf, -math.inf:
            a = x(*shape)
            yield a, order, dims, keep, Out(torch.linalg.vector_norm(wide(a), order, dims or None, keep), x.dtype)


@covers("LinalgVectorNorm")
def test_vector_norm(x):
    for shape, dims, keep in OVER_AXES + OVER_NOTHING:
        a = x(*shape)
        yield a, 2, dims, keep, torch.float32, Out(torch.linalg.vector_norm(wide(a), 2, dims or None, keep))


@covers("Renorm")
def test_renorm(x):
    yield (a := x(3, 4, 2)), 2.0, 1, 5.5, Out(wide(a).renorm(2, 1, 5.5), x.dtype)


@covers("Cumsum")
def test_running_sum(x):
    dtype = torch.int64 if x.dtype == torch.bool else x.dtype
    for shape, dim, _ in ALONG_ONE:
        a = x(*shape)
        yield a, dim, dtype, Out(wide(a).cumsum(dim), dtype)


@covers("CumsumV2")
def test_running_sum_v2(x):
    a = x(3, 4, 2)
    forward, backward = wide(a).cumsum(1), wide(a).flip(1).cumsum(1).flip(1)
    for reverse, sums in enumerate([forward, backward]):
        yield a, 1, False, reverse, Out(sums, x.dtype)
        yield a, -2, True, reverse, Out(sums - wide(a), x.dtype)


def running_product(values, dim):
    return (wide(values) if values.is_floating_point() else values.long()).cumprod(dim).to(values.dtype)


@covers("Cumprod")
def test_running_product(x):
    for shape, dim, _ in ALONG_ONE:
        a = x(*shape)
        yield a, dim, x.dtype if dim else -1, Out(running_product(a, dim))


@covers("InplaceCumprod")
def test_running_product_in_place(x):
    yield Ref(a := x(3, 4), running_product(a, 0)), 0


@covers({"Cummax": torch.cummax, "Cummin": torch.cummin})
def test_running_extremes(x, reference):
    for shape, dim, _ in ALONG_ONE:
        a = with_nan(x(*shape))
        yield a, dim, *map(Out, reference(a, dim))


@covers("Sort")
def test_sort(x):
    for shape, dim, descending in ALONG_ONE:
        a = with_nan(x(*shape))
        yield a, True, dim, descending, *map(Out, a.sort(stable=True, dim=dim, descending=descending))


@covers("Argsort")
def test_argsort(x):
    for shape, dim, descending in ALONG_ONE:
        a = x(*shape)
        yield a, dim, descending, Out(a.argsort(stable=True, dim=dim, descending=descending))


def distinct(x, *shape):
    """PyTorch leaves open which of equal elements it picks."""
    return torch.from_numpy(x.rng.permutation(math.prod(shape))).reshape(shape).to(x.dtype)


@covers({"Topk": (), "TopkV2": (1,)})
def test_top(x, policy):
    for shape, dim, largest in ALONG_ONE:
        a, k = with_nan(distinct(x, *shape)), 2 if shape else 1
        yield a, k, dim, largest, True, *policy, *map(Out, a.topk(k, dim, largest))


@covers("Kthvalue")
def test_kth_value(x):
    for shape, dim, keep in ALONG_ONE:
        a, k = distinct(x, *shape), 3 if shape else 1
        yield a, k, dim, keep, *map(Out, a.kthvalue(k, dim, keep))


@covers({"MedianDim": torch.median, "NanMedianDim": torch.nanmedian})
def test_median_along(x, reference):
    for shape, dim, keep in ALONG_ONE:
        a = with_nan(distinct(x, *shape))
        yield a, dim, keep, *map(Out, reference(a, dim, keep))


Z = torch.zeros
PLACES = Z(2, dtype=torch.int64)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("ReduceSum", (Z(2, 3), [1, -1], False, torch.float32, Z(2)), "`dims` names an axis of `self` twice"),
        ("ReduceSum", (Z(2, 3), [1], True, torch.float32, Z(2)), "the result has [2, 1]"),
        ("ReduceSum", (Z(2, 3), [1], False, torch.float16, Z(2)), "but `dtype` is ACL_FLOAT16"),
        ("Mean", (Z(2, 3), [1], False, torch.int64, PLACES), "`dtype` is ACL_INT64"),
        ("Amax", (Z(2, 0), [1], False, Z(2)), "nothing to choose from"),
        ("ArgMax", (Z(2, 3), 2, False, PLACES), "`dim` is 2"),
        ("ArgMax", (Z(2, 3), 1, False, Z(2)), "`out` is ACL_FLOAT"),
        ("Topk", (Z(1), 2, 0, True, True, Z(2), PLACES), "`k` is 2"),
        ("Cumprod", (Z(2), 0.5, torch.float32, Z(2)), "must be an integer"),
    ],
)
def test_refusals(acl, name, arguments, message):
    assert message in refusal(acl, name, *arguments)
