import torch
from moving import refusals, zeros
from oracle import Out, covers, refusal


@covers({"InplaceZero": 0, "InplaceOne": 1})
def test_constants(x, value):
    for shape in (2, 3), (), (0,):
        yield [Out(torch.full(shape, value), x.dtype)]


@covers("InplaceFillScalar")
def test_fill_scalar(x):
    value = x(low=1)
    yield Out(value.expand(2, 3)), value
    if x.dtype in (torch.int32, torch.float16, torch.bool):
        yield Out(torch.full((3,), -2.5).to(x.dtype)), -2.5


@covers("InplaceFillTensor")
def test_fill_tensor(x):
    yield Out((value := x(1)).expand(2, 3)), value
    yield Out(torch.tensor(2.5).to(x.dtype)), torch.tensor(2.5)


@covers("Arange")
def test_arange(x):
    for ends in (0, 5, 1), (7, -4, -3), (2, 2, 1):
        yield *ends, Out(torch.arange(*ends), x.dtype)
    yield 0, 6, 2, Out(torch.arange(0, 6, 2).reshape(1, 1, 3), x.dtype)  # as ggml passes it
    if x.dtype.is_floating_point:
        yield 0.5, 2.0, 0.25, Out(torch.arange(0.5, 2, 0.25), x.dtype)
    if x.dtype == torch.float32:  # 3 steps in single precision, and a little more in double
        yield 0.0, 0.3, 0.1, Out(torch.tensor([0, 0.1, 0.2]))
    if x.dtype == torch.int64:
        yield 2**60, 2**60 + 3, 1, Out(2**60 + torch.arange(3))


@covers("Range")
def test_range(x):
    yield 1, 7, 2, Out(torch.tensor([1, 3, 5, 7]), x.dtype)
    yield 4, -1, -2, Out(torch.tensor([4, 2, 0]), x.dtype)
    yield 0, 9, 1, Out(torch.tensor([0, 1]), x.dtype)


def test_a_range_does_not_run_past_its_end(acl):
    assert "a range of 5 elements" in refusal(acl, "Range", 0, 4, 1, zeros(6), status=207000)


@covers("Linspace")
def test_linspace(x):
    for steps in 0, 1, 5:
        yield 1.0, 11.0, steps, Out(torch.linspace(1, 11, steps, dtype=x.dtype))
    if x.dtype == torch.int32:
        yield 0.9, 3.9, 3, Out(torch.linspace(0.9, 3.9, 3, dtype=x.dtype))


@covers("LogSpace")
def test_logspace(x):
    for steps in 0, 1, 6:
        yield -1.0, 2, steps, 3.0, Out(torch.logspace(-1, 2, steps, 3), x.dtype)


@covers("Eye")
def test_eye(x):
    for n, m in (2, 4), (3, 2), (0, 2):
        yield n, m, Out(torch.eye(n, m), x.dtype)


@covers("OneHot")
def test_one_hot(x):
    on, off = torch.tensor([5, 0], dtype=x.dtype), torch.tensor([-1], dtype=x.dtype)
    classes = x.indices(4, 2, 3)
    for axis in -1, 0, 1:
        hot = torch.nn.functional.one_hot(classes, 4).movedim(-1, axis)
        yield classes, 4, on, off, axis, Out(6 * hot - 1, x.dtype)
    yield torch.tensor([-1, 2], dtype=torch.int32), 2, on, off, -1, Out(off.expand(2, 2))


test_refusals = refusals(
    ("Arange", (0, 4, 0, zeros(4)), "`step` is 0"),
    ("Arange", (0, 4, 0.5, zeros(8, dtype=torch.int32)), "`step` is 0"),
    ("Arange", (0, 4, -1, zeros(4)), "do not lead"),
    ("Arange", (0, float("inf"), 1, zeros(4)), "do not lead"),
    ("Linspace", (0, 1, 3, zeros(4)), "`steps` is 3"),
    ("Eye", (2, 2, zeros(2, 2, dtype=torch.float64)), "`out` is ACL_DOUBLE"),
    ("InplaceFillTensor", (zeros(2), zeros(2)), "single element"),
    ("OneHot", (torch.tensor([0]), 2, zeros(1), zeros(1), -2, zeros(2, 1)), "`axis` is -2"),
)
