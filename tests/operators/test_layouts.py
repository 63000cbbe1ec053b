"""The card's own layouts, whose descriptors the oracle cannot make."""

import ctypes

import numpy as np
import pytest
from ml_dtypes import bfloat16
from oracle import COVERED
from tensors import CODES, compute, plan, tensor

COVERED.update({"TransMatmulWeight", "MatmulWeightNz", "BatchMatMulWeightNz", "NpuFormatCast"})
ND, NZ, INT4, INT32 = 2, 29, 29, 3


def describe(acl, address, code, shape, strides=None, format=ND, storage=None, offset=0):
    storage, strides = np.int64(storage or [np.prod(shape)]), strides and np.int64(strides)
    create = acl.function("aclCreateTensor", ctypes.c_void_p)
    return create(np.int64(shape), len(shape), code, strides, offset, format, storage, len(storage), address)


def integers(dtype, *shape):
    return np.random.default_rng(len(shape)).integers(-8, 8, shape).astype(dtype)


def tiled(plain, width):
    """Element [r, c] lies at [c // width, r // 16, r % 16, c % width]."""
    *batch, rows, columns = plain.shape
    tiles = np.zeros((*batch, -(-columns // width), -(-rows // 16), 16, width), plain.dtype)
    row, column = np.indices((rows, columns))
    tiles[..., column // width, row // 16, row % 16, column % width] = plain
    return tiles


def multiplied(acl, name, left, right, columns, *rest):
    out = np.zeros((*left.shape[:-1], columns), left.dtype)
    address = acl.upload(out)
    result = tensor(acl, out, None, address)
    compute(acl, name, tensor(acl, left), right, *((*rest, result) if rest else (result, 0)))
    return acl.download(address, out.shape, out.dtype)


def weight_size(acl, shape, *code):
    size, shape = np.zeros(1, "u8"), acl.function("aclCreateIntArray", ctypes.c_void_p)(np.int64(shape), len(shape))
    status = acl.function(f"aclnnCalculateMatmulWeightSize{'V2' * len(code)}")(shape, *code, size)
    return status, size[0]


def test_weight_sizes(acl):
    assert weight_size(acl, [510, 510]) == (0, 262144)
    assert weight_size(acl, [510, 270], CODES[np.dtype("i1")]) == (0, 147456)
    assert weight_size(acl, [3, 1, 17], CODES[np.dtype(bfloat16)]) == (0, 3 * 16 * 32)
    assert weight_size(acl, [16])[0] == weight_size(acl, [16, 0], 1)[0] == 161002


@pytest.mark.parametrize(("dtype", "width"), [("f2", 16), (bfloat16, 16), ("i1", 32)])
def test_a_weight_is_tiled_in_place(acl, no_findings, dtype, width):
    plain = integers(dtype, 2, 19, 35)
    expected = tiled(plain, width)
    address = acl.malloc(expected.nbytes)  # the room for the padding is never written
    acl.do("aclrtMemcpy", address, plain.nbytes, plain.view("u1"), plain.nbytes, 1)
    compute(acl, "TransMatmulWeight", tensor(acl, plain, None, address))
    assert np.array_equal(acl.download(address, expected.shape, expected.dtype), expected)


def test_the_descriptor_follows_the_weight(acl, findings):
    left, plain = integers("f2", 3, 19), integers("f2", 19, 35)
    weight = tensor(acl, plain, None, acl.upload(np.resize(plain, 32 * 48)))
    compute(acl, "TransMatmulWeight", weight)
    assert np.array_equal(multiplied(acl, "MatmulWeightNz", left, weight, 35), left @ plain)
    assert not findings()
    assert plan(acl, "TransMatmulWeight", weight)[0] == 161002
    assert plan(acl, "Mul", weight, weight, weight)[0] != 0
    assert "does not support ACL_FORMAT_FRACTAL_NZ for `self` of aclnnMul" in acl.message()


def test_a_weight_without_room_for_its_padding(acl, findings):
    plain = integers("f2", 17, 17)
    _, size, executor = plan(acl, "TransMatmulWeight", tensor(acl, plain))
    acl.aclnnTransMatmulWeight(acl.malloc(size), size, executor, None)
    acl.aclrtSynchronizeStream(None)
    assert {each.rule.id for each in findings()} == {"out-of-bounds"}


@pytest.mark.parametrize(("name", "batch"), [("Mm", ()), ("MatmulWeightNz", ()), ("BatchMatMulWeightNz", (2,))])
@pytest.mark.parametrize("columns", [1, 35])
def test_transposed_tiles(acl, no_findings, name, batch, columns):
    left, base = integers("f2", *batch, 3, 19), integers("f2", *batch, columns, 19)
    strides = (19 * columns,) * len(batch) + (1, 19)
    weight = describe(acl, acl.upload(tiled(base, 16)), 1, (*batch, 19, columns), strides, NZ)
    assert np.array_equal(multiplied(acl, name, left, weight, columns), left @ base.swapaxes(-1, -2))


@pytest.mark.parametrize("code", [INT4, INT32])
@pytest.mark.parametrize("transposed", [False, True])
def test_four_bit_weights(acl, no_findings, code, transposed):
    left, weights, scales = integers("f2", 3, 64), integers("i1", 64, 8), integers("f2", 2, 8) / 4
    base, per_item = (weights.T if transposed else weights) & 15, 8 if code == INT32 else 1
    packed = np.concatenate([np.zeros(4, "i1"), (base[:, ::2] | base[:, 1::2] << 4).ravel()])
    shape, strides = ((64 // per_item, 8), (1, 64 // per_item)) if transposed else ((64, 8 // per_item), None)
    weight = describe(acl, acl.upload(packed), code, shape, strides, offset=8 // per_item)
    result = multiplied(acl, "WeightQuantBatchMatmulV2", left, weight, 8, tensor(acl, scales), *[None] * 4, 32)
    assert np.array_equal(result, (left.astype("f4") @ (weights * scales.repeat(32, 0))).astype("f2"))


@pytest.mark.parametrize(("dtype", "additional", "width"), [("f2", -1, 16), ("f4", -1, 8), ("i4", 1, 16)])
def test_a_cast_to_tiles_and_back(acl, no_findings, dtype, additional, width):
    plain = integers(dtype, 2, 19, 35)
    source, expected = tensor(acl, plain), tiled(plain, width)
    dims, rank, format = ctypes.POINTER(ctypes.c_int64)(), np.zeros(1, "u8"), np.zeros(1, "i4")
    acl.do("aclnnNpuFormatCastCalculateSizeAndFormat", source, NZ, additional % 2**32, ctypes.byref(dims), rank, format)
    assert (tuple(dims[: rank[0]]), format[0]) == (expected.shape, NZ)
    there, back = acl.malloc(expected.nbytes), acl.malloc(plain.nbytes)
    tiles = describe(acl, there, CODES[plain.dtype], plain.shape, None, NZ, expected.shape)
    compute(acl, "NpuFormatCast", source, tiles)
    compute(acl, "NpuFormatCast", tiles, tensor(acl, plain, None, back))
    assert np.array_equal(acl.download(there, expected.shape, dtype), expected)
    assert np.array_equal(acl.download(back, plain.shape, dtype), plain)


def test_a_repeated_product_still_reads_tiles(acl, no_findings):
    left, base, out = integers("f2", 3, 19), integers("f2", 35, 19), np.zeros((3, 35), "f2")
    weight, address = describe(acl, acl.upload(tiled(base * 0, 16)), 1, (19, 35), (1, 19), NZ), acl.upload(out)
    _, size, executor = plan(acl, "Mm", tensor(acl, left), weight, tensor(acl, out, None, address), 0)
    acl.do("aclSetAclOpExecutorRepeatable", executor)
    acl.do("aclSetInputTensorAddr", executor, 1, weight, acl.upload(tiled(base, 16)))
    acl.do("aclnnMm", acl.malloc(size), size, executor, None)
    acl.do("aclrtSynchronizeStream", None)
    assert np.array_equal(acl.download(address, out.shape, out.dtype), left @ base.T)
