"""What is past a limit is refused by name, and never costs much memory. docs/limits.md lists the limits."""

import os
import resource
import sys
from pathlib import Path

import pytest
from support import FOOTHILL, ROOT, execute, foothill_run

CAP_BYTES = 900 << 20  # of private memory for each process, and less than any input here


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def huge(path):
    path.touch()
    os.truncate(path, 1 << 36)
    return path


@pytest.fixture(autouse=True)
def few_buffers(sdk, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each would reserve its own


def test_calls(tmp_path):
    script, environment = Path(__file__).with_name("past_limits.py"), {"PYTHONPATH": str(ROOT / "tests")}
    done = foothill_run(tmp_path, sys.executable, script, huge(tmp_path / "huge"), env=environment, preexec_fn=cap)
    assert done.stdout == "the card works\n", done.stderr


@pytest.mark.parametrize(
    ("file", "command", "limit"),
    [
        ("a.asc", ["run", "a.asc"], "at most 256 MiB"),
        ("a.asc", ["run", "bisheng", "a.asc"], "at most 256 MiB"),
        ("options", ["run", "bisheng", "@options"], "more than 4 MiB"),
        ("a.o", ["inspect", "a.o"], "more than 1073741824 bytes"),
        ("foothill.toml", ["run", "true"], "at most 1 MiB"),
        ("accepted.toml", ["run", "--suppressions", "accepted.toml", "true"], "at most 1 MiB"),
    ],
)
def test_files(tmp_path, file, command, limit):
    huge(tmp_path / file)
    done = execute([*FOOTHILL, *command], cwd=tmp_path, preexec_fn=cap)
    (message,) = done.stderr.splitlines()
    assert done.returncode and file in message and limit in message


def test_more_threads_than_the_card_has_files(tmp_path):
    program = """
import ctypes, threading
acl, statuses, together = ctypes.CDLL("libascendcl.so"), set(), threading.Barrier(60)
threads = [threading.Thread(target=lambda: (statuses.add(acl.aclrtSetDevice(0)), together.wait())) for _ in range(60)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
print(*sorted(statuses))
"""
    script = '"$0" -c "$1" && until npu-smi info >/dev/null; do :; done'
    limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))  # noqa: E731
    done = foothill_run(tmp_path, "sh", "-c", script, sys.executable, program, preexec_fn=limit)
    assert (done.status, done.stdout) == (0, "0 507899\n"), done.stderr
    assert done.stderr.count("it may open only 128 files") == 1
