"""The devices that one process can see, and the ids by which it knows them."""

from __future__ import annotations

import re
from enum import IntEnum
from typing import TYPE_CHECKING

from foothill.chips import MAX_DEVICES
from foothill.errors import AclError
from foothill.runtime.context import Context, DeviceUse
from foothill.runtime.memory import Device
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.process import Process
    from foothill.runtime.thread import Thread

VISIBLE_VARIABLE = "ASCEND_RT_VISIBLE_DEVICES"


class DeviceState(IntEnum):
    SET_PRE = 0
    SET_POST = 1
    RESET_PRE = 2
    RESET_POST = 3


class VisibleDevices:
    """A process counts its devices from 0. `Device.index` is the card's own count, which CANN calls logical."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._choice: str | None = None
        self.visible = list(process.machine.devices)
        self.uses: dict[Device, DeviceUse] = {}
        self.default_id: int | None = None  # set for any thread that needs a context and has none
        self.state_callbacks: dict[str, tuple[int, int]] = {}  # a function and its argument, by name

    def restrict(self, choice: str | None) -> None:
        """Applies ASCEND_RT_VISIBLE_DEVICES. The list ends at its first item that names no device."""
        if choice is None:
            return
        devices = self._process.machine.devices
        indices = []
        for item in choice.split(","):
            if not re.fullmatch("[0-9]{1,9}", item) or int(item) >= len(devices):
                break
            indices.append(int(item))
        self._choice = choice
        self.visible = [devices[index] for index in indices] if indices == sorted(set(indices)) else []

    def count(self) -> int:
        if not self.visible:
            raise AclError(
                Status.RT_NO_DEVICE,
                f"{VISIBLE_VARIABLE}={self._choice!r} leaves no device",
                help=f"list ids below {len(self._process.machine.devices)} in rising order, with only commas between",
            )
        return len(self.visible)

    def device(self, device_id: int) -> Device:
        if 0 <= device_id < len(self.visible):
            return self.visible[device_id]
        if self._choice is None:
            reason = f"the card has {len(self.visible)}"
            more = f"run with `foothill run --devices {device_id + 1}`, or " if 0 < device_id < MAX_DEVICES else ""
        else:
            reason = f"{VISIBLE_VARIABLE}={self._choice!r} leaves {len(self.visible)}"
            more = "the visible devices count from 0: "
        raise AclError(
            Status.RT_INVALID_DEVICEID,
            f"there is no device {device_id}: {reason}",
            help=f"{more}use an id below what aclrtGetDeviceCount gives",
        )

    def id_of(self, index: int) -> int:
        """This process's id for one of the card's devices."""
        for device_id, device in enumerate(self.visible):
            if device.index == index:
                return device_id
        raise AclError(Status.RT_INVALID_DEVICEID, f"this process does not see the card's device {index}")

    def use(self, device_id: int) -> DeviceUse:
        device = self.device(device_id)
        if device not in self.uses:
            use = self.uses[device] = DeviceUse(self._process, device, device_id)
            self._process.machine.uses.append(use)
            self._process.on_close.append(lambda: self._process.machine.uses.remove(use))
        return self.uses[device]

    def set(self, thread: Thread, device_id: int) -> None:
        use = self.use(device_id)
        if use.default_context is None:
            self._announce(thread, device_id, DeviceState.SET_PRE)
        use.retain(thread)
        self._announce(thread, device_id, DeviceState.SET_POST)

    def reset(self, thread: Thread, device_id: int, *, force: bool = False) -> None:
        use = self.use(device_id)
        last = use.default_context is not None and (force or use.references == 1)
        if last:
            self._announce(thread, device_id, DeviceState.RESET_PRE)
        use.release(thread, force=force)
        if last:
            self._announce(thread, device_id, DeviceState.RESET_POST)

    def implicit_context(self, thread: Thread) -> Context | None:
        """Sets the default device, if aclInit's configuration named one."""
        if self.default_id is None:
            return None
        device_id = self.default_id
        self.set(thread, device_id)
        return self.use(device_id).default_context

    def _announce(self, thread: Thread, device_id: int, state: DeviceState) -> None:
        for function, argument in list(self.state_callbacks.values()):
            thread.invoke(function, device_id, state, argument)
