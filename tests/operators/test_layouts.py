"""The card's own layouts, whose descriptors the oracle cannot make."""

import ctypes

import numpy as np
import pytest
import torch
from ml_dtypes import bfloat16
from oracle import COVERED
from tensors import CODES, compute, plan, tensor

COVERED.update({"TransMatmulWeight", "MatmulWeightNz", "BatchMatMulWeightNz", "NpuFormatCast"})
COVERED.update({"QuantMatmulWeightNz", "GroupedMatmulWeightNz"})
COVERED.update({"TransConvolutionWeight", "WeightQuantPreprocess"})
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


def test_quantized_products_of_tiles(acl, no_findings):
    def listed(handle):
        return acl.function("aclCreateTensorList", ctypes.c_void_p)(np.uint64([handle]), 1)

    left, plain, out = integers("i1", 3, 19), integers("i1", 2, 19, 35), np.zeros((3, 35), "i4")
    tiles, address, sums = acl.upload(tiled(plain, 32)), acl.upload(out), left.astype("i4") @ plain
    factors = tensor(acl, left), describe(acl, tiles, 2, (19, 35), None, NZ), None, tensor(acl, np.ones(1, "f4"))
    compute(acl, "QuantMatmulWeightNz", *factors, *[None] * 5, 0, 0, 0, tensor(acl, out, None, address))
    assert np.array_equal(acl.download(address, out.shape, "i4"), sums[0])
    factors = listed(tensor(acl, left)), listed(describe(acl, tiles, 2, plain.shape, None, NZ)), *[None] * 6
    groups = tensor(acl, np.int64([1, 3])), None, None, None, 3, 0, 0, 0, None, 0
    compute(acl, "GroupedMatmulWeightNz", *factors, *groups, listed(tensor(acl, out, None, address)), None, None)
    assert np.array_equal(acl.download(address, out.shape, "i4"), sums[[0, 1, 1], [0, 1, 2]])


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


def test_a_convolution_reads_its_tiled_weight(acl, no_findings):
    def ints(*values):
        return acl.function("aclCreateIntArray", ctypes.c_void_p)(np.int64(values), len(values))

    size, nchw, half = np.zeros(1, "u8"), 0, 1
    acl.do("aclnnCalculateConvolutionWeightSize", ints(2, 4, 8, 8), 0, 1, half, size)
    assert size[0] == 16384  # the example in the vendor's manual
    weight, image = integers("f4", 18, 20, 2, 3), integers("f2", 1, 20, 3, 3)
    expected = np.zeros((2 * 2 * 3, 2, 16, 16), "f2")
    n, c, h, w = np.indices(weight.shape)
    expected[(c // 16 * 2 + h) * 3 + w, n // 16, n % 16, c % 16] = weight
    address, result = acl.malloc(expected.nbytes), acl.malloc(18 * 2 * 2)
    tiles = describe(acl, address, half, weight.shape, format=nchw)
    compute(acl, "TransConvolutionWeight", describe(acl, acl.upload(weight), 0, weight.shape, format=nchw), 0, 1, tiles)
    np.testing.assert_array_equal(acl.download(address, expected.shape, "f2"), expected)
    out = describe(acl, result, half, (1, 18, 2, 1))
    compute(acl, "Convolution", tensor(acl, image), tiles, None, ints(1), ints(0), ints(1), 0, ints(0), 1, out, 0)
    y = torch.conv2d(torch.from_numpy(image).float(), torch.from_numpy(weight))
    np.testing.assert_array_equal(acl.download(result, y.shape, "f2"), y.half())


def test_a_weight_of_four_bit_floats_is_tiled(acl, no_findings):
    def pack(codes):
        return codes[..., ::2] | codes[..., 1::2] << 4

    fp4, e8m0, e4m3, nz_c0_32, depth, columns = 40, 37, 36, 51, 64, 20
    codes, scales = (integers("i1", *shape).view("u1") & 15 for shape in ((columns, depth), (1, columns, 2)))
    expected = tiled(codes, 32)
    addresses = acl.malloc(expected.size // 2), acl.malloc(scales.size)
    weight = describe(acl, acl.upload(pack(codes)), fp4, (depth, columns), (1, depth), storage=codes.shape)
    out = describe(acl, addresses[0], fp4, (depth, columns), format=nz_c0_32, storage=expected.shape)
    scale, out_scale = (describe(acl, each, e8m0, scales.shape) for each in (acl.upload(scales), addresses[1]))
    compute(acl, "WeightQuantPreprocess", weight, scale, None, None, e4m3, e8m0, 32, out, out_scale, None, None)
    for address, wanted in zip(addresses, (pack(expected), scales), strict=True):
        np.testing.assert_array_equal(acl.download(address, wanted.shape, "u1"), wanted)
