import numpy as np
import torch
from oracle import Out, covers, refusal


@covers("AmpUpdateScale", strided=False)
def test_update_scale(x):
    largest = torch.finfo(x.dtype).max
    for scale, steps, found, expected in [
        (8, 1, 0, (8, 2)),
        (8, 4, 0, (16, 0)),
        (8, 4, 1, (4, 0)),
        (largest, 4, 0, (largest, 0)),
    ]:
        inputs = torch.tensor([scale], dtype=x.dtype), np.int32([steps]), torch.tensor([found], dtype=x.dtype)
        yield *inputs, 2.0, 0.5, 5, Out(torch.tensor(expected[:1], dtype=x.dtype)), Out(np.int32(expected[1:]))


def test_the_interval_is_positive(acl):
    scale, steps = np.float32([1]), np.int32([0])
    assert "`growthInterval` is 0" in refusal(acl, "AmpUpdateScale", scale, steps, scale, 2.0, 0.5, 0, scale, steps)
