"""A kernel's instructions in a trace, on a track for each pipe of each core."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from foothill.engine.hardware import Pipe
from foothill.profiling.estimate import Schedule
from foothill.profiling.trace_file import Point, TraceFile, Track, as_json, position

_CHUNK = 1 << 15  # instructions that are turned into text at once

Indices = NDArray[np.intp]


def name_tracks(trace: TraceFile, group: str, schedules: Iterable[Schedule]) -> None:
    """Puts the pipes that any kernel uses in order, core by core."""
    used = {_pipe_of(schedule, key) for schedule in schedules for key in np.unique(_keys(schedule)).tolist()}
    for core, pipe in sorted(used, key=lambda each: (each[0].rstrip("0123456789"), len(each[0]), each)):
        _track(trace, group, core, pipe)


def _keys(schedule: Schedule) -> Indices:
    return schedule.core.astype(np.intp) * len(Pipe) + schedule.pipe


def _pipe_of(schedule: Schedule, key: int) -> tuple[str, Pipe]:
    return schedule.cores[key // len(Pipe)], Pipe(key % len(Pipe))


def _track(trace: TraceFile, group: str, core: str, pipe: Pipe) -> Track:
    return trace.track(group, f"{core} {pipe.name} (estimate)")


class Pipes:
    def __init__(self, trace: TraceFile, group: str, schedule: Schedule, start_ns: int) -> None:
        self._trace = trace
        self._schedule = schedule
        self._keys = _keys(schedule)
        self._tracks = {key: _track(trace, group, *_pipe_of(schedule, key)) for key in np.unique(self._keys).tolist()}
        self._start, self._end = (times + start_ns for times in self._nanoseconds())
        self.end_ns = int(self._end.max(initial=start_ns))

    def write(self) -> None:
        schedule, races = self._schedule, self._schedule.races
        labels = [_label("instruction", call.name, {"source": position(call.location)}) for call in schedule.calls]
        racing = {one: self._race_label(one, other) for pair in races for one, other in (pair, pair[::-1])}
        for first in range(0, len(schedule), _CHUNK):
            self._write_slices(slice(first, first + _CHUNK), labels, racing)
        waiting = np.flatnonzero(schedule.waited_for >= 0)
        for first in range(0, len(waiting), _CHUNK):
            targets = waiting[first : first + _CHUNK]
            self._write_arrows("wait", schedule.waited_for[targets].astype(np.intp), targets)
        if races:
            pairs = np.array([sorted(pair, key=self._start.item) for pair in races], np.intp)
            self._write_arrows("race", pairs[:, 0], pairs[:, 1])

    def _nanoseconds(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each instruction gets a nanosecond at least, since an arrow finds its slice by the time alone."""
        start, end = (np.rint(times * 1e3).astype(np.int64) for times in (self._schedule.start, self._schedule.end))
        order = np.lexsort((end, start, self._keys))
        for pipe in np.split(order, np.flatnonzero(np.diff(self._keys[order])) + 1):
            steps = np.arange(len(pipe))
            start[pipe] = np.maximum.accumulate(start[pipe] - steps) + steps
            end[pipe] = np.maximum(end[pipe], start[pipe] + 1)
            end[pipe[:-1]] = np.minimum(end[pipe[:-1]], start[pipe[1:]])
        return start, end

    def _race_label(self, index: int, other: int) -> str:
        schedule = self._schedule
        call, rival = (schedule.calls[schedule.call[each]] for each in (index, other))
        core, pipe = _pipe_of(schedule, int(self._keys[other]))
        races_with = f"{rival.name} on {core} {pipe.name}, at {position(rival.location)}"
        return _label("race", f"{call.name} (race)", {"source": position(call.location), "races with": races_with})

    def _write_slices(self, part: slice, labels: Sequence[str], racing: dict[int, str]) -> None:
        schedule, tracks, start = self._schedule, self._tracks, self._start[part]
        times = (start - self._trace.origin_ns) / 1e3, (self._end[part] - start) / 1e3
        columns = (*times, self._keys[part], schedule.call[part], schedule.block[part], schedule.moved_bytes[part])
        rows = enumerate(zip(*(column.tolist() for column in columns), strict=True), part.start)
        self._trace.add(
            [
                f'{{"ph":"X",{tracks[key]},"ts":{at:.3f},"dur":{length:.3f},{racing.get(index) or labels[call]},'
                + (f'"block":{block},"bytes":{moved}}}}}' if moved else f'"block":{block}}}}}')
                for index, (at, length, key, call, block, moved) in rows
            ]
        )

    def _write_arrows(self, name: str, sources: Indices, targets: Indices) -> None:
        starts = self._start[sources]
        ends = np.maximum(self._start[targets], starts)
        self._trace.arrows(name, zip(self._points(sources, starts), self._points(targets, ends), strict=True))

    def _points(self, indices: Indices, times: NDArray[np.int64]) -> Iterator[Point]:
        return zip(map(self._tracks.__getitem__, self._keys[indices].tolist()), times.tolist(), strict=True)


def _label(category: str, name: str, details: dict[str, str]) -> str:
    """The fields that all instructions of a call share. The details are left open for more."""
    return f'"cat":"{category}","name":{as_json(name)},"args":{as_json(details).removesuffix("}")}'
