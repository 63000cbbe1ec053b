"""`foothill run --timeout` and `--gdb`."""

import re
import shlex

import pytest
from support import FOOTHILL, ROOT, execute, line_of

SOURCE = ROOT / "tests/cli/debugged.asc"
LAST = "last 117.5"  # 47 * 2.5


def line(comment):
    rows = SOURCE.read_text().splitlines()
    return next(number for number, row in enumerate(rows, 1) if row.endswith(f"// {comment}"))


@pytest.fixture
def debug(run):
    def session(target, *commands):
        options = [word for command in commands for word in ("-ex", command)]
        return run("--gdb", *target, env={"FOOTHILL_GDB": shlex.join(["gdb", "-nx", "-batch", *options])})

    return session


def printed(done):
    return re.findall(r"^\$\d+ = (.*)", done.stdout, re.MULTILINE)


def test_a_time_out_finds_a_loop_without_accesses(run):
    done = run("--timeout", "1", SOURCE, "spin")
    assert (done.status, done.rules) == (66, ["kernel-fault"])
    assert line_of(done.results[0]["locations"][0]) == line("spins")
    assert "core 1 was here" in done.stderr
    assert done.stdout.splitlines() == ["[AIV Block 0/2] began", "[AIV Block 1/2] began", f"status 507034, {LAST}"]


def test_a_time_out_finds_cores_that_are_inside_instructions(run):
    done = run("--timeout", "1", SOURCE, "busy")
    (result,) = [each for each in done.results if each["ruleId"] == "kernel-fault"]
    assert {line("polls"), line("adds")} <= set(map(line_of, result["locations"] + result["relatedLocations"]))
    assert done.stdout == f"status 507014, {LAST}\n"


def test_a_time_out_with_cores_that_never_began(run):
    done = run("--timeout", "0.5", SOURCE, "hog")
    assert [line_of(result["locations"][0]) for result in done.results] == [line("hogs")]
    assert done.stdout == f"status 507014, {LAST}\n"


@pytest.mark.parametrize("options", ["0", "-1", "nan", "inf", "soon", "1e7", "1 --gdb"])
def test_bad_time_outs_are_refused(options):
    done = execute([*FOOTHILL, "run", "--timeout", *options.split(), "true"])
    assert (done.returncode, "--timeout" in done.stderr.splitlines()[-1]) == (2, True)


@pytest.mark.parametrize(
    ("command", "words"), [("no-such-gdb", "apt install gdb"), ("false", "Python"), ("'", "no command")]
)
def test_a_debugger_that_cannot_serve_is_refused(run, command, words):
    done = run("--gdb", "true", env={"FOOTHILL_GDB": command})
    assert (done.status, words in done.stderr) == (2, True)


def test_a_breakpoint_shows_a_kernels_locals_and_tensors(debug):
    done = debug(
        [SOURCE, "right"],
        *(f"break debugged.asc:{line('after')} if $core() == 1", "run", "print core", "print scale"),
        *("set print elements 3", "print tile", "print mine", "next", "continue"),
    )
    core, scale, tile, mine = printed(done)
    assert (core, scale) == ("1", "2.5")
    assert tile == "LocalTensor of 16 in VECCALC at 64 = {40, 42.5, 45...}"
    assert mine.endswith("= {16, 17, 18...}")
    assert f"{line('after') + 1}\t  DataCopy(mine, tile, 16);" in done.stdout
    assert (done.status, done.rules, f"status 0, {LAST}" in done.stdout) == (7, [], True)


def test_a_kernels_name_stops_on_each_core_and_a_second_run_starts_over(debug):
    where = "print $on_cube() * 100 + $core() * 10 + factor"
    done = debug([SOURCE, "right"], "break Scale", "run", where, "continue", where, "run", where, "delete", "continue")
    assert (printed(done), done.status) == (["2", "12", "2"], 7)


def test_an_error_in_a_kernel_stops_in_the_users_frame(debug):
    done = debug([SOURCE, "race"], "run", "print core", "continue")
    assert f"debugged.asc:{line('multiplies')}\n" in done.stdout
    assert (printed(done), done.rules, done.status) == (["0"], ["pipe-race"], 66)
    assert (done.stderr.count("error[pipe-race]"), done.stdout.count("Stopped at an error")) == (1, 1)
    assert "1 error (6 occurrences)" in done.stderr  # three cores read and write the tile


def test_errors_on_the_host_and_crashes_stop_at_their_line(debug):
    done = debug([SOURCE], "run free", "print status", "run null", "print status", "run divide", "print divisor")
    places = re.findall(r"debugged\.asc:(\d+)\n", done.stdout)
    assert list(map(int, places)) == [line("frees again"), line("crashes"), line("divides")]
    assert printed(done) == ["0", "0", "0"]


def test_a_program_goes_on_after_it_aborts_a_kernel(debug):
    done = debug([SOURCE, "abort"], "run", "inferior 1", "continue")
    assert ("aborted a kernel" in done.stdout, LAST in done.stdout, done.status) == (True, True, 7)


def test_kernels_that_a_script_builds_and_runs(debug, tmp_path):
    script = tmp_path / "run it.sh"
    script.write_text(f"#!/bin/sh\nbisheng -O2 '{SOURCE}' -o program && ./program right\n")
    script.chmod(0o755)
    done = debug([script], f"tbreak debugged.asc:{line('after')}", "run", "print scale", "continue")
    assert (printed(done), done.status) == (["2.5"], 7)
