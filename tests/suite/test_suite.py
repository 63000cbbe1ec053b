import os
import pty
import signal
import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest
import suites
from support import line_of

from foothill import cli
from foothill.suite import discovery, parcel, reports
from foothill.suite.job import Job, Outcome, Verdict

B1, B4 = "Ascend910B1", "Ascend910B4"
CHATTY = """import os, sys
print("[red]<b>\\x1b[2J\\0" + "x" * 200_000 + "the end")
sys.exit(3 * (os.environ["SOC_VERSION"] == "Ascend910B4"))
"""
# Neither it nor its child, in a session of its own, can be asked to end.
STUBBORN = """import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
    open("started", "w").close()
time.sleep(600)
"""
SLEEPER = "import time; open('started', 'w').close(); time.sleep(600)"


def test_programs_on_two_chips(sdk, tmp_path):
    files = {
        "all/chatty 脚本.py": CHATTY,
        "all/free.c": suites.DOUBLE_FREE,
        "common/twice.h": suites.DOUBLE_FREE_HEADER,
    }
    files |= {"all/wrong.c": "#include <named.h>\nint main(void) { return NAME; }", "include/named.h": ""}
    suites.write(tmp_path, files)
    options = "--chip", f"{B1.lower()},{B4}", "--chip", B1, "-I", "include", "-DNAME=undeclared"
    suite = suites.start(tmp_path, "all", "all/*.c", *options)
    output, _ = suite.communicate(timeout=200)

    assert suite.returncode == 1, output
    assert suites.cases(tmp_path) == [
        (chip, f"all/{name}", "passed" if (chip, name) == (B1, "chatty 脚本.py") else "failed")
        for chip in (B1, B4)
        for name in ("chatty 脚本.py", "free.c", "wrong.c")
    ]
    totals = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert [(each.get("tests"), each.get("failures")) for each in (totals, *totals)] == [
        ("6", "5"),
        ("3", "2"),
        ("3", "3"),
    ]
    for text in ": exit status 3", ": invalid-handle", "did not compile", "undeclared", "1 passed, 5 failed in":
        assert text in output
    assert "[red]<b>\\x1b[2J\\x00" in output and "the end" in output
    assert len(output) < 80_000 and "\x1b" not in output

    [result] = suites.sarif_run(tmp_path)["results"]
    [location] = result["locations"]
    assert (result["ruleId"], result["occurrenceCount"], line_of(location)) == ("invalid-handle", 2, 2)
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "common/twice.h"
    assert result["properties"] == {"programs": ["all/free.c"], "chips": [B1, B4]}


def test_a_time_out_leaves_no_process(sdk, tmp_path):
    suites.write(tmp_path, {"stubborn.py": STUBBORN})
    suite = suites.start(tmp_path, "stubborn.py", "--time-limit", "3", env={"MARKER": str(tmp_path)})
    suite.communicate(timeout=60)
    assert (suite.returncode, suites.cases(tmp_path)) == (1, [(B1, "stubborn.py", "timed out")])
    assert suites.processes_with(f"MARKER={tmp_path}") == []


def test_ctrl_c_on_a_terminal_keeps_what_is_done(sdk, tmp_path):
    suites.write(tmp_path, {"a.py": "", "b.py": SLEEPER, "c.py": ""})
    screen, terminal = pty.openpty()
    suite = suites.start(tmp_path, ".", "-j1", env={"MARKER": str(tmp_path), "TERM": "xterm"}, stdout=terminal)
    shown = b""
    while b"1/3" not in shown or not (tmp_path / "started").exists():
        shown += os.read(screen, 1 << 16)
        assert suite.poll() is None, shown
    suite.send_signal(signal.SIGINT)
    assert suite.wait(60) == 130
    os.close(screen)
    os.close(terminal)
    assert [end for *_, end in suites.cases(tmp_path)] == ["passed", "interrupted", "interrupted"]
    assert suites.processes_with(f"MARKER={tmp_path}") == []


def test_what_a_folder_stands_for(tmp_path, monkeypatch):
    programs = {"a.asc": "int32_t main(int32_t, char**) {}", "deep/b.cpp": "int\nmain () {}", "deep/c.py": ""}
    programs["test_d.py"] = "def test_d(): ...\nif __name__ == '__main__': test_d()"
    others = {"kernel.asc": '// int main()\nauto text = "int main()";', "main.h": "int main() {}", "_helper.py": ""}
    others |= {
        "test_e.py": "def test_e(): ...",
        "conftest.py": "",
        ".git/f.py": "",
        "env/pyvenv.cfg": "",
        "env/g.py": "",
    }
    suites.write(tmp_path, programs | others)
    monkeypatch.chdir(tmp_path)
    assert sorted(map(str, discovery.programs([".", str(tmp_path / "a.asc")]))) == sorted(programs)
    assert discovery.programs(["**/*.cpp", "*.asc"]) == [Path("deep/b.cpp"), Path("a.asc")]


def test_a_finding_with_no_place_is_put_on_its_program():
    result = {"ruleId": "leak", "level": "warning", "message": {"text": "a leak"}, "occurrenceCount": 1}
    result |= {"locations": [], "relatedLocations": [], "suppressions": []}
    outcomes = [Outcome(Job(Path(name), B1, 1), Verdict.PASSED, results=(result,)) for name in ("a b.py", "c.py")]
    places = [each["locations"][0]["physicalLocation"]["artifactLocation"] for each in reports.folded(outcomes)]
    assert [place["uri"] for place in places] == ["a%20b.py", "c.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing", "missing: no such file or folder"),
        ("notes", "notes has no program"),
        ("notes/read.txt", "is no source file"),
        ("test_it.py", "Run it with pytest"),
        ("small --chip Ascend910B11", "Did you mean Ascend910B1?"),
        ("small --junit missing/junit.xml", "cannot write missing/junit.xml"),
        ("small --ray local", "takes the HOST:PORT"),
        ("small --ray 127.0.0.1:{port}", "no Ray cluster answers"),
        ("large --ray 127.0.0.1:{port}", "at most 64 MiB in 10000 files, and large/weights goes past that"),
    ],
)
def test_refusals(arguments, message, tmp_path, monkeypatch, capsys):
    files = {"notes/read.txt": "", "test_it.py": "def test_it(): ...", "small/a.py": "", "large/a.py": "pass"}
    suites.write(tmp_path, files | {"large/weights": ""})
    os.truncate(tmp_path / "large/weights", parcel.MAX_BYTES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its handlers
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert cli.main(["test", *arguments.format(port=deaf.getsockname()[1]).split()]) == 2
    assert message in capsys.readouterr().err
