"""The record's file and limit, and the pipes of a schedule that is worked out by hand."""

import numpy as np
from traces import Trace

from foothill import chips
from foothill.engine.hardware import Pipe
from foothill.findings.location import Location
from foothill.findings.site import Site
from foothill.profiling import journal, trace
from foothill.profiling.estimate import Call, Estimate, Schedule
from foothill.profiling.records import HostCall, Launch, Run
from foothill.runtime.timelines import Timelines


def empty_run():
    return Run(chips.find(chips.DEFAULT), "program")


def call(number):
    return HostCall(1, 1, f"call{number}", 1000 * number, 1000 * number + 500, Site(script=("a.py", 1 + number % 2)), 0)


def test_a_record_that_ends_anywhere_keeps_its_whole_entries(tmp_path):
    path, calls, sizes = tmp_path / "records", [call(number) for number in range(3)], []
    writer = journal.Journal(path)
    for each in calls:
        writer.add(each)
        sizes.append(path.stat().st_size)
    data = path.read_bytes()
    for size in range(len(data) + 1):
        path.write_bytes(data[:size])
        assert journal.read(path, empty_run()).calls == calls[: sum(end <= size for end in sizes)]


def test_a_full_record_is_cut_and_its_trace_says_so(tmp_path):
    timelines = Timelines(journal.Journal(tmp_path / "records"), limit=3)
    for number in range(9):
        timelines.add(call(number))
    trace.write(journal.read(tmp_path / "records", empty_run()), tmp_path / "trace.json")
    cut, *calls = Trace(tmp_path / "trace.json").slices
    assert [each.name for each in calls] == ["call0", "call1", "call2"]
    assert "incomplete" in cut.group and "3 calls" in cut.name


def test_pipes_follow_their_schedule_and_kernels_each_other(tmp_path):
    calls = tuple(Call(name, Location("k.asc", line)) for line, name in enumerate(["DataCopy", "SetFlag", "Abs"], 1))
    rows = [  # core, pipe, call, block, start, end, bytes, waited for
        (0, Pipe.MTE2, 0, 0, 0.0, 2.0, 64, -1),
        (0, Pipe.MTE2, 1, 0, 2.0, 2.0, 0, -1),
        (0, Pipe.MTE2, 0, 0, 2.0, 4.0, 64, -1),
        (0, Pipe.V, 2, 0, 2.0, 3.0, 0, 1),
        (1, Pipe.V, 2, 1, 0.0, 1.0, 0, -1),
    ]
    columns = map(np.array, zip(*rows, strict=True), ["u2", "u1", "u4", "u4", "f8", "f8", "u4", "i4"])
    schedule = Schedule(("vector 10", "vector 9"), calls, *columns, races=((2, 3),))
    estimate = Estimate("K", 2, 5.0, {"vector": 2}, {"MTE2": 0.8}, "MTE2", {}, {}, (), (), (), schedule)
    run = empty_run()
    for start_ns in 1000, 2000, 50_000:
        run.add(Launch(0, 1, start_ns, start_ns + 500, Location("k.asc", 9), estimate))
    trace.write(run, tmp_path / "trace.json")
    written = Trace(tmp_path / "trace.json")

    assert [(each.start, each.end) for each in written.named("K")] == [(0, 5000), (5000, 10_000), (49_000, 54_000)]
    assert [(each.track, each.start, each.end, each.args) for each in written.named("DataCopy")] == [
        ("vector 10 MTE2 (estimate)", at, at + 2000, {"source": "k.asc:1", "block": 0, "bytes": 64})
        for at in (0, 5000, 49_000)
    ]
    order = [
        track for _, track in sorted({(each.tid, each.track.removesuffix(" (estimate)")) for each in written.slices})
    ]
    assert order == ["kernels", "vector 9 V", "vector 10 V", "vector 10 MTE2"]
    assert [(a.name, b.name) for a, b in written.arrows["wait"]] == [("SetFlag", "Abs (race)")] * 3
    assert [{a.name, b.name} for a, b in written.arrows["race"]] == [{"DataCopy (race)", "Abs (race)"}] * 3
    assert written.named("Abs (race)")[0].args["races with"] == "DataCopy on vector 10 MTE2, at k.asc:1"
