"""Devices and contexts. The expected codes are those of CANN's source and documentation."""

import ctypes
import re
import threading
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
    assert acl.get("aclrtDeviceGetStreamPriorityRange", ..., None) == 7
    assert acl.get("aclrtDeviceGetStreamPriorityRange", None, ..., ctype=lambda: ctypes.c_int32(9)) == 0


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


def test_the_primary_context_and_its_callbacks(acl):
    seen = []
    callback = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int, ctypes.c_void_p)(lambda *given: seen.append(given))
    acl.do("aclrtRegDeviceStateCallback", b"test", callback, 7)
    assert acl.aclrtRegDeviceStateCallback(b"test", callback, 7) == 107000
    states = []
    for name in "aclrtSetDevice", "aclrtSetDevice", "aclrtResetDevice", "aclrtResetDevice":
        acl.do(name, 1)
        states.append(acl.get("aclrtGetPrimaryCtxState", 1, None, ...))
    acl.do("aclrtRegDeviceStateCallback", b"test", None, None)
    acl.do("aclrtSetDevice", 0)
    assert states == [1, 1, 1, 0]
    assert seen == [(1, state, 7) for state in (0, 1, 1, 2, 3)]
    assert acl.status_of("aclrtGetPrimaryCtxState", 0, ..., ...) == 100000
    assert [acl.aclrtSetTsDevice(scheduler) for scheduler in (0, 1, 2)] == [0, 0, 100000]


def test_callbacks_of_init_and_finalize(acl):
    other, calls, answers = 0xFFFF, [], [-5, 0, 0, 0]
    init_type = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_void_p)
    on_init = init_type(lambda *given: calls.append(given) or answers.pop(0))
    on_end = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(lambda data: calls.append(data) or 0)
    acl.do("aclInitCallbackRegister", other, on_init, 1)
    acl.do("aclFinalizeCallbackRegister", other, on_end, 2)
    assert [acl.aclInit(None), acl.aclInit(None)] == [-5, 0]
    acl.do("aclInitCallbackRegister", 0, on_init, 3)  # late, so it runs at once
    assert acl.aclInitCallbackRegister(0, on_init, 4) == 500000
    acl.do("aclFinalizeReference", None)
    assert calls == [(b"", 0, 1), (b"", 0, 1), (b"", 0, 3), 2]
    assert [acl.aclInitCallbackUnRegister(kind, on_init) for kind in (0, other, other)] == [0, 0, 500000]
    assert [acl.aclFinalizeCallbackUnRegister(other, on_end) for _ in range(2)] == [0, 500000]
    assert ([acl.aclInit(None), acl.aclFinalize()], len(calls)) == ([0, 0], 4)


def test_attributes(acl, no_findings):
    expected = {1: 6, 101: 24, 102: 24, 201: 48, 202: 0, 301: 64 << 30, 302: 192 << 20, 402: 1, 501: 0, 601: 2201}
    assert {attr: acl.get("aclrtGetDeviceInfo", 1, attr, ...) for attr in expected} == expected
    assert [acl.get("aclGetDeviceCapability", 0, figure, ...) for figure in range(3)] == [24, 48, 192 << 20]
    assert [acl.get("aclrtGetDeviceCapability", 0, feature, ...) for feature in (1, 21)] == [1, 0]
    names = b"Ascend910B4", b"Ascend910_9391", b"Ascend310P3", b"Ascend910B"
    assert [acl.get("aclrtCheckArchCompatibility", name, ...) for name in names] == [1, 1, 0, 0]
    assert acl.get("aclrtGetDevicesTopo", 0, 1, ...) == 1
    assert acl.status_of("aclrtGetDeviceInfo", 0, 408, ...) == 207000


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (("aclrtGetDeviceInfo", 0, 2, ...), 107000),
        (("aclrtGetDeviceInfo", 2, 1, ...), 107001),
        (("aclGetDeviceCapability", 2, 0, ...), 100000),
        (("aclrtCheckArchCompatibility", b"Ascend", ...), 107000),
        (("aclrtDeviceGetPCIBusId", 0, ..., 12), 107000),
        (("aclrtDeviceGetByPCIBusId", b"0000:00:00.0", ...), 107000),
        (("aclrtDeviceGetP2PAtomicCapabilities", ..., ..., 1, 0, 0), 107001),
        (("aclrtDeviceGetHostAtomicCapabilities", ..., np.int32([45]), 1, 0), 107000),
        (("aclrtGetPhyDevIdByUserDevId", -1, ...), 107000),
        (("aclrtQueryDeviceStatus", 2, ...), 107001),
        (("aclrtGetDeviceResLimit", 1, 0, ...), 507033),
        (("aclrtSetDeviceResLimit", 0, 0, 25), 107000),
        (("aclrtSetStreamResLimit", None, 1, 49), 107000),
        (("aclrtDeviceSetLimit", 3, 1023), 107000),
        (("aclrtDeviceSetLimit", 2, 1 << 32), 100000),
        (("aclrtDeviceGetLimit", 0, ...), 207000),
        (("aclrtSetSysParamOpt", 0, 4), 107000),
        (("aclrtCtxSetSysParamOpt", 3, 0), 100000),
        (("aclrtSetDeviceSatMode", 2), 107000),
        (("aclrtGetGroupCount", ...), 207000),
        (("aclrtSetGroup", 0), 207000),
        (("aclrtGetAllGroupInfo", None), 100000),
        (("aclrtGetGroupInfoDetail", None, 0, 0, ..., 4, ...), 100000),
        (("aclrtDestroyGroupInfo", None), 100000),
        (("aclsysGetVersionNum", b"no-such-package", ...), 100003),
        (("aclGetCannAttribute", -1, ...), 100000),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else None,
)
def test_refusals(acl, call, status):
    assert acl.status_of(*call) == status


def test_identities(acl):
    uuids = [acl.get("aclrtDeviceGetUuid", device, ..., ctype=ctypes.c_uint8 * 16)[:] for device in (0, 1, 0)]
    assert uuids[0] == uuids[2] != uuids[1]
    bus = acl.get("aclrtDeviceGetPCIBusId", 1, ..., 13, ctype=ctypes.c_char * 13)
    assert re.fullmatch(rb"0000:[0-9a-f]{2}:00\.0", bus)
    assert acl.get("aclrtDeviceGetByPCIBusId", bus, ...) == 1
    assert acl.function("aclrtCreateGroupInfo", ctypes.c_void_p)() is None


def test_only_copies_are_atomic_and_only_between_devices(acl):
    operations, answers = np.int32([0, 10, 30, 32]), np.full(4, 9, "u4")
    acl.do("aclrtDeviceGetP2PAtomicCapabilities", answers, operations, 4, 0, 1)
    assert answers.tolist() == [0, 0, 0b111001, 0b111001]
    acl.do("aclrtDeviceGetHostAtomicCapabilities", answers, operations, 4, 0)
    assert answers.tolist() == [0] * 4


def test_an_idle_and_sound_device(acl):
    rates = np.int32([9, 9, 9, 9, 0, 0])
    acl.do("aclrtGetDeviceUtilizationRate", 0, rates)
    assert rates[:4].tolist() == [0, 0, 0, -1]
    assert acl.get("aclrtQueryDeviceStatus", 0, ...) == 0
    error = np.full(2576 + 1, 9, "u1")
    acl.do("aclrtGetErrorVerbose", 0, error)
    assert np.flatnonzero(error).tolist() == [2576]
    assert acl.aclrtRepairError(0, error) == 107000
    error[0] = 1
    acl.do("aclrtRepairError", 0, error)
    ranges = np.ones(16, "u8")
    assert acl.get("aclrtGetMemUceInfo", 0, ranges, 1, ...) == 0
    assert [acl.aclrtMemUceRepair(0, ranges, count) for count in (0, 1, 129)] == [0, 107000, 100000]


def test_a_device_is_busy_while_a_stream_has_work(acl):
    stream, go, rates = acl.stream(), threading.Event(), np.zeros((2, 6), "i4")
    blocker = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: go.wait(60) and None)
    acl.do("aclrtLaunchHostFunc", stream, blocker, None)
    statuses = [acl.aclrtGetDeviceUtilizationRate(device, rates[device]) for device in (0, 1)]
    go.set()
    acl.do("aclrtSynchronizeStream", stream)
    assert (statuses, rates[:, :2].tolist()) == ([0, 0], [[100, 100], [0, 0]])


def test_a_streams_limit_comes_before_the_devices(acl):
    stream, cube, vector = acl.stream(), 0, 1

    def limits(kind):
        asked = ("aclrtGetDeviceResLimit", 0), ("aclrtGetStreamResLimit", stream), ("aclrtGetResInCurrentThread",)
        return [acl.get(*call, kind, ...) for call in asked]

    acl.do("aclrtSetDeviceResLimit", 0, cube, 10)
    assert (limits(cube), limits(vector)) == ([10, 10, 10], [48, 48, 48])
    acl.do("aclrtSetStreamResLimit", stream, cube, 12)
    assert limits(cube) == [10, 12, 10]
    acl.do("aclrtUseStreamResInCurrentThread", stream)
    acl.do("aclrtUnuseStreamResInCurrentThread", None)  # another stream
    assert limits(cube) == [10, 12, 12]
    acl.do("aclrtUnuseStreamResInCurrentThread", stream)
    acl.do("aclrtResetDeviceResLimit", 0)
    assert limits(cube) == [24, 12, 24]
    acl.do("aclrtResetStreamResLimit", stream)
    assert limits(cube) == [24, 24, 24]


def test_settings_are_rounded_and_kept(acl):
    for limit, asked, kept in (2, 40000, 49152), (2, 1, 32768), (3, 1025, 1032), (3, 32768, 32768):
        acl.do("aclrtDeviceSetLimit", limit, asked)
        assert acl.get("aclrtDeviceGetLimit", limit, ...) == kept
    for value in 3, 0:
        acl.do("aclrtSetSysParamOpt", 0, value)
        assert acl.get("aclrtGetSysParamOpt", 0, ...) == value
    assert acl.status_of("aclrtCtxGetSysParamOpt", 0, ...) == 107021
    acl.do("aclrtCtxSetSysParamOpt", 0, 2)
    assert (acl.get("aclrtCtxGetSysParamOpt", 0, ...), acl.get("aclrtGetSysParamOpt", 0, ...)) == (2, 0)
    for mode in 0, 1:
        acl.do("aclrtSetDeviceSatMode", mode)
        assert acl.get("aclrtGetDeviceSatMode") == mode


def test_versions(acl):
    parts = np.zeros((3, 1), "i4")
    acl.do("aclrtGetVersion", *parts)
    assert parts.ravel().tolist() == [1, 17, 0]
    assert acl.get("aclsysGetVersionStr", b"runtime", ..., ctype=ctypes.c_char * 128) == b"9.1.0"
    assert acl.get("aclsysGetVersionNum", b"asc_devkit", ...) == 90100000
    version = np.zeros(8, "S64")
    acl.do("aclsysGetCANNVersion", 1, version)
    assert version.tolist() == [b"9.1.0", b"", b"9", b"1", b"0", b"0", b"", b""]
    listed = ctypes.POINTER(ctypes.c_int)()
    count = acl.get("aclGetCannAttributeList", ctypes.byref(listed), ...)
    assert listed[:count] == [0, 1, 2]
    assert acl.get("aclGetCannAttribute", 1, ...) == 1
