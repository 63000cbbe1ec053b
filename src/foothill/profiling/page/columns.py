"""Packs a schedule for scripts/schedule.js.

Instructions are sorted by core, pipe and start, so that each lane of the timeline is one stretch of them. Each column
holds small or repeating 32-bit integers. It is stored as four planes of bytes, lowest first, which deflate well.
"""

from __future__ import annotations

import base64
import zlib
from typing import TYPE_CHECKING, Any

from foothill.engine.hardware import Pipe
from foothill.findings.terminal import position, printable
from foothill.profiling.estimate import Call, Schedule

if TYPE_CHECKING:
    from numpy.typing import NDArray

_FINEST_TICK = 1e-4  # microseconds; a fifth of a cycle
_MAX_TICKS = 1 << 30
_MAX_LINE_LENGTH = 160
# From top to bottom, the way that data flows through a core.
_LANE_ORDER = (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.V, Pipe.FIX, Pipe.MTE3, Pipe.ALL)


def pack(schedule: Schedule) -> dict[str, object]:
    import numpy as np

    lane = schedule.core.astype(np.int64) * len(Pipe) + np.argsort(_LANE_ORDER)[schedule.pipe]
    order = np.lexsort((schedule.end, schedule.start, lane))
    new_index = np.empty_like(order)
    new_index[order] = np.arange(len(order))
    lanes, firsts, counts = np.unique(lane[order], return_index=True, return_counts=True)

    tick = max(_FINEST_TICK, float(schedule.end.max()) / _MAX_TICKS)
    start, end = (np.rint(times[order] / tick).astype(np.int64) for times in (schedule.start, schedule.end))
    waited_for = schedule.waited_for[order]
    columns: dict[str, NDArray[Any]] = {
        "gap": start - np.append(0, end[:-1]),
        "length": end - start,
        "call": schedule.call[order],
        "blockStep": np.diff(schedule.block[order].astype(np.int64), prepend=0),
        "bytes": schedule.moved_bytes[order],
        "waits": waited_for >= 0,
        "awaitedStep": np.diff(new_index[waited_for[waited_for >= 0]], prepend=0),  # of those that wait
    }
    return {
        "tick": tick,
        "lanes": [
            {
                "core": schedule.cores[key // len(Pipe)],
                "pipe": _LANE_ORDER[key % len(Pipe)].name,
                "first": first,
                "last": first + count,
            }
            for key, first, count in zip(lanes.tolist(), firsts.tolist(), counts.tolist(), strict=True)
        ],
        "calls": [_described(call) for call in schedule.calls],
        "races": [new_index[list(race)].tolist() for race in schedule.races],
        "columns": {name: _deflated(column) for name, column in columns.items()},
    }


def _described(call: Call) -> dict[str, object]:
    return {
        "name": printable(call.name),
        "line": call.location.line,
        "place": printable(position(call.location, column=False)),
        "source": printable(call.location.text.strip()[:_MAX_LINE_LENGTH]),
    }


def _deflated(column: NDArray[Any]) -> str:
    planes = column.astype("<i4").view("u1").reshape(-1, 4).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 4)).decode()
