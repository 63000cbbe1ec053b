"""torch.distributed over HCCL, with each rank in a process of its own."""

import contextlib
import copy

import pytest
import torch
import torch.distributed as dist
from support import ROOT
from torch import nn


def row(rank, length=3):
    return torch.arange(length, dtype=torch.float32) + 10 * rank


def empties(*lengths):
    return [torch.empty(length, device="npu") for length in lengths]


def same(got, expected):
    torch.testing.assert_close(got, expected, rtol=0, atol=0, check_device=False)


@pytest.mark.npu(ranks=3)
def test_collectives():
    rank, rows = dist.get_rank(), [row(each) for each in range(3)]
    for op, expected in ("SUM", sum(rows)), ("AVG", rows[1]), ("MAX", rows[2]), ("PRODUCT", torch.stack(rows).prod(0)):
        dist.all_reduce(x := row(rank).npu(), getattr(dist.ReduceOp, op), async_op=True).wait()
        same(x, expected)
    dist.broadcast(x := row(rank).npu(), 2)
    same(x, rows[2])
    dist.reduce(x := row(rank).npu(), 1)
    same(x, sum(rows) if rank == 1 else rows[rank])
    dist.all_gather(out := empties(3, 3, 3), row(rank).npu())
    same(out, rows)
    dist.all_gather_single(x := torch.empty(9, device="npu"), row(rank).npu())
    same(x, torch.cat(rows))
    dist.reduce_scatter_single(x := torch.empty(1, device="npu"), row(rank).npu())
    same(x[0], sum(rows)[rank])
    dist.scatter(x := torch.empty(3, device="npu"), [each.npu() for each in rows] if rank == 0 else None)
    same(x, rows[rank])
    dist.gather(row(rank).npu(), out := empties(3, 3, 3) if rank == 0 else None)
    same(out, rows if rank == 0 else None)
    dist.all_to_all_single(x := torch.empty(3, device="npu"), row(rank).npu())
    same(x, torch.stack(rows)[:, rank])
    dist.barrier()

    dist.all_gather(out := empties(1, 2, 3), row(rank, rank + 1).npu())
    same(out, [row(each, each + 1) for each in range(3)])
    dist.all_to_all_single(x := torch.empty(3 * rank, device="npu"), row(rank).npu(), [rank] * 3, [0, 1, 2])
    same(x, torch.cat([each.split([0, 1, 2])[rank] for each in rows]))
    dist.all_gather_object(objects := [None] * 3, {"name": "x" * rank})
    assert objects == [{"name": ""}, {"name": "x"}, {"name": "xx"}]

    # Only a sum in float32 keeps the 1, and only one in the order of the ranks loses it.
    dist.all_reduce(x := torch.tensor([2048.0, 1, -2048][rank], dtype=torch.float16).npu())
    dist.all_reduce(y := torch.tensor([2.0**24, 1.0, -(2.0**24)][rank]).npu())
    assert (x.item(), y.item()) == (1, 0)

    ends = dist.new_group([0, 2])
    if rank != 1:
        dist.all_reduce(x := row(rank).npu(), group=ends)
        same(x, rows[0] + rows[2])

    following, previous, (x,) = (rank + 1) % 3, (rank - 1) % 3, empties(3)
    ring = [dist.P2POp(dist.isend, row(rank).npu(), following), dist.P2POp(dist.irecv, x, previous)]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    same(x, rows[previous])
    if rank == 2:
        dist.send(row(7).npu(), 1)
    elif rank == 1:
        dist.recv(x, 2)
        same(x, row(7))


@pytest.mark.npu(ranks=2)
def test_a_collective_in_a_graph():
    x, graph = row(dist.get_rank()).npu(), torch.npu.NPUGraph()
    dist.barrier()
    with torch.npu.graph(graph):
        dist.all_reduce(x)
    graph.replay()
    graph.replay()
    same(x, 2 * (row(0) + row(1)))


def with_ddp(model):
    return nn.parallel.DistributedDataParallel(model)


def with_fsdp(model):
    from torch.distributed.fsdp import FullyShardedDataParallel, wrap

    return FullyShardedDataParallel(model, auto_wrap_policy=wrap.ModuleWrapPolicy([nn.Linear]))


def with_fully_shard(model):
    from torch.distributed.fsdp import fully_shard

    for module in *model[::2], model:
        fully_shard(module)
    return model


def train(model, inputs, labels):
    optimizer, losses = torch.optim.AdamW(model.parameters(), lr=0.01), []
    for _ in range(4):
        losses.append(nn.functional.cross_entropy(model(inputs), labels))
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    return torch.stack(losses).detach()


@pytest.mark.parametrize(
    "wrapper",
    [
        pytest.param("with_ddp", marks=pytest.mark.npu(ranks=2, TASK_QUEUE_ENABLE="2")),
        pytest.param("with_fsdp", marks=pytest.mark.npu(ranks=2, TASK_QUEUE_ENABLE="0")),
        pytest.param("with_fully_shard", marks=pytest.mark.npu(ranks=2, TASK_QUEUE_ENABLE="1")),
    ],
)
def test_training_matches_one_process_on_the_cpu(wrapper):
    rank, ranks = dist.get_rank(), dist.get_world_size()
    model = nn.Sequential(
        nn.Linear(6, 9), nn.ReLU(), nn.Linear(9, 7), nn.ReLU(), nn.Linear(7, 3)
    )  # shards need padding
    inputs, labels = torch.randn(16, 6), torch.randint(3, [16])
    expected = train(copy.deepcopy(model), inputs, labels)
    losses = train(globals()[wrapper](model.npu()), inputs[rank::ranks].npu(), labels[rank::ranks].npu())
    dist.all_reduce(losses)
    torch.testing.assert_close(losses.cpu() / ranks, expected)


def synchronize(faulty):
    if faulty:
        with pytest.raises(RuntimeError, match="507048"):
            torch.npu.synchronize()


@pytest.mark.npu(ranks=2)
@pytest.mark.parametrize("faulty", [True, False])
def test_only_one_rank_reduces_its_loss(faulty):
    x = torch.ones(4).npu()
    if dist.get_rank() == 0 or not faulty:
        dist.all_reduce(x)  # party
    dist.broadcast(x, 0)  # error: collective-mismatch
    synchronize(faulty)


@pytest.mark.npu(ranks=2)
@pytest.mark.parametrize("faulty", [True, False])
def test_a_rank_runs_out_of_batches(faulty):
    x = torch.ones(4).npu()
    for _ in range(1 if faulty and dist.get_rank() == 1 else 2):
        dist.all_reduce(x)  # error: collective-mismatch
    torch.npu.synchronize() if dist.get_rank() == 1 else synchronize(faulty)


@pytest.mark.npu(ranks=2)
@pytest.mark.parametrize("faulty", [True, False])
def test_both_ranks_send_first(faulty):
    x, peer = torch.ones(4).npu(), 1 - dist.get_rank()
    if peer == 0 and not faulty:
        dist.recv(x, peer)
    dist.send(x, peer)  # error: collective-mismatch
    if peer == 1 or faulty:
        dist.recv(x, peer)
    synchronize(faulty)


@pytest.mark.npu(ranks=2)
@pytest.mark.parametrize("faulty", [True, False])
def test_two_groups_in_opposite_order(faulty):
    x, groups = torch.ones(4).npu(), [dist.group.WORLD, dist.new_group()]
    for group in groups:
        dist.barrier(group)
    with pytest.raises(RuntimeError, match="507048") if faulty else contextlib.nullcontext():
        for group in reversed(groups) if faulty and dist.get_rank() else groups:
            dist.all_reduce(x, group=group)  # error: collective-mismatch
            x.cpu()


@pytest.mark.npu(ranks=2)
@pytest.mark.parametrize("faulty", [True, False])
def test_a_result_is_used_before_its_wait(faulty):
    x = torch.ones(4).npu()
    work = dist.all_reduce(x, async_op=True)  # party
    if not faulty:
        work.wait()
    x.neg()  # error: stream-race
    torch.npu.synchronize()


def test_the_example_under_torchrun(run):
    torch.manual_seed(0)
    inputs = torch.randn(48, 8)
    model = nn.Sequential(nn.Linear(8, 32), nn.Tanh(), nn.Linear(32, 1))
    optimizer, expected = torch.optim.SGD(model.parameters(), lr=0.2), []
    for _ in range(5):
        loss = nn.functional.mse_loss(model(inputs), inputs.sum(1, keepdim=True).sin())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        expected.append(loss.item())
    rendezvous = "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"
    done = run("--devices", 2, "torchrun", "--nproc-per-node", 2, *rendezvous, ROOT / "examples/train_ddp.py")
    assert (done.status, done.results) == (0, []), done.stderr
    assert [float(line.split()[-1]) for line in done.stdout.splitlines()] == pytest.approx(expected, abs=2e-5)
