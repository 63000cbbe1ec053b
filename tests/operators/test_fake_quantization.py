import torch
from oracle import Out, covers, wide

aten = torch.ops.aten


@covers("FakeQuantPerTensorAffineCachemask")
def test_per_tensor(x):
    a, scale, zero = x(4, 5), torch.tensor([0.25], dtype=x.dtype), torch.tensor([3], dtype=torch.int32)
    y, mask = aten.fake_quantize_per_tensor_affine_cachemask(wide(a), 0.25, 3, -8, 7)
    yield a, scale, zero, 1.0, -8, 7, Out(y, x.dtype), Out(mask)
    yield a, scale, zero, 0.0, -8, 7, Out(a), Out(torch.ones_like(mask))


@covers("FakeQuantPerChannelAffineCachemask")
def test_per_channel(x):
    a, scale, zero = x(2, 3, 5), x(3, low=0.1, high=0.5), x(3, dtype=torch.int32)
    y, mask = aten.fake_quantize_per_channel_affine_cachemask(wide(a), wide(scale), zero, 1, -8, 7)
    yield a, scale, zero, -2, -8, 7, Out(y, x.dtype), Out(mask)
