import torch
from gradients import gradients
from oracle import Out, Ref, covers, refusal
from torch.nn import functional as F


@covers({"MaxUnpool2d": 2, "MaxUnpool3d": 3})
def test_unpooling(x, rank):
    pool, unpool = (F.max_pool2d, F.max_unpool2d) if rank == 2 else (F.max_pool3d, F.max_unpool3d)
    for batch in [2], [2, 3], [0, 3]:
        size = [4, 5, 2][:rank]
        _, indices = pool(x(*batch, *size, dtype=torch.float32), 2, return_indices=True)
        a, window = x(*indices.shape), [[2] * 3, [0] * 3] if rank == 3 else []
        yield a, indices, size, *window, Out(unpool(a.double(), indices, 2, output_size=size), x.dtype)


@covers("InplaceScatterUpdate")
def test_updating_runs(x):
    for indices, axis in ([1, 3], -2), ([[2, 0], [0, 2]], 1), (2, 3):
        pairs = [[0, indices]] if indices == 2 else indices if axis == 1 else list(enumerate(indices))
        data = x(3, 4, 5, 4)
        updates, expected = x(len(pairs), 4, 5, 4).narrow(axis, 0, 2), data.clone()
        for (sample, start), update in zip(pairs, updates, strict=True):
            expected.narrow(axis, start, 2)[sample] = update
        yield Ref(data, expected), torch.tensor(indices), updates, axis


def test_a_run_longer_than_its_axis_is_refused(acl):
    arguments = torch.zeros(1, 2), torch.tensor([0]), torch.zeros(1, 3), 1
    assert "`updates` has the shape [1, 3]" in refusal(acl, "InplaceScatterUpdate", *arguments)


@covers("RepeatInterleaveGrad")
def test_summing_runs(x):
    for repeats in torch.tensor([1, 0, 5]), torch.tensor([2]), torch.tensor(2, dtype=torch.int32):
        g = x(2, 6, 2)
        (expected,) = gradients(lambda a, repeats=repeats: a.repeat_interleave(repeats.long(), 1), g, x(2, 3, 2))
        yield g, repeats, -2, Out(expected, x.dtype)
