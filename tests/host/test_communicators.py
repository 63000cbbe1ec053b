"""HCCL's settings and communicators."""

import ctypes

import pytest
from support import Client


@pytest.fixture
def hccl(sdk, acl):
    return Client(sdk.libraries / "libascendcl.so", sdk.libraries / "libhccl.so")


def test_the_deterministic_setting_is_kept(hccl):
    for value in 1, 0:
        hccl.do("HcclSetConfig", 0, value)
        assert hccl.get("HcclGetConfig", 0, ..., ctype=ctypes.c_int32) == value


def test_failures_are_hccl_results(hccl):
    assert (hccl.HcclSetConfig(0, 7), hccl.HcclGetConfig(0, None), hccl.HcclCommSuspend(None)) == (1, 2, 5)
