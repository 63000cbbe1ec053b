"""Memory between processes, and between devices."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U8, U32, U64, Address, Char, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.refusals import absent_on, at_most, positive, reserved
from foothill.api.virtual_memory import HandleType
from foothill.errors import AclError, unsupported
from foothill.runtime.memory import Device, Kind
from foothill.runtime.sharing import Imports, Offer, Offers, PeerAccess
from foothill.runtime.thread import Thread
from foothill.runtime.virtual import Physical
from foothill.status import Status

_KEY_BYTES = 65
_MAX_PIDS = 65535
_FABRIC_HANDLE_BYTES = 128

for _prefix in "ACL_RT_IPC_MEM_EXPORT_FLAG_", "ACL_RT_VMM_EXPORT_FLAG_":
    acl_rt.macros(_prefix, {"DEFAULT": 0, "DISABLE_PID_VALIDATION": 1}, "{:#x}UL")
acl_rt.macros("ACL_RT_IPC_MEM_IMPORT_FLAG_", {"DEFAULT": 0, "ENABLE_PEER_ACCESS": 1}, "{:#x}UL")
acl_rt.macros(
    "ACL_RT_IPC_MEM_ATTR_ACCESS_LINK_", {"SIO": 0, "HCCS": 1, "UB_ONE_PORT_PATH": 2, "UB_MULTI_PORT_PATH": 3}, "{}"
)


@acl_rt.enum("aclrtIpcMemAttrType", "ACL_RT_IPC_MEM_ATTR_", invalid=Status.RT_PARAM_INVALID)
class IpcAttribute(IntEnum):
    ACCESS_LINK = 0


@acl_rt.enum("aclrtMemSharedHandleType", "ACL_MEM_SHARE_HANDLE_TYPE_", invalid=Status.RT_PARAM_INVALID)
class ShareType(IntEnum):
    DEFAULT = 1
    FABRIC = 2


@acl_rt.struct("aclrtMemFabricHandle")
class FabricHandle(Struct):
    data: Annotated[list[int], array(U8, _FABRIC_HANDLE_BYTES)]


@acl_rt.struct("aclrtServerPid")
class ServerPids(Struct):
    sdid: U32
    pid: Out[I32]
    num: Size


def _offers(thread: Thread) -> Offers:
    return thread.process.machine.part(Offers)


def _allow(thread: Thread, name: int | str, pids: Out[I32], count: int) -> None:
    positive(count, "the number of pids")
    at_most(count, _MAX_PIDS, "the number of pids")
    _offers(thread).find(name, exporter=thread.process).pids.update(pids.take(count))


@acl_rt.function("aclrtDeviceGetBareTgid")
def get_bare_tgid(thread: Thread, pid: Out[I32]) -> None:
    pid.set(thread.process.pid)


@acl_rt.function("aclrtIpcMemGetExportKey")
def get_export_key(thread: Thread, dev_ptr: Address, size: Size, key: Out[Char], len: Size, flags: U64) -> None:
    positive(size, "size")
    at_most(flags, 1, "flags")
    if len < _KEY_BYTES:
        raise AclError(Status.RT_PARAM_INVALID, f"`len` is {len}, but a key needs {_KEY_BYTES} bytes")
    allocation = thread.process.memory.holding(dev_ptr, size, "devPtr", Kind.DEVICE)
    offer = _offers(thread).add(thread, allocation, dev_ptr - allocation.address, open_to_all=bool(flags))
    key.put_text(offer.key.ljust(_KEY_BYTES - 1, "\0"), len)


@acl_rt.function("aclrtIpcMemSetImportPid")
def set_import_pid(thread: Thread, key: str, pid: Out[I32], num: Size) -> None:
    _allow(thread, key, pid, num)


@acl_rt.function("aclrtIpcMemImportPidInterServer")
def import_pid_inter_server(thread: Thread, key: str, server_pids: Out[ServerPids], num: Size) -> None:
    """There is one server, so every pid is taken for one of its own."""
    absent_on(thread, "Atlas A2")
    positive(num, "num")
    at_most(num, _MAX_PIDS, "num")
    for server in server_pids.take(num):
        _allow(thread, key, server.pid, server.num)


@acl_rt.function("aclrtIpcMemSetAttr")
def set_ipc_attribute(thread: Thread, key: str, type: IpcAttribute, attr: U64) -> None:
    absent_on(thread, "Atlas A2")
    raise unsupported("choosing the link to imported memory")


@acl_rt.function("aclrtIpcMemImportByKey")
def import_by_key(thread: Thread, dev_ptr: Out[Address], key: str, flags: U64) -> None:
    at_most(flags, 1, "flags")
    device, offer = thread.context.device, _offers(thread).find(key)
    dev_ptr.set(thread.process.part(Imports).open(offer, device, thread.site))
    if flags and offer.memory.device not in (None, device):
        assert offer.memory.device
        thread.process.part(PeerAccess).enabled.add((device, offer.memory.device))


@acl_rt.function("aclrtIpcMemClose")
def close_key(thread: Thread, key: str) -> None:
    thread.process.part(Imports).close(key, thread.site)


def _export(thread: Thread, handle: Physical, flags: int) -> Offer:
    at_most(flags, 1, "flags")
    if handle.exported:
        raise AclError(Status.RT_PARAM_INVALID, "`handle` has a shareable handle already", help="pass that one on")
    handle.exported = True
    return _offers(thread).add(thread, handle, open_to_all=bool(flags))


def _import(thread: Thread, number: int, device_id: int) -> Physical:
    offer = _offers(thread).find(number)
    assert isinstance(offer.memory, Physical)
    if offer.exporter is thread.process:
        raise AclError(
            Status.RT_PARAM_INVALID, "a process cannot import what it exported", help="map the handle itself"
        )
    offer.admit(thread.process, "aclrtMemSetPidToShareableHandle")
    imported = Physical(thread.process, thread.site, offer.memory.storage, offer.memory.pages, device_id)
    imported.storage.holders += 1
    imported.exported = True
    return imported


def _handle_bytes(thread: Thread, share_type: ShareType) -> int:
    if share_type is ShareType.DEFAULT:
        return 8
    absent_on(thread, "Atlas A2")
    return _FABRIC_HANDLE_BYTES


def _number_at(thread: Thread, address: int, share_type: ShareType) -> int:
    return int.from_bytes(thread.process.host.read(address, _handle_bytes(thread, share_type)), "little")


@acl_rt.function("aclrtMemExportToShareableHandle")
def export_handle(
    thread: Thread, handle: Physical, handle_type: HandleType, flags: U64, shareable_handle: Out[U64]
) -> None:
    reserved(handle_type, "handleType", Status.INVALID_PARAM)
    shareable_handle.set(_export(thread, handle, flags).number)


@acl_rt.function("aclrtMemExportToShareableHandleV2")
def export_handle_v2(
    thread: Thread, handle: Physical, flags: U64, share_type: ShareType, shareable_handle: Address
) -> None:
    size = _handle_bytes(thread, share_type)
    thread.process.host.write(shareable_handle, _export(thread, handle, flags).number.to_bytes(size, "little"))


@acl_rt.function("aclrtMemSetPidToShareableHandle")
def set_handle_pids(thread: Thread, shareable_handle: U64, pid: Out[I32], pid_num: Size) -> None:
    _allow(thread, shareable_handle, pid, pid_num)


@acl_rt.function("aclrtMemSetPidToShareableHandleV2")
def set_handle_pids_v2(
    thread: Thread, shareable_handle: Address, share_type: ShareType, pid: Out[I32], pid_num: Size
) -> None:
    _allow(thread, _number_at(thread, shareable_handle, share_type), pid, pid_num)


@acl_rt.function("aclrtMemImportFromShareableHandle")
def import_handle(thread: Thread, shareable_handle: U64, device_id: I32, handle: Out[Physical]) -> None:
    handle.set(_import(thread, shareable_handle, device_id))


@acl_rt.function("aclrtMemImportFromShareableHandleV2")
def import_handle_v2(
    thread: Thread, shareable_handle: Address, share_type: ShareType, flags: U64, handle: Out[Physical]
) -> None:
    reserved(flags, "flags", Status.INVALID_PARAM)
    handle.set(_import(thread, _number_at(thread, shareable_handle, share_type), thread.context.use.device_id))


def _pair(thread: Thread, device_id: int, peer_id: int) -> tuple[Device, Device]:
    if device_id == peer_id:
        raise AclError(Status.INVALID_PARAM, f"device {device_id} cannot be its own peer")
    return thread.process.devices.device(device_id), thread.process.devices.device(peer_id)


@acl_rt.function("aclrtDeviceCanAccessPeer")
def can_access_peer(thread: Thread, can_access_peer: Out[I32], device_id: I32, peer_device_id: I32) -> None:
    """Every device of the card has a link to every other."""
    _pair(thread, device_id, peer_device_id)
    can_access_peer.set(1)


@acl_rt.function("aclrtDeviceEnablePeerAccess")
def enable_peer_access(thread: Thread, peer_device_id: I32, flags: U32) -> None:
    reserved(flags, "flags", Status.FEATURE_UNSUPPORTED)
    thread.process.part(PeerAccess).enabled.add(_pair(thread, thread.context.use.device_id, peer_device_id))


@acl_rt.function("aclrtDeviceDisablePeerAccess")
def disable_peer_access(thread: Thread, peer_device_id: I32) -> None:
    thread.process.part(PeerAccess).enabled.discard(_pair(thread, thread.context.use.device_id, peer_device_id))


@acl_rt.function("aclrtDevicePeerAccessStatus")
def peer_access_status(thread: Thread, device_id: I32, peer_device_id: I32, status: Out[I32]) -> None:
    devices = thread.process.devices
    status.set((devices.device(device_id), devices.device(peer_device_id)) in thread.process.part(PeerAccess).enabled)


@acl_rt.function("aclrtMemP2PMap")
def map_to_peer(thread: Thread, dev_ptr: Address, size: Size, dst_dev_id: I32, flags: U64) -> None:
    """On a card this only saves the page faults of the first access."""
    reserved(flags, "flags", Status.INVALID_PARAM)
    positive(size, "size")
    home = thread.process.memory.holding(dev_ptr, size, "devPtr", Kind.DEVICE, Kind.MAPPED).device
    peer = thread.process.devices.device(dst_dev_id)
    if not thread.process.part(PeerAccess).links(home, peer):
        message = f"device {dst_dev_id} has no peer access to the device of `devPtr`"
        raise AclError(Status.RT_PARAM_INVALID, message, help="call aclrtDeviceEnablePeerAccess first")
