"""Signals and deaths: the program sees what it would see alone, and nothing is left running."""

import contextlib
import os
import pty
import random
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from support import FOOTHILL, ROOT, built, clean_environment

SPIN = ROOT / "tests/cli/spin.asc"


class Session:
    """A `foothill run` in the background. All that it starts inherits a mark."""

    def __init__(self, scratch, *arguments, **options):
        self._mark, self.scratch = uuid.uuid4().hex, scratch
        environment = clean_environment(TEST_MARK=self._mark, TMPDIR=str(scratch))
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = ["env", "--default-signal=INT,HUP", *FOOTHILL]  # a background job starts with them ignored
        self.process = subprocess.Popen([*command, "run", *map(str, arguments)], env=environment, text=True, **options)

    def members(self, containing=""):
        found = []
        for directory in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                marked = self._mark.encode() in (directory / "environ").read_bytes()
                if marked and containing.encode() in (directory / "cmdline").read_bytes():
                    found.append(int(directory.name))
        return found

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def finish(self):
        output = self.process.communicate(timeout=60)
        assert self.members() == []
        assert list(self.scratch.glob("foothill-*")) == []
        return self.process.returncode, *output


@pytest.fixture
def start(sdk, tmp_path_factory):
    sessions = []

    def start(*arguments, **options):
        sessions.append(Session(tmp_path_factory.mktemp("s"), *arguments, **options))
        return sessions[-1]

    yield start
    for pid in [pid for session in sessions for pid in session.members()]:
        os.kill(pid, signal.SIGKILL)


def spinning(start, *options):
    session = start(*options, SPIN)
    assert session.process.stdout.readline() == "launched\n"
    session.wait_for(lambda: session.members("engine.worker"))
    return session


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_spinning_kernel_and_is_passed_on(start, tmp_path, number):
    session = spinning(start, "--sarif", tmp_path / "report")
    session.process.send_signal(number)
    assert session.finish() == (-number, "", "")
    assert f'"exitCode": {128 + number}' in (tmp_path / "report").read_text()


def test_the_program_may_handle_a_signal(start):
    session = start("sh", "-c", "trap 'echo caught; exit 5' USR1; echo ready; while :; do sleep 0.02; done")
    session.process.stdout.readline()
    session.process.send_signal(signal.SIGUSR1)
    assert session.finish() == (5, "caught\n", "")


def test_control_c_arrives_once_and_spares_the_card(start):
    program = """
import ctypes, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
acl = ctypes.CDLL("libascendcl.so")
print(acl.aclrtSetDevice(0), sys.stdin.isatty(), flush=True)
signal.sigwait([signal.SIGINT])
print(signal.sigtimedwait([signal.SIGINT], 0.5), acl.aclrtResetDevice(0))
"""
    keyboard, terminal = pty.openpty()

    def own_the_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(0), os.O_RDWR))

    session = start(sys.executable, "-c", program, stdin=terminal, preexec_fn=own_the_terminal)
    assert session.process.stdout.readline() == "0 True\n"
    os.write(keyboard, b"\x03")
    assert session.finish() == (0, "None 0\n", "")


def test_a_crash_is_passed_on(start):
    assert start("sh", "-c", "kill -SEGV $$").finish()[0] == -signal.SIGSEGV


def test_background_jobs_may_finish_but_not_stay(start):
    session = start("sh", "-c", "(sleep 0.2; echo late) & setsid sh -c 'trap \"\" TERM; sleep 600' &")
    assert session.finish() == (0, "late\n", "")


def test_killing_foothill_itself_leaves_nothing(start):
    session = spinning(start)
    session.process.kill()
    session.wait_for(lambda: not session.members())
    assert session.finish()[0] == -signal.SIGKILL


def test_calls_return_507899_when_the_card_dies(start):
    session = spinning(start)
    os.kill(*session.members("card.main"), signal.SIGKILL)
    status, output, errors = session.finish()
    assert (status, output) == (1, "507899 507899\n")
    assert "the card ended early" in errors


def test_a_killed_worker_is_a_device_fault(start):
    session = spinning(start)
    os.kill(*session.members("engine.worker"), signal.SIGKILL)
    status, output, errors = session.finish()
    assert (status, output) == (66, "507035 0\n")
    assert "error[kernel-fault]" in errors


def test_a_dead_client_gives_its_kernel_and_memory_back_at_once(start, sdk):
    program = """
import ctypes, subprocess, sys
acl, word = ctypes.CDLL("libascendcl.so"), ctypes.c_uint64
acl.aclrtSetDevice(0)
for _ in range(3):
    with subprocess.Popen(sys.argv[1], stdout=subprocess.PIPE, text=True) as child:
        print(child.stdout.readline().strip(), end=" ")
        child.kill()
    print(acl.aclrtMalloc(ctypes.byref(memory := word()), word(60 << 30), 0), acl.aclrtFree(memory))
"""
    assert start(sys.executable, "-c", program, built(sdk, SPIN)).finish() == (0, "launched 0 0\n" * 3, "")


@pytest.mark.parametrize("seed", range(5))
def test_the_card_may_die_at_any_moment(start, sdk, seed):
    session = start(built(sdk, ROOT / "tests/cli/rough.asc"), "endless")
    session.wait_for(lambda: session.members("card.main"))
    time.sleep(random.Random(seed).uniform(0, 0.3 * seed))
    for pid in session.members("card.main"):  # it may just be forking a worker
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    status, output, errors = session.finish()
    assert (status, output) == (1, "status 507899\n0 wrong, and the card fails\n")
    assert errors.endswith("foothill: the card ended early, so findings may be missing\n")
    assert "Traceback" not in errors
