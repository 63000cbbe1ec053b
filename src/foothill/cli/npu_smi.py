"""The SDK's `npu-smi`. Scripts cut its table by line and field, so the layout is that of the driver's tool."""

import ctypes
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from foothill import __version__, chips
from foothill.cli import USAGE_STATUS
from foothill.rounding import pieces
from foothill.sdk.tree import Sdk

_MAX_DESCRIPTION_BYTES = 1 << 20
_WIDTH = 94
_EDGE = f"+{'-' * (_WIDTH + 2)}+"
_RULE = f"+{'-' * 27}+{'-' * 15}+{'-' * 52}+"
_DOUBLE_RULE = _RULE.replace("-", "=")


def main() -> int:
    root, *arguments = sys.argv[1:]
    if arguments != ["info"]:
        print("npu-smi: Foothill supports only `npu-smi info`", file=sys.stderr)
        return USAGE_STATUS
    text = ctypes.create_string_buffer(_MAX_DESCRIPTION_BYTES)
    library = ctypes.CDLL(str(Sdk(Path(root)).libraries / "libacl_rt.so"))
    if status := library.foothillDescribeCard(text, ctypes.c_size_t(len(text))):
        print(f"npu-smi: the card does not answer ({status})", file=sys.stderr)
        return 1
    card = json.loads(text.value)
    print("\n".join([*_devices(chips.find(card["chip"]), card["devices"]), *_processes(card["devices"])]))
    return 0


def _devices(chip: chips.Chip, devices: list[Any]) -> Iterator[str]:
    yield _EDGE
    yield f"| {f'npu-smi (Foothill)               Version: {__version__}':{_WIDTH}} |"
    yield _RULE
    yield _row("NPU   Name", "Health", "Power(W)    Temp(C)           Hugepages-Usage(page)")
    yield _row("Chip", "Bus-Id", "AICore(%)   Memory-Usage(MB)  HBM-Usage(MB)")
    yield _DOUBLE_RULE
    for index, device in enumerate(devices):
        memory = f"{_megabytes(device['used_bytes']):<5}/ {chip.memory_bytes >> 20}"
        yield _row(f"{index:<6}{chip.name.removeprefix('Ascend')}", "OK", f"{'-':12}{'-':18}0    / 0")
        yield _row("0", device["bus"].upper(), f"{100 * device['busy']:<12}{'0    / 0':18}{memory}")
        yield _DOUBLE_RULE


def _processes(devices: list[Any]) -> Iterator[str]:
    yield _RULE
    yield _row("NPU     Chip", "Process id", f"{'Process name':25}| Process memory(MB)")
    yield _DOUBLE_RULE
    for index, device in enumerate(devices):
        for process in device["processes"]:
            name = "".join(each if each.isprintable() else "?" for each in process["name"])
            yield _row(f"{index:<8}0", str(process["pid"]), f"{name:25}| {_megabytes(process['used_bytes'])}")
        if not device["processes"]:
            yield f"| {f'No running processes found in NPU {index}':{_WIDTH}} |"
        yield _DOUBLE_RULE


def _row(first: str, second: str, third: str) -> str:
    return f"| {first:26}| {second:14}| {third:51}|"


def _megabytes(size: int) -> int:
    return pieces(size, 1 << 20)
