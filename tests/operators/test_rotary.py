import torch
from oracle import Out, Ref, covers, wide


def embed(x, cos, sin, mode):
    if mode == 3:
        return embed(torch.cat((x[..., ::2], x[..., 1::2]), -1), cos, sin, 0)
    if mode == 1:
        return x * cos + torch.stack((-x[..., 1::2], x[..., ::2]), -1).flatten(-2) * sin
    parts = x.chunk(4 if mode == 2 else 2, -1)
    return (
        x * cos + torch.cat([each for a, b in zip(parts[::2], parts[1::2], strict=True) for each in (-b, a)], -1) * sin
    )


def cases(x):
    for mode, shape in enumerate([(1, 3, 1, 8), (2, 3, 1, 8), (2, 3, 2, 8), (1, 1, 1, 8)]):
        yield x(2, 3, 2, 8), x(*shape), x(*shape), mode
    yield x(3, 2, 8), x(3, 1, 8), x(3, 1, 8), 0
    yield x(2, 0, 2, 8), x(1, 0, 1, 8), x(1, 0, 1, 8), 0


@covers("RotaryPositionEmbedding")
def test_rotary_position_embedding(x):
    for *tensors, mode in cases(x):
        yield *tensors, mode, Out(embed(*map(wide, tensors), mode), x.dtype)


@covers("RotaryPositionEmbeddingGrad")
def test_rotary_position_embedding_grad(x):
    for a, cos, sin, mode in cases(x):
        dy, leaves = x(*a.shape), [wide(each).clone().requires_grad_() for each in (a, cos, sin)]
        dx, *others = (Out(each, x.dtype) for each in torch.autograd.grad(embed(*leaves, mode), leaves, wide(dy)))
        yield dy, cos, sin, a, mode, dx, *others
    yield dy, cos, sin, None, mode, dx, Out(x(0)), Out(x(0))


@covers("InterleaveRope")
def test_interleave_rope(x):
    tensors = x(2, 3, 2, 8), x(2, 1, 2, 8), x(2, 1, 2, 8)
    yield *tensors, Out(embed(*map(wide, tensors), 3), x.dtype)


@covers({"ApplyRotaryPosEmb": [(0,)], "ApplyRotaryPosEmbV2": [(0, "half"), (1, "interleave"), (2, "quarter")]})
def test_apply_rotary_pos_emb(x, modes):
    for mode, *word in modes:
        for layout, tokens in (1, (2, 3)), (4, (3,)):
            cos, sin = x(*tokens, 1, 8), x(*tokens, 1, 8)
            refs = (Ref(a, embed(wide(a), wide(cos), wide(sin), mode)) for a in (x(*tokens, 4, 8), x(*tokens, 2, 8)))
            yield *refs, cos, sin, layout, *word


@covers({"RopeWithSinCosCache": False, "RopeWithSinCosCacheV2": True})
def test_rope_with_sin_cos_cache(x, has_mode):
    cache, query, key, positions = x(9, 8), x(5, 24), x(5, 12), x.indices(9, 3, 5)
    for sections, rows, mode in ([0, 0, 0], [0] * 4, 0), ([2, 1, 1], [0, 0, 1, 2], 0), ([2, 1, 1], [0, 1, 2, 0], 1):
        if mode and not has_mode:
            continue
        columns = [wide(cache)[positions[row], column] for column, row in enumerate(rows * 2)]
        halves = torch.stack(columns, -1)[:, None].chunk(2, -1)
        for neox in True, False:
            cos, sin = (each.repeat(1, 1, 2) if neox else each.repeat_interleave(2, -1) for each in halves)
            heads = [wide(each).unflatten(1, (-1, 12)) for each in (query, key)]
            results = [torch.cat([embed(each[..., :8], cos, sin, int(not neox)), each[..., 8:]], -1) for each in heads]
            outs = (Out(each.flatten(1), x.dtype) for each in results)
            yield (
                positions if any(sections) else positions[0],
                query,
                key,
                cache,
                sections,
                12,
                neox,
                *[mode] * has_mode,
                *outs,
            )
