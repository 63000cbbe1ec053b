"""Describes NumPy arrays to aclnn, and runs operators on them."""

import ctypes

import numpy as np
from ml_dtypes import bfloat16

from foothill.operators.operator import prefixed

CODES = {
    "f4": 0,
    "f2": 1,
    "i1": 2,
    "i4": 3,
    "u1": 4,
    "i2": 6,
    "u2": 7,
    "u4": 8,
    "u8": 10,
    "i8": 9,
    "f8": 11,
    "?": 12,
    "c8": 16,
    "c16": 17,
}
CODES = {np.dtype(name): code for name, code in (CODES | {bfloat16: 27}).items()}


def tensor(acl, view, storage=None, address=None):
    """Describes a NumPy view of `storage`, which is uploaded unless it has an address already."""
    storage = view if storage is None else storage
    strides = np.int64(view.strides) // view.itemsize
    offset = (view.ctypes.data - storage.ctypes.data) // view.itemsize
    address = acl.upload(storage) if address is None else address
    create = acl.function("aclCreateTensor", ctypes.c_void_p)
    shape = np.int64(view.shape)
    return create(shape, view.ndim, CODES[view.dtype], strides, offset, 2, np.int64([storage.size]), 1, address)


def scalar(acl, value):
    value = np.asarray(value)
    return acl.function("aclCreateScalar", ctypes.c_void_p)(value, CODES[value.dtype])


def plan(acl, name, *arguments):
    size, executor = np.zeros(1, "u8"), np.zeros(1, "u8")
    status = acl.function(f"{prefixed(name)}GetWorkspaceSize")(*arguments, size, executor)
    return status, int(size[0]), int(executor[0])


def compute(acl, name, *arguments):
    status, size, executor = plan(acl, name, *arguments)
    assert status == 0, acl.message()
    acl.do(f"aclnn{name}", acl.malloc(size) if size else None, size, executor, None)
    acl.do("aclrtSynchronizeStream", None)
