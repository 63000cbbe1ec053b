"""What Foothill's own tools ask the card."""

import json
from pathlib import Path

from foothill.abi.ctype import Char, Out, Size
from foothill.abi.header import Header
from foothill.api.headers import ACL_LIBRARIES
from foothill.runtime.context import DeviceUse
from foothill.runtime.machine import bus_id
from foothill.runtime.thread import Thread

card = Header("foothill/card.h", includes=["acl/acl_base.h"], libraries=ACL_LIBRARIES)


@card.function("foothillDescribeCard")
def describe_card(thread: Thread, text: Out[Char], room: Size) -> None:
    """Every device and the processes on it, as JSON for npu-smi. The form is internal."""
    machine = thread.process.machine
    machine.await_clean_up(thread.process.id)
    devices = [
        {
            "bus": bus_id(device),
            "busy": machine.is_busy(device),
            "used_bytes": device.used_bytes,
            "processes": [_describe(use) for use in machine.uses if use.device is device and use.contexts],
        }
        for device in machine.devices
    ]
    text.put_text(json.dumps({"chip": machine.chip.name, "devices": devices}), room)


def _describe(use: DeviceUse) -> dict[str, int | str]:
    try:
        name = Path(f"/proc/{use.process.pid}/comm").read_text(errors="replace").strip()
    except OSError:
        name = ""
    held = sum(each.capacity for each in use.process.memory.allocations.values() if each.device is use.device)
    return {"pid": use.process.pid, "name": name, "used_bytes": held}
