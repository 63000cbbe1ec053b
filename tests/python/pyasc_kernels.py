"""The programs of test_pyasc.py. The first argument names one."""

import sys

import asc
import numpy as np
from asc.runtime import config

COUNT = 64


@asc.jit
def load(tile: asc.LocalTensor, source: asc.GlobalTensor):
    asc.data_copy(  # loads
        tile,
        source,
        COUNT,
    )


@asc.jit(auto_sync=False)
def twice_plus_one(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x)
    target.set_global_buffer(y)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, COUNT)
    doubled = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 4 * COUNT, COUNT)
    load(tile, source)
    if fixed:
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    asc.add(doubled, tile, tile, COUNT)  # doubles
    if fixed:
        asc.pipe_barrier(asc.PipeID.PIPE_V)
    asc.adds(doubled, doubled, 1.0, COUNT)  # increments
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(target, doubled, COUNT)


@asc.jit(kernel_type=config.KernelType.MIX_AIC_1_2)
def roll_call(number: int):
    if asc.ascend_is_aic():
        asc.printf("cube %d of launch %d\\n", asc.get_block_idx(), number)
    else:
        asc.printf("vector %d of launch %d\\n", asc.get_block_idx(), number)


def on_model(fixed):
    config.set_platform("Model")
    x, y = np.arange(COUNT, dtype="f4"), np.zeros(COUNT, "f4")
    twice_plus_one[1](x, y, fixed)  # launches
    assert (y == 2 * x + 1).all()


def mixed():
    config.set_platform("Model")
    roll_call[2](7)


def on_npu():
    import torch
    import torch_npu  # noqa: F401

    config.set_platform("NPU")
    x = torch.arange(COUNT, dtype=torch.float32).npu()
    y = torch.zeros_like(x)
    torch.npu.synchronize()
    twice_plus_one[1](x, y, True)
    assert y.tolist() == list(range(1, 2 * COUNT, 2))
    x.neg_()  # negates
    twice_plus_one[1](x, y, True)  # does not wait


{"faulty": lambda: on_model(False), "fixed": lambda: on_model(True), "mixed": mixed, "npu": on_npu}[sys.argv[1]]()
