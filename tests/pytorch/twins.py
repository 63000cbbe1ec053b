"""Compares a function on the device with its twin in plain PyTorch on the CPU."""

import torch
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves, tree_map_only

TOLERANCES = {torch.float32: 1e-4, torch.float16: 1e-2, torch.bfloat16: 6e-2}


def same(on_device, on_cpu, *arguments, grad=False):
    """The twin computes in float32. With `grad`, the gradients of all floating arguments are compared too."""
    tensors = [each for each in tree_leaves(arguments) if isinstance(each, torch.Tensor)]
    tolerance = max(TOLERANCES.get(each.dtype, 0) for each in tensors)
    got = _results(on_device, arguments, grad, lambda each: each.npu())
    wanted = _results(on_cpu, arguments, grad, lambda each: each.float() if each.is_floating_point() else each)
    for first, second in zip(got, wanted, strict=True):
        assert_close(first.cpu(), second, rtol=tolerance, atol=tolerance, check_dtype=False)


def _results(function, arguments, grad, place):
    def leaf(each):
        return place(each.clone()).requires_grad_(grad and each.is_floating_point())

    arguments = tree_map_only(torch.Tensor, leaf, arguments)
    results = tree_leaves(function(*arguments))
    if not grad:
        return results
    weights = (torch.arange(results[0].numel()) % 7 / 4 - 0.75).view(results[0].shape).to(results[0])
    leaves = [each for each in tree_leaves(arguments) if getattr(each, "requires_grad", False)]
    return [each.detach() for each in results] + list(torch.autograd.grad((results[0] * weights).sum(), leaves))
