import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import suites
from support import clean_environment, line_of

pytest.importorskip("ray")

# On the node that will be killed it never ends. On the other it waits, or that one might take every job.
SCRIPT = """import os, time
with open({log!r}, "a") as log:
    print(os.environ["NODE"], os.environ["TMPDIR"], file=log)
while os.environ["NODE"] == "doomed" or "doomed" not in open({log!r}).read():
    time.sleep(0.1)
print(open("programs/data.txt").read(), os.environ["FOOTHILL_DEVICES"])
"""


@pytest.fixture
def cluster(sdk):
    with tempfile.TemporaryDirectory() as short:  # Ray's sockets need a short path
        environment = {"RAY_TMPDIR": short, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        command = [sys.executable, Path(__file__).with_name("two_nodes.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen(command, env=clean_environment(**environment), **pipes) as nodes:
            yield nodes, environment


def test_a_node_dies_and_no_result_is_lost_or_doubled(cluster, tmp_path):
    nodes, environment = cluster
    project, log = tmp_path / "my 项目", tmp_path / "starts"
    files = {f"programs/{name}.py": SCRIPT.format(log=str(log)) for name in "abc"}
    files |= {"programs/data.txt": "devices:", "programs/free.c": suites.DOUBLE_FREE}
    files |= {"common/twice.h": suites.DOUBLE_FREE_HEADER}
    files |= {"accepted.toml": 'version = 1\n[[suppress]]\npath = "common"\nreason = "on purpose"'}
    suites.write(project, files)
    suites.write(tmp_path, {"foothill.toml": 'chip = "Ascend910B4"\ndevices = 3'})
    log.touch()
    address = nodes.stdout.readline().strip()
    assert address.startswith("127.0.0.1:")

    environment |= {"FOOTHILL_SUPPRESSIONS": str(project / "accepted.toml")}
    suite = suites.start(project, "programs", "--ray", address, env=environment)
    try:
        suites.wait_until(lambda: "doomed" in log.read_text() or suite.poll() is not None)
        for folder in "programs", "common":  # so nothing can come through the file system
            shutil.rmtree(project / folder)
        for file in project / "accepted.toml", tmp_path / "foothill.toml":
            file.unlink()
        print("kill", file=nodes.stdin)
        output, _ = suite.communicate(timeout=120)
    finally:
        suite.kill()

    assert suite.returncode == 0, output
    names = "a.py", "b.py", "c.py", "free.c"
    assert suites.cases(project) == [("Ascend910B4", f"programs/{name}", "passed") for name in names]
    assert [output.count(f"programs/{name} on") for name in names] == [1, 1, 1, 1]
    assert (project / "junit.xml").read_text().count("devices: 3") == 3
    starts = sorted(line.split() for line in log.read_text().splitlines())
    assert [node for node, _ in starts] == ["doomed", "head", "head", "head"]

    run = suites.sarif_run(project)
    [result] = run["results"]
    [location] = result["locations"]
    assert (result["ruleId"], result["occurrenceCount"], line_of(location)) == ("invalid-handle", 1, 2)
    assert location["physicalLocation"]["artifactLocation"] == {"uri": "common/twice.h", "uriBaseId": "SRCROOT"}
    assert result["suppressions"] == [{"kind": "external", "justification": "on purpose"}]
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"] == f"{project.as_uri()}/"
    assert "mirror" not in output + str(run)

    lost_scratch = starts[0][1]
    suites.wait_until(lambda: not suites.processes_with(lost_scratch) and not Path(lost_scratch).exists(), 20)
