"""Runs inside gdb: shows 16-bit floats as numbers and tensors as their elements, and names the current core."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterator

import gdb
import gdb.printing

# The index of each position's memory in `foothill_local_bases`.
MEMORIES = json.loads(os.environ["FOOTHILL_GDB_SESSION"])["memories"]


class Float16:
    def __init__(self, value: gdb.Value) -> None:
        self._bits = struct.pack("<H", int(value["bits_"]))
        self._is_half = int(value.type.strip_typedefs().template_argument(0)) == 5

    def to_string(self) -> str:
        (number,) = struct.unpack("<e", self._bits) if self._is_half else struct.unpack("<f", b"\0\0" + self._bits)
        return f"{number:.5g}"


class Tensor:
    def __init__(self, title: str, first: gdb.Value, count: int) -> None:
        self._title, self._first, self._count = title, first, count

    def to_string(self) -> str:
        return self._title

    def display_hint(self) -> str:
        return "array"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        """A tensor that is not set up yet points anywhere."""
        for index in range(self._count):
            element = self._first[index]
            try:
                element.fetch_lazy()
            except gdb.MemoryError:
                return
            yield f"[{index}]", element


def global_tensor(value: gdb.Value) -> Tensor:
    first, count = value["data_"], int(value["size_"])
    return Tensor(f"GlobalTensor of {count or 'unknown size'} at {int(first):#x}", first, count)


def local_tensor(value: gdb.Value) -> Tensor | None:
    position = str(value["position_"]).rpartition("::")[2]
    if position not in MEMORIES:
        return None
    element = value.type.strip_typedefs().template_argument(0)
    base = gdb.parse_and_eval(f"((unsigned long*)&foothill_local_bases)[{MEMORIES[position]}]")
    offset, count = int(value["buffer_"]["offset"]), int(value["buffer_"]["bytes"]) // element.sizeof
    return Tensor(f"LocalTensor of {count} in {position} at {offset}", (base + offset).cast(element.pointer()), count)


class CoreFact(gdb.Function):
    """$core() is the current core's GetBlockIdx(), and $on_cube() is 1 on a cube core."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._name = name

    def invoke(self) -> gdb.Value:
        return gdb.parse_and_eval(f"*(long*)&foothill_{self._name}")


facts = [CoreFact("core"), CoreFact("on_cube")]
printers = gdb.printing.RegexpCollectionPrettyPrinter("foothill")
printers.add_printer("Float16", r"^foothill::Float16<\d+>$", Float16)
printers.add_printer("GlobalTensor", r"^AscendC::GlobalTensor<.*>$", global_tensor)
printers.add_printer("LocalTensor", r"^AscendC::LocalTensor<.*>$", local_tensor)
gdb.printing.register_pretty_printer(None, printers)
