"""The vendor's profiling calls without `--trace`. The codes are those of msprof's source, in hicann/runtime."""

import ctypes
import os

import numpy as np
import pytest
from support import Client

FAILED, INVALID_PARAM, REPEAT_INITIALIZE, INVALID_FILE, INVALID_CONFIG = -1, 100000, 100002, 100003, 100010
INVALID_MODEL_ID, REPEAT_SUBSCRIBE, API_CONFLICT, MODULES_UNSUPPORTED = 100011, 148046, 148047, 200007
TASK_TIME, MSPROFTX, NO_METRICS = 0x2, 0x80, 0xFF
STORAGE_LIMIT, LLC_MODE, SYS_IO_FREQ, HOST_SYS = 1, 4, 5, 8


@pytest.fixture
def prof(sdk, acl):
    client = Client(*(sdk.libraries / f"lib{name}.so" for name in ("msprofiler", "ms_tools_ext", "ascendcl")))
    yield client
    client.do("aclprofFinalize")


def made(prof, name, *arguments):
    return prof.function(name, ctypes.c_uint64)(*arguments)


def config(prof, data_types, devices=(0,)):
    return made(prof, "aclprofCreateConfig", np.uint32(devices), len(devices), NO_METRICS, None, data_types)


def test_starting_and_stopping(prof, tmp_path):
    path = os.fsencode(tmp_path / "output")
    assert prof.aclprofInit(path, len(path) - 1) == INVALID_PARAM
    assert prof.aclprofInit(b"a;b", 3) == INVALID_FILE
    assert [prof.aclprofInit(path, len(path)) for _ in range(2)] == [0, REPEAT_INITIALIZE]
    assert [config(prof, TASK_TIME, devices) for devices in ([], [0, 0], [2])] == [0, 0, 0]
    times, marks = config(prof, TASK_TIME, [0, 1]), config(prof, MSPROFTX, [])
    assert prof.aclprofStart(config(prof, 1 << 40)) == MODULES_UNSUPPORTED
    assert [prof.aclprofStart(each) for each in (times, times, marks)] == [0, 0, INVALID_CONFIG]
    assert [prof.aclprofStop(each) for each in (marks, times, None)] == [INVALID_CONFIG, 0, 0]
    assert [prof.aclprofDestroyConfig(each) for each in (times, None)] == [0, INVALID_PARAM]
    assert not any(tmp_path.iterdir())


def test_settings_are_checked(prof):
    for setting, good, bad in (
        (STORAGE_LIMIT, b"200MB", b"199MB"),
        (LLC_MODE, b"read", b"both"),
        (SYS_IO_FREQ, b"100", b"101"),
        (HOST_SYS, b"cpu,mem", b"cpu,npu"),
    ):
        assert [prof.aclprofSetConfig(setting, each, len(each)) for each in (good, bad)] == [0, INVALID_CONFIG]
    assert [prof.aclprofSetConfig(setting, b"1", 1) for setting in (0, 17)] == [INVALID_PARAM] * 2


def test_marks_fail_in_silence_while_the_profiler_is_off(prof, no_findings):
    stream = prof.stream()
    assert made(prof, "aclprofCreateStamp") == made(prof, "mstxRangeStartA", b"range", stream) == 0
    assert [prof.aclprofMark(None), prof.aclprofPop(), prof.aclprofMarkEx(b"a", 1, stream)] == [FAILED] * 3
    assert prof.aclprofPush(None) == INVALID_PARAM


def test_misused_stamps_and_steps(prof):
    prof.do("aclprofStart", config(prof, MSPROFTX))
    stream = prof.stream()
    *stamps, surplus = (made(prof, "aclprofCreateStamp") for _ in range(101))
    assert all(stamps) and not surplus
    assert [prof.aclprofSetStampTraceMessage(stamps[0], b"x" * size, size) for size in (127, 128)] == [0, FAILED]
    assert [prof.aclprofMarkEx(b"x" * size, size, stream) for size in (155, 156, 0)] == [0, FAILED, FAILED]
    assert [prof.aclprofPush(stamps[0]), prof.aclprofPop(), prof.aclprofPop()] == [0, 0, FAILED]
    id = prof.get("aclprofRangeStart", stamps[0], ..., ctype=ctypes.c_uint32)
    assert [prof.aclprofRangeStop(each) for each in (id + 1, id)] == [FAILED, 0]
    for stamp in stamps:
        prof.aclprofDestroyStamp(stamp)
    assert prof.aclprofRangePop() == prof.aclprofRangePushEx(None) == INVALID_PARAM
    step = made(prof, "aclprofCreateStepInfo")
    assert [prof.aclprofGetStepTimestamp(step, tag, stream) for tag in (0, 0, 1, 1)] == [0, INVALID_PARAM] * 2
    domains = [made(prof, "mstxDomainCreateA", name) for name in (b"mine", b"mine", b"default", b"@x")]
    assert domains[0] == domains[1] != 0 == domains[2] == domains[3]
    assert made(prof, "mstxDomainRangeStartA", domains[0], b"range", stream) != 0


def test_the_last_subscription_closes_its_pipe(prof):
    reader, writer = os.pipe2(os.O_NONBLOCK)
    fd = np.int32([writer])
    subscription = made(prof, "aclprofCreateSubscribeConfig", 1, NO_METRICS, fd)
    assert prof.aclprofModelSubscribe(1, subscription) == INVALID_MODEL_ID
    for model in 1, 2:
        prof.do("MsprofSetDeviceIdByGeModelIdx", model, 0)
    assert [prof.aclprofModelSubscribe(model, subscription) for model in (1, 2, 2)] == [0, 0, REPEAT_SUBSCRIBE]
    assert prof.aclprofInit(b".", 1) == API_CONFLICT
    assert [prof.aclprofModelUnSubscribe(1) for _ in range(2)] == [0, INVALID_MODEL_ID]
    with pytest.raises(BlockingIOError):
        os.read(reader, 1)
    prof.do("aclprofModelUnSubscribe", 2)
    assert (os.read(reader, 1), fd[0]) == (b"", -1)
    os.close(reader)
