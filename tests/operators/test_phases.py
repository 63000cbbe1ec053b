"""aclnn operators against NumPy, with PyTorch's documented promotion written out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from ml_dtypes import bfloat16
from tensors import CODES, compute, plan, scalar, tensor

SUPPORTED = [dtype for dtype in CODES if dtype not in ("u2", "u4", "u8")]


def add(acl, first, second, alpha, out):
    address = acl.upload(out)
    compute(acl, "Add", tensor(acl, first), tensor(acl, second), scalar(acl, alpha), tensor(acl, out, None, address))
    return acl.download(address, out.shape, out.dtype)


def sample(shape, dtype, seed=0):
    return np.asarray(
        np.random.default_rng(seed).integers(0, 40, shape) / (4 if np.dtype(dtype).kind in "fcV" else 1)
    ).astype(dtype)


@pytest.mark.parametrize("dtype", SUPPORTED, ids=str)
def test_add_in_each_type(acl, no_findings, dtype):
    first, second = sample((3, 5), dtype), sample((3, 5), dtype, 1)
    expected = (
        first.astype("f8" if dtype.kind != "c" else dtype) + 2 * second.astype("f8" if dtype.kind != "c" else dtype)
    ).astype(dtype)
    assert np.array_equal(add(acl, first, second, np.int64(2), np.zeros_like(first)), expected)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        (np.int64(2049), np.float16(0), 2048),  # the float type wins, however narrow
        (np.uint8(200), np.int8(100), 300),  # int16
        (np.int8(100), np.int8(100), -56),  # wraps before the cast to the output
        (np.float16(2048), bfloat16(1), 2049),  # float32
        (np.float16(2048), np.float16(1), 2048),
        (np.True_, np.True_, 1),
        (np.True_, np.int32(4), 5),
        (np.float64(1 + 2**-40), np.complex64(1j), 1 + 2**-40 + 1j),  # complex128
    ],
)
def test_promotion_follows_pytorch(acl, first, second, result):
    assert add(acl, np.array([first]), np.array([second]), np.int32(1), np.zeros(1, "c16"))[0] == result


@given(arrays.mutually_broadcastable_shapes(num_shapes=2, min_dims=0, max_dims=5, min_side=0, max_side=3))
def test_broadcasting_with_empty_tensors_and_rank_0(acl, no_findings, shapes):
    first, second = (sample(shape, "f4", seed) for seed, shape in enumerate(shapes.input_shapes))
    result = add(acl, first, second, np.float32(0.5), np.zeros(shapes.result_shape, "f4"))
    assert np.array_equal(result, first + 0.5 * second)


@given(st.integers(1, 3), st.integers(1, 3), st.integers(0, 2), st.booleans())
def test_strided_views_in_place(acl, no_findings, row_step, column_step, offset, transposed):
    def view(storage):
        part = storage[offset::row_step, offset::column_step][:4, :4]
        return part.T if transposed else part

    target, other = sample((15, 15), "i4"), sample((15, 15), "i4", 1)
    address = acl.upload(target)
    arguments = tensor(acl, view(target), target, address), tensor(acl, view(other).T, other)
    compute(acl, "InplaceAdd", *arguments, scalar(acl, np.int32(-3)))
    view(target)[...] -= 3 * view(other).T
    assert np.array_equal(acl.download(address, target.shape, "i4"), target)


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"other": None}, 161001, "`other` is NULL"),
        ({"self": np.zeros(3, "u2")}, 161002, "`self` is ACL_UINT16"),
        ({"out": np.zeros(3, "i4")}, 161002, "cannot be cast to `out`"),
        ({"self": np.zeros(3, "i4"), "other": np.zeros(3, "i4")}, 161002, "`alpha` is ACL_FLOAT"),
        ({"other": np.zeros(2, "f4")}, 161002, "do not broadcast"),
        ({"out": np.zeros((1, 3), "f4")}, 161002, "`out` has the shape [1, 3]"),
        ({"self": np.zeros((1,) * 9, "f4")}, 161002, "at most 8 axes"),
    ],
)
def test_the_first_phase_names_what_is_wrong(acl, changes, status, words):
    values = dict.fromkeys(("self", "other", "out"), np.zeros(3, "f4")) | changes
    first, second, out = (None if value is None else tensor(acl, value) for value in values.values())
    assert plan(acl, "Add", first, second, scalar(acl, np.float32(1)), out)[0] == status
    assert words in acl.message()


def test_a_task_outlives_its_descriptors(acl, no_findings):
    values = np.float32([1, 2])
    address = acl.upload(values)
    operand, alpha = tensor(acl, values, None, address), scalar(acl, np.float32(10))
    _, _, executor = plan(acl, "InplaceAdd", operand, operand, alpha)
    acl.do("aclnnInplaceAdd", None, 0, executor, None)
    for name, handle in ("Tensor", operand), ("Scalar", alpha), ("Tensor", None), ("Scalar", None):
        acl.do(f"aclDestroy{name}", handle)
    acl.do("aclrtSynchronizeDevice")
    assert acl.download(address, 2, "f4").tolist() == [11, 22]


def test_second_phase_refusals(acl):
    operand = tensor(acl, np.zeros(2, "f4"))
    spent, unused = (plan(acl, "InplaceAdd", operand, operand, scalar(acl, np.float32(1)))[2] for _ in range(2))
    assert acl.aclnnInplaceAdd(None, 0, None, None) == acl.aclnnInplaceAdd(None, 32, spent, None) == 161001
    assert [acl.aclDestroyAclOpExecutor(each) for each in (None, spent, unused, unused)] == [561103, 561000, 0, 561000]


@pytest.mark.parametrize("dtype", SUPPORTED, ids=str)
def test_mul_in_each_type(acl, no_findings, dtype):
    first, second = sample((3, 5), dtype), sample(5, dtype, 1)
    wide = "c16" if dtype.kind == "c" else "i8" if dtype.kind in "iu" else "f8"
    expected = (first.astype(wide) * second.astype(wide)).astype(dtype)
    source, result = acl.upload(first), acl.malloc(first.nbytes)
    operands = tensor(acl, first, None, source), tensor(acl, second)
    compute(acl, "Mul", *operands, tensor(acl, first, None, result))
    compute(acl, "InplaceMul", *operands)
    assert np.array_equal(acl.download(result, first.shape, dtype), expected)
    assert np.array_equal(acl.download(source, first.shape, dtype), expected)
