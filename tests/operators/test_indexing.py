import torch
from oracle import Out, covers, to_numpy


@covers("IndexSelect")
def test_index_select(x):
    for dim in 0, -1:
        a, index = x(4, 3, 5), x.indices(4, 6)
        yield a, dim, index, Out(to_numpy(a).take(index.numpy(), dim))
    yield x(4), 0, torch.zeros(0, dtype=torch.int32), Out(x(0))
