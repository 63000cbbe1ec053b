"""What the tests of the elementwise families share."""

import numpy as np
import torch
from oracle import wide
from tensors import compute, plan, scalar, tensor

WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


def shapes(x):
    """Rank 0 and emptiness are tried in two types only."""
    return [(3, 5), (), (0, 3)] if x.dtype in (torch.float32, torch.int32) else [(3, 5)]


def pairs(x, **bounds):
    yield x(3, 5, **bounds), x(5, **bounds)
    if x.dtype in (torch.float32, torch.int32):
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


def _words(acl, arguments):
    """An array becomes a tensor, and a NumPy scalar an aclScalar."""
    makers = {np.ndarray: tensor, np.generic: scalar}
    return [
        next((make(acl, each) for kind, make in makers.items() if isinstance(each, kind)), each) for each in arguments
    ]


def result(acl, name, *arguments, dtype, shape=(1,)):
    out = np.zeros(shape, dtype)
    address = acl.upload(out)
    compute(acl, name, *_words(acl, arguments), tensor(acl, out, None, address))
    return acl.download(address, shape, dtype).tolist()


def refusal(acl, name, *arguments, status=161002):
    assert plan(acl, name, *_words(acl, arguments))[0] == status
    return acl.message()
