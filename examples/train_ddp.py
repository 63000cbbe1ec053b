"""Fits a small network on several devices: `foothill run --devices 4 torchrun --nproc-per-node 4 train_ddp.py`.

Each rank trains on its share of one batch, so the losses are those of one process that trains on all of it.
"""

import os

import torch
import torch.distributed as dist
import torch_npu  # noqa: F401
from torch import nn
from torch.nn.parallel import DistributedDataParallel

torch.npu.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("hccl")
rank, ranks = dist.get_rank(), dist.get_world_size()

torch.manual_seed(0)
inputs = torch.randn(48, 8)
targets = inputs.sum(1, keepdim=True).sin()
network = nn.Sequential(nn.Linear(8, 32), nn.Tanh(), nn.Linear(32, 1))

model = DistributedDataParallel(network.npu())
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
inputs, targets = inputs[rank::ranks].npu(), targets[rank::ranks].npu()
for step in range(5):
    loss = nn.functional.mse_loss(model(inputs), targets)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

    total = loss.detach()
    dist.all_reduce(total)
    if rank == 0:
        print(f"step {step}: loss {total.item() / ranks:.5f}")

dist.destroy_process_group()
