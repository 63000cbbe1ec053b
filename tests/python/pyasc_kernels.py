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


@asc.jit
def product(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    workspace: asc.GlobalAddress,
):
    row = asc.get_block_idx() * tiling.single_core_m
    left, right, result = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    left.set_global_buffer(a + row * tiling.k_a)
    right.set_global_buffer(b)
    result.set_global_buffer(c + row * tiling.n)
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        a=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        b=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        c=asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    matmul.set_tensor_a(left)
    matmul.set_tensor_b(right)
    matmul.iterate_all(result)
    matmul.end()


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


def multiply():
    config.set_platform("Model")
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-5, 5, shape).astype("f2") for shape in ((40, 50), (50, 30)))
    c = np.zeros((40, 30), "f4")
    sizes = {"m": 40, "n": 30, "k_a": 50, "k_b": 50, "single_core_m": 20, "single_core_n": 30, "single_core_k": 50}
    ones = ["depth_a1", "depth_b1", "step_m", "step_n", "step_k_a", "step_k_b", "db_l0a", "db_l0b", "db_l0c"]
    tiling = asc.adv.TCubeTiling(used_core_num=2, base_m=16, base_n=16, base_k=32, **sizes, **dict.fromkeys(ones, 1))
    product[1](a, b, c, tiling, np.zeros(16 << 20, "u1"))
    assert (c == a.astype("f4") @ b.astype("f4")).all()


PROGRAMS = {"faulty": lambda: on_model(False), "fixed": lambda: on_model(True)}
PROGRAMS |= {"mixed": mixed, "matmul": multiply, "npu": on_npu}
PROGRAMS[sys.argv[1]]()
