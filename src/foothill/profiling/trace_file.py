"""Writes the Trace Event format, an event to a line."""

import functools
import itertools
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NewType, TextIO

from foothill.findings.location import Location

Track = NewType("Track", str)  # the fields that put an event on it
Point = tuple[Track, int]  # a time within a slice, in nanoseconds

as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@functools.cache
def position(location: Location) -> str:
    """Such as scale.asc:24. Without debug information, the binary and the function."""
    path = location.path.removeprefix(f"{Path.cwd()}{os.sep}")
    return f"{path}:{location.line}" if location.line else f"{path} {location.function}".strip()


def source_of(location: Location) -> dict[str, object]:
    return {key: text for key, text in (("source", position(location)), ("code", location.text.strip())) if text}


class TraceFile:
    """Groups and their tracks are shown in the order of their first use."""

    def __init__(self, file: TextIO, origin_ns: int, about: Mapping[str, object]) -> None:
        self.origin_ns = origin_ns
        self._file = file
        self._numbers = itertools.count(1)
        self._arrows = itertools.count(1)
        self._groups: dict[str, int] = {}
        self._tracks: dict[tuple[str, str], Track] = {}
        self._separator = "\n"
        file.write(f'{{"displayTimeUnit":"ns","otherData":{as_json(about)},"traceEvents":[')

    def finish(self) -> None:
        self._file.write("\n]}\n")

    def track(self, group: str, name: str) -> Track:
        if group not in self._groups:
            pid = self._groups[group] = next(self._numbers)
            self._label("process", f'"pid":{pid}', group, pid)
        if (group, name) not in self._tracks:
            tid = next(self._numbers)
            self._tracks[group, name] = Track(f'"pid":{self._groups[group]},"tid":{tid}')
            self._label("thread", self._tracks[group, name], name, tid)
        return self._tracks[group, name]

    def slice(
        self, track: Track, category: str, name: str, start_ns: int, end_ns: int, details: Mapping[str, object]
    ) -> None:
        """One that has no length is drawn as a mark."""
        shape = f'"ph":"X","dur":{(end_ns - start_ns) / 1e3:.3f}' if end_ns > start_ns else '"ph":"i","s":"t"'
        what = f'"cat":"{category}","name":{as_json(name)},"args":{as_json(details)}'
        self.add([f'{{{shape},{track},"ts":{(start_ns - self.origin_ns) / 1e3:.3f},{what}}}'])

    def arrows(self, name: str, ends: Iterable[tuple[Point, Point]]) -> None:
        """Each leads from the slice at one point to the slice at another, which is not earlier."""
        origin, kind = self.origin_ns, f'"cat":"{name}","name":"{name}"'
        self.add(
            [
                f'{{"ph":"s",{kind},"id":{number},{source},"ts":{(start_ns - origin) / 1e3:.3f}}},\n'
                f'{{"ph":"f","bp":"e",{kind},"id":{number},{target},"ts":{(end_ns - origin) / 1e3:.3f}}}'
                for ((source, start_ns), (target, end_ns)), number in zip(ends, self._arrows, strict=False)
            ]
        )

    def add(self, events: list[str]) -> None:
        if events:
            self._file.write(self._separator + ",\n".join(events))
            self._separator = ",\n"

    def _label(self, kind: str, place: str, name: str, rank: int) -> None:
        self.add(
            [
                f'{{"ph":"M",{place},"name":"{kind}_name","args":{{"name":{as_json(name)}}}}}',
                f'{{"ph":"M",{place},"name":"{kind}_sort_index","args":{{"sort_index":{rank}}}}}',
            ]
        )
