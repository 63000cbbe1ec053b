"""Training gives the CPU's losses and weights."""

import copy

import pytest
import torch
from torch import nn, optim
from torch.testing import assert_close


def mlp():
    return nn.Sequential(nn.Linear(12, 32), nn.ReLU(), nn.Linear(32, 32), nn.GELU("tanh"), nn.Linear(32, 5)), (12,)


def cnn():
    features = (
        nn.Conv2d(3, 8, 3, padding=1, bias=False),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 8, 3),
    )
    return nn.Sequential(*features, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5)), (3, 12, 12)


def transformer():
    layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0, batch_first=True, norm_first=True)
    encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    return nn.Sequential(nn.Linear(4, 16), encoder, nn.Flatten(), nn.Linear(6 * 16, 5)), (6, 4)


def train(model, shape, optimizer, device, *, steps=4, dtype=None, scaler=None):
    model, generator = copy.deepcopy(model).to(device), torch.Generator().manual_seed(1)
    x, y = (
        torch.randn(8, *shape, generator=generator).to(device),
        torch.randint(5, (8,), generator=generator).to(device),
    )
    optimizer, scaler, losses = optimizer(model.parameters()), scaler or torch.amp.GradScaler(enabled=False), []
    for _ in range(steps):
        optimizer.zero_grad()
        with torch.autocast(device, dtype, enabled=dtype is not None):
            loss = nn.functional.cross_entropy(model(x), y)
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
    return losses, model.cpu().state_dict()


def sgd(parameters):
    return optim.SGD(parameters, lr=0.1, momentum=0.9)


@pytest.mark.parametrize("name", ["mlp", "cnn", "transformer"])
def test_models(name):
    torch.npu.conv.allow_hf32 = False
    model, shape = globals()[name]()
    ours, theirs = train(model, shape, sgd, "npu"), train(model, shape, sgd, "cpu")
    assert_close(ours, theirs, rtol=1e-4, atol=1e-5)
    assert ours[0][-1] < ours[0][0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1}),
        ("Adam", {"amsgrad": True}),
        ("AdamW", {}),
        ("AdamW", {"foreach": False}),
        ("AdamW", {"fused": True}),
        ("RMSprop", {"centered": True, "momentum": 0.5}),
        *((name, {}) for name in ("Adagrad", "Adadelta", "Adamax", "NAdam", "RAdam", "Adafactor")),
    ],
    ids=str,
)
def test_optimizers(name, options):
    def optimizer(parameters):
        return getattr(optim, name)(parameters, lr=0.01, **options)

    model = nn.Linear(12, 5)
    assert_close(train(model, (12,), optimizer, "npu"), train(model, (12,), optimizer, "cpu"), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["cnn", "transformer"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_autocast_stays_near_float32(name, dtype):
    model, shape = globals()[name]()
    ours, _ = train(model, shape, sgd, "npu", steps=3, dtype=dtype, scaler=torch.amp.GradScaler("npu", 256.0))
    theirs, _ = train(model, shape, sgd, "cpu", steps=3)
    assert ours != theirs
    assert_close(ours, theirs, rtol=8 * torch.finfo(dtype).eps, atol=0)


def test_a_grad_scaler_skips_steps_that_overflow():
    (model, shape), scaler = mlp(), torch.amp.GradScaler("npu", 2.0**40)
    _, weights = train(model, shape, sgd, "npu", steps=3, dtype=torch.float16, scaler=scaler)
    assert scaler.get_scale() == 2.0**37
    assert_close(weights, model.state_dict(), rtol=0, atol=0)


def test_checkpointing_replays_dropout():
    block = nn.Sequential(nn.Linear(8, 8), nn.Dropout(0.5), nn.Tanh()).npu()
    x, gradients = torch.randn(16, 8).npu().requires_grad_(), []
    for forward in block, lambda x: torch.utils.checkpoint.checkpoint(block, x, use_reentrant=False):
        torch.manual_seed(2)
        gradients += torch.autograd.grad(forward(x).sum(), x)
    assert_close(*gradients)


@pytest.mark.parametrize("pinned", [False, True])
def test_data_loader_workers_fork_after_the_device_is_in_use(pinned):
    data, total = torch.randn(64, 4), torch.zeros(4, device="npu")
    loader = torch.utils.data.DataLoader(data, batch_size=8, num_workers=2, pin_memory=pinned)
    for _ in range(2):
        for batch in loader:
            assert batch.is_pinned() == pinned
            total += batch.to("npu", non_blocking=True).sum(0)
    assert_close(total.cpu(), 2 * data.sum(0))


def test_saving_and_loading():
    (model, shape), (other, _) = cnn(), cnn()
    optimizer, x = optim.AdamW(model.npu().parameters()), torch.randn(2, *shape).npu()
    model(x).sum().backward()
    optimizer.step()
    torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, "saved.pt")
    loaded = torch.load("saved.pt")
    assert_close(loaded["optimizer"]["state"], optimizer.state_dict()["state"], rtol=0, atol=0)
    other.load_state_dict(torch.load("saved.pt", map_location="cpu")["model"])
    assert_close(other.npu().eval()(x), model.eval()(x), rtol=0, atol=0)
