"""The single-operator interface, as far as frameworks need it before a launch."""

import ctypes

import numpy as np
from support import Client

FLOAT16, ND, JIT_COMPILE, DEBUG_DIR = 1, 2, 10, 6


def test_a_tensor_description(acl, no_findings):
    desc = acl.function("aclCreateTensorDesc", ctypes.c_uint64)(FLOAT16, 2, np.int64([3, 5]), ND)
    acl.aclSetTensorDescName(desc, b"x")
    acl.do("aclSetTensorShape", desc, 1, np.int64([15]))  # of the storage alone
    queries = "Type", "Format", "NumDims", "ElementCount"
    assert [acl.function(f"aclGetTensorDesc{each}")(desc) for each in queries] == [FLOAT16, ND, 2, 15]
    assert acl.get("aclGetTensorDescDimV2", desc, 1, ...) == 5
    assert acl.function("aclGetTensorDescName", ctypes.c_char_p)(desc) == b"x"
    acl.aclDestroyTensorDesc(desc)


def test_compile_options(sdk, acl, no_findings):
    compiler, value = Client(sdk.libraries / "libacl_op_compiler.so"), ctypes.create_string_buffer(8)
    compiler.do("aclGetCompileopt", JIT_COMPILE, value, compiler.aclGetCompileoptSize(JIT_COMPILE))
    assert value.value == b"disable"
    assert compiler.aclGetCompileoptSize(DEBUG_DIR) == 0
    compiler.do("aclSetCompileopt", DEBUG_DIR, b"out")
    assert compiler.aclGetCompileoptSize(DEBUG_DIR) == 4


def test_a_launch_is_refused_by_the_operators_name(sdk, acl, findings):
    compiler = Client(sdk.libraries / "libacl_op_compiler.so")
    attributes = acl.function("aclopCreateAttr", ctypes.c_uint64)()
    acl.do("aclopSetAttrListInt", attributes, b"axes", 2, np.int64([0, 1]))
    assert compiler.aclopCompileAndExecute(b"ReduceSumD", 0, 0, 0, 0, 0, 0, attributes, 0, 0, 0, 0) == 207000
    assert "ReduceSumD" in acl.message()
    assert [each.rule.id for each in findings()] == ["unsupported"]
