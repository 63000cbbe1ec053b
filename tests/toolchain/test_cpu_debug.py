"""tikicpulib: GmAlloc and ICPU_RUN_KF, in a project that gives its kernels to the C++ compiler."""

import pytest
from support import ROOT, foothill_run, line_of

PROJECT = ROOT / "tests/toolchain/cpu_debug"


def line_with(comment, name="kernels.cpp"):
    rows = (PROJECT / name).read_text().splitlines()
    return next(number for number, row in enumerate(rows, 1) if row.endswith(f"// {comment}"))


@pytest.fixture(scope="module")
def program(sdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpu_debug")
    done = foothill_run(folder, "sh", "-c", f"cmake -S '{PROJECT}' -B . -G Ninja && cmake --build .")
    assert (done.status, "warning" in done.stdout) == (0, False), done.stdout + done.stderr
    return folder / "main"


def test_the_host_reads_and_writes_global_memory(run, program):
    done = run("--leaks", program, "right")
    assert (done.status, done.stdout, done.stderr) == (0, f"{2 * sum(range(64))}\n", "")


def test_the_mode_chooses_the_cores(run, program):
    cores = ["AIV Block 0/1", "AIC Block 0/1", "AIC Block 0/1", "AIV Block 0/1"]
    cores += ["AIC Block 0/1", "AIV Block 0/2", "AIV Block 1/2"]
    assert run(program, "modes").stdout.splitlines() == [f"[{core}] here" for core in cores]


@pytest.mark.parametrize(
    ("scenario", "rule", "place"),
    [
        ("race", "pipe-race", "adds"),
        ("overrun", "out-of-bounds", "reads"),
        ("freed", "use-after-free", "reads"),
        ("unwritten", "uninitialized", "stores"),
    ],
)
def test_a_launch_gets_the_usual_findings(run, program, scenario, rule, place):
    done = run(program, scenario)
    assert (set(done.rules), line_of(done.results[0]["locations"][0])) == ({rule}, line_with(place))
    assert f"main.cpp:{line_with('launches', 'main.cpp')}" in done.stderr


def test_a_function_that_is_no_kernel_is_reported(run, program):
    assert run(program, "no-kernel").rules == ["kernel-fault"]
