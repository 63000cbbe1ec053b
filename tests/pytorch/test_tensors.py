"""Tensors on the device, as a first session with them goes."""

import pytest
import torch
from torch.testing import assert_close


def test_a_round_trip_keeps_values():
    x = torch.randn(3, 4)
    assert x.npu().device == torch.device("npu:0")
    assert_close((x.npu() + 1).cpu(), x + 1)


@pytest.mark.parametrize("values", [[1.5, -2.0, float("inf")], [1, 2], [True, False]], ids=["float", "int", "bool"])
def test_printing(values):
    x = torch.tensor(values)
    assert repr(x.npu()) == repr(x)[:-1] + ", device='npu:0')"


INDEXINGS = {
    "slices": lambda x, i: x[1:, ::2, -1],
    "new axes": lambda x, i: x[None, ..., 2],
    "tensor": lambda x, i: x[i],
    "two tensors": lambda x, i: x[i, :, i],
    "list": lambda x, i: x[:, [0, -1]],
    "mask": lambda x, i: x[x > 0],
    "transposed": lambda x, i: x.permute(2, 0, 1)[i].reshape(-1),
}


def test_indexing():
    x, i = torch.randn(3, 4, 5), torch.tensor([2, 0])
    for name, index in INDEXINGS.items():
        assert_close(index(x.npu(), i.npu()).cpu(), index(x, i), msg=name)


def test_assignment_through_indices():
    def assigned(x, i):
        x[1:, ::2] = 7
        x[i, 1] += x[0, 0]
        x[x < -1] = 0
        x.mT[0].copy_(x[1].T * 2)
        return x

    x, i = torch.randn(3, 4, 5), torch.tensor([2, 1])
    assert_close(assigned(x.npu(), i.npu()).cpu(), assigned(x, i))


def test_casts():
    x = torch.tensor([0.0, 1.5, 100.25])
    for dtype in torch.half, torch.bfloat16, torch.long, torch.int, torch.short, torch.int8, torch.uint8, torch.bool:
        assert_close(x.npu().to(dtype).cpu(), x.to(dtype))


DRAWS = {  # with their mean and variance
    "rand": (lambda n: torch.rand(n, device="npu"), 0.5, 1 / 12),
    "randn": (lambda n: torch.randn(n, device="npu"), 0, 1),
    "randint": (lambda n: torch.randint(6, (n,), device="npu"), 2.5, 35 / 12),
    "randperm": (lambda n: torch.randperm(n, device="npu") / n, 0.5, 1 / 12),
    "bernoulli": (lambda n: torch.full((n,), 0.25, device="npu").bernoulli(), 0.25, 3 / 16),
    "exponential": (lambda n: torch.empty(n, device="npu").exponential_(2), 0.5, 0.25),
    "multinomial": (lambda n: torch.tensor([3.0, 1.0]).npu().multinomial(n, True), 0.25, 3 / 16),
    "dropout": (lambda n: torch.dropout(torch.ones(n, device="npu"), 0.2, True), 1, 0.25),
}


def test_random_numbers_follow_their_seed_and_distribution():
    for name, (draw, mean, variance) in DRAWS.items():
        torch.manual_seed(3)
        first, second = draw(20_000).cpu(), draw(20_000).cpu()
        torch.manual_seed(3)
        assert torch.equal(draw(20_000).cpu(), first), name
        assert not torch.equal(first, second), name
        assert torch.var_mean(first.double()) == pytest.approx((variance, mean), abs=0.04, rel=0.04), name


def test_tensors_move_between_devices():
    x = torch.randn(100)
    moved = (x.to("npu:1") * 2).to("npu:3") + 1
    assert (torch.npu.device_count(), moved.device.index) == (4, 3)
    assert_close(moved.cpu(), x * 2 + 1)


def test_memory_statistics():
    free, total = torch.npu.mem_get_info()
    assert free <= total == torch.npu.get_device_properties(0).total_memory
    x = torch.empty(1 << 30, dtype=torch.uint8, device="npu")
    assert torch.npu.memory_reserved() >= torch.npu.memory_allocated() >= x.nbytes
    assert free - torch.npu.mem_get_info()[0] == pytest.approx(torch.npu.memory_reserved(), abs=2 << 20)
    del x
    torch.npu.empty_cache()
    assert (torch.npu.memory_reserved(), torch.npu.mem_get_info()[0]) == (0, free)
    assert torch.npu.max_memory_allocated() >= 1 << 30


def test_a_program_goes_on_after_running_out_of_memory():
    with pytest.raises(torch.OutOfMemoryError, match="NPU out of memory"):
        torch.empty(100 << 30, dtype=torch.uint8, device="npu")
    assert torch.ones(3, device="npu").sum().item() == 3


@pytest.mark.npu(PYTORCH_NPU_ALLOC_CONF="expandable_segments:True")
def test_expandable_segments():
    parts = [torch.full((3 << 20,), float(value), device="npu") for value in range(4)]
    assert [part.mean().item() for part in parts] == [0, 1, 2, 3]
    del parts[1:]
    torch.npu.empty_cache()
    assert torch.cat([parts[0], parts[0] + 2]).mean().item() == 1


@pytest.mark.parametrize("internal_formats", [False, True])
def test_weights_cast_to_the_cubes_layout(internal_formats):
    torch.npu.config.allow_internal_format = internal_formats  # without them the cast is a copy
    x, weight = torch.randn(4, 40).half(), torch.randn(40, 24).half()
    cast = torch.ops.npu.npu_format_cast(weight.npu(), 29)
    assert torch.ops.npu.get_npu_format(cast) == (29 if internal_formats else 2)
    assert_close(((x.npu() @ cast).cpu(), cast.cpu()), (x @ weight, weight))


def test_marks_for_the_profiler_do_no_harm():
    x = torch.ones(2, device="npu")
    torch.npu.mstx.mark("here")
    assert x.sum().item() == 2


def test_a_fallback_to_the_cpu_is_silent():
    x = torch.randn(600, 4, 4)
    assert_close(torch.linalg.det(x.npu()).cpu(), torch.linalg.det(x))
    assert torch.empty(1 << 22, device="npu").cpu().shape == (1 << 22,)
