"""Exception callbacks."""

import ctypes
import threading

import numpy as np
import pytest
from launching import CPU_KERNEL_MODE, launch, settings

Callback = ctypes.CFUNCTYPE(None, ctypes.c_uint64)
BinaryCallback = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64)


def arguments_and_function(acl, info):
    size = np.zeros(1, "u4")
    address = acl.get("aclrtGetArgsFromExceptionInfo", info, ..., size)
    return acl.download(address, size[0] // 8, "u8").tolist(), acl.get("aclrtGetFuncHandleFromExceptionInfo", info, ...)


@pytest.fixture
def fail(acl, function):
    def fail(stream=None):
        assert launch(acl, function("fail_on"), 0, stream=stream) == 0
        assert acl.aclrtSynchronizeStream(stream) == 507035

    return fail


def test_the_info_names_the_task(acl, function, fail):
    heard, stream = [], acl.stream()

    @Callback
    def callback(info):
        heard.append(acl.aclrtGetTaskIdFromExceptionInfo(info))
        heard.append(acl.aclrtGetStreamIdFromExceptionInfo(info))
        heard.append(acl.aclrtGetThreadIdFromExceptionInfo(info))
        heard.append(acl.aclrtGetDeviceIdFromExceptionInfo(info))
        heard.append(acl.aclrtGetErrorCodeFromExceptionInfo(info))
        heard.extend(arguments_and_function(acl, info))

    assert launch(acl, function("fail_on"), 1, stream=stream) == 0
    acl.do("aclrtSetExceptionInfoCallback", callback)
    fail(stream)
    acl.do("aclrtSetExceptionInfoCallback", None)
    task, stream_id = acl.get("aclrtGetThreadLastTaskId"), acl.get("aclrtStreamGetId", stream, ...)
    fail()
    assert heard == [task, stream_id, threading.get_native_id(), 0, 507035, [0], function("fail_on")]


def test_a_callback_is_registered_once_beside_the_one_that_is_set(acl, fail):
    heard = []
    first, second = Callback(lambda info: heard.append(1)), Callback(lambda info: heard.append(2))
    for callback in first, first, second:
        acl.do("aclrtExceptionInfoCallbackRegister", callback)
    acl.do("aclrtSetExceptionInfoCallback", second)
    fail()
    for callback in first, second, second:
        acl.do("aclrtExceptionInfoCallbackUnregister", callback)
    fail()
    acl.do("aclrtSetExceptionInfoCallback", None)
    assert (sorted(heard[:3]), heard[3:]) == ([1, 2, 2], [2])


def test_a_binary_hears_only_of_its_own_kernels(acl, cpu_library, fail):
    heard = []
    callback = BinaryCallback(lambda info, data: heard.append((data, *arguments_and_function(acl, info))))
    library = acl.get("aclrtBinaryLoadFromFile", bytes(cpu_library), settings((CPU_KERNEL_MODE, 1)), ...)
    refuse = acl.get("aclrtBinaryGetFunction", library, b"RefuseOp", ...)
    acl.do("aclrtBinarySetExceptionCallback", library, callback, 99)
    fail()
    assert launch(acl, refuse, 3, 4) == 0
    assert acl.aclrtSynchronizeDevice() == 507018
    acl.do("aclrtBinaryUnLoad", library)
    assert heard == [(99, [3, 4], refuse)]


def test_refusals(acl):
    assert acl.aclrtExceptionInfoCallbackRegister(None) == acl.aclrtExceptionInfoCallbackUnregister(None) == 107000
    assert acl.aclrtGetTaskIdFromExceptionInfo(None) == -1
    assert acl.status_of("aclrtGetArgsFromExceptionInfo", np.zeros(2112, "u1"), ..., ...) == -1
