"""The pytest plugin, in projects of their own."""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import FOOTHILL, ROOT, execute

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--junitxml=results.xml"]


def outcomes(directory):
    """By the test's name: how it ended, and the text of that."""
    cases = ElementTree.parse(directory / "results.xml").iter("testcase")
    return {case.get("name"): (case[0].tag, case[0].text) if len(case) else ("passed", "") for case in cases}


def verdicts(directory):
    return {name: verdict for name, (verdict, _) in outcomes(directory).items()}


def test_the_example_finds_its_tail_bug_on_each_chip(sdk, tmp_path):
    shutil.copytree(ROOT / "examples/pytest_project", tmp_path, dirs_exist_ok=True)
    done = execute([*PYTEST, "--chip", "ascend910b4", "--chip=Ascend910B1", "-n", "2"], cwd=tmp_path)
    tests = "test_every_length", "test_the_sweep_finds_the_planted_bug"
    assert verdicts(tmp_path) == {f"{test}[Ascend910B{n}]": "passed" for test in tests for n in (1, 4)}, done.stdout


WITH_THE_FIXTURE = f"""
import pytest

@pytest.fixture(scope="module")
def store(card):
    return card.compile({str(Path(__file__).with_name("kernels.asc"))!r})["Store"][1]

def test_unsynchronized_fault(card, store): store(card.zeros(1, "i8"), 99)
def test_innocent(card, store):
    store(x := card.zeros(1, "i8"), 0)
    assert x.numpy() == 1 and card.findings == []
def test_other_failure(card, store):
    store(None, 0)
    assert 1 == 2
@pytest.mark.expect_finding("out-of-bounds")
def test_expected(card, store): store(None, 0)
@pytest.mark.expect_finding("uninitialized")
def test_expected_warning(card): card.empty(1).numpy()
@pytest.mark.expect_finding("pipe-race")
def test_not_found(): pass
@pytest.mark.expect_finding("pipe_race")
def test_misspelled(): pass
"""


def test_the_fixtures_findings_fail_their_own_test(sdk, tmp_path):
    (tmp_path / "test_it.py").write_text(WITH_THE_FIXTURE)
    done = execute([*PYTEST, "-W", "error"], cwd=tmp_path)
    failures = {name: text for name, (verdict, text) in outcomes(tmp_path).items() if verdict != "passed"}
    assert failures.keys() == {"test_unsynchronized_fault", "test_other_failure", "test_not_found", "test_misspelled"}
    assert "error[out-of-bounds]" in failures["test_unsynchronized_fault"]
    assert "1 == 2" in failures["test_other_failure"] and "null pointer" in failures["test_other_failure"]
    assert "did not find pipe-race" in failures["test_not_found"]
    assert "pipe-race" in failures["test_misspelled"]
    assert "3 passed" in done.stdout


UNDER_FOOTHILL_RUN = """
import acl, ctypes, multiprocessing, pytest

def race():
    acl.rt.set_device(0)
    memory, _ = acl.rt.malloc(64, 0)
    for _ in range(2):
        acl.rt.memset_async(memory, 64, 0, 64, acl.rt.create_stream()[0])

def in_a_child():
    child = multiprocessing.get_context("fork").Process(target=lambda: (race(), acl.rt.synchronize_device()))
    child.start(), child.join()

@pytest.mark.parametrize("faulty", [race, race, in_a_child], ids=["first", "again", "child"])
def test_faulty(faulty): faulty()
@pytest.mark.parametrize("n", range(6))
def test_innocent(n): assert acl.rt.set_device(0) == acl.rt.synchronize_device() == 0
@pytest.mark.expect_finding("stream-race")
def test_expected(): race()
@pytest.mark.xfail(strict=True)
def test_known(): race()
"""


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_runs_findings_fail_their_own_test(run, tmp_path, workers):
    (tmp_path / "test_it.py").write_text(UNDER_FOOTHILL_RUN)
    done = run(*PYTEST, "-n", workers)
    failed = {name for name, verdict in verdicts(tmp_path).items() if verdict in ("failure", "error")}
    assert failed == {"test_faulty[first]", "test_faulty[again]", "test_faulty[child]"}
    assert (done.status, set(done.rules)) == (66, {"stream-race"})
    assert "error[" not in done.stderr


def test_expected_findings_do_not_fail_the_run(run, tmp_path):
    (tmp_path / "test_it.py").write_text(UNDER_FOOTHILL_RUN)
    done = run(*PYTEST, "-k", "not test_faulty")
    assert (done.status, done.stderr) == (0, "")


def test_a_crash_loses_no_finding(sdk, tmp_path):
    crash = "def test_crash(): race(); ctypes.memset(acl.rt.malloc(64, 0)[0], 0, 8)"
    (tmp_path / "test_it.py").write_text(UNDER_FOOTHILL_RUN + crash)
    done = execute([*FOOTHILL, "run", *PYTEST, "-k", "test_crash"], cwd=tmp_path)
    assert done.returncode == 66
    assert "error[host-device-access]" in done.stderr


def test_a_project_without_foothill_pays_nothing_and_keeps_its_option(tmp_path):
    (tmp_path / "conftest.py").write_text("def pytest_addoption(parser): parser.addoption('--chip')")
    (tmp_path / "test_it.py").write_text("""
import sys
def test_it(request):
    assert request.config.option.chip == "theirs"
    assert {name for name in sys.modules if name.startswith("foothill")} == {"foothill", "foothill.pytest_plugin"}
""")
    done = execute([*PYTEST, "--chip", "theirs"], cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_unknown_chip_is_a_usage_error(tmp_path):
    done = execute([*PYTEST, "--chip", "Ascend910"], cwd=tmp_path)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "Did you mean Ascend910B" in done.stderr
