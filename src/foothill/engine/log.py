"""The engine's log of one launch: each core's instructions, and what they wait for. native/profile/ writes it."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foothill.engine.problem import Origin

_ENTRY = np.dtype(
    [
        ("global_address", "u8"),
        *((name, "u4") for name in ("call", "block", "bytes", "pieces", "straddlers", "rounds")),
        *((name, "u4") for name in ("scalar_steps", "scalar_accesses", "local_address")),
        *((name, "u1") for name in ("pipe", "source", "destination", "lane_bits", "bypasses_l2", "is_high_level")),
    ],
    align=True,
)
_LINK = np.dtype([("earlier", "u4"), ("later", "u4")])
_TOUCH = np.dtype([("start", "u8"), ("end", "u8"), ("entry", "u4"), ("memory", "u1"), ("pipe", "u1"), ("writes", "u2")])


class CoreLog(NamedTuple):
    on_cube: bool
    entries: int
    reach: list[int]  # by memory, the end of the farthest access
    cut_short: bool
    ran_threads: bool


class LoggedBuffer(NamedTuple):
    memory: int
    start: int
    end: int
    call: int
    name: str


@dataclass(frozen=True)
class Log:
    cores: list[CoreLog]  # the cube cores first
    calls: list[tuple[Origin, bool]]  # and whether each is in the image for cube cores
    buffers: list[LoggedBuffer]
    entries: NDArray[Any]  # core after core, each in the order of its program
    waits: NDArray[Any]
    races: NDArray[Any]
    touches: NDArray[Any]  # the first few thousand operands, on the first core of each kind

    @classmethod
    def from_bytes(cls, data: bytes) -> "Log":
        at = data.index(b"\n") + 1
        head = json.loads(data[:at].decode(errors="replace"))
        cores = [CoreLog(**each) for each in head["cores"]]
        counts = sum(core.entries for core in cores), head["waits"], head["races"], head["touches"]
        arrays = []
        for dtype, count in zip((_ENTRY, _LINK, _LINK, _TOUCH), counts, strict=True):
            arrays.append(np.frombuffer(data, dtype, count, at))
            at += dtype.itemsize * count
        calls = [(Origin(**each["origin"]), bool(each["on_cube"])) for each in head["calls"]]
        return cls(cores, calls, [LoggedBuffer(**each) for each in head["buffers"]], *arrays)
