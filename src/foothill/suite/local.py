"""Runs jobs on this machine, each as a `foothill run` of its own."""

import json
import os
import select
import subprocess
import tempfile
import threading
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from urllib.parse import quote

from foothill import system
from foothill.card.process import temporary_root
from foothill.sdk import tree
from foothill.suite.job import Job, Outcome, Verdict
from foothill.suite.parcel import Parcel
from foothill.toolchain.programs import is_source

_KEPT_BYTES = 32 << 10  # of each end of a job's output
_POLL_SECONDS = 0.1


def run(jobs: Sequence[Job], at_once: int | None) -> Generator[Outcome, None, None]:
    """Yields outcomes as they come. Closing it ends the jobs that are left."""
    tree.ensure()  # on no job's clock
    stop = threading.Event()
    pool = ThreadPoolExecutor(at_once or len(os.sched_getaffinity(0)))
    try:
        for future in as_completed([pool.submit(execute, job, stop=stop) for job in jobs]):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def execute(job: Job, parcel: Parcel | None = None, stop: threading.Event | None = None) -> Outcome:
    """Runs a job in the working directory, or in a copy of the parcel."""
    with tempfile.TemporaryDirectory(prefix="foothill-", dir=temporary_root(), ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        mirror, report, ending = scratch / "mirror", scratch / "report.sarif", scratch / "status"
        directory, environment = parcel.unpack(mirror) if parcel else (Path.cwd(), dict(os.environ))
        keeper = [*system.python_command("foothill.cli.keeper"), str(job.limit_seconds), str(ending)]
        environment |= {"TMPDIR": name, "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
        start = time.monotonic()
        output = _watch([*keeper, *_command(job, report)], directory, environment, stop or threading.Event())
        seconds, output = time.monotonic() - start, output.replace(str(mirror), "")
        try:
            status = json.loads(ending.read_text())
        except (OSError, ValueError):
            return Outcome(job, Verdict.BROKEN, "the process that watched it was ended", seconds, output)
        try:
            log = report.read_text().replace(quote(os.fsencode(mirror)), "")
            sarif_run = json.loads(log)["runs"][0]
        except (OSError, ValueError):
            sarif_run = None
        return Outcome.judge(job, status, sarif_run, seconds, output)


def _command(job: Job, report: Path) -> list[str]:
    options = ["--chip", job.chip, "--sarif", str(report)]
    if is_source(job.program):
        options += [*(f"-I{folder}" for folder in job.header_folders), *(f"-D{macro}" for macro in job.macros)]
    is_command = not is_source(job.program) and job.program.suffix != ".py"
    target = f"./{job.program}" if is_command else str(job.program)
    return [*system.python_command("foothill.cli"), "run", *options, "--", target]


def _watch(command: Sequence[str], directory: Path, environment: Mapping[str, str], stop: threading.Event) -> str:
    """Runs a keeper, and gives both ends of its output. However this returns, the job has no process left."""
    kept, total = bytearray(), 0
    with subprocess.Popen(
        command,
        cwd=directory,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as keeper:
        assert keeper.stdin and keeper.stdout
        readable = select.poll()
        readable.register(keeper.stdout, select.POLLIN)
        try:
            while not stop.is_set():
                if readable.poll(_POLL_SECONDS * 1000):
                    if not (data := os.read(keeper.stdout.fileno(), 1 << 16)):
                        break
                    kept += data
                    total += len(data)
                    del kept[_KEPT_BYTES:-_KEPT_BYTES]
        finally:
            keeper.stdin.close()
            keeper.wait()
    if total > len(kept):
        kept[_KEPT_BYTES:_KEPT_BYTES] = f"\n[foothill: {total - len(kept)} bytes of output left out]\n".encode()
    return kept.decode(errors="replace")
