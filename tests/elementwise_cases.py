"""What the tests of the elementwise families share."""

import numpy as np
import torch
from oracle import wide
from tensors import compute, scalar, tensor

WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


def shapes(x):
    """Rank 0 and emptiness are tried in one type only."""
    return [(3, 5), (), (0, 3)] if x.dtype == torch.float32 else [(3, 5)]


def pairs(x, **bounds):
    yield x(3, 5, **bounds), x(5, **bounds)
    if x.dtype == torch.float32:
        for first, second in ((2, 1, 5), (3, 1)), ((), ()), ((0, 3), (3,)):
            yield x(*first, **bounds), x(*second, **bounds)


def number(x, value):
    """A scalar of the type under test."""
    return torch.tensor(value).to(x.dtype)


def usable(values):
    """In a type that PyTorch computes in."""
    return values.long() if values.dtype in WIDE_UNSIGNED else wide(values)


def floating(dtype):
    return dtype if dtype.is_floating_point or dtype.is_complex else torch.float32


def nonzero(values):
    return torch.where(values == 0, torch.ones_like(values), values)


def result(acl, name, *arguments, dtype):
    """What an operator gives for one element. An array becomes a tensor, and a NumPy scalar an aclScalar."""
    out = np.zeros(1, dtype)
    address = acl.upload(out)
    compute(acl, name, *(_word(acl, each) for each in arguments), tensor(acl, out, None, address))
    return acl.download(address, 1, dtype).tolist()


def _word(acl, value):
    if isinstance(value, np.ndarray):
        return tensor(acl, value)
    return scalar(acl, value) if isinstance(value, np.generic) else value
