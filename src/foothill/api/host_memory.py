"""Registering host memory."""

from enum import IntEnum, IntFlag

from foothill.abi.ctype import U32, U64, Address, Out
from foothill.api.headers import acl_rt
from foothill.api.refusals import positive, reserved
from foothill.errors import AclError, unsupported
from foothill.runtime.registration import Registrations
from foothill.runtime.thread import Thread
from foothill.status import Status


class _Flag(IntFlag):
    MAPPED = 0x2
    IOMEMORY = 0x4
    READONLY = 0x8
    PINNED = 0x1000_0000


acl_rt.macros("ACL_HOST_REG_", _Flag.__members__, "{:#x}UL")


@acl_rt.enum("aclrtHostRegisterType", "ACL_HOST_REGISTER_", invalid=Status.RT_FEATURE_NOT_SUPPORT)
class RegisterType(IntEnum):
    MAPPED = 0
    IOMEMORY = 4
    READONLY = 8


@acl_rt.enum("aclrtHacType", "ACL_RT_HAC_TYPE_", invalid=Status.RT_PARAM_INVALID)
class Accelerator(IntEnum):
    STARS = 0
    AICPU = 1
    AIC = 2
    AIV = 3
    PCIEDMA = 4
    RDMA = 5
    SDMA = 6
    DVPP = 7
    UDMA = 8
    CCU = 9


@acl_rt.enum("aclrtHostMemMapCapability", "ACL_RT_HOST_MEM_MAP_")
class Capability(IntEnum):
    NOT_SUPPORTED = 0
    SUPPORTED = 1


@acl_rt.function("aclrtHostRegister")
def register(thread: Thread, ptr: Address, size: U64, type: RegisterType, dev_ptr: Out[Address]) -> None:
    register_v2(thread, ptr, size, type | _Flag.MAPPED.value)
    get_device_pointer(thread, ptr, dev_ptr, 0)


@acl_rt.function("aclrtHostRegisterV2")
def register_v2(thread: Thread, ptr: Address, size: U64, flag: U32) -> None:
    positive(size, "size", Status.INVALID_PARAM)
    if flag == 0 or flag & ~sum(each.value for each in _Flag):
        raise AclError(Status.RT_PARAM_INVALID, f"`flag` is {flag:#x}, which is no set of ACL_HOST_REG_ flags")
    if flag & (_Flag.IOMEMORY | _Flag.READONLY):
        raise unsupported("registering I/O memory or read-only memory")
    mapped, lock = bool(flag & _Flag.MAPPED), bool(flag & _Flag.PINNED)
    thread.process.part(Registrations).add(ptr, size, thread.context.device, thread.site, mapped=mapped, lock=lock)


@acl_rt.function("aclrtHostGetDevicePointer")
def get_device_pointer(thread: Thread, p_host: Address, p_device: Out[Address], flag: U32) -> None:
    reserved(flag, "flag")
    p_device.set(thread.process.part(Registrations).device_pointer(p_host))


@acl_rt.function("aclrtHostUnregister")
def unregister(thread: Thread, ptr: Address) -> None:
    thread.process.part(Registrations).remove(ptr, thread.site)


@acl_rt.function("aclrtHostMemMapCapabilities")
def map_capabilities(thread: Thread, device_id: U32, hac_type: Accelerator, capabilities: Out[Capability]) -> None:
    """Says which of Foothill's own engines reach registered memory. A card's driver may list others."""
    thread.process.devices.device(device_id)
    capabilities.set(Capability(hac_type in (Accelerator.AIC, Accelerator.AIV)))
