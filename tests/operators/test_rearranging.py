import torch
from moving import moved, refusals, zeros
from oracle import Out, covers

TARGETS = torch.bool, torch.uint8, torch.int32, torch.float16, torch.bfloat16, torch.float64, torch.complex64


@covers("Cast")
def test_cast(x):
    for dtype in TARGETS:
        a = x(2, 3, low=-4 if dtype.is_signed else 0)
        real = a.real if a.is_complex() and dtype not in (torch.bool, torch.complex64) else a
        yield a, dtype, Out(real.to(dtype), tolerance=0)
    if x.dtype.is_floating_point:
        yield torch.tensor([torch.nan, -2.5], dtype=x.dtype), torch.int64, Out(torch.tensor([0, -2]))


@covers("InplaceCopy")
def test_copy(x):
    yield Out((a := x(3, 1)).expand(2, 3, 4)), a
    yield Out((a := x(4, low=0, dtype=torch.float32)).to(x.dtype)), a


@covers("Expand")
def test_expand(x):
    for a, size in (x(3, 1), (2, -1, 4)), (x(), (2,)), (x(1), (0,)):
        yield a, size, Out(a.expand(size))


@covers("Flatten")
def test_flatten(x):
    a = x(2, 3, 4)
    for axis, shape in (0, (1, 24)), (1, (2, 12)), (-1, (6, 4)):
        yield a, axis, Out(a.reshape(shape))


@covers("Permute")
def test_permute(x):
    for a, dims in (x(2, 3, 4), (-1, 0, 1)), (x(), ()), (x(0, 2), (1, 0)):
        yield a, dims, Out(a.permute(dims))


@covers("ConfusionTranspose")
def test_confusion_transpose(x):
    a = x(4, 6)
    yield a, (1, 0), (2, 3, 4), True, Out(a.T.reshape(2, 3, 4))
    yield a, (2, 0, 1), (4, 2, 3), False, Out(a.reshape(4, 2, 3).permute(2, 0, 1))


@covers("ChannelShuffle")
def test_channel_shuffle(x):
    yield (a := x(2, 6, 2)), 2, moved(torch.channel_shuffle, a, 2)


@covers("Flip")
def test_flip(x):
    for a, dims in (x(2, 3, 4), (0, -1)), (x(3), ()), (x(), (0,)):
        yield a, dims, moved(torch.flip, a, dims)


@covers("Roll")
def test_roll(x):
    for a, *how in (x(3, 4), (1, -6), (0, -1)), (x(3, 4), (5,), ()), (x(4), (1, 2), (0, 0)), (x(), (1,), ()):
        yield a, *how, moved(torch.roll, a, *how)
    yield x(0, 2), (1,), (0,), Out(x(0, 2))


@covers("Repeat")
def test_repeat(x):
    for a, repeats in (x(2, 3), (2, 1, 2)), (x(), ()), (x(2), (0,)):
        yield a, repeats, moved(torch.Tensor.repeat, a, repeats)


@covers("RepeatInterleave")
def test_repeat_interleave(x):
    a = x(2, 2)
    for repeats, size in (torch.tensor([1, 0, 3, 2]), 6), (torch.tensor(2, dtype=torch.int32), 8):
        yield a, repeats, size, Out(a.repeat_interleave(repeats))


@covers("RepeatInterleaveWithDim")
def test_repeat_interleave_with_dim(x):
    a = x(2, 3)
    for repeats, dim, size in (torch.tensor([2, 0, 3]), -1, 5), (torch.tensor([3]), 0, 6):
        yield a, repeats, dim, size, Out(a.repeat_interleave(repeats, dim))


@covers("RepeatInterleaveInt")
def test_repeat_interleave_int(x):
    for a in x(2, 3), x(), x(0):
        yield a, 2, 2 * a.numel(), Out(a.repeat_interleave(2))


@covers("RepeatInterleaveIntWithDim")
def test_repeat_interleave_int_with_dim(x):
    for repeats in 0, 1, 3:
        yield (a := x(2, 3)), repeats, 0, 2 * repeats, Out(a.repeat_interleave(repeats, 0))


@covers("RepeatInterleaveTensor")
def test_repeat_interleave_tensor(x):
    repeats = torch.tensor([2, 0, 1], dtype=x.dtype)
    yield repeats, 3, Out(torch.repeat_interleave(repeats))


test_refusals = refusals(
    ("Cast", (zeros(2), torch.int32, zeros(2)), "`out` is ACL_FLOAT, but must be ACL_INT32"),
    ("InplaceCopy", (zeros(3), zeros(2, 3)), "does not broadcast"),
    ("Permute", (zeros(2, 2), (0, -2), zeros(2, 2)), "twice"),
    ("Roll", (zeros(2, 2), (1, 1), (0,), zeros(2, 2)), "`shifts` has 2 items"),
    ("Repeat", (zeros(2, 2), (2,), zeros(2, 4)), "`repeats` has 1 items"),
    ("RepeatInterleaveInt", (zeros(2), 2, 5, zeros(5)), "`outputSize` is 5"),
    ("ChannelShuffle", (zeros(1, 3, 1), 0, zeros(1, 3, 1)), "`groups` is 0"),
)
