import numpy as np
import torch
from oracle import Out, covers, refusal

WEIGHTS = 2 ** torch.arange(8)


@covers("SignBitsPack")
def test_pack(x):
    for length, size in (32, 2), (13, 1), (0, 3):
        a = x(length).round()
        bits = torch.nn.functional.pad((a >= 0).long(), (0, -length % 8)).reshape(-1, 8)
        yield a, size, Out((bits * WEIGHTS).sum(1).reshape(size, len(bits) // size), torch.uint8)


@covers("SignBitsUnpack")
def test_unpack(x):
    for dtype in torch.float16, torch.float32:
        a = x(3, high=255)
        yield a, 4, dtype, Out(torch.where(a[:, None] & WEIGHTS != 0, 1, -1).reshape(4, 6), dtype)


def test_refusals(acl):
    assert "`size` is 0" in refusal(acl, "SignBitsPack", np.zeros(8, "f4"), 0, np.zeros((1, 1), "u1"))
    arguments = np.zeros(1, "u1"), 1, torch.float16, np.zeros((1, 8), "f4")
    assert "`dtype` is ACL_FLOAT16" in refusal(acl, "SignBitsUnpack", *arguments)
