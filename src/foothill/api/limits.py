"""What a program may restrict or tune: cores, stacks, system parameters and the overflow mode."""

from enum import IntEnum
from weakref import WeakKeyDictionary

from foothill.abi.ctype import I32, I64, U32, Out, Size
from foothill.api.headers import acl_base_rt, acl_rt, require
from foothill.chips import Feature
from foothill.errors import AclError
from foothill.rounding import round_up
from foothill.runtime.context import DeviceUse
from foothill.runtime.process import Process
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status


@acl_rt.enum("aclrtDevResLimitType", "ACL_RT_DEV_RES_", invalid=Status.RT_PARAM_INVALID)
class Cores(IntEnum):
    CUBE_CORE = 0
    VECTOR_CORE = 1


@acl_rt.enum("aclrtDeviceLimit", "ACL_RT_DEV_LIMIT_")
class Limit(IntEnum):
    SIMT_STACK_SIZE = 0
    SIMT_DVG_WARP_STACK_SIZE = 1
    SIMD_STACK_SIZE = 2
    SIMD_PRINTF_FIFO_SIZE_PER_CORE = 3
    SIMT_PRINTF_FIFO_SIZE = 4


@acl_base_rt.enum("aclSysParamOpt", "ACL_OPT_")
class Parameter(IntEnum):
    DETERMINISTIC = 0
    ENABLE_DEBUG_KERNEL = 1
    STRONG_CONSISTENCY = 2
    ENABLE_KERNEL_EARLY_START = 3


@acl_rt.enum("aclrtFloatOverflowMode", "ACL_RT_OVERFLOW_MODE_", invalid=Status.RT_PARAM_INVALID)
class OverflowMode(IntEnum):
    SATURATION = 0
    INFNAN = 1
    UNDEF = 2


_SIMD_STACK_BYTES = 32 << 10  # also the least
_LEAST_FIFO_BYTES = {Limit.SIMD_PRINTF_FIFO_SIZE_PER_CORE: 1 << 10, Limit.SIMT_PRINTF_FIFO_SIZE: 1 << 20}
_MOST_FIFO_BYTES = 64 << 20


class Tuning:
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        self.stream_cores: WeakKeyDictionary[Stream, dict[int, int]] = WeakKeyDictionary()
        self.parameters = dict.fromkeys(Parameter, 0)
        ieee = Feature.INF_NAN in process.machine.chip.features
        self.overflow_mode = OverflowMode.INFNAN if ieee else OverflowMode.SATURATION
        self.limits = {
            Limit.SIMT_STACK_SIZE: 1152,
            Limit.SIMT_DVG_WARP_STACK_SIZE: 1024,
            Limit.SIMD_STACK_SIZE: _SIMD_STACK_BYTES,
            Limit.SIMD_PRINTF_FIFO_SIZE_PER_CORE: 32 << 10,
            Limit.SIMT_PRINTF_FIFO_SIZE: 2 << 20,
        }


class _BorrowedCores:
    """A part of a thread: the stream whose limits it uses."""

    def __init__(self, thread: Thread) -> None:
        self.stream: Stream | None = None


def _installed(use: DeviceUse, kind: Cores) -> int:
    return use.device.chip.cube_cores if kind is Cores.CUBE_CORE else use.device.chip.vector_cores


def _allowed(use: DeviceUse, stream: Stream | None, kind: Cores) -> int:
    """A stream's limit comes before the process's, and that before the chip's."""
    of_stream = use.process.part(Tuning).stream_cores.get(stream, {}) if stream else {}
    return (use.core_limits | of_stream).get(kind, _installed(use, kind))


def _checked(use: DeviceUse, kind: Cores, value: int) -> int:
    if value > (most := _installed(use, kind)):
        raise AclError(Status.RT_PARAM_INVALID, f"`value` is {value}, but {use.device.chip.name} has {most} such cores")
    return value


def _set_device(thread: Thread, device_id: int) -> DeviceUse:
    use = thread.process.devices.use(device_id)
    use.refuse_if_unset()
    return use


@acl_rt.function("aclrtGetDeviceResLimit")
def get_device_res_limit(thread: Thread, device_id: I32, type: Cores, value: Out[U32]) -> None:
    value.set(_allowed(_set_device(thread, device_id), None, type))


@acl_rt.function("aclrtSetDeviceResLimit")
def set_device_res_limit(thread: Thread, device_id: I32, type: Cores, value: U32) -> None:
    use = _set_device(thread, device_id)
    use.core_limits[type] = _checked(use, type, value)


@acl_rt.function("aclrtResetDeviceResLimit")
def reset_device_res_limit(thread: Thread, device_id: I32) -> None:
    _set_device(thread, device_id).core_limits.clear()


@acl_rt.function("aclrtGetStreamResLimit")
def get_stream_res_limit(thread: Thread, stream: Stream | None, type: Cores, value: Out[U32]) -> None:
    stream = stream or thread.context.default_stream
    value.set(_allowed(stream.context.use, stream, type))


@acl_rt.function("aclrtSetStreamResLimit")
def set_stream_res_limit(thread: Thread, stream: Stream | None, type: Cores, value: U32) -> None:
    stream = stream or thread.context.default_stream
    thread.process.part(Tuning).stream_cores.setdefault(stream, {})[type] = _checked(stream.context.use, type, value)


@acl_rt.function("aclrtResetStreamResLimit")
def reset_stream_res_limit(thread: Thread, stream: Stream | None) -> None:
    thread.process.part(Tuning).stream_cores.pop(stream or thread.context.default_stream, None)


@acl_rt.function("aclrtUseStreamResInCurrentThread")
def use_stream_res(thread: Thread, stream: Stream | None) -> None:
    thread.part(_BorrowedCores).stream = stream or thread.context.default_stream


@acl_rt.function("aclrtUnuseStreamResInCurrentThread")
def unuse_stream_res(thread: Thread, stream: Stream | None) -> None:
    borrowed = thread.part(_BorrowedCores)
    if borrowed.stream is (stream or thread.context.default_stream):
        borrowed.stream = None


@acl_rt.function("aclrtGetResInCurrentThread")
def get_res_in_current_thread(thread: Thread, type: Cores, value: Out[U32]) -> None:
    stream = thread.part(_BorrowedCores).stream
    value.set(_allowed(thread.context.use, stream if stream and not stream.destroyed_at else None, type))


def _limits(thread: Thread, limit: Limit) -> dict[Limit, int]:
    require(thread, Feature.SIMT if limit.name.startswith("SIMT") else Feature.LIMITS, f"the limit {limit.name}")
    return thread.process.part(Tuning).limits


@acl_rt.function("aclrtDeviceSetLimit")
def set_limit(thread: Thread, limit: Limit, value: Size) -> None:
    if value >> 32:
        raise AclError(Status.INVALID_PARAM, f"`value` is {value}, which does not fit in 32 bits")
    limits = _limits(thread, limit)
    if limit is Limit.SIMD_STACK_SIZE:
        limits[limit] = max(_SIMD_STACK_BYTES, round_up(value, 16 << 10))
    elif least := _LEAST_FIFO_BYTES.get(limit):
        if not least <= value <= _MOST_FIFO_BYTES:
            raise AclError(Status.RT_PARAM_INVALID, f"`value` is {value}, outside {least}..{_MOST_FIFO_BYTES}")
        limits[limit] = round_up(value, 8)
    else:
        (other,) = {Limit.SIMT_STACK_SIZE, Limit.SIMT_DVG_WARP_STACK_SIZE} - {limit}
        if value == limits[other] == 0:
            raise AclError(Status.RT_PARAM_INVALID, "the two SIMT stacks cannot both be empty")
        limits[limit] = round_up(value, 128)


@acl_rt.function("aclrtDeviceGetLimit")
def get_limit(thread: Thread, limit: Limit, value: Out[Size]) -> None:
    value.set(_limits(thread, limit)[limit])


def _parameter_value(opt: Parameter, value: int) -> int:
    most = 3 if opt is Parameter.DETERMINISTIC else 1
    if not 0 <= value <= most:
        raise AclError(Status.RT_PARAM_INVALID, f"`value` is {value}, but ACL_OPT_{opt.name} takes 0..{most}")
    return value


def _context_parameters(thread: Thread, opt: Parameter) -> dict[int, int]:
    if opt is Parameter.ENABLE_KERNEL_EARLY_START:
        raise AclError(Status.INVALID_PARAM, f"ACL_OPT_{opt.name} belongs to the process, not to a context")
    return thread.context.parameters


@acl_rt.function("aclrtSetSysParamOpt")
def set_sys_param_opt(thread: Thread, opt: Parameter, value: I64) -> None:
    thread.process.part(Tuning).parameters[opt] = _parameter_value(opt, value)


@acl_rt.function("aclrtGetSysParamOpt")
def get_sys_param_opt(thread: Thread, opt: Parameter, value: Out[I64]) -> None:
    value.set(thread.process.part(Tuning).parameters[opt])


@acl_rt.function("aclrtCtxSetSysParamOpt")
def ctx_set_sys_param_opt(thread: Thread, opt: Parameter, value: I64) -> None:
    parameters = _context_parameters(thread, opt)
    parameters[opt] = _parameter_value(opt, value)


@acl_rt.function("aclrtCtxGetSysParamOpt")
def ctx_get_sys_param_opt(thread: Thread, opt: Parameter, value: Out[I64]) -> None:
    parameters = _context_parameters(thread, opt)
    if opt not in parameters:
        raise AclError(Status.RT_SYSPARAMOPT_NOT_SET, f"ACL_OPT_{opt.name} is not set in this context", rule=None)
    value.set(parameters[opt])


@acl_rt.function("aclrtSetDeviceSatMode")
def set_device_sat_mode(thread: Thread, mode: OverflowMode) -> None:
    if mode is OverflowMode.UNDEF:
        raise AclError(Status.RT_PARAM_INVALID, "`mode` is ACL_RT_OVERFLOW_MODE_UNDEF")
    require(thread, Feature.INF_NAN if mode is OverflowMode.INFNAN else Feature.SATURATION, f"the {mode.name} mode")
    thread.process.part(Tuning).overflow_mode = mode


@acl_rt.function("aclrtGetDeviceSatMode")
def get_device_sat_mode(thread: Thread, mode: Out[OverflowMode]) -> None:
    mode.set(thread.process.part(Tuning).overflow_mode)
