import torch
from moving import refusals, zeros
from oracle import Out, Ref, covers, wide

WHOLE = torch.zeros(0)


def mask(x, *shape):
    return x(*shape, dtype=torch.bool)


@covers({"InplaceMaskedFillScalar": float, "InplaceMaskedFillTensor": torch.tensor})
def test_masked_fill(x, kind):
    for a, chosen in (x(2, 3, 4), mask(x, 3, 1)), (x(), torch.tensor(True)):
        yield Ref(a, a.masked_fill(chosen, 9)), chosen, kind(9)


@covers("InplaceMaskedScatter")
def test_masked_scatter(x):
    for a, chosen in (x(3, 4), mask(x, 3, 4)), (x(3, 4), mask(x, 4)), (x(), torch.tensor(True)):
        source = x(2, 7)
        yield Ref(a, a.masked_scatter(chosen, source)), chosen.to(torch.uint8), source


@covers("MaskedSelect")
def test_masked_select(x):
    for a, chosen, room in (x(3, 1), mask(x, 2, 3, 4), 24), (x(), torch.tensor(False), 1):
        yield a, chosen, Out(a.masked_select(chosen), room=(room,))


@covers({"Nonzero": torch.clone, "NonzeroV2": torch.t})
def test_nonzero(x, arrange):
    for a in x(3, 4, low=0, high=2, dtype=torch.int32), torch.zeros(2), torch.tensor(1):
        yield a.to(x.dtype), Out(arrange(a.nonzero()), room=(a.numel(), a.dim()))


def subscripts(x):
    """For a tensor of shape [3, 4, 2, 3]: the list that a card takes, and the subscript that it means."""
    rows, columns, chosen = x.indices(6, 2, 1) - 3, x.indices(2, 3).int(), mask(x, 4, 2)
    for items in [rows], [WHOLE, rows, columns], [rows, WHOLE, columns], [WHOLE, chosen], [WHOLE, rows, WHOLE, columns]:
        yield items, tuple(slice(None) if each is WHOLE else each for each in items)


@covers("Index")
def test_index(x):
    a = x(3, 4, 2, 3)
    for items, key in subscripts(x):
        yield a, items, Out(a[key])
    yield a, [x.indices(3, 0)], Out(a[:0])


@covers("IndexPutImpl")
def test_index_put(x):
    a = x(3, 4, 2, 3)
    for items, key in subscripts(x):
        indices = [None if each is WHOLE else each for each in items]
        for values, accumulate in (x(*a[key].shape), True), (x(*a[key].shape), False), (x(1), True):
            expected = torch.ops.aten.index_put(wide(a), indices, wide(values), accumulate)
            yield Ref(a, expected), items, values, accumulate, False
    yield Ref(a, a), [x.indices(3, 0)], x(3), False, False  # what a mask without a true element becomes


@covers("GatherNd")
def test_gather_nd(x):
    a = x(3, 4, 2)
    yield a, torch.tensor([[[2, 3]], [[0, 1]]]), False, Out(torch.stack([a[2, 3], a[0, 1]])[:, None])
    yield a, torch.tensor([-1, -4, 1], dtype=torch.int32), True, Out(a[2, 0, 1])


@covers({"ScatterNd": False, "ScatterNdUpdate": True})
def test_scatter_nd(x, in_place):
    a, indices, updates = x(3, 4, 2), torch.tensor([[2, 3], [0, 1]]), x(2, 2)
    expected = a.clone()
    expected[2, 3], expected[0, 1] = updates
    yield (Ref(a, expected), indices, updates) if in_place else (a, indices, updates, Out(expected))


test_refusals = refusals(
    ("InplaceMaskedFillScalar", (zeros(2), zeros(2, 2, dtype=torch.bool), 0), "does not broadcast"),
    ("MaskedSelect", (zeros(4), zeros(4, dtype=torch.bool), zeros(2)), "must have [4]"),
    ("Index", (zeros(2), [torch.tensor([0])] * 2, zeros(1)), "`indices[1]` is for more axes"),
    ("Index", (zeros(2), [zeros(1)], zeros(1)), "`indices[0]` is ACL_FLOAT"),
    ("IndexPutImpl", (zeros(2), [zeros(3, dtype=torch.bool)], zeros(1), False, False), "must have [2]"),
    ("GatherNd", (zeros(2), torch.tensor([0, 0]), False, zeros()), "its last axis"),
)
