"""Descriptors: who owns them, and what they give back."""

import ctypes

import numpy as np
import pytest
from tensors import scalar, tensor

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
