"""The test functions of this folder run in processes of their own, on the stock torch-npu wheel.

They take no fixtures. A test must have no findings, unless its parameter `faulty` is true: then it must have exactly
those that comments mark in its body, such as `# error: stream-race`, and they must show each line marked `# party`.

`@pytest.mark.npu(ranks=2, NAME="value")` runs a test in several processes, each with its own device, in one process
group, and with further environment variables.
"""

import importlib.util
import inspect
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import clean_environment, new_findings

from foothill.card import process as card_process
from foothill.card.settings import Settings

DEVICES = 4


def pytest_runtest_setup(item):
    if torch.version.cuda or torch.version.hip:
        pytest.skip(f"torch-npu needs the CPU build of PyTorch, and this is {torch.__version__}")
    if not importlib.util.find_spec("torch_npu"):
        pytest.skip("torch-npu is not installed")


@pytest.fixture(scope="session")
def zygote(sdk):
    """Importing PyTorch takes far longer than a test does, so one process does it, and forks for each."""
    with card_process.running(sdk, Settings.resolve({}, devices=str(DEVICES))) as card:
        environment = sdk.environment(clean_environment(FOOTHILL_CARD=str(card.socket)))
        command = [sys.executable, Path(__file__).with_name("zygote.py")]
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

            def run(**job):
                findings = new_findings(card)
                pickle.dump(job, process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout), findings()

            yield run


@pytest.fixture(autouse=True)
def _on_the_npu(request):
    if {"run", "zygote"}.isdisjoint(request.fixturenames):  # other tests start their programs themselves
        request.node.on_the_npu = request.getfixturevalue("zygote"), request.getfixturevalue("tmp_path")


def pytest_pyfunc_call(pyfuncitem):
    if not hasattr(pyfuncitem, "on_the_npu"):
        return None
    run, directory = pyfuncitem.on_the_npu
    function, arguments = pyfuncitem.function, getattr(getattr(pyfuncitem, "callspec", None), "params", {})
    variables = dict(next(pyfuncitem.iter_markers("npu"), pytest.mark.npu.mark).kwargs)
    failures, findings = run(
        path=os.fspath(pyfuncitem.path),
        name=function.__name__,
        arguments=arguments,
        ranks=variables.pop("ranks", 0),
        variables=variables,
        directory=directory,
    )
    if failures:
        pytest.fail("\n".join([*failures, (directory / "output").read_text()]), pytrace=False)
    expected, parties = _marks(function) if arguments.get("faulty") else (set(), set())
    found = {(*_place(each.primary), each.level.value, each.rule.id) for each in findings}
    assert found == expected, [each.title for each in findings]
    assert parties <= {_place(label) for each in findings for label in (*each.related, *each.mentions)}
    return True


def _place(label):
    return label.location.path, label.location.line


def _marks(function):
    lines, first = inspect.getsourcelines(function)
    comments = [((inspect.getfile(function), at), line.partition("  # ")[2]) for at, line in enumerate(lines, first)]
    marked = {(*at, *mark) for at, text in comments for mark in re.findall(r"(error|warning): ([a-z-]+)", text)}
    assert marked, "a faulty twin must mark its finding"
    return marked, {at for at, text in comments if "party" in text}
