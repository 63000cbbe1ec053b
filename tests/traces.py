"""Reads a trace by the rules of the Trace Event format."""

import json
from collections import defaultdict
from types import SimpleNamespace


class Trace:
    """Its slices, with times in nanoseconds, and its arrows as pairs of them. Slices that do not nest are refused."""

    def __init__(self, path):
        events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
        names = {_place(each): each["args"]["name"] for each in events if each["ph"] == "M" and "name" in each["args"]}
        self.slices, self._tracks = [], defaultdict(list)
        for event in events:
            if event["ph"] in "Xi":
                start, length = _nanoseconds(event["ts"]), _nanoseconds(event.get("dur", 0))
                place = {"group": names[event["pid"], None], "track": names[_place(event)]}
                self.slices.append(SimpleNamespace(**event, **place, start=start, end=start + length))
                self._tracks[_place(event)].append(self.slices[-1])
        for slices in self._tracks.values():
            slices.sort(key=lambda each: (each.start, -each.end))
            _check_nesting(slices)
        starts = {event["id"]: event for event in events if event["ph"] == "s"}
        self.arrows = defaultdict(list)
        for end in (event for event in events if event["ph"] == "f"):
            assert starts[end["id"]]["ts"] <= end["ts"]
            self.arrows[end["name"]].append((self._around(starts.pop(end["id"])), self._around(end)))
        assert not starts

    def named(self, name, category=None):
        return [each for each in self.slices if each.name == name and category in (None, each.cat)]

    def _around(self, event):
        time = _nanoseconds(event["ts"])
        return [each for each in self._tracks[_place(event)] if each.start <= time < each.end][-1]


def _place(event):
    return event["pid"], event.get("tid")


def _nanoseconds(microseconds):
    return round(microseconds * 1000)


def _check_nesting(slices):
    ends = []
    for each in slices:
        ends = [end for end in ends if end > each.start]
        assert all(each.end <= end for end in ends), each
        ends.append(each.end)
