"""The process that holds one job of `foothill test` to its time limit, and leaves nothing of it behind.

Its arguments are the limit in seconds, the file for the exit status, and the command. That file's folder is the job's
scratch space. The end of standard input means that nobody waits for the job any more, even if its owner was killed.
"""

import contextlib
import json
import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

from foothill import system
from foothill.cli import supervisor

_REPORT_SECONDS = 3  # for `foothill run` to write what it has found, once it is told to end
_POLL_SECONDS = 0.02


def main() -> None:
    limit, status_file, *command = sys.argv[1:]
    if child := os.fork():  # Ray kills the children of a worker that it ends, but spares their children
        os.waitpid(child, 0)
        return
    system.adopt_orphans()
    deadline = time.monotonic() + float(limit)
    job = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
    while (status := job.poll()) is None and time.monotonic() < deadline and not _abandoned(_POLL_SECONDS):
        pass
    job.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        job.wait(_REPORT_SECONDS)
    supervisor.end_descendants()
    if _abandoned():
        shutil.rmtree(Path(status_file).parent, ignore_errors=True)
    else:
        Path(status_file).write_text(json.dumps(status))


def _abandoned(patience_seconds: float = 0) -> bool:
    return bool(select.select([sys.stdin], [], [], patience_seconds)[0])
