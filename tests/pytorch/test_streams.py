"""Streams, events and graphs."""

import pytest
import torch
from torch import nn
from torch.testing import assert_close


def test_events_order_and_time_streams():
    producer, consumer = torch.npu.Stream(), torch.npu.Stream(priority=-1)
    start, made = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
    with torch.npu.stream(producer):
        start.record()
        x = torch.ones(256, 256, device="npu").matrix_power(2)
        made.record()
    with torch.npu.stream(consumer):
        made.wait()
        total = x.sum()
    consumer.synchronize()
    assert (made.query(), consumer.query()) == (True, True)
    assert start.elapsed_time(made) > 0
    assert total.item() == 256**3


def test_a_prefetcher_reuses_pinned_and_device_memory_in_silence():
    copier, main, total = torch.npu.Stream(), torch.npu.current_stream(), torch.zeros((), device="npu")
    for value in range(40):
        with torch.npu.stream(copier):
            batch = torch.full((100,), float(value)).pin_memory().npu(non_blocking=True)
        main.wait_stream(copier)
        batch.record_stream(main)
        total += batch.mean()
    assert total.item() == sum(range(40))


def test_a_graph_replays_on_new_inputs():
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
    inputs = torch.randn(3, 5, 4)
    expected, x, graph = model(inputs), torch.zeros(5, 4, device="npu"), torch.npu.NPUGraph()
    model.npu()
    with torch.npu.graph(graph):
        y = model(x)
    for given, wanted in zip(inputs, expected, strict=True):
        x.copy_(given)
        graph.replay()
        assert_close(y.cpu(), wanted)


def test_a_graph_forks_and_joins():
    x, side, graph = torch.ones(8, device="npu"), torch.npu.Stream(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        main = torch.npu.current_stream()
        side.wait_stream(main)
        with torch.npu.stream(side):
            doubled = x * 2
        tripled = x * 3
        main.wait_stream(side)
        x.copy_(doubled + tripled)
    for _ in range(3):
        graph.replay()
    assert x.tolist() == [125] * 8


def test_a_graph_holds_a_whole_training_step():
    def step(model, optimizer, x):
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()

    reference, model, x = nn.Linear(4, 2), nn.Linear(4, 2).npu(), torch.randn(5, 4)
    model.load_state_dict(reference.state_dict())
    ours, graph = (model, torch.optim.SGD(model.parameters(), 0.1), x.npu()), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        step(*ours)
    for _ in range(3):
        graph.replay()
        step(reference, torch.optim.SGD(reference.parameters(), 0.1), x)
    assert_close(model.state_dict(), reference.state_dict(), check_device=False)


def test_a_graph_draws_new_numbers_at_each_replay():
    graph, draws = torch.npu.NPUGraph(), []
    with torch.npu.graph(graph):
        x = torch.rand(1000, device="npu")
    for _ in range(2):
        graph.replay()
        draws.append(x.cpu())
    assert not torch.equal(*draws)
    assert draws[1].mean() == pytest.approx(0.5, abs=0.05)
