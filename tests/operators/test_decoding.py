import torch
from oracle import Out, Ref, covers, wide


@covers("ScatterPaKvCache")
def test_scatter_into_pages(x):
    key, value, slots = x(3, 2, 4), x(3, 2, 6), torch.tensor([5, -1, 2])
    before = x(2, 4, 2, 4), x(2, 4, 2, 6)
    after = [each.clone() for each in before]
    for cache, tokens in zip(after, (key, value), strict=True):
        cache[1, 1], cache[0, 2] = tokens[0], tokens[2]
    for mode, laid in (None, lambda t: t), ("PA_NZ", lambda t: t.reshape(2, 4, -1, 2).transpose(1, 2)):
        keys, values = (Ref(laid(first), laid(second)) for first, second in zip(before, after, strict=True))
        yield key, keys, slots, value, values, None, None, None, mode, "None", [1, 1], [0, 0]


@covers("ApplyTopKTopP")
def test_top_k_top_p(x):
    logits, p, k = x(3, 9), torch.tensor([0.9, 0.0, 0.6]).to(x.dtype), torch.tensor([4, 9, 0]).int()

    def top_k(values):
        limits = torch.stack([row.topk(count or 9).values[-1] for row, count in zip(values, k.tolist(), strict=True)])
        return values.masked_fill(values < limits[:, None], -torch.inf)

    def top_p(values):
        probs = wide(values).softmax(-1)
        likelier = (probs[:, None] * (probs[:, None] > probs[..., None])).sum(-1)
        return values.masked_fill((likelier >= p[:, None]) & (likelier > 0), -torch.inf)

    yield logits, None, k, Out(top_k(logits))
    yield logits, p, None, Out(top_p(logits))
    yield logits, p, k, Out(top_p(top_k(logits)))
