import torch
from moving import exact, refusals, zeros
from oracle import Out, Ref, covers, refusal, to_numpy

LAST = 2**63 - 1


@covers("Slice")
def test_slice(x):
    a = x(3, 7)
    for arguments in (1, 1, 6, 2), (-1, -3, LAST, 1), (0, -9, 2, LAST), (0, 2, 1, 1):
        dim, start, end, step = arguments
        yield a, *arguments, Out(torch.ops.aten.slice(a, dim, start, end, min(step, 9)))


@covers("SliceV2")
def test_slice_v2(x):
    yield (a := x(3, 2, 7)), (1, -2), (99, 3), (-1, 0), (2, 1), Out(a[-2:3, :, 1::2])


@covers("StridedSlice")
def test_strided_slice(x):
    a = to_numpy(x(3, 4, 5))
    yield a, (0, 3), (2, 0), (1, -2), 0, 0, 0, 0, 0, Out(a[0:2, 3:0:-2])
    yield a, (1, 1), (2, 2), (1, -1), 0b01, 0b10, 0, 0, 0, Out(a[:2, 1::-1])
    yield a, (0, 0, -2), (0, 0, 0), (1, 1, 1), 0, 0, 0b010, 0b001, 0b100, Out(a[None, ..., -2])
    yield a, (2, 1, 0), (0, 0, 0), (1, 1, 1), 0, 0, 0, 0, 0b111, Out(a[2, 1, 0])


@covers("StridedSliceAssignV2")
def test_strided_slice_assign(x):
    a, values = x(5, 4), x(2, 3)
    expected = a.clone()
    expected[1:5:2, -3:9] = values
    yield Ref(a, expected), values, (1, -3), (5, 9), (2, 1), None
    yield Ref(a, expected), values, (-3, 1), (9, 5), (1, 2), (1, 0)


def test_an_assigned_slice_is_dense_along_its_last_axis(acl):
    assert "`strides`" in refusal(
        acl, "StridedSliceAssignV2", zeros(4), zeros(2), (0,), (4,), (2,), None, status=561002
    )


@covers("SplitWithSize")
def test_split_with_size(x):
    yield (a := x(2, 5)), (2, 0, 3), -1, [Out(each) for each in a.split([2, 0, 3], -1)]


@covers("SplitTensor")
def test_split_tensor(x):
    for a, length in (x(5, 2), 2), (x(2), 7), (x(0, 2), 0):
        yield a, length, 0, [Out(each) for each in a.split(length)]


@covers("Cat")
def test_cat(x):
    for parts, dim in ([x(2, 3), x(2, 0), x(0), x(2, 1)], -1), ([x(2), x(3, dtype=torch.int8)], 0), ([x(0)], 0):
        yield parts, dim, Out(torch.cat(parts, dim))
    yield (parts := [x(1, 2), x(2, 2)]), 0, Out(exact(torch.cat(parts)))


@covers("Stack")
def test_stack(x):
    for parts, dim in ([x(2, 3), x(2, 3)], 1), ([x(2), x(2), x(2)], -1), ([x(), x()], 0):
        yield parts, dim, Out(torch.stack(parts, dim))


@covers("ChunkCat")
def test_chunk_cat(x):
    parts = [x(4, 2), x(2), x(3, 1, 2)]
    for dtype in x.dtype, torch.float32:
        yield parts, 0, 3, Out(torch._chunk_cat(parts, 0, 3).to(dtype))


test_refusals = refusals(
    ("Slice", (zeros(4), 0, 0, 4, 0, zeros(4)), "`step` is 0"),
    ("Slice", (zeros(), 0, 0, 1, 1, zeros(1)), "does not fit `self`"),
    ("SliceV2", (zeros(4), (0,), (1, 2), (0,), (1,), zeros(1)), "`ends` has 2"),
    ("StridedSlice", (zeros(4), (4,), (5,), (1,), 0, 0, 0, 0, 1, zeros()), "does not fit `self`"),
    ("SplitWithSize", (zeros(4), (5, -1), 0, [zeros(4), zeros(0)]), "`splitSize` is [5, -1]"),
    ("SplitTensor", (zeros(4), 3, 0, [zeros(3)]), "there are 2 pieces"),
    ("Cat", ([zeros(2, 3), zeros(2, 4)], 0, zeros(4, 3)), "`tensors[1]` has the shape [2, 4]"),
    ("Stack", ([zeros(2)], 0, zeros(1, 2, dtype=torch.int32)), "cannot be cast to `out`"),
)
