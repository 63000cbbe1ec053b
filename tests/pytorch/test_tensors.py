"""Tensors on the device, as a first session with them goes."""

import pytest
import torch
from torch.testing import assert_close


def test_a_round_trip_keeps_values():
    x = torch.randn(3, 4)
    assert x.npu().device == torch.device("npu:0")
    assert_close((x.npu() + 1).cpu(), x + 1)


@pytest.mark.parametrize("values", [[1.5, -2.0, float("inf")], [1, 2], [True, False]], ids=["float", "int", "bool"])
def test_printing(values):
    x = torch.tensor(values)
    assert repr(x.npu()) == repr(x)[:-1] + ", device='npu:0')"
