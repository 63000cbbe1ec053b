import math

import numpy as np
import pytest
import torch
from oracle import Out, covers, refusal, wide

from foothill import chips
from foothill.errors import AclError
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import View
from foothill.operators.operands import Input, Output
from foothill.operators.operator import OPERATORS

MATRICES = [((3, 5), (5, 4)), ((3, 0), (0, 4)), ((0, 2), (2, 1))]
BATCHES = [((2, 3, 5), (2, 5, 4)), ((1, 3, 5), (2, 5, 4))]
MIXED = [((5,), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,)), ((2, 1, 3, 5), (4, 5, 2))]
VECTORS = [((3, 5), (5,)), ((3, 0), (0,))]


@covers({"Mm": MATRICES, "BatchMatMul": BATCHES, "Matmul": MATRICES + BATCHES + MIXED, "Mv": VECTORS})
def test_products(x, shapes):
    for left, right in shapes:
        a, b = x(*left), x(*right)
        yield a, b, Out(wide(a) @ wide(b), x.dtype), 0


@covers("Mm", dtypes=[torch.float32])
def test_the_cube_rounds_as_asked(x):
    a, identity = torch.tensor([[1 + 2**-10], [1 + 2**-11], [1 + 2**-13], [2.0**17]]), torch.ones(1, 1)
    hf32 = torch.tensor([[1 + 2**-10], [1 + 2**-11], [1], [2.0**17]])
    for mode, expected in enumerate([a, hf32, a.half().float(), hf32, a]):
        yield a, identity, Out(expected, tolerance=0), mode
    a, b = x(3, 5), x(5, 2).half()
    yield a, b, Out(a @ b.float()), 0


def times_one(arch, value, mode):
    """On another chip than the test card's."""
    chip = next(each for each in chips.catalog() if each.arch == arch)
    operands = [kind("", View(DataType.FLOAT, (1, 1), (1, 1), 0, (1,), 2, 0)) for kind in (Input, Input, Output)]
    for operand, each in zip(operands, (value, 1, 0), strict=True):
        operand.chip, operand.stand_in = chip, np.float32([[each]])
    OPERATORS["Mm"].plan(*operands, mode)()
    return operands[2].array.item()


def test_other_cubes():
    assert times_one(3510, 2**17 + 2**6, 3) == 2**17
    assert times_one(2002, 2049, 1) == 2048
    with pytest.raises(AclError, match="cannot compute in float32"):
        times_one(2002, 1, 0)


@covers(
    {
        "Addmm": (torch.addmm, (3, 4), *MATRICES[0]),
        "Baddbmm": (torch.baddbmm, (2, 3, 4), *BATCHES[0]),
        "Addbmm": (torch.addbmm, (3, 4), *BATCHES[0]),
    }
)
def test_added_products(x, row):
    reference, shape, left, right = row
    a, b = x(*left), x(*right)
    for addend, beta in (x(*shape), 0.5), (x(4), 2), (x(*shape) * math.nan, 0):
        yield addend, a, b, beta, 3, Out(reference(wide(addend), wide(a), wide(b), beta=beta, alpha=3), x.dtype), 0


@covers("Addmv")
def test_added_vector(x):
    dtype = torch.int32 if x.dtype == torch.bool else x.dtype
    addend, a, b = x(3), x(3, 5, dtype=dtype), x(5, dtype=dtype)
    yield addend, a, b, 2, 3, Out(torch.addmv(wide(addend.to(dtype)), wide(a), wide(b), alpha=2, beta=3), dtype), 0


@covers("Gemm")
def test_general_product(x):
    a, b, c = x(3, 5), x(5, 4), x(3, 1)
    expected = Out(2 * wide(a) @ wide(b) + 0.5 * wide(c), x.dtype)
    yield a.T, b, c, 2, 0.5, 1, 0, expected, 0
    yield a, b.T, c, 2, 0.5, 0, 1, expected, 0


@covers("WeightQuantBatchMatmulV2")
def test_dequantized_product(x):
    a, weight = x(3, 80), x(80, 5, low=-128, high=127, dtype=torch.int8)
    bias = x(5, dtype=torch.float32 if x.dtype == torch.bfloat16 else x.dtype)
    for shape, group in ((1,), 0), ((5,), 0), ((1, 5), 0), ((3, 5), 32):
        scale, offset = x(*shape) / 64, x(*shape)
        rows = torch.arange(80) // 32 if group else ...
        real = (weight + wide(offset)[rows]) * wide(scale)[rows]
        yield a, weight, scale, offset, None, None, bias, group, Out(wide(a) @ real + bias, x.dtype)


Z = torch.zeros
X, WEIGHT = Z(1, 64).half(), Z(64, 2, dtype=torch.int8)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("Mm", (Z(2, 3), Z(4, 2), Z(2, 2), 0), "3 columns meet 4 rows"),
        ("Mm", (Z(2, 3), Z(3, 2), Z(2, 2), 7), "`cubeMathType` is 7"),
        ("Mm", (Z(1, 2, 3), Z(3, 2), Z(2, 2), 0), "`self` has 3 axes"),
        ("Matmul", (Z(2, 1, 1), Z(3, 1, 1), Z(3, 1, 1), 0), "do not broadcast"),
        ("MatmulWeightNz", (Z(2, 3), Z(3, 2), Z(2, 2), 0), "must be in ACL_FORMAT_FRACTAL_NZ"),
        ("WeightQuantBatchMatmulV2", (X, WEIGHT, X, *[None] * 4, 16, X), "`antiquantGroupSize` is 16"),
        ("WeightQuantBatchMatmulV2", (X, WEIGHT, X, *[None] * 4, 32, X[:, :2]), "must have [2, 2]"),
    ],
)
def test_refusals(acl, name, arguments, message):
    assert message in refusal(acl, name, *arguments)
