"""The record of a run as a trace for Perfetto: host threads, streams, and the pipes of the AI cores."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from foothill import __version__
from foothill.findings.site import Site, locate_all
from foothill.profiling.records import Kind, Launch, Range, Run, StreamId, StreamTask
from foothill.profiling.trace_file import TraceFile, Track, source_of

_MEASURED = "this machine's time"


def write(run: Run, path: Path) -> None:
    starts = [each.start_ns for records in (run.calls, run.tasks, run.ranges, run.launches) for each in records]
    about = {"command": run.command, "chip": run.chip.name, "version": f"Foothill {__version__}"}
    with path.open("w", encoding="utf-8", errors="replace") as file:
        trace = TraceFile(file, min(starts, default=run.cut.at_ns if run.cut else 0), about)
        _Writer(run, trace).write()
        trace.finish()


class _Writer:
    def __init__(self, run: Run, trace: TraceFile) -> None:
        self._run = run
        self._trace = trace
        self._programs = dict(run.programs)
        self._threads = {(call.pid, call.thread) for call in run.calls}
        self._last_ns = max((each.end_ns for records in (run.calls, run.tasks) for each in records), default=0)
        sites = {id(each.site): each.site for records in (run.calls, run.tasks, run.ranges) for each in records}
        self._sources = dict(zip(sites, map(source_of, locate_all(list(sites.values()))), strict=True))

    def write(self) -> None:
        run = self._run
        if run.cut:
            text = f"The trace is cut here: it holds {run.cut.limit:,} calls, tasks and ranges at most"
            end_ns = run.cut.at_ns + (run.cut.at_ns - self._trace.origin_ns) // 10  # long enough to be seen
            self._trace.slice(
                self._trace.track("This trace is incomplete", "cut"), "cut", text, run.cut.at_ns, end_ns, {}
            )
        ranges = list(self._place_ranges())
        self._order_tracks(ranges)
        self._write_calls()
        self._write_tasks()
        for marked, name in ranges:
            self._write_range(marked, name)
        for device in sorted({launch.device for launch in run.launches}):
            self._write_kernels(device, [launch for launch in run.launches if launch.device == device])

    def _order_tracks(self, ranges: list[tuple[Range, str]]) -> None:
        threads = {(each.pid, each.thread, name) for each, name in ranges if not each.stream}
        for pid, thread, name in sorted(threads | {(*each, "") for each in self._threads}):
            self._thread(pid, thread, name)
        streams = {(each.stream, name) for each, name in ranges if each.stream}
        for stream, name in sorted(streams | {(task.stream, task.fork) for task in self._run.tasks}):
            self._stream(stream, name)

    def _source(self, site: Site) -> dict[str, object]:
        return self._sources[id(site)]  # equal sites are one object, and hashing one is slow

    def _thread(self, pid: int, thread: int, name: str = "") -> Track:
        group = f"Host: {self._programs.get(pid, 'program')}, pid {pid} ({_MEASURED})"
        return self._trace.track(group, f"thread {thread}: {name or 'calls'}")

    def _stream(self, stream: StreamId, name: str = "") -> Track:
        group = f"NPU {stream.device} streams, pid {stream.pid} ({_MEASURED})"
        return self._trace.track(group, f"stream {stream.stream}: {name or 'tasks'}")

    def _track_of(self, task: StreamTask) -> Track:
        return self._stream(task.stream, task.fork)

    def _write_calls(self) -> None:
        for call in self._run.calls:
            details = self._source(call.site) | ({"status": call.status} if call.status else {})
            self._trace.slice(
                self._thread(call.pid, call.thread), "call", call.name, call.start_ns, call.end_ns, details
            )

    def _write_tasks(self) -> None:
        tasks = {task.number: task for task in self._run.tasks}
        for task in tasks.values():
            track = self._track_of(task)
            details = self._source(task.site) | ({"failure": task.failure} if task.failure else {})
            title = f"{task.title} (failed)" if task.failure else task.title
            self._trace.slice(track, task.kind, title, task.start_ns, task.end_ns, details)
            if task.submitted:
                thread, at_ns = task.submitted
                if (task.stream.pid, thread) in self._threads:
                    call = self._thread(task.stream.pid, thread), at_ns
                    self._trace.arrows("submit", [(call, (track, task.start_ns))])
            if causes := [tasks[number] for number in task.waited_for if number in tasks]:
                # Perfetto turns an arrow round if its target began first, so this one gets a slice at the wait's end.
                end = track, task.end_ns - 1
                self._trace.slice(track, "wait", "end of the wait", task.end_ns - 1, task.end_ns, details)
                self._trace.arrows("wait", [((self._track_of(each), each.start_ns), end) for each in causes])

    def _place_ranges(self) -> Iterator[tuple[Range, str]]:
        """The slices of a track must nest, so a range that straddles the end of another goes on a further track."""
        rows_of: dict[object, list[list[int]]] = defaultdict(list)  # the ends of the open ranges on each track
        for each in sorted(self._run.ranges, key=lambda each: (each.start_ns, -self._end_of(each))):
            rows = rows_of[each.stream or (each.pid, each.thread), each.domain]
            row = _nest(rows, each.start_ns, self._end_of(each))
            yield each, f"{each.domain} ranges".strip() + (f" ({row + 1})" if row else "")

    def _write_range(self, marked: Range, name: str) -> None:
        track = self._stream(marked.stream, name) if marked.stream else self._thread(marked.pid, marked.thread, name)
        text = marked.text if marked.end_ns else f"{marked.text} (never ended)"
        details = self._source(marked.site) | dict(marked.details)
        self._trace.slice(track, "range", text, marked.start_ns, self._end_of(marked), details)

    def _end_of(self, marked: Range) -> int:
        return marked.end_ns or max(self._last_ns, marked.start_ns + 1)

    def _write_kernels(self, device: int, launches: list[Launch]) -> None:
        """Each starts with its task, or else when the one before it would be done."""
        from foothill.profiling import trace_pipes  # a run without kernels needs no NumPy

        trace, group = self._trace, f"NPU {device} cores (estimated time on {self._run.chip.name})"
        track, free_ns = trace.track(group, "kernels (estimate)"), 0
        trace_pipes.name_tracks(trace, group, filter(None, (launch.estimate.schedule for launch in launches)))
        tasks: dict[str, list[StreamTask]] = defaultdict(list)
        for task in sorted(self._run.tasks, key=lambda task: task.start_ns):
            if task.kind is Kind.KERNEL and task.stream.device == device:
                tasks[task.title].append(task)
        for launch in sorted(launches, key=lambda launch: launch.start_ns):
            estimate, own = launch.estimate, _task_of(launch, tasks[launch.estimate.kernel])
            start_ns = max(own.start_ns if own else launch.start_ns, free_ns)
            free_ns = start_ns + max(1, round(estimate.microseconds * 1e3))
            if estimate.schedule:
                pipes = trace_pipes.Pipes(trace, group, estimate.schedule, start_ns)
                pipes.write()
                free_ns = max(free_ns, pipes.end_ns)
            trace.slice(track, "estimate", estimate.kernel, start_ns, free_ns, _summary(launch))
            if own:
                trace.arrows("estimate", [((self._track_of(own), own.start_ns), (track, start_ns))])


def _nest(rows: list[list[int]], start_ns: int, end_ns: int) -> int:
    """Opens a range in the first row where it fits, which may be a new one."""
    for row, ends in enumerate(rows):
        while ends and ends[-1] <= start_ns:
            ends.pop()
        if not ends or end_ns <= ends[-1]:
            ends.append(end_ns)
            return row
    rows.append([end_ns])
    return len(rows) - 1


def _task_of(launch: Launch, tasks: list[StreamTask]) -> StreamTask | None:
    """Among tasks of its kernel, in the order of their starts. Others may run at the same time."""
    latest = bisect_right(tasks, launch.start_ns, key=lambda task: task.start_ns) - 1
    earlier = (tasks[index] for index in range(latest, -1, -1))
    task = next((each for each in earlier if each.stream.stream == launch.stream), None)
    return task if task and task.end_ns >= launch.start_ns else None


def _summary(launch: Launch) -> dict[str, object]:
    estimate = launch.estimate
    details = source_of(launch.location) | {"blocks": estimate.blocks, "bounding pipe": estimate.bounding_pipe}
    details["busy"] = {pipe: f"{share:.0%}" for pipe, share in estimate.busy.items()}
    if estimate.caveats:
        details["caveats"] = list(estimate.caveats)
    if estimate.schedule is None:
        details["pipes"] = "not shown: the run has too many instructions to keep them all"
    return details
