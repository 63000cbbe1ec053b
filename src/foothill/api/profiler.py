"""Starts and stops the profiler. It writes no files: what it would collect is in the trace of `foothill run`."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import U32, U64, Const, Out, PointerType, Ref, Size
from foothill.abi.function import acl_code
from foothill.abi.header import Header
from foothill.api.refusals import at_most
from foothill.errors import AclError
from foothill.runtime.process import Process
from foothill.runtime.ranges import Span
from foothill.runtime.recording import Recording
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_PATH_BYTES = 4095
_MAX_SETTING_BYTES = 256
_MAX_DEVICES = 64
_BAD_IN_PATH = re.compile(r"""[\n\f\r\b\t\v\x7f"'\\%><|&$;`]""")
_DATA_TYPES = {
    "ACL_API": 0x1,
    "TASK_TIME": 0x2,
    "AICORE_METRICS": 0x4,
    "AICPU": 0x8,
    "L2CACHE": 0x10,
    "HCCL_TRACE": 0x20,
    "TRAINING_TRACE": 0x40,
    "MSPROFTX": 0x80,
    "RUNTIME_API": 0x100,
    "GE_API_L0": 0x200,
    "TASK_TIME_L0": 0x800,
    "TASK_MEMORY": 0x1000,
    "TASK_TIME_L2": 0x2000,
    "OP_ATTR": 0x4000,
    "TASK_TIME_L3": 0x8000,
    "GE_API_L1": 0x100_0000,
    "API_STATS": 0x4_0000_0000,
    "AICORE_SHAPE": 0x8_0000_0000,
}
_DEFAULT_DATA_TYPES = _DATA_TYPES["ACL_API"] | _DATA_TYPES["TASK_TIME"] | _DATA_TYPES["AICORE_METRICS"]


def _code_of(status: Status) -> tuple[int, str]:
    """The functions for marks and ranges pass on the profiler's own code for a failure."""
    return (-1, "PROFILING_FAILED") if status is Status.PROFILING_FAILURE else acl_code(status)


acl_prof = Header("acl/acl_prof.h", includes=["acl/acl_base.h"], libraries=["msprofiler"], code_of=_code_of)
acl_prof.macros("ACL_PROF_", _DATA_TYPES, "{:#x}ULL")
acl_prof.define("typedef struct aclprofAicoreEvents aclprofAicoreEvents;")


@acl_prof.enum("aclprofAicoreMetrics", "ACL_AICORE_", invalid=None)
class Metrics(IntEnum):
    ARITHMETIC_UTILIZATION = 0
    PIPE_UTILIZATION = 1
    MEMORY_BANDWIDTH = 2
    L0B_AND_WIDTH = 3
    RESOURCE_CONFLICT_RATIO = 4
    MEMORY_UB = 5
    L2_CACHE = 6
    PIPE_EXECUTE_UTILIZATION = 7
    MEMORY_ACCESS = 8
    NONE = 0xFF


@acl_prof.enum("aclprofConfigType", "ACL_PROF_")
class Setting(IntEnum):
    ARGS_MIN = 0
    STORAGE_LIMIT = 1
    SYS_HARDWARE_MEM_FREQ = 3
    LLC_MODE = 4
    SYS_IO_FREQ = 5
    SYS_INTERCONNECTION_FREQ = 6
    DVPP_FREQ = 7
    HOST_SYS = 8
    HOST_SYS_USAGE = 9
    HOST_SYS_USAGE_FREQ = 10
    LOW_POWER_FREQ = 11
    SYS_MEM_SERVICEFLOW = 12
    SYS_CPU_FREQ = 13
    OPTYPE = 14
    NTS_METRICS = 15
    PATH = 16
    ARGS_MAX = 17


Rule = tuple[str, Callable[[str], object]]  # what a value must be, and the test for that


def _number(least: int, most: int, unit: str = "") -> Rule:
    def test(text: str) -> object:
        return (found := re.fullmatch(f"([0-9]+){unit}", text)) and least <= int(found[1]) <= most

    return f"from {least}{unit} to {most}{unit}", test


def _list(*words: str) -> Rule:
    return f"some of {', '.join(words)}, with commas between", lambda text: set(text.split(",")) <= set(words)


_RULES: dict[Setting, Rule] = {
    Setting.STORAGE_LIMIT: _number(200, 0xFFFF_FFFF, "MB"),
    Setting.SYS_HARDWARE_MEM_FREQ: _number(1, 10_000),  # only the newest chips go beyond 100
    Setting.LLC_MODE: ("read or write", lambda text: text in ("read", "write")),
    Setting.SYS_IO_FREQ: _number(1, 100),
    Setting.SYS_INTERCONNECTION_FREQ: _number(1, 50),
    Setting.DVPP_FREQ: _number(1, 100),
    Setting.HOST_SYS: _list("cpu", "mem", "disk", "network", "osrt"),
    Setting.HOST_SYS_USAGE: _list("cpu", "mem"),
    Setting.HOST_SYS_USAGE_FREQ: _number(1, 50),
    Setting.LOW_POWER_FREQ: _number(1, 100),
    Setting.SYS_CPU_FREQ: _number(1, 50),
}


class Config(Resource):
    noun = "profiling configuration"
    stale_status = Status.INVALID_PARAM

    def __init__(self, thread: Thread, data_types: int) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.data_types = data_types


acl_prof.handle(Config, "aclprofConfig", opaque_struct=True)


class Profiler:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.traced = process.machine.part(Recording).keeps_timelines
        self.initialized = False
        self.takes_marks = self.traced
        self.subscriptions: dict[int, Ref[int]] = {}  # where the program keeps the file descriptor, by model
        self._data_types = 0
        self._session: Span | None = None
        self._explained = False

    def initialize(self) -> None:
        self._refuse_if_subscribed()
        self.initialized = True

    def _refuse_if_subscribed(self) -> None:
        if self.subscriptions:
            help = "call aclprofModelUnSubscribe first"
            raise AclError(Status.PROF_API_CONFLICT, "a model is subscribed to", help=help)

    def start(self, thread: Thread, data_types: int) -> None:
        self.initialize()
        self._require_same(data_types)
        self._data_types = data_types
        self._session = self._session or Span(thread, "aclprofStart to aclprofStop", domain="profiler")
        self.takes_marks |= bool(data_types & _DATA_TYPES["MSPROFTX"])
        if not (self.traced or self._explained):
            thread.process.reporter.say("foothill: aclprofStart writes no files; use `foothill run --trace FILE`")
            self._explained = True

    def stop(self, thread: Thread, data_types: int | None = None) -> None:
        if self._session:
            self._require_same(self._data_types if data_types is None else data_types)
            self._session.end(thread)
            self._session = None

    def finalize(self, thread: Thread) -> None:
        self._refuse_if_subscribed()
        self.stop(thread)
        self.initialized, self.takes_marks = False, self.traced

    def _require_same(self, data_types: int) -> None:
        if self._session and data_types != self._data_types:
            message = f"the profiler was started with dataTypeConfig {self._data_types:#x}, not {data_types:#x}"
            raise AclError(Status.INVALID_PROFILING_CONFIG, message, help="pass the configuration that started it")


def require_length(text: str, length: int, name: str, limits: range, status: Status = Status.INVALID_PARAM) -> None:
    actual = len(text.encode(errors="surrogateescape"))
    if length != actual:
        raise AclError(status, f"`{name}` is {length}, but the text has {actual} bytes")
    if length not in limits:
        raise AclError(status, f"`{name}` is {length}, but must be from {limits[0]} to {limits[-1]}")


def _data_types(config: Config) -> int:
    if unknown := config.data_types & ~sum(_DATA_TYPES.values()):
        raise AclError(Status.PROF_MODULES_UNSUPPORTED, f"`dataTypeConfig` has the unknown bits {unknown:#x}")
    return config.data_types


@acl_prof.function("aclprofInit")
def initialize(thread: Thread, profiler_result_path: str, length: Size) -> None:
    """The directory is left alone."""
    require_length(profiler_result_path, length, "length", range(1, _MAX_PATH_BYTES + 1))
    profiler = thread.process.part(Profiler)
    if profiler.initialized:
        raise AclError(
            Status.REPEAT_INITIALIZE, "the profiler is already initialized", help="call aclprofFinalize first"
        )
    if bad := _BAD_IN_PATH.search(profiler_result_path):
        raise AclError(Status.INVALID_FILE, f"the path may not contain {bad[0]!r}")
    profiler.initialize()


@acl_prof.function("aclprofFinalize")
def finalize(thread: Thread) -> None:
    thread.process.part(Profiler).finalize(thread)


@acl_prof.function("aclprofCreateConfig")
def create_config(
    thread: Thread,
    device_id_list: Out[U32] | None,
    device_nums: U32,
    aicore_metrics: Metrics,
    aicore_events: Annotated[int, PointerType("const aclprofAicoreEvents*")] | None,
    data_type_config: U64,
) -> Config:
    at_most(device_nums, _MAX_DEVICES, "deviceNums", Status.INVALID_PARAM)
    devices = device_id_list.take(device_nums) if device_id_list else []
    for broken, message in (
        (aicore_events, "`aicoreEvents` must be NULL"),
        (len(devices) < device_nums, "`deviceIdList` is NULL"),
        (len(set(devices)) < device_nums, "`deviceIdList` names a device twice"),
        (not (devices or data_type_config & _DATA_TYPES["MSPROFTX"]), "only ACL_PROF_MSPROFTX needs no device"),
    ):
        if broken:
            raise AclError(Status.INVALID_PARAM, message)
    for device_id in devices:
        thread.process.devices.device(device_id)
    return Config(thread, data_type_config)


@acl_prof.function("aclprofDestroyConfig")
def destroy_config(thread: Thread, profiler_config: Const[Config]) -> None:
    profiler_config.destroy(thread.site)


@acl_prof.function("aclprofSetConfig")
def set_config(thread: Thread, config_type: Setting, config: str, config_length: Size) -> None:
    """The value is checked, and changes nothing: no hardware is sampled."""
    if config_type in (Setting.ARGS_MIN, Setting.ARGS_MAX):
        raise AclError(Status.INVALID_PARAM, f"ACL_PROF_{config_type.name} is no setting")
    require_length(config, config_length, "configLength", range(_MAX_SETTING_BYTES + 1))
    if rule := _RULES.get(config_type):
        expected, test = rule
        if not test(config):
            message = f"ACL_PROF_{config_type.name} is {config!r}, but must be {expected}"
            raise AclError(Status.INVALID_PROFILING_CONFIG, message)


@acl_prof.function("aclprofStart")
def start(thread: Thread, profiler_config: Const[Config] | None) -> None:
    thread.process.part(Profiler).start(
        thread, _data_types(profiler_config) if profiler_config else _DEFAULT_DATA_TYPES
    )


@acl_prof.function("aclprofStop")
def stop(thread: Thread, profiler_config: Const[Config] | None) -> None:
    profiler = thread.process.part(Profiler)
    if profiler.initialized:
        profiler.stop(thread, _data_types(profiler_config) if profiler_config else None)
