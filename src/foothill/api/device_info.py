"""What a device is: its ids, attributes, links and load."""

import hashlib
from enum import IntEnum
from typing import Annotated

from foothill import chips
from foothill.abi.ctype import I32, I64, U32, U64, Char, In, Out, PointerType, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_base_rt, acl_rt, require
from foothill.chips import Feature
from foothill.errors import AclError, unsupported
from foothill.runtime.machine import bus_id
from foothill.runtime.thread import Thread
from foothill.status import Status

_ABSENT = -1  # as a utilization
_LINKS = {"HCCS": 0x1, "PIX": 0x2, "PIB": 0x4, "PHB": 0x8, "SYS": 0x10, "SIO": 0x20, "HCCS_SW": 0x40}

acl_rt.macros("ACL_RT_DEVS_TOPOLOGY_", _LINKS, "{:#x}ULL")
acl_rt.macros("ACL_DEV_FEATURE_", {"SUPPORT": 1, "NOT_SUPPORT": 0}, "{}")
acl_rt.macros("ACL_HOST_DEVICE_CONNECT_TYPE_", {"PCIE": 0, "HCCS": 1, "UB": 2}, "{}")
acl_rt.macros("ACL_DEVICE_FORM_FACTOR_", {"POD": 0, "A_K": 1, "A_X": 2, "PCIE_CARD": 3}, "{}")


@acl_rt.function("aclrtGetLogicDevIdByUserDevId")
def get_logic_id_by_user_id(thread: Thread, user_devid: I32, logic_dev_id: Out[I32]) -> None:
    logic_dev_id.set(thread.process.devices.device(user_devid).index)


@acl_rt.function("aclrtGetUserDevIdByLogicDevId")
def get_user_id_by_logic_id(thread: Thread, logic_dev_id: I32, user_devid: Out[I32]) -> None:
    user_devid.set(thread.process.devices.id_of(logic_dev_id))


# As outside a container, physical and logical ids are equal. Where these names say "Logic", CANN means the user's id.
@acl_rt.function("aclrtGetPhyDevIdByUserDevId")
@acl_rt.function("aclrtGetPhyDevIdByLogicDevId")
def get_physical_id(thread: Thread, user_dev_id: I32, phy_dev_id: Out[I32]) -> None:
    phy_dev_id.set(thread.process.devices.device(_not_negative(user_dev_id)).index)


@acl_rt.function("aclrtGetUserDevIdByPhyDevId")
@acl_rt.function("aclrtGetLogicDevIdByPhyDevId")
def get_id_by_physical_id(thread: Thread, phy_dev_id: I32, user_dev_id: Out[I32]) -> None:
    user_dev_id.set(thread.process.devices.id_of(_not_negative(phy_dev_id)))


def _not_negative(device_id: int) -> int:
    if device_id < 0:
        raise AclError(Status.RT_PARAM_INVALID, f"the device id is {device_id}")
    return device_id


@acl_rt.enum("aclrtDevAttr", "ACL_DEV_ATTR_", invalid=Status.RT_PARAM_INVALID)
class Attribute(IntEnum):
    AICPU_CORE_NUM = 1
    AICORE_CORE_NUM = 101
    CUBE_CORE_NUM = 102
    VECTOR_CORE_NUM = 201
    WARP_SIZE = 202
    MAX_THREAD_PER_VECTOR_CORE = 203
    UBUF_PER_VECTOR_CORE = 204
    LOCAL_MEM_PER_VECTOR_CORE = 204
    MAX_GRID_DIM_X = 205
    MAX_GRID_DIM_Y = 206
    MAX_GRID_DIM_Z = 207
    MAX_BLOCK_PER_GRID = 208
    MAX_THREADS_PER_BLOCK = 209
    MAX_BLOCK_DIM_X = 210
    MAX_BLOCK_DIM_Y = 211
    MAX_BLOCK_DIM_Z = 212
    TOTAL_GLOBAL_MEM_SIZE = 301
    L2_CACHE_SIZE = 302
    SMP_ID = 401
    PHY_CHIP_ID = 402
    SUPER_POD_DEVICE_ID = 403
    SUPER_POD_DEVIDE_ID = 403
    SUPER_POD_SERVER_ID = 404
    SUPER_POD_ID = 405
    CUST_OP_PRIVILEGE = 406
    MAINBOARD_ID = 407
    HD_CONNECT_TYPE = 408
    DEVICE_FORM_FACTOR = 409
    IS_VIRTUAL = 501
    NPU_ARCH = 601


_SIMT_LIMITS = {
    Attribute.WARP_SIZE: 32,
    Attribute.MAX_THREAD_PER_VECTOR_CORE: 2048,
    Attribute.UBUF_PER_VECTOR_CORE: 216 << 10,
    Attribute.MAX_GRID_DIM_X: 65535,
    Attribute.MAX_GRID_DIM_Y: 65535,
    Attribute.MAX_GRID_DIM_Z: 65535,
    Attribute.MAX_BLOCK_PER_GRID: 65535,
    Attribute.MAX_THREADS_PER_BLOCK: 2048,
    Attribute.MAX_BLOCK_DIM_X: 2048,
    Attribute.MAX_BLOCK_DIM_Y: 2048,
    Attribute.MAX_BLOCK_DIM_Z: 2048,
}
_BOARD = {Attribute.HD_CONNECT_TYPE: 0, Attribute.DEVICE_FORM_FACTOR: 3}  # Foothill's card is a PCIe card


@acl_rt.function("aclrtGetDeviceInfo")
def get_device_info(thread: Thread, device_id: U32, attr: Attribute, value: Out[I64]) -> None:
    device = thread.process.devices.device(device_id)
    chip = device.chip
    if attr in _BOARD:
        require(thread, Feature.SIMT, attr.name)  # only that family's driver answers; the code is a guess
    known = {
        Attribute.AICPU_CORE_NUM: chip.cpu_cores,
        Attribute.AICORE_CORE_NUM: chip.cube_cores,
        Attribute.CUBE_CORE_NUM: chip.cube_cores,
        Attribute.VECTOR_CORE_NUM: chip.vector_cores,
        Attribute.TOTAL_GLOBAL_MEM_SIZE: chip.memory_bytes,
        Attribute.L2_CACHE_SIZE: chip.l2_bytes,
        Attribute.SMP_ID: device.index,  # each device runs a system of its own
        Attribute.PHY_CHIP_ID: device.index,
        Attribute.CUST_OP_PRIVILEGE: 0,
        Attribute.IS_VIRTUAL: 0,  # asks about a slice of a chip
        Attribute.NPU_ARCH: chip.arch,
        **{each: limit * (Feature.SIMT in chip.features) for each, limit in _SIMT_LIMITS.items()},
        **_BOARD,
    }
    if attr not in known:
        raise unsupported(f"ACL_DEV_ATTR_{attr.name}")
    value.set(known[attr])


@acl_base_rt.enum("aclDeviceInfo", "ACL_DEVICE_INFO_")
class Figure(IntEnum):
    UNDEFINED = -1
    AI_CORE_NUM = 0
    VECTOR_CORE_NUM = 1
    L2_SIZE = 2


@acl_base_rt.function("aclGetDeviceCapability")
def get_figure(thread: Thread, device_id: U32, device_info: Figure, value: Out[I64]) -> None:
    if device_id >= thread.process.devices.count():
        raise AclError(Status.INVALID_PARAM, f"there is no device {device_id}")
    if device_info is Figure.UNDEFINED:
        raise AclError(Status.INVALID_PARAM, "`deviceInfo` is ACL_DEVICE_INFO_UNDEFINED")
    chip = thread.process.machine.chip
    value.set((chip.cube_cores, chip.vector_cores, chip.l2_bytes)[device_info])


@acl_rt.enum("aclrtDevFeatureType", "ACL_FEATURE_", invalid=Status.RT_PARAM_INVALID)
class Capability(IntEnum):
    TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV = 1
    SYSTEM_MEMQ_EVENT_CROSS_DEV = 21


@acl_rt.function("aclrtGetDeviceCapability")
def get_capability(thread: Thread, device_id: I32, dev_feature_type: Capability, value: Out[I32]) -> None:
    chip = thread.process.devices.device(device_id).chip
    # A card asks its firmware. Ours updates tasks where CANN documents that, and keeps each queue on its device.
    updates = dev_feature_type is Capability.TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV
    value.set(updates and Feature.TASK_UPDATE in chip.features)


@acl_rt.function("aclrtCheckArchCompatibility")
def check_arch_compatibility(thread: Thread, soc_version: str | None, can_compatible: Out[I32] | None) -> None:
    if soc_version is None or can_compatible is None:
        raise AclError(Status.RT_PARAM_INVALID, "`socVersion` or `canCompatible` is NULL")
    arch = ({chip.name: chip.arch for chip in chips.catalog()} | chips.UNMODELLED).get(soc_version)
    if arch is None:
        raise AclError(Status.RT_PARAM_INVALID, f"{soc_version!r} is no chip", help="`foothill chips` lists the names")
    can_compatible.set(arch == thread.process.machine.chip.arch)


@acl_rt.struct("aclrtUuid")
class Uuid(Struct):
    bytes: Annotated[bytes, array(Char, 16)]


@acl_rt.function("aclrtDeviceGetUuid")
def get_uuid(thread: Thread, device_id: I32, uuid: Out[Uuid]) -> None:
    require(thread, Feature.IDENTITY, "a UUID")
    device = thread.process.devices.device(device_id)
    uuid.set(Uuid(bytes=hashlib.sha256(f"foothill {device.chip.name} {device.index}".encode()).digest()[:16]))


@acl_rt.function("aclrtDeviceGetPCIBusId")
def get_pci_bus_id(thread: Thread, device_id: I32, pci_bus_id: Out[Char], len: I32) -> None:
    require(thread, Feature.IDENTITY, "a PCI bus id")
    pci_bus_id.put_text(bus_id(thread.process.devices.device(device_id)), len)


@acl_rt.function("aclrtDeviceGetByPCIBusId")
def get_by_pci_bus_id(thread: Thread, pci_bus_id: str, device_id: Out[I32]) -> None:
    require(thread, Feature.IDENTITY, "a PCI bus id")
    indices = {bus_id(device): device.index for device in thread.process.machine.devices}
    if pci_bus_id not in indices:
        raise AclError(Status.RT_PARAM_INVALID, f"no device is at {pci_bus_id!r}")
    device_id.set(thread.process.devices.id_of(indices[pci_bus_id]))


@acl_rt.function("aclrtGetDevicesTopo")
def get_devices_topo(thread: Thread, device_id: U32, other_device_id: U32, value: Out[U64]) -> None:
    one, other = map(thread.process.devices.device, (device_id, other_device_id))
    dies = one.chip.devices_per_package
    value.set(_LINKS["SIO" if dies > 1 and one.index // dies == other.index // dies else one.chip.link])


@acl_rt.enum("aclrtAtomicOperationCapability", "ACL_RT_ATOMIC_CAPABILITY_")
class Operands(IntEnum):
    SIGNED = 0x1
    UNSIGNED = 0x2
    REDUCTION = 0x4
    REDUCATION = 0x4
    SCALAR8 = 0x8
    SCALAR16 = 0x10
    SCALAR32 = 0x20
    SCALAR64 = 0x40
    SCALAR128 = 0x80
    VECTOR32X4 = 0x100


@acl_rt.enum("aclrtAtomicOperation", "ACL_RT_ATOMIC_OPERATION_", invalid=None)
class Atomic(IntEnum):
    INTEGER_ADD = 0
    INTEGER_MIN = 1
    INTEGER_MAX = 2
    INTEGER_INCREMENT = 3
    INTEGER_DECREMENT = 4
    AND = 5
    OR = 6
    XOR = 7
    EXCHANGE = 8
    CAS = 9
    FLOAT_ADD = 10
    FLOAT_MIN = 11
    FLOAT_MAX = 12
    DMA_ADD = 30
    DMA_MIN = 31
    DMA_MAX = 32
    SIMD_SCALAR_ADD = 40
    SIMD_SCALAR_MIN = 41
    SIMD_SCALAR_MAX = 42
    SIMD_SCALAR_CAS = 43
    SIMD_SCALAR_EXCH = 44


def _peer_operands(chip: chips.Chip, operation: int) -> int:
    if not isinstance(operation, Atomic) or not chip.link.startswith("HCCS"):
        return 0
    if operation.name.startswith("DMA"):
        return Operands.SIGNED | Operands.SCALAR8 | Operands.SCALAR16 | Operands.SCALAR32
    if Feature.SIMT not in chip.features:
        return 0
    if operation.name.startswith("FLOAT"):
        return Operands.SCALAR16 | Operands.SCALAR32
    unsigned_only = operation.name.endswith(("CREMENT", "SCALAR_CAS", "SCALAR_EXCH"))
    return (0 if unsigned_only else Operands.SIGNED) | Operands.UNSIGNED | Operands.SCALAR32 | Operands.SCALAR64


def _atomics(operations: In[Atomic] | None, count: int) -> list[Atomic]:
    if operations is None or count == 0:
        raise AclError(Status.RT_PARAM_INVALID, "there are no operations to ask about")
    asked = operations.take(count)
    if wrong := [each for each in asked if not 0 <= each <= max(Atomic)]:
        raise AclError(Status.RT_PARAM_INVALID, f"{wrong[0]} is no aclrtAtomicOperation")
    return asked


@acl_rt.function("aclrtDeviceGetHostAtomicCapabilities")
def get_host_atomics(
    thread: Thread, capabilities: Out[U32], operations: In[Atomic] | None, count: U32, device_id: I32
) -> None:
    """No atomic operation crosses PCIe."""
    thread.process.devices.device(device_id)
    capabilities.put([0] * len(_atomics(operations, count)))


@acl_rt.function("aclrtDeviceGetP2PAtomicCapabilities")
def get_peer_atomics(
    thread: Thread,
    capabilities: Out[U32],
    operations: In[Atomic] | None,
    count: U32,
    src_device_id: I32,
    dst_device_id: I32,
) -> None:
    source, destination = map(thread.process.devices.device, (src_device_id, dst_device_id))
    if source is destination:
        raise AclError(Status.RT_INVALID_DEVICEID, f"device {src_device_id} is not its own peer")
    capabilities.put([_peer_operands(source.chip, each) for each in _atomics(operations, count)])


acl_rt.define("typedef struct aclrtUtilizationExtendInfo aclrtUtilizationExtendInfo;")


@acl_rt.struct("aclrtUtilizationInfo")
class Utilization(Struct):
    cubeUtilization: I32
    vectorUtilization: I32
    aicpuUtilization: I32
    memoryUtilization: I32
    utilizationExtend: Annotated[int, PointerType("aclrtUtilizationExtendInfo*")] | None


@acl_rt.function("aclrtGetDeviceUtilizationRate")
def get_utilization_rate(thread: Thread, device_id: I32, utilization_info: Out[Utilization]) -> None:
    """The cores count as fully used while any stream of the device has work."""
    if utilization_info.get().utilizationExtend:
        raise AclError(Status.INVALID_PARAM, "`utilizationExtend` is reserved, and must be NULL")
    visible = thread.process.devices.visible
    cores = cpus = _ABSENT  # CANN hides the failure for a device that is not there
    if 0 <= device_id < len(visible):
        cores, cpus = 100 * thread.process.machine.is_busy(visible[device_id]), 0
    utilization_info.set(
        Utilization(cubeUtilization=cores, vectorUtilization=cores, aicpuUtilization=cpus, memoryUtilization=_ABSENT)
    )
