"""The oracle is a plain BatchNorm of the whole batch."""

import torch
from gradients import gradients
from oracle import Out, Ref, covers, wide
from torch.nn import functional as F

AXES, EPS, MOMENTUM = (0, 2, 3), 1e-3, 0.25


def statistics(a):
    return a.mean(AXES), (a.var(AXES, correction=0) + EPS).rsqrt()


def gathering(x):
    """The parts of a batch, their counts, the running statistics and the batch's own."""
    whole, running = x(5, 3, 2, 2), [x(3, low=1), x(3, low=1)]
    after = [each.clone() for each in running]
    F.batch_norm(whole, *after, training=True, momentum=MOMENTUM, eps=EPS)
    return whole.split([2, 3]), torch.tensor([8, 12]), map(Ref, running, after), map(Out, statistics(whole))


@covers("BatchNormReduce")
def test_sums(x):
    a = x(2, 3, 4, 2)
    yield a, Out(wide(a).sum(AXES)), Out(wide(a).square().sum(AXES))


@covers("SyncBatchNormGatherStats", dtypes=[torch.float32])
def test_gathering_sums(x):
    parts, counts, running, outputs = gathering(x)
    sums = (torch.stack([(part**power).sum(AXES) for part in parts]) for power in (1, 2))
    yield *sums, counts.int(), *running, MOMENTUM, EPS, *outputs


@covers("BatchNormGatherStatsWithCounts", dtypes=[torch.float32])
def test_gathering_moments(x):
    for tracked in True, False:
        parts, counts, running, outputs = gathering(x)
        moments = map(torch.stack, zip(*map(statistics, parts), strict=True))
        yield parts[0], *moments, *(running if tracked else [None, None]), MOMENTUM, EPS, counts.float(), *outputs


def backward(x):
    g, a, weight = x(4, 3, 2, 2), x(4, 3, 2, 2), x(3).float()
    expected = gradients(lambda a, *rest: F.batch_norm(a, None, None, *rest, True, eps=EPS), g, a, weight, weight)
    mean, invstd = statistics(wide(a))
    return (g, a, mean, invstd, weight), (expected[2], expected[1] / invstd), expected


@covers("BatchNormReduceBackward")
def test_gradient_sums(x):
    arguments, sums, (_, to_weight, to_bias) = backward(x)
    yield *arguments, True, True, True, *map(Out, (*sums, to_weight, to_bias))
    yield *arguments[:4], None, False, False, True, None, None, None, Out(to_bias)


@covers("BatchNormElemtBackward")
def test_input_gradient(x):
    arguments, sums, (to_input, _, _) = backward(x)
    yield *arguments, *sums, torch.tensor([4, 12], dtype=torch.int32), Out(to_input, x.dtype)
