"""PyTorch's autograd as the oracle of backward operators."""

import torch
from oracle import wide


def gradients(function, incoming, *inputs):
    leaves = [wide(each).clone().requires_grad_() for each in inputs]
    return torch.autograd.grad(function(*leaves), leaves, wide(incoming))
