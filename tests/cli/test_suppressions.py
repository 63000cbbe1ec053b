"""Accepting findings, the exit status, and `foothill explain`."""

import pytest
from support import FOOTHILL, execute

from foothill.errors import UsageError
from foothill.findings import rules, suppressions
from foothill.findings.finding import Finding, Label
from foothill.findings.location import Location

PROGRAM = """#include "acl/acl.h"
int main() {
  void* memory;
  aclrtSetDevice(0);
  aclrtMalloc(&memory, 8, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtFree(memory);
  aclrtFree(memory);  // foothill: ignore[no-op, invalid-handle] on purpose
  aclrtFree(memory);  // foothill: ignore[no-op]
  aclrtSetTsDevice(ACL_TS_ID_RESERVED);
  return 3;
}
"""
FILE = 'version = 1\n[[suppress]]\nrule = "invalid-handle"\npath = "main.cpp"\nreason = "known"\n'


@pytest.fixture
def files(tmp_path):
    (tmp_path / "main.cpp").write_text(PROGRAM)
    (tmp_path / "accepted.toml").write_text(FILE)


def test_a_comment_and_a_file(run, files):
    comment = [{"kind": "inSource", "justification": "on purpose"}]
    done = run("main.cpp")
    assert (done.status, [result["suppressions"] for result in done.results]) == (66, [comment, [], []])
    assert done.stderr.endswith("foothill: 1 error, 1 warning\n")
    assert "help: check each pointer, size and enum value" in done.stderr

    done = run("--suppressions", "accepted.toml", "main.cpp")
    assert (done.status, done.results[1]["suppressions"]) == (3, [{"kind": "external", "justification": "known"}])
    assert "invalid-handle" not in done.stderr


def test_one_kernel_of_two_that_share_a_line(run, tmp_path):
    (tmp_path / "two.asc").write_text("""#include "acl/acl.h"
#include "kernel_operator.h"
__aicore__ inline void store(__gm__ int* x) { x[100] = 1; }
__global__ __vector__ void Known(__gm__ int* x) { store(x); }
__global__ __vector__ void Other(__gm__ int* x) { store(x); }
int main() {
  int* x;
  aclrtSetDevice(0);
  aclrtMalloc((void**)&x, 8, ACL_MEM_MALLOC_HUGE_FIRST);
  Known<<<1, nullptr, nullptr>>>(x);
  Other<<<1, nullptr, nullptr>>>(x);
  aclrtSynchronizeDevice();
}
""")
    (tmp_path / "accepted.toml").write_text('version = 1\n[[suppress]]\nkernel = "Known"')
    done = run("two.asc", env={"FOOTHILL_SUPPRESSIONS": "accepted.toml"})
    assert (done.status, [bool(result["suppressions"]) for result in done.results]) == (66, [True, False])
    assert ("kernel Known" in done.stderr, "kernel Other" in done.stderr) == (False, True)


def test_the_exit_status_is_the_users_choice(run, files):
    assert [run(f"--error-exitcode={code}", "main.cpp").status for code in (9, 0, 256)] == [9, 3, 2]


def test_each_program_under_set_env_has_its_own(sdk, files, tmp_path):
    script = """source "$0/set_env.sh" && bisheng main.cpp -o main || exit
        for name in accepted.toml "" absent.toml; do FOOTHILL_SUPPRESSIONS=$name ./main; echo == >&2; done"""
    outputs = execute(["bash", "-c", script, sdk.root], cwd=tmp_path).stderr.split("==\n")
    assert [output.count("error[invalid-handle]") for output in outputs] == [0, 1, 1, 0]
    assert "nothing is suppressed: cannot read the suppressions absent.toml" in outputs[2]


def load(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    return suppressions.load(tmp_path / "file", "file")


@pytest.mark.parametrize(
    ("criteria", "matches"),
    [
        ('rule = ["no-op", "pipe-race"]', True),
        ('rule = "no-op"\npath = "add.asc"', False),
        ('path = "src/add.asc"', True),
        ('path = "./src/"', True),
        ('path = "/repo/*.asc"', True),
        ('path = "dd.asc"', False),
        ('path = "/src"', False),
        ('kernel = "Add"', True),
        ('kernel = "Add<float, 2>"', True),
        ('kernel = "A*"', True),
        ('kernel = "Ad"', False),
    ],
)
def test_matching(tmp_path, criteria, matches):
    place = Label(Location("/repo/build/../src/add.asc", 3))
    finding = Finding(rules.PIPE_RACE, "title", place, scope="kernel Add<float, 2>, cube core 0 and 3 more")
    entries = load(tmp_path, f"version = 1\n[[suppress]]\n{criteria}".encode())
    assert bool(suppressions.judge(finding, entries)) == matches


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    (entry,) = load(tmp_path, FILE.replace("\n", "\r\n").encode(encoding))
    assert (entry.rules, entry.reason) == (("invalid-handle",), "known")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "", "must start with `version = 1`"),
        ("= 1", "= 2", "reads only the number 1"),
        ("[[suppress]]", "[suppress]", "double brackets"),
        ("invalid-handle", "invalid_handle", "entry 1: unknown rule .* Did you mean 'invalid-handle'"),
        ("path", "paths", "Did you mean 'path'"),
        ('"main.cpp"', "[]", "not empty"),
        ('"main.cpp"', "main.cpp", "line 4"),
        ('"known"', '"known"\n[[suppress]]', "entry 2: give a `rule`"),
        ("known", "\xe9", "line 5 is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, FILE.replace(old, new).encode("latin-1"))


@pytest.mark.parametrize(
    ("topic", "status", "expected"),
    [
        ("pipe-race", 0, rules.PIPE_RACE.summary),
        ("507035", 0, "ACL_ERROR_RT_VECTOR_CORE_EXCEPTION\n\nAn earlier kernel faulted"),
        ("0x7bc9b", 0, "507035"),
        ("acl_error_rt_context_null", 0, "107002"),
        ("ACLNN_ERR_PARAM_INVALID", 0, "161002"),
        ("507041", 0, "ACL_ERROR_RT_DIE_MODE_NOT_SET"),
        ("pipe-rase", 2, "Did you mean pipe-race?"),
    ],
)
def test_explain(topic, status, expected):
    done = execute([*FOOTHILL, "explain", topic])
    assert done.returncode == status
    assert expected in done.stdout + done.stderr
