"""The rt layer's devices, memory and streams."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, I64, U16, U32, U64, Address, Char, Const, CType, HandleType, Out, ctype_of
from foothill.api import device_info, devices, streams  # noqa: F401  (they declare the twins)
from foothill.api.memory import CopyKind, Policy
from foothill.api.rt_headers import RtStream, acl_handler, base, config, dev, mem, rt_model, stream, twin
from foothill.chips import ARCHITECTURES, Chip
from foothill.errors import AclError, unsupported
from foothill.runtime.graph import Graph
from foothill.runtime.thread import Thread
from foothill.status import Status

_MEMORY_TYPES = {"DEFAULT": 0, "HBM": 2, "DDR": 4, "P2P_HBM": 0x10, "P2P_DDR": 0x11, "TS": 0x40, "HOST": 0x81}
_PAGE_POLICIES = {"NONE": 0, "HUGE_PAGE_FIRST": 0x400, "HUGE_PAGE_ONLY": 0x800, "DEFAULT_PAGE_ONLY": 0x1000}
_PAGE_POLICIES |= {"HUGE1G_PAGE_ONLY": 0x10000}
_MEMORY_TYPE_BITS = 0x3FF
_CORE_NUM, _CUBE_NUM = 3, 0x775A5A5A  # among the types of information
_SYNC_ADDRESS, _SYNC_BYTES = 0xE7FF_0000_0000, 4096  # guesses; a card maps registers there, not memory

mem.define("typedef uint32_t rtMemType_t;")
mem.macros("RT_MEMORY_", _MEMORY_TYPES)
mem.macros("RT_MEMORY_POLICY_", _PAGE_POLICIES)
stream.macros("RT_STREAM_PRIORITY_", {"DEFAULT": 0})
MemoryType = Annotated[int, CType("rtMemType_t", "I")]
Model = Annotated[Graph, HandleType("rtModel_t", kind=Graph)]

twin(dev, "rtSetDevice", "aclrtSetDevice")
twin(dev, "rtGetDevice", "aclrtGetDevice")
twin(dev, "rtGetDeviceCount", "aclrtGetDeviceCount", count=ctype_of(Out[I32]))
twin(dev, "rtDeviceSynchronize", "aclrtSynchronizeDevice")
twin(dev, "rtDeviceReset", "aclrtResetDevice")
twin(dev, "rtGetLogicDevIdByUserDevId", "aclrtGetLogicDevIdByUserDevId")
twin(mem, "rtFree", "aclrtFree")
twin(stream, "rtStreamDestroy", "aclrtDestroyStream")
twin(stream, "rtStreamSynchronize", "aclrtSynchronizeStream")
twin(stream, "rtStreamSynchronizeWithTimeout", "aclrtSynchronizeStreamWithTimeout")


@dev.function("rtGetSocVersion")
def get_soc_version(thread: Thread, ver: Out[Char], max_len: U32) -> None:
    ver.put_text(thread.process.machine.chip.name, max_len)


def _specification(chip: Chip) -> dict[str, dict[str, object]]:
    """The part of CANN's platform configuration that a chip's data holds."""
    sizes = {"ub": "UB", "l1": "L1", "l0_a": "L0A", "l0_b": "L0B", "l0_c": "L0C", "bt": "BIAS"}
    version: dict[str, object] = {"SoC_version": chip.name, "NpuArch": chip.arch}
    if chip.arch == 2201:
        short_name = "Ascend910_93" if chip.name.startswith("Ascend910_93") else "Ascend910B"
        version |= {"Short_SoC_version": short_name, "AIC_version": "AIC-C-220"}
        version |= {f"CCEC_{unit}_version": "dav-c220-cube" for unit in ("AIC", "CUBE")}
        version |= {f"CCEC_{unit}_version": "dav-c220-vec" for unit in ("AIV", "VECTOR")}
    return {
        "version": version,
        "SoCInfo": {
            "ai_core_cnt": chip.cube_cores,
            "cube_core_cnt": chip.cube_cores,
            "vector_core_cnt": chip.vector_cores,
            "ai_cpu_cnt": chip.cpu_cores,
            "memory_size": chip.memory_bytes,
            "l2_size": chip.l2_bytes,
            "support_bf16": int(chip.bfloat16),
        },
        "AICoreSpec": {"cube_freq": chip.megahertz}
        | {f"{key}_size": chip.local_kib[name] * 1024 for key, name in sizes.items() if name in chip.local_kib},
    }


@base.function("rtGetSocSpec")
def get_soc_spec(thread: Thread, label: str, key: str, val: Out[Char], max_len: U32) -> None:
    value = _specification(thread.process.machine.chip).get(label, {}).get(key)
    if value is None:
        raise unsupported(f"the key `{key}` in the section `{label}` of the platform configuration")
    val.put_text(str(value), max_len)


@config.function("rtGetAiCpuCount")
def get_cpu_count(thread: Thread, ai_cpu_cnt: Out[U32]) -> None:
    ai_cpu_cnt.set(thread.process.machine.chip.cpu_cores)


@dev.enum("rtDeviceModuleType_t", "RT_MODULE_TYPE_")
class Module(IntEnum):
    SYSTEM = 0
    AICPU = 1
    CCPU = 2
    DCPU = 3
    AICORE = 4
    TSCPU = 5
    PCIE = 6
    VECTOR_CORE = 7


@dev.function("rtGetDeviceInfo")
def get_device_info(thread: Thread, device_id: U32, module_type: I32, info_type: I32, val: Out[I64]) -> None:
    """Only the numbers of cores are built."""
    chip = thread.process.devices.device(device_id).chip
    known: dict[tuple[int, int], int] = {
        (Module.AICPU, _CORE_NUM): chip.cpu_cores,
        (Module.AICORE, _CORE_NUM): chip.cube_cores,
        (Module.AICORE, _CUBE_NUM): chip.cube_cores,
        (Module.VECTOR_CORE, _CORE_NUM): chip.vector_cores,
    }
    if (module_type, info_type) not in known:
        raise unsupported(f"rtGetDeviceInfo with the module type {module_type} and the information type {info_type}")
    val.set(known[module_type, info_type])


@dev.function("rtGetC2cCtrlAddr")
def get_sync_registers(thread: Thread, addr: Out[U64], len: Out[U32]) -> None:
    """For a kernel's set_ffts_base_addr. Cores signal each other without it here, so nothing is at the address."""
    chip = thread.context.device.chip
    if not (chip.arch in ARCHITECTURES and ARCHITECTURES[chip.arch].split_cores):
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, f"{chip.name} has no signals between cores", rule=None)
    addr.set(_SYNC_ADDRESS)
    len.set(_SYNC_BYTES)


@dev.function("rtGetL2CacheOffset")
def get_cache_offset(thread: Thread, device_id: U32, offset: Out[U64]) -> None:
    """What to add to an address to go around the L2 cache. No cache is modelled, so the address itself does."""
    thread.process.devices.device(device_id)
    offset.set(0)


@mem.function("rtMalloc")
def malloc(thread: Thread, dev_ptr: Out[Address], size: U64, type: MemoryType, module_id: U16) -> None:
    kind = type & _MEMORY_TYPE_BITS
    if kind not in _MEMORY_TYPES.values() or kind == _MEMORY_TYPES["HOST"]:
        raise unsupported(f"rtMalloc with the memory type {kind:#x}")
    acl_handler("aclrtMallocAlign32")(thread, dev_ptr, size, Policy.HUGE_FIRST)  # the spare block is acl's addition


@mem.function("rtMemset")
def memset(thread: Thread, dev_ptr: Address, dest_max: U64, val: U32, cnt: U64) -> None:
    acl_handler("aclrtMemset")(thread, dev_ptr, dest_max, val, cnt)


@mem.enum("rtMemcpyKind_t", "RT_MEMCPY_", invalid=Status.RT_PARAM_INVALID)
class RtCopyKind(IntEnum):
    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    MANAGED = 4
    ADDR_DEVICE_TO_DEVICE = 5
    HOST_TO_DEVICE_EX = 6
    DEVICE_TO_HOST_EX = 7
    DEFAULT = 8


def _acl_kind(kind: RtCopyKind) -> CopyKind:
    if kind is RtCopyKind.HOST_TO_DEVICE_EX:
        return CopyKind.HOST_TO_BUF_TO_DEVICE
    if kind.name not in CopyKind.__members__:
        raise unsupported(f"RT_MEMCPY_{kind.name}")
    return CopyKind[kind.name]


@mem.function("rtMemcpy")
def memcpy(thread: Thread, dst: Address, dest_max: U64, src: Const[Address], cnt: U64, kind: RtCopyKind) -> None:
    acl_handler("aclrtMemcpy")(thread, dst, dest_max, src, cnt, _acl_kind(kind))


@mem.function("rtMemcpyAsync")
def memcpy_async(
    thread: Thread, dst: Address, dest_max: U64, src: Const[Address], cnt: U64, kind: RtCopyKind, stm: RtStream | None
) -> None:
    acl_handler("aclrtMemcpyAsync")(thread, dst, dest_max, src, cnt, _acl_kind(kind), stm)


@stream.function("rtStreamCreate")
def create_stream(thread: Thread, stm: Out[RtStream], priority: I32) -> None:
    acl_handler("aclrtCreateStreamWithConfig")(thread, stm, max(priority, 0), 0)


@rt_model.function("rtStreamAddToModel")
def add_stream_to_model(thread: Thread, stm: RtStream, capture_mdl: Model) -> None:
    if capture_mdl.capture is None:
        raise AclError(Status.RT_PARAM_INVALID, "`captureMdl` is not being captured")
    capture_mdl.capture.add_stream(thread, thread.stream(stm))
