"""Ordinary torch-npu code, with nothing of Foothill in it: `foothill run examples/train.py`."""

import torch
import torch_npu  # noqa: F401

torch.manual_seed(0)
points = torch.randn(256, 2)
inside = (points.norm(dim=1) < 1).long()
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(points, inside), batch_size=64, pin_memory=True)

model = torch.nn.Sequential(torch.nn.Linear(2, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2)).npu()
optimizer = torch.optim.AdamW(model.parameters(), lr=0.05)
for _ in range(6):
    for x, y in loader:
        loss = torch.nn.functional.cross_entropy(model(x.npu(non_blocking=True)), y.npu(non_blocking=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

right = (model(points.npu()).argmax(1).cpu() == inside).sum()
print(f"{torch.npu.get_device_name()}: {right} of {len(points)} points are classified right")
