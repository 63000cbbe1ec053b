"""Descriptors: who owns them, and what they give back."""

import ctypes

import numpy as np
import pytest
from support import ROOT, execute
from tensors import scalar, tensor

from foothill.operators.datatype import DataType
from foothill.operators.descriptors import View

ARRAYS = {"IntArray": np.int64([1, 2, 3]), "FloatArray": np.float32([1, 2]), "BoolArray": np.array([True])}
ITEMS = {"Tensor": tensor, "Scalar": scalar}


def create(acl, kind, values):
    return acl.function(f"aclCreate{kind}", ctypes.c_void_p)(values, len(values))


@pytest.mark.parametrize("kind", ARRAYS)
def test_an_array_is_destroyed_once(acl, kind):
    array = create(acl, kind, ARRAYS[kind])
    assert [acl.function(f"aclDestroy{kind}")(each) for each in (None, array, array)] == [0, 0, 161002]


@pytest.mark.parametrize("kind", ITEMS)
def test_a_list_destroys_its_items(acl, kind):
    item = ITEMS[kind](acl, np.float32([1]))
    acl.do(f"aclDestroy{kind}List", create(acl, f"{kind}List", np.uint64([item, 0])))
    assert acl.function(f"aclDestroy{kind}")(item) == 161002
    assert "already destroyed" in acl.message()


def test_init_and_finalize_may_repeat(acl, no_findings):
    assert [acl.aclnnInit(None), acl.aclnnInit(None), acl.aclnnFinalize(), acl.aclnnFinalize()] == [0] * 4


@pytest.mark.parametrize("kind", ARRAYS)
def test_the_size_of_an_array(acl, kind):
    assert acl.get(f"aclGet{kind}Size", create(acl, kind, ARRAYS[kind]), ...) == len(ARRAYS[kind])
    assert acl.get(f"aclGet{kind}Size", acl.function(f"aclCreate{kind}", ctypes.c_void_p)(None, 5), ...) == 0
    assert acl.status_of(f"aclGet{kind}Size", None, ...) == 161001


@pytest.mark.parametrize("kind", ITEMS)
def test_a_list_counts_null_items_and_frees_a_repeated_one_twice(acl, kind):
    item = ITEMS[kind](acl, np.float32([1]))
    items = create(acl, f"{kind}List", np.uint64([item, 0, item]))
    assert acl.get(f"aclGet{kind}ListSize", items, ...) == 3
    assert acl.function(f"aclDestroy{kind}List")(items) == 161002
    assert "twice" in acl.message()


def described(acl, handle):
    """In the order of aclCreateTensor's parameters."""

    def dims(name):
        values = ctypes.POINTER(ctypes.c_int64)()
        count = acl.get(f"aclGet{name}", handle, ctypes.byref(values), ...)
        return values[:count]

    def number(name, ctype):
        return acl.get(f"aclGet{name}", handle, ..., ctype=ctype)

    view = dims("ViewShape"), number("DataType", ctypes.c_int), dims("ViewStrides")
    storage = number("Format", ctypes.c_int), dims("StorageShape"), number("RawTensorAddr", ctypes.c_uint64)
    return *view, number("ViewOffset", ctypes.c_int64), *storage


def test_getters_and_what_init_tensor_keeps(acl, no_findings):
    arguments = np.int64([2, 3]), 2, 1, np.int64([1, 2]), 4, 29, np.int64([10]), 1, 4096
    handle = acl.function("aclCreateTensor", ctypes.c_void_p)(*arguments)
    assert described(acl, handle) == ([2, 3], 1, [1, 2], 4, 29, [10], 4096)
    acl.do("aclInitTensor", handle, None, 0, 99, None, 1, 99, np.int64([7]), 0, None)
    assert described(acl, handle) == ([2, 3], -1, [3, 1], 1, -1, [10], 4096)
    acl.do("aclInitTensor", handle, np.int64([5]), 1, 9, np.int64([2]), 0, 2, np.int64([3, 4]), 2, 8192)
    assert described(acl, handle) == ([5], 9, [2], 0, 2, [3, 4], 8192)
    acl.do("aclSetRawTensorAddr", handle, None)
    assert described(acl, handle)[-1] == 0


def test_delete_matches_under_address_sanitizer(sdk, run, tmp_path):
    (tmp_path / "shape.cpp").write_text("""#include "aclnn/acl_meta.h"
int main() {
  int64_t length = 7, *dims;
  uint64_t rank;
  aclGetViewShape(aclCreateTensor(&length, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &length, 1, nullptr), &dims, &rank);
  bool right = rank == 1 && dims[0] == 7;
  delete[] dims;
  return !right;
}""")
    options = "-fsanitize=address", f"-I{sdk.root}/include", f"-L{sdk.libraries}", "-lnnopbase"
    built = execute(["g++", "shape.cpp", *options, "-o", "shape"], cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    done = run("./shape")
    assert (done.status, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("dtype", "data", "shape", "strides", "offset", "values", "touched"),
    [
        ("INT4", [0x21, 0x8F, 0x07], (5,), (1,), 0, [1, 2, -1, -8, 7], [0, 1, 2]),
        ("INT4", [0x21, 0x43, 0x65, 0x07], (2, 2), (1, 4), 2, [[3, 7], [4, 0]], [1, 3]),
        ("INT4", [0x21, 0x43], (2,), (-3,), 2, None, [-1, 0, 1]),
        ("FLOAT4_E2M1", [0x72, 0x0B], (3,), (1,), 0, [1, 6, -1.5], [0, 1]),
        ("FLOAT6_E2M3", [0b00_001000, 0b1100_0100, 0b000000_10], (3,), (1,), 0, [1, 2, -1.5], [0, 1, 2]),
        ("FLOAT8_E4M3FN", [0, 0x38, 0, 0xC0], (2,), (2,), 1, [1, -2], [1, 3]),
    ],
)
def test_narrow_types(dtype, data, shape, strides, offset, values, touched):
    memory = np.uint8(data)
    view = View(DataType[dtype], shape, strides, offset, (), 2, memory.ctypes.data)
    mask, start = view.extent.mask(), view.extent.start - memory.ctypes.data
    assert [start + at for at in range(mask.bit_length()) if mask >> at & 1] == touched
    assert values is None or view.array().astype("f4").tolist() == values


def test_descriptors_pass_between_threads_at_once(run):
    done = run(ROOT / "tests/operators/posted.cpp")
    assert (done.stdout, done.stderr) == ("0 wrong\n", "")


def test_a_wild_pointer_to_an_arrays_values_is_refused_at_the_call(acl, findings):
    assert acl.function("aclCreateIntArray", ctypes.c_void_p)(64, 2) is None
    assert [each.rule.id for each in findings()] == ["api-error"]
