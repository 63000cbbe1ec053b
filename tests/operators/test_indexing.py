import torch
from moving import moved, refusals, zeros
from oracle import Out, covers, to_numpy


@covers("IndexSelect")
def test_index_select(x):
    for dim in 0, -1:
        a, index = x(4, 3, 5), x.indices(4, 6)
        yield a, dim, index, Out(to_numpy(a).take(index.numpy(), dim))
    yield x(4), 0, torch.zeros(0, dtype=torch.int32), Out(x(0))
    yield (a := x()), 0, torch.tensor(0), Out(a)


@covers({"GatherV2": (), "GatherV3": (0, 1)})
def test_gather_slices(x, attributes):
    a, index = x(2, 4, 3), x.indices(4, 2, 3)
    yield a, 1, index, *attributes, Out(a[:, index])
    yield a, -1, torch.tensor(2, dtype=torch.int32), *attributes, Out(a[..., 2:])


@covers("Embedding")
def test_embedding(x):
    for indices in x.indices(5, 2, 3), torch.tensor(4), x.indices(5, 0):
        yield (weight := x(5, 2)), indices, Out(torch.embedding(weight, indices))


@covers("Take")
def test_take(x):
    for a, index in (x(3, 4), x.indices(24, 2, 3) - 12), (x(), torch.tensor(0)):
        yield a, index, moved(torch.take, a, index)


@covers("Gather")
def test_gather(x):
    for a, dim, index in (x(3, 4), 0, x.indices(3, 5, 2)), (x(3, 4), -1, x.indices(4, 2, 6)), (x(), 0, x.indices(1)):
        yield a, dim, index, moved(torch.gather, a, dim, index)
    yield (a := x(3)), 0, torch.tensor([-1], dtype=torch.int32), Out(a[2:])
    yield x(3, 2), 0, zeros(2, 0, dtype=torch.uint8), Out(x(2, 0))


test_refusals = refusals(
    ("IndexSelect", (zeros(3), 0, zeros(2), zeros(2)), "`index` is ACL_FLOAT"),
    ("GatherV2", (zeros(3), 1, torch.tensor([0]), zeros(1)), "`dim` is 1"),
    ("Gather", (zeros(3, 1), 0, torch.tensor([[0, 0]]), zeros(1, 2)), "does not fit into `self`"),
    ("Gather", (zeros(3), 0, zeros(1), zeros(1)), "`index` is ACL_FLOAT"),
    ("Gather", (zeros(3), 0, zeros(2, 0), zeros(2, 0)), "`index` has 2 axes"),
    ("Embedding", (zeros(3), torch.tensor([0]), zeros(1)), "`weight` has 1 axes"),
)
