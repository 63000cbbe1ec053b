import torch
from oracle import Out, Ref, covers, wide

INDICES, OWNERS = torch.tensor([3, 1, 1, 4, 0, 2, 1]), torch.tensor([0, 0, 0, 2, 2, 2, 3])


@covers("EmbeddingBag")
def test_embedding_bag(x):
    for mode, last, padding in (0, False, -1), (0, True, 1), (1, False, 1), (2, True, -1), (2, False, 1):
        weight, scales = x(5, 3), x(7) if (mode, last) == (0, True) else None
        arguments = INDICES, torch.tensor([0, 3, 3, 6, 7][: 4 + last]), False, mode, False
        y, _, _, places = torch._embedding_bag(
            wide(weight), *arguments, scales if scales is None else wide(scales), last, padding
        )
        sizes = OWNERS[padding != INDICES].bincount(minlength=4) * (mode != 0)
        outputs = Out(y, x.dtype), Out(OWNERS if padding > 0 else OWNERS[:0]), Out(sizes)
        yield weight, *arguments, scales, last, padding, *outputs, Out(places if mode == 2 else sizes)
    none, zeros = INDICES[:0], torch.zeros(2, dtype=torch.int64)
    outputs = Out(torch.zeros(2, 3), x.dtype), Out(none), Out(zeros), Out(torch.zeros(2, 3), torch.int64)
    yield weight, none, zeros, False, 2, False, None, False, -1, *outputs


@covers("EmbeddingRenorm")
def test_embedding_renorm(x):
    for order in 1.0, 2.0, float("inf"):
        weight, indices = x(6, 3), torch.tensor([[3, 1], [1, 4]])
        yield Ref(weight, torch.embedding_renorm_(wide(weight).clone(), indices, 3.5, order)), indices, 3.5, order
