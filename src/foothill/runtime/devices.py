"""The devices that one process can see."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foothill.errors import AclError
from foothill.runtime.context import DeviceUse
from foothill.runtime.memory import Device
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.process import Process


class VisibleDevices:
    def __init__(self, process: Process) -> None:
        self._process = process
        self.uses: dict[Device, DeviceUse] = {}

    def device(self, device_id: int) -> Device:
        devices = self._process.machine.devices
        if not 0 <= device_id < len(devices):
            more = f"run with `foothill run --devices {device_id + 1}`, or " if device_id > 0 else ""
            raise AclError(
                Status.RT_INVALID_DEVICEID,
                f"there is no device {device_id}: the card has {len(devices)}",
                help=f"{more}use an id below what aclrtGetDeviceCount gives",
            )
        return devices[device_id]

    def use(self, device_id: int) -> DeviceUse:
        device = self.device(device_id)
        if device not in self.uses:
            self.uses[device] = DeviceUse(self._process, device, device_id)
        return self.uses[device]
