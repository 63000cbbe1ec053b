"""Each mistake with its fixed twin. conftest.py says how the expected findings are marked."""

import pytest
import torch

twins = pytest.mark.parametrize("faulty", [True, False], ids=["faulty", "fixed"])


@twins
def test_a_missing_wait_stream(faulty):
    side = torch.npu.Stream()
    x = torch.ones(1000, device="npu") * 2  # party
    if not faulty:
        side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        y = x + 1  # error: stream-race
    torch.npu.synchronize()
    assert y.sum().item() == 3000


@twins
@pytest.mark.parametrize("count", [8, 1 << 20])
def test_a_read_after_a_non_blocking_download(faulty, count):
    torch.set_num_threads(2)
    y = torch.ones(count, device="npu").to("cpu", non_blocking=True)  # party
    if not faulty:
        torch.npu.current_stream().synchronize()
    assert y.sum() == count  # error: host-race


@twins
def test_a_write_after_a_non_blocking_upload(faulty):
    batch = torch.ones(8).pin_memory()
    x = batch.to("npu", non_blocking=True)  # party
    if not faulty:
        torch.npu.synchronize()
    batch[0] = 2  # error: host-race
    assert x.sum().item() == 8


@twins
def test_a_missing_record_stream(faulty):
    side = torch.npu.Stream()
    x = torch.ones(1000, device="npu")
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        y = x * 2  # party
    if not faulty:
        x.record_stream(side)
    del x
    z = torch.zeros(1000, device="npu")  # error: stream-race
    torch.npu.synchronize()
    assert (y.sum().item(), z.sum().item()) == (2000, 0)


@twins
def test_a_race_in_a_backward_pass_is_at_the_line_that_began_it(faulty):
    x, gradient = torch.ones(1000, device="npu", requires_grad=True), torch.zeros(1000, device="npu")
    y, side = x.exp(), torch.npu.Stream()
    torch.npu.synchronize()
    with torch.npu.stream(side):
        gradient.fill_(1)  # party
    if not faulty:
        torch.npu.current_stream().wait_stream(side)
    y.backward(gradient)  # error: stream-race


@twins
@pytest.mark.npu(TASK_QUEUE_ENABLE="1")
def test_an_operator_keeps_its_line_through_the_task_queue(faulty):
    x, side = torch.empty(1000, device="npu"), torch.npu.Stream()
    x.fill_(1)  # party
    if not faulty:
        side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        x.mul_(2)  # error: stream-race
    torch.npu.synchronize()


@twins
def test_an_index_past_an_embedding(faulty):
    table = torch.nn.Embedding(10, 4).npu()
    table(torch.tensor([3, 9 + faulty]).npu())  # error: out-of-bounds
    if faulty:
        with pytest.raises(RuntimeError, match="507035"):
            torch.npu.synchronize()


@twins
def test_computing_on_an_empty_tensor(faulty):
    x = (torch.empty if faulty else torch.zeros)(8, device="npu")
    x.add_(1)  # warning: uninitialized
    torch.npu.synchronize()


@twins
def test_a_download_during_a_capture(faulty):
    x, graph = torch.ones(8, device="npu"), torch.npu.NPUGraph()
    with pytest.raises(RuntimeError) if faulty else torch.no_grad(), torch.npu.graph(graph):
        y = x.sum()
        if faulty:
            y.item()  # error: capture-unsafe
