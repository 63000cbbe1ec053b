"""Layers with operators of their own give the results and gradients that they give on the CPU."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves


def results_and_gradients(layer, inputs, device):
    layer = copy.deepcopy(layer).to(device) if isinstance(layer, nn.Module) else layer
    inputs = [each.detach().to(device).requires_grad_(each.is_floating_point()) for each in inputs]
    results = tree_leaves(layer(*inputs))
    sum(each.sin().sum() for each in results).backward()
    leaves = [*inputs, *(layer.parameters() if isinstance(layer, nn.Module) else [])]
    return [each.cpu() for each in (*results, *(leaf.grad for leaf in leaves if leaf.requires_grad))]


def check(layer, *inputs):
    ours, theirs = (results_and_gradients(layer, inputs, device) for device in ("npu", "cpu"))
    assert_close(ours, theirs, rtol=1e-4, atol=1e-5)


def test_recurrent_layers():
    torch.manual_seed(0)
    check(nn.LSTM(3, 4, batch_first=True), torch.randn(2, 5, 3))
    check(nn.GRU(3, 4, 2, bidirectional=True), torch.randn(5, 2, 3))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_embedding_bags(mode):
    torch.manual_seed(0)
    check(nn.EmbeddingBag(6, 3, mode=mode, max_norm=1.5), torch.tensor([1, 2, 4, 5, 4, 3]), torch.tensor([0, 2, 2]))


def test_a_spatial_transformer():
    def transform(image, theta):
        sampled = F.grid_sample(image, F.affine_grid(theta, [2, 3, 6, 6], align_corners=False), align_corners=False)
        return F.interpolate(sampled, size=(4, 3), mode="bilinear", antialias=True)

    torch.manual_seed(0)
    check(transform, torch.randn(2, 3, 5, 5), torch.randn(2, 2, 3))


def test_ctc_loss():
    def loss(scores, targets):
        return F.ctc_loss(scores.log_softmax(2), targets, [7, 5], [3, 2])

    torch.manual_seed(0)
    check(loss, torch.randn(7, 2, 5), torch.tensor([[1, 1, 4], [2, 3, 0]]))
