"""The operators of a mixture of experts, against loops over its tokens."""

import torch
from gradients import gradients
from oracle import Out, Ref, covers, wide

EXPERTS = torch.tensor([[2, 0], [3, 2], [0, 2]], dtype=torch.int32)
# Sorted by expert: the choice of each row, counted token after token, and the row of each choice.
SOURCES, PLACES = torch.tensor([1, 4, 0, 3, 5, 2]).int(), torch.tensor([2, 0, 5, 3, 1, 4]).int()


def distinct(x, *shape):
    return (x(*shape, dtype=torch.float32).argsort(-1) / 4 - 1).to(x.dtype)


@covers({"MoeGatingTopKSoftmax": False, "MoeGatingTopKSoftmaxV2": True})
def test_gating_by_softmax(x, later):
    a, finished = distinct(x, 3, 8), torch.tensor([False, True, False])
    weights, experts = wide(a).softmax(-1).topk(2)
    chosen = Out(weights, x.dtype), Out(experts.masked_fill(finished[:, None], 8), torch.int32)
    if later:
        yield a, finished, 2, 0, True, *chosen, Out(wide(a).softmax(-1))
        yield a, None, 2, 1, False, Out(weights / weights.sum(-1, True), x.dtype), Out(experts, torch.int32), None
    else:
        yield a, finished, 2, *chosen, Out(torch.tensor([[0, 3], [1, 4], [2, 5]]).int())


@covers("MoeGatingTopK")
def test_gating_in_groups(x):
    a, bias = distinct(x, 5, 12), x(12, low=0, high=0.5)
    for norm_type, renorm, leaders in (0, 0, 1), (0, 1, 2), (1, 0, 2):
        normal = wide(a).sigmoid() if norm_type else wide(a).softmax(-1)
        scores = (normal + bias).view(5, 4, 3)
        losers = scores.topk(leaders).values.sum(-1).topk(2, largest=False).indices
        experts = scores.scatter(1, losers[..., None].expand(5, 2, 3), -torch.inf).flatten(1).topk(3).indices
        weights = normal.gather(1, experts)
        weights = weights / weights.sum(-1, True) if norm_type or renorm else weights
        outs = Out(weights * 2.5, x.dtype), Out(experts, torch.int32), Out(normal)
        yield a, bias, 3, 2, 4, leaders - 1, renorm, norm_type, True, 2.5, 1e-20, *outs


@covers("MoeInitRouting")
def test_first_routing(x):
    a, rows = x(3, 4), torch.tensor([[0, 3], [1, 4], [2, 5]]).int()
    for active in 3, 1:
        outs = Out(a[SOURCES // 2][: 2 * active]), Out(PLACES.view(3, 2).T.flatten()), Out(EXPERTS.flatten().sort()[0])
        yield a, rows, EXPERTS, active, *outs


@covers("MoeInitRoutingV3")
def test_routing(x):
    def call(expanded, index, counts, scales=None, scale=None, **named):
        named = {"active": 0, "capacity": 0, "experts": 5, "pads": 0, "form": 1, "counts": True, "quant": -1} | named
        modes = named.pop("range", None), named.pop("sources", 0)
        outs = Out(expanded), Out(torch.as_tensor(index).int()), Out(torch.tensor(counts))
        untouched = Ref(torch.ones(6), torch.ones(6))
        return a, EXPERTS, scale, None, *named.values(), *modes, *outs, untouched if scales is None else Out(scales)

    a, scale = x(3, 4), x(3, dtype=torch.float32)
    expanded, padded = a[SOURCES // 2], torch.cat([a, torch.zeros_like(a[:1])])
    yield call(expanded, PLACES, [2, 0, 3, 1, 0], scale[SOURCES // 2], scale)
    yield call(expanded[:3], SOURCES, [2, 2, 5, 6, 6], active=3, form=0, sources=1)
    yield call(padded[[0, 1, 2, 1, 3, 3]], [0, -1, 3, 1, -1, 2], [[2, 3], [3, 1], *[[0, 0]] * 3], form=2, range=[1, 4])
    by_expert = padded[torch.tensor([[0, 2], [3, 3], [0, 1], [1, 3], [3, 3]])]
    yield call(by_expert, [4, 0, 6, 5, 1, -1], [2, 0, 3, 1, 0], pads=1, capacity=2)
    if x.dtype.is_floating_point:
        smooth = x(5, 4, dtype=torch.float32)
        smoothed = wide(expanded) * smooth[EXPERTS.flatten().sort()[0]]
        scales = smoothed.abs().amax(-1) / 127
        quantized = (smoothed / scales[:, None]).round().to(torch.int8)
        yield call(quantized, PLACES, [2, 0, 3, 1, 0], scales, smooth, quant=1)


@covers("MoeComputeExpertTokens")
def test_ends_of_experts(x):
    yield EXPERTS.flatten().sort()[0], 5, Out(torch.tensor([2, 2, 5, 6, 6]).int())


@covers("MoeFinalizeRoutingV2")
def test_finalize_routing(x):
    rows, skip, bias, scales = x(6, 4), x(3, 4), x(4, 4), x(3, 2)
    for mode in range(4):
        places = PLACES.view(3, 2).masked_fill(torch.tensor([[0, 0], [mode % 2, 0], [0, 0]]).bool(), -1)
        picked = wide(rows)[places] * (places >= 0)[..., None]
        expected = 2 * wide(skip) + ((picked + bias[EXPERTS]) * scales[..., None]).sum(1)
        index, expanded = (places if mode > 1 else places.T).flatten(), rows.view(3, 2, 4) if mode % 2 else rows
        yield expanded, index, skip, skip, bias, scales, EXPERTS, mode, Out(expected, x.dtype)
    yield rows, PLACES, None, None, None, None, None, 0, Out(rows[PLACES])


@covers("MoeTokenPermute")
def test_permute(x):
    a = x(3, 4)
    for limit, kept in (0, 6), (4, 4), (-1, 5), (9, 6):
        yield a, EXPERTS.long(), limit, False, Out(a[SOURCES // 2][:kept]), Out(PLACES)
    yield a, EXPERTS[:, 0], 0, False, Out(a[[2, 0, 1]]), Out(torch.tensor([1, 2, 0]).int())


@covers("MoeTokenPermuteGrad")
def test_permute_grad(x):
    for kept in 6, 4:
        g = x(kept, 4)
        yield g, PLACES, 2, False, Out(*gradients(lambda a: a[SOURCES // 2][: len(g)], g, x(3, 4)), x.dtype)  # noqa: B023


def unpermuted(rows, probs):
    return (torch.nn.functional.pad(rows, (0, 0, 0, 6 - len(rows)))[PLACES].view(3, 2, 4) * probs[..., None]).sum(1)


@covers("MoeTokenUnpermute")
def test_unpermute(x):
    rows, probs = x(6, 4), x(3, 2)
    yield rows, PLACES, None, False, None, Out(rows[PLACES])
    yield rows[:4], PLACES, probs, False, None, Out(unpermuted(wide(rows[:4]), wide(probs)), x.dtype)
    probs[0, 0] = 0
    expected = Out(unpermuted(wide(rows), wide(probs)), x.dtype)
    yield rows.index_fill(0, PLACES[0].long(), torch.nan), PLACES, probs, False, None, expected


@covers("MoeTokenUnpermuteGrad")
def test_unpermute_grad(x):
    g, rows, probs = x(3, 4), x(6, 4), x(3, 2)
    for kept in rows, rows[:4]:
        yield (
            kept,
            g,
            PLACES,
            probs,
            False,
            None,
            *(Out(each, x.dtype) for each in gradients(unpermuted, g, kept, probs)),
        )
    yield None, rows, PLACES, None, False, None, Out(rows[SOURCES]), None
