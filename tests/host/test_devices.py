"""Devices and contexts. The expected codes are those of CANN's source and documentation."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest


def in_new_thread(function):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def test_what_the_card_is(acl):
    assert acl.function("aclrtGetSocName", ctypes.c_char_p)() == b"Ascend910B1"
    assert acl.get("aclrtGetDeviceCount") == 2
    assert acl.get("aclrtGetDevice") == 0
    assert acl.get("aclrtGetRunMode") == 1


@pytest.mark.parametrize("device", [-1, 2])
def test_a_device_that_is_not_there(acl, device):
    assert acl.aclrtSetDevice(device) == 107001
    assert acl.status_of("aclrtCreateContext", ..., device) == 107001


def test_a_thread_does_not_inherit_the_context(acl):
    context = acl.get("aclrtGetCurrentContext")
    assert in_new_thread(lambda: acl.status_of("aclrtMalloc", ..., 8, 0)) == 107002
    assert in_new_thread(lambda: acl.aclrtSetCurrentContext(context) or acl.status_of("aclrtMalloc", ..., 8, 0)) == 0


def test_set_and_reset_are_counted(acl):
    acl.do("aclrtSetDevice", 1)
    acl.do("aclrtSetDevice", 1)
    memory = acl.upload(np.uint8([7]))
    acl.do("aclrtResetDevice", 1)
    assert acl.download(memory, 1) == 7
    acl.do("aclrtResetDevice", 1)
    assert acl.status_of("aclrtGetDevice", ...) == 107002
    assert acl.aclrtFree(memory) == 107000
    assert acl.aclrtResetDevice(1) == 507007


def test_an_explicit_context(acl):
    default, stream = acl.get("aclrtGetCurrentContext"), acl.stream()
    context = acl.get("aclrtCreateContext", 1)
    assert (acl.get("aclrtGetCurrentContext"), acl.get("aclrtGetDevice")) == (context, 1)
    assert acl.aclrtSynchronizeStream(stream) == 107003
    assert acl.aclrtDestroyStream(stream) == 107003
    acl.do("aclrtSynchronizeStream", acl.get("aclrtCtxGetCurrentDefaultStream"))
    acl.do("aclrtDestroyContext", context)
    assert acl.get("aclrtGetCurrentContext") == default
    assert acl.aclrtSetCurrentContext(context) == 107002
    assert acl.aclrtDestroyContext(default) == 107002


def test_messages_and_last_errors_belong_to_a_thread(acl):
    acl.aclrtGetLastError(0)
    assert acl.aclrtSetDevice(5) == 107001
    assert in_new_thread(lambda: (acl.message(), acl.aclrtPeekAtLastError(0))) == ("", 0)
    assert acl.aclrtPeekAtLastError(0) == acl.aclrtGetLastError(0) == 107001
    assert acl.aclrtGetLastError(0) == 0
    message = acl.message()
    assert message.startswith("[PID: ")
    assert "there is no device 5" in message
    assert acl.message() == ""


def test_initialization_is_counted(acl, tmp_path):
    assert acl.aclInit(b"no such file") == 100003
    (tmp_path / "broken.json").write_text("{")
    assert acl.aclInit(bytes(tmp_path / "broken.json")) == 100006
    assert [acl.aclInit(None), acl.aclInit(None)] == [0, 100002]
    assert acl.get("aclFinalizeReference") == 1
    assert [acl.aclFinalize(), acl.aclFinalize()] == [0, 100037]
    (tmp_path / "other.json").write_text("{}")
    assert acl.aclInit(bytes(tmp_path / "other.json")) == 100000
    assert [acl.aclInit(None), acl.aclFinalize()] == [0, 0]


def test_data_buffers(acl):
    size = acl.function("aclGetDataBufferSizeV2", ctypes.c_size_t)
    buffer = acl.function("aclCreateDataBuffer", ctypes.c_void_p)(0x1000, 5)
    assert size(buffer) == acl.aclGetDataBufferSize(buffer) == 5
    acl.do("aclUpdateDataBuffer", buffer, 0x2000, 1 << 40)
    assert (acl.function("aclGetDataBufferAddr", ctypes.c_void_p)(buffer), size(buffer)) == (0x2000, 1 << 40)
    acl.do("aclDestroyDataBuffer", buffer)
    assert (size(None), acl.aclDestroyDataBuffer(None)) == (0, 100000)


def test_type_sizes_and_half_floats(acl):
    sizes = {-1: 0, 0: 4, 1: 2, 2: 1, 9: 8, 12: 1, 13: 0, 16: 8, 17: 16, 27: 2, 29: 1, 33: 4}
    assert {code: acl.aclDataTypeSize(code) for code in sizes} == sizes
    for value in np.float32([0, -1.5, 0.1, 65519, 65520, 1e-7, -np.inf]):
        with np.errstate(over="ignore"):
            half = value.astype("f2")
        assert acl.function("aclFloatToFloat16", ctypes.c_uint16)(ctypes.c_float(value)) == half.view("u2")
        assert acl.function("aclFloat16ToFloat", ctypes.c_float)(half.view("u2")) == half
