"""What a program sees of the card, by its environment, its configuration and the chip."""

import json
import re
import sys
from pathlib import Path

import pytest
from support import FOOTHILL, ROOT, execute

PRELUDE = f"""
import ctypes, json, os, subprocess, sys
sys.path.insert(0, {str(ROOT / "tests")!r})
from support import Client
acl = Client("libascendcl.so")
def show(*values): print(json.dumps(values), flush=True)
"""


@pytest.fixture
def script(run, tmp_path):
    def run_script(text, *options, **environment):
        (tmp_path / "script.py").write_text(PRELUDE + text)
        done = run(*options, sys.executable, "script.py", env=environment)
        assert done.status == 0, done.stderr
        return done

    return run_script


def test_visible_devices_are_renumbered(script):
    done = script(
        """
for choice in "1,3", "2,9,3", "0,x", "", "1,1", "3,1":
    if os.fork() == 0:
        os.environ["ASCEND_RT_VISIBLE_DEVICES"] = choice
        status = acl.status_of("aclrtGetDeviceCount", ...)
        count = 0 if status else acl.get("aclrtGetDeviceCount")
        logical = [acl.get("aclrtGetLogicDevIdByUserDevId", each, ...) for each in range(count)]
        for name in "aclrtGetPhyDevIdByUserDevId", "aclrtGetPhyDevIdByLogicDevId":
            assert [acl.get(name, each, ...) for each in range(count)] == logical
        for name in "aclrtGetUserDevIdByLogicDevId", "aclrtGetUserDevIdByPhyDevId", "aclrtGetLogicDevIdByPhyDevId":
            assert [acl.get(name, each, ...) for each in logical] == list(range(count))
        show(status, logical, acl.aclrtSetDevice(count))
        os._exit(0)
    os.wait()
""",
        "--devices=4",
    )
    expected = [(0, [1, 3]), (0, [2]), (0, [0]), *[(207004, [])] * 3]
    assert list(map(json.loads, done.stdout.splitlines())) == [[*each, 107001] for each in expected]


def test_a_default_device_needs_no_set_device(script, tmp_path):
    for name, value in ("number", 1), ("absent", "2"), ("good", "1"):
        (tmp_path / name).write_text(json.dumps({"defaultDevice": {"default_device": value}}))
    done = script(
        'show([acl.aclInit(name) for name in (b"number", b"absent", b"good")], bool(acl.malloc(8)), '
        'acl.get("aclrtGetDevice"), acl.aclrtResetDeviceForce(1), acl.aclFinalize(), '
        'acl.status_of("aclrtGetDevice", ...))',
        "--devices=2",
    )
    assert json.loads(done.stdout) == [[500001, 107001, 0], True, 1, 0, 0, 107002]


@pytest.mark.parametrize(
    ("chip", "expected"),
    [
        ("Ascend950PR_9599", [3510, 72, 32, 1, 207000, 0, 207000]),
        ("Ascend910_9362", [2201, 40, 0, 1, 0, 207000, 207000]),
        ("Ascend310P3", [2002, 7, 0, 0, 0, 207000, 107014]),
    ],
)
def test_chips_differ(script, chip, expected):
    done = script(
        'acl.do("aclrtSetDevice", 0)\n'
        'show(*[acl.get("aclrtGetDeviceInfo", 0, attr, ...) for attr in (601, 201, 202)], '
        'acl.get("aclGetCannAttribute", 1, ...), acl.aclrtSetDeviceSatMode(0), acl.aclrtDeviceSetLimit(0, 256), '
        "acl.aclrtSetGroup(0))",
        f"--chip={chip}",
    )
    assert json.loads(done.stdout) == expected


def test_a_kernel_on_another_architecture_is_unsupported(run):
    assert run("--chip=Ascend310P3", ROOT / "examples/scale.asc").rules[0] == "unsupported"


@pytest.mark.parametrize(("chip", "level"), [("Ascend910B1", "warning"), ("Ascend950PR_9599", "error")])
def test_only_older_chips_pad_an_allocation(script, chip, level):
    done = script(
        'acl.do("aclrtSetDevice", 0)\nacl.aclrtMemset(acl.malloc(64), 96, 0, 96)',
        f"--chip={chip}",
        "--error-exitcode=0",
    )
    assert [(each["ruleId"], each["level"]) for each in done.results] == [("out-of-bounds", level)]


def test_the_two_dies_of_an_a3_are_closer_than_its_packages(script):
    text = 'show(*[acl.get("aclrtGetDevicesTopo", 0, other, ...) for other in (1, 2)])'
    assert json.loads(script(text, "--chip=Ascend910_9391", "--devices=4").stdout) == [0x20, 0x40]


def test_the_list_of_chips():
    rows = {row.split()[0]: row.split()[1:] for row in execute([*FOOTHILL, "chips"]).stdout.splitlines()}
    assert rows["Ascend910B1"] == "Atlas A2 2201 24 48 1850 64 192 192 (default)".split()
    assert rows["Ascend950PR_9579"][-7:] == "3510 28 56 1650 128 128 248".split()
    assert {"Ascend310B1", "Ascend310P3", "Ascend350_355e", "KirinX90", "Kirin9030"} < set(rows)


USE_THE_CARD = """
acl.do("aclrtSetDevice", 1)
acl.get("aclrtMallocAlign32", 300 << 20, 0)
show(os.getpid())
subprocess.run(["npu-smi", "info"], check=True)
"""


def check_npu_smi(output):
    first, *lines = output.splitlines()
    assert {len(line) for line in lines} == {98}
    assert lines[6].split()[2] == "910B4"  # where ggml's build looks
    assert [re.search(r"(\d+) */ (\d+) +\|$", lines[row]).groups() for row in (7, 10)] == [
        ("0", "32768"),
        ("300", "32768"),
    ]
    assert "No running processes found in NPU 0" in lines[-4]
    place, pid, _, megabytes = (cell.split() for cell in lines[-2].split("|")[1:-1])
    assert (place, list(map(int, pid)), megabytes) == (["1", "0"], json.loads(first), ["300"])


def test_npu_smi_shows_the_cards_use(script):
    check_npu_smi(script(USE_THE_CARD, "--chip=Ascend910B4", "--devices=2").stdout)


def test_npu_smi_under_set_env(sdk):
    shell = ["bash", "-c", 'source "$0/set_env.sh" && "$@"', sdk.root]
    settings = {"FOOTHILL_CHIP": "Ascend910B4", "FOOTHILL_DEVICES": "2"}
    check_npu_smi(execute([*shell, sys.executable, "-c", PRELUDE + USE_THE_CARD], env=settings).stdout)
    refused = execute([*shell, "npu-smi", "set"])
    assert (refused.returncode, refused.stderr) == (2, "npu-smi: Foothill supports only `npu-smi info`\n")


def test_the_applications_log(script, tmp_path):
    text = 'for level in range(4): acl.aclAppLog(level, b"f", b"a.c", 7, b"%s %d %.1f", b"%d", 5, ctypes.c_double(.5))'
    lines = script(text, ASCEND_SLOG_PRINT_TO_STDOUT="1", ASCEND_GLOBAL_LOG_LEVEL="2").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["[WARNING]", "[ERROR]"]
    assert lines[0].endswith(' f:a.c:7: "%d 5 0.5"')
    wild = script('acl.aclAppLog(3, b"f", b"a.c", 7, ctypes.c_void_p(64)); print("alive")')
    assert wild.stdout == "alive\n" and "0x40 is not host memory" in wild.stderr
    assert script(text, ASCEND_PROCESS_LOG_PATH="logs").stdout == ""
    (log,) = (tmp_path / "logs").rglob("*.log")
    assert re.fullmatch(r'\[ERROR\] .* f:a.c:7: "%d 5 0.5"\n', log.read_text())


@pytest.mark.parametrize("language", ["c", "c++"])
def test_securec(sdk, tmp_path, language):
    source = Path(__file__).with_name("securec.c")
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-Wno-format-truncation", "-I", sdk.includes]
    built = execute([sdk.compiler, *flags, "-x", language, source, "-o", tmp_path / "securec"])
    assert built.returncode == 0, built.stderr
    done = execute([tmp_path / "securec"])
    assert (done.returncode, done.stderr) == (0, "")
