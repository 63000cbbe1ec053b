"""`foothill run`: targets, options, streams and the exit status."""

import json
import os

import pytest
from support import FOOTHILL, ROOT, execute, line_of

DEVICES = """
#include <stdio.h>
#include "acl/acl.h"
int main(int argc, char** argv) {
  uint32_t count;
  aclrtGetDeviceCount(&count);
  printf("%s %u %d\\n", aclrtGetSocName(), count, aclrtSetDevice(argc - 1));
  return 0;
}
"""


@pytest.fixture
def devices(tmp_path):
    (tmp_path / "devices.c").write_text(DEVICES)
    return "devices.c"


def test_all_after_the_target_belongs_to_the_program(run):
    done = run("--", "printf", "[%s]", "--chip", "x", "--", "-I", "a b", "")
    assert (done.stdout, done.stderr) == ("[--chip][x][--][-I][a b][]", "")


def test_input_output_and_status_are_the_programs(run):
    done = run("sh", "-c", "cat; echo trouble >&2; exit 7", input="data")
    assert (done.status, done.stdout, done.stderr) == (7, "data", "trouble\n")
    assert done.results == []
    assert done.sarif["runs"][0]["invocations"] == [{"executionSuccessful": True, "exitCode": 7}]


def test_a_closed_pipe_ends_the_program_as_usual(sdk):
    done = execute(["bash", "-c", '"$@" | head -n 1; echo ${PIPESTATUS[0]}', "-", *FOOTHILL, "run", "yes"])
    assert (done.stdout, done.stderr) == ("y\n141\n", "")


@pytest.mark.parametrize(("command", "status"), [("run --profile", 66), ("test", 1)])
def test_a_reader_that_has_left_costs_no_report(sdk, tmp_path, command, status):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = *command.split(), "--sarif", "found.sarif", "-DFORGET_SYNC", ROOT / "examples/scale.asc"
    with os.fdopen(writer) as pipe:
        done = execute([*FOOTHILL, *arguments], cwd=tmp_path, capture_output=False, stdout=pipe, stderr=pipe)
    [result] = json.loads((tmp_path / "found.sarif").read_text())["runs"][0]["results"]
    assert (done.returncode, result["ruleId"]) == (status, "pipe-race")


def test_other_descriptors_are_passed_on(sdk):
    done = execute(["bash", "-c", '"$@" 7>&1', "-", *FOOTHILL, "run", "bash", "-c", "echo seven >&7; ls /proc/$$/fd"])
    assert done.stdout.split()[0] == "seven"
    assert set(done.stdout.split()[1:]) <= {"0", "1", "2", "3", "7"}  # 3 is the listing's own


def test_chip_and_devices(run, devices):
    assert run(devices).stdout == "Ascend910B1 1 0\n"
    assert run("--chip", "ascend910b4", "--devices", "3", devices, "a", "b").stdout == "Ascend910B4 3 0\n"


def test_a_device_beyond_the_card_gets_a_hint(run, devices):
    done = run(devices, "a", "b")
    assert (done.status, done.stdout, done.rules) == (0, "Ascend910B1 1 107001\n", ["api-error"])
    assert "foothill run --devices 3" in done.stderr


def test_a_python_script_loads_the_libraries_by_name(run, tmp_path):
    (tmp_path / "probe.py").write_text(
        "import ctypes, sys\n"
        "name = ctypes.CDLL('libascendcl.so').aclrtGetSocName\n"
        "name.restype = ctypes.c_char_p\n"
        "print(name().decode(), sys.argv)\n"
    )
    assert run("probe.py", "-x").stdout == "Ascend910B1 ['probe.py', '-x']\n"


def test_a_finding_names_the_line_of_a_python_script(run, tmp_path):
    (tmp_path / "träger-卡.py").write_text(
        "import ctypes, threading\n"
        "acl = ctypes.CDLL('libascendcl.so')\n"
        "acl.aclrtSetDevice(7)\n"
        "threading.Thread(target=lambda: acl.aclrtSynchronizeDevice()).start()\n"
    )
    done = run("träger-卡.py")
    assert [line_of(result["locations"][0]) for result in done.results] == [3, 4]
    assert "--> träger-卡.py:3:1" in done.stderr


def test_child_processes_share_the_card(run, tmp_path):
    (tmp_path / "share.py").write_text("""
import ctypes, os, subprocess, sys
acl, free, word = ctypes.CDLL("libascendcl.so"), ctypes.c_size_t(), ctypes.c_size_t()
def take(gib):
    assert acl.aclrtSetDevice(0) == acl.aclrtMallocAlign32(ctypes.byref(word), ctypes.c_size_t(gib << 30), 0) == 0
    acl.aclrtGetMemInfo(1, ctypes.byref(free), ctypes.byref(word))
    print(free.value >> 30, flush=True)
take(4)
if len(sys.argv) == 1:
    if os.fork() == 0:
        take(10)
        subprocess.run([sys.executable, __file__, "child"])
        os._exit(0)
    os.wait()
    while free.value < 59 << 30:  # what the others held comes back
        acl.aclrtGetMemInfo(1, ctypes.byref(free), ctypes.byref(word))
    take(1)
""")
    assert run("share.py").stdout.split() == ["60", "50", "46", "59"]


def test_includes_defines_and_libraries(run, tmp_path):
    (tmp_path / "inc lude").mkdir()
    (tmp_path / "inc lude/base.h").write_text("#define BASE 40\n")
    (tmp_path / "sum.c").write_text(
        '#include <math.h>\n#include "base.h"\nint main(int n, char** v) { return BASE + MORE + (int)cbrt(n); }\n'
    )
    assert run("-I", "inc lude", "-DMORE=1", "-l", "m", "sum.c").status == 42
    assert run("-I", "inc lude", "-D", "MORE=2", "-lm", "sum.c").status == 43


def test_a_source_is_rebuilt_only_when_it_or_a_header_changes(run, tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 1\n")
    (tmp_path / "main.c").write_text('#warning compiling\n#include "value.h"\nint main(void) { return VALUE; }\n')
    first, second = run("main.c"), run("main.c")
    (tmp_path / "value.h").write_text("#define VALUE 2\n")
    third = run("main.c")
    assert [(done.status, "compiling" in done.stderr) for done in (first, second, third)] == [
        (1, True),
        (1, False),
        (2, True),
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "nothing to run"),
        (["missing.asc"], 2, "missing.asc: no such file"),
        (["no-such-command"], 127, "command not found"),
        (["/etc/passwd"], 126, "Permission denied"),
        (["--chip", "Ascend910B9", "true"], 2, "Did you mean Ascend910B"),
        (["--devices", "0", "true"], 2, "from 1 to 16"),
        (["--devices", "many", "true"], 2, "from 1 to 16"),
        (["-DX", "true"], 2, "apply to a source file"),
        (["--sarif", "no/such/place", "true"], 2, "cannot write no/such/place"),
    ],
)
def test_bad_input_names_its_cause(run, arguments, status, words):
    done = run(*arguments)
    assert done.status == status
    assert words in done.stderr


def test_the_report_of_a_race(run):
    done = run("-DFORGET_SYNC", "examples/scale.asc", cwd=ROOT)
    assert done.status == 66
    assert done.stdout == "Ascend910B1: 0 2 4 ... 8190\n"
    (result,) = done.results
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "examples/scale.asc"
    source = (ROOT / "examples/scale.asc").read_text().splitlines()
    shown = [source[line_of(place) - 1].strip() for place in result["locations"] + result["relatedLocations"]]
    assert shown == ["Muls(y, x, 2.0f, kTile);", "DataCopy(x, input, kTile);", "Scale<<<kCores, 0, stream>>>(in, out);"]
    assert result["occurrenceCount"] == 8
    assert done.stderr.partition("\n\n")[0] in (ROOT / "README.md").read_text()


def test_findings_reach_the_terminal_when_the_program_hides_its_own_errors(run, sdk, tmp_path, devices):
    done = run("sh", "-c", "bisheng devices.c && ./a.out one 2>/dev/null")
    assert "warning[api-error]" in done.stderr
    assert "devices.c:7" in done.stderr


def test_without_debug_information_a_finding_names_the_function(run, devices):
    done = run("sh", "-c", "gcc devices.c -I$ASCEND_HOME_PATH/include -L$ASCEND_HOME_PATH/lib64 -lascendcl; ./a.out 1")
    assert "main in a.out" in done.stderr
    assert "-g" in done.stderr


def test_set_env_needs_no_foothill_run(sdk, tmp_path, devices):
    script = 'set -eu; source "$1"; bisheng devices.c; FOOTHILL_CHIP=Ascend910B3 ./a.out 1'
    for name in "set_env.sh", "bin/setenv.bash":
        done = execute(["bash", "-c", script, "-", sdk.root / name], cwd=tmp_path)
        assert done.stdout == "Ascend910B3 1 107001\n"
        assert "devices.c:7" in done.stderr


def test_sdk_prints_the_path_alone(sdk):
    assert execute([*FOOTHILL, "sdk"]).stdout == f"{sdk.root}\n"


def test_a_call_in_a_header_is_placed_in_that_header(run, tmp_path):
    (tmp_path / "use.h").write_text('#include "acl/acl.h"\n\ninline void use() { aclrtSetDevice(9); }\n')
    (tmp_path / "main.cpp").write_text('#include "use.h"\nint main() { use(); }\n')
    done = run("sh", "-c", "g++ -g main.cpp -I$ASCEND_HOME_PATH/include -L$ASCEND_HOME_PATH/lib64 -lacl_rt; ./a.out")
    assert "use.h:3:21" in done.stderr
