"""`foothill run --trace`. The program that most tests share ends by being killed."""

import signal
from pathlib import Path

import pytest
from support import ROOT, foothill_run
from traces import Trace

SOURCE = Path(__file__).with_name("traced.cpp")
SLEEP_NS = 200_000_000


def source(comment):
    (line,) = (at for at, text in enumerate(SOURCE.read_text().split("\n"), 1) if text.endswith(f"// {comment}"))
    return f"{SOURCE}:{line}"


@pytest.fixture(scope="module")
def trace(sdk, tmp_path_factory):
    directory = tmp_path_factory.mktemp("trace")
    done = foothill_run(directory, "--error-exitcode", "0", "--trace", "trace.json", SOURCE)
    assert (done.status, done.rules) == (-signal.SIGKILL, ["api-error"]), done.stderr
    return Trace(directory / "trace.json")


def test_calls_have_their_threads_lines_and_statuses(trace):
    malloc, _ = trace.named("aclrtMalloc")
    assert malloc.args["source"] == source("malloc")
    assert malloc.args["code"].startswith("aclrtMalloc(&a, 64")
    assert "traced" in malloc.group and "this machine's time" in malloc.group
    accepted, refused = trace.named("aclrtSetDevice")
    assert "status" not in accepted.args
    assert (refused.args["status"], refused.args["source"]) == (107001, source("refused"))
    assert malloc.track == accepted.track != refused.track


def test_an_arrow_leads_from_each_call_to_its_task(trace):
    for call, task in trace.arrows["submit"]:
        assert call.cat == "call" and task.track.startswith("stream")
        assert call.args["source"] == task.args["source"]
    kinds = [task.cat for _, task in trace.arrows["submit"] if task.cat != "other"]
    assert sorted(kinds) == ["callback", "graph", "graph", "record", "wait"]


def test_a_wait_lasts_until_its_record(trace):
    lines = [(record.args["source"], wait.args["source"]) for record, wait in trace.arrows["wait"]]
    in_graph = [(source("fork"), source("forked")), (source("join"), source("joined"))]
    assert lines == [(source("record"), source("wait")), *in_graph, *in_graph]
    (record, end), wait = trace.arrows["wait"][0], trace.named("aclrtStreamWaitEvent", "wait")[0]
    assert wait.start < record.start < end.start < end.end == wait.end and wait.track != record.track


def test_a_graph_holds_its_tasks_and_a_fork_has_a_track(trace):
    runs = trace.named("diamond", "graph")
    assert len(runs) == 2
    for run in runs:
        memsets = [each for each in trace.named("aclrtMemsetAsync", "copy") if run.start < each.start < run.end]
        assert {each.track for each in memsets} == {run.track, run.track.replace("tasks", "graph 0 (branch 1)")}


def test_a_range_on_a_stream_covers_the_work_between_its_ends(trace):
    host, stream = sorted(trace.named("slow"), key=lambda each: each.group)
    (callback,) = trace.named("aclrtLaunchHostFunc", "callback")
    assert stream.start < callback.start < callback.end - SLEEP_NS < callback.end < stream.end
    assert host.end < callback.end
    assert stream.track == callback.track.replace("tasks", "mine ranges")


def test_ranges_and_marks(trace):
    ranges = {each.name: each for each in trace.slices if each.cat == "range"}
    odd = '"quoted"\n\\ 昇 \ufffd'
    assert set(ranges) == {"slow", "outer", "straddling", odd, "on a stream", "step 1", "add_1", "last (never ended)"}
    assert ranges["outer"].start < ranges["straddling"].start < ranges["outer"].end < ranges["straddling"].end
    assert (ranges[odd].ph, ranges["on a stream"].ph) == ("i", "i")
    assert ranges["add_1"].args.items() >= {"type": "Add", "tensor 0": "output FLOAT16 ND [8, 2048]"}.items()


def test_a_kernel_has_its_pipes_and_its_race(run, tmp_path):
    example = ROOT / "examples/scale.asc"
    assert run("--trace", "trace.json", "-DFORGET_SYNC", example).rules == ["pipe-race"]
    trace, lines = Trace(tmp_path / "trace.json"), example.read_text().split("\n")

    def code(instruction):
        return lines[int(instruction.args["source"].rpartition(":")[2]) - 1].strip()

    ((task, kernel),) = trace.arrows["estimate"]
    assert (task.name, task.start, task.args["code"][:8]) == ("Scale", kernel.start, "Scale<<<")
    instructions = [each for each in trace.slices if each.cat in ("instruction", "race")]
    assert all(kernel.start <= each.start < each.end <= kernel.end for each in instructions)
    pipes = {f"vector {core} {pipe} (estimate)" for core in range(8) for pipe in ("MTE2", "V", "MTE3")}
    assert pipes <= {each.track for each in instructions}
    (race,) = trace.arrows["race"]
    assert set(map(code, race)) == {"DataCopy(x, input, kTile);", "Muls(y, x, 2.0f, kTile);"}
    held = {later.track for earlier, later in trace.arrows["wait"] if " V " in earlier.track}
    assert held >= {track for track in pipes if "MTE3" in track}
