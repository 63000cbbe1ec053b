"""A user's kernel, which a library launches on torch-npu's stream and tensors."""

import ctypes
from pathlib import Path

import pytest
import torch
from support import execute

FOLDER = Path(__file__).with_name("extension")


def build(sdk, folder, *options):
    command = [sdk.root / "bin/bisheng", "-shared", FOLDER / "scale.asc", f"-I{FOLDER}/torch/include", *options]
    done = execute([*command, "-flto", "--gcc-toolchain=/usr", "-o", folder / "scale.so"])
    assert (done.returncode, done.stderr) == (0, "")
    return folder / "scale.so"


@pytest.fixture(scope="module")
def library(sdk, tmp_path_factory):
    return build(sdk, tmp_path_factory.mktemp("extension"))


def negate_twice(library, x):
    words = x.data_ptr(), x.numel(), torch.npu.current_stream().npu_stream
    ctypes.CDLL(library).negate_twice(*map(ctypes.c_uint64, words))  # the call


def among_operators_and_in_a_graph(library):
    values = torch.randn(300)
    x = values.npu() + 1
    negate_twice(library, x)
    assert torch.equal((x + 1).cpu(), (values + 1) * -2 + 1)
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        y = x * 3
        negate_twice(library, y)
    for values in torch.randn(2, 300):
        x.copy_(values)
        graph.replay()
        assert torch.equal(y.cpu(), values * 3 * -2)


def on_an_empty_tensor(library):
    negate_twice(library, torch.empty(8, device="npu"))


def on_another_stream(library):
    x = torch.ones(8, device="npu")
    with torch.npu.stream(torch.npu.Stream()):
        negate_twice(library, x)
    torch.npu.synchronize()


def findings_of(zygote, folder, script, library):
    job = {"arguments": {"library": str(library)}, "ranks": 0, "variables": {}, "directory": folder}
    failures, findings = zygote(path=__file__, name=script.__name__, **job)
    assert not failures, (folder / "output").read_text()
    return findings


def comments(*labels):
    return [label.location.text.rpartition(" the ")[2] for label in labels]


def test_a_kernel_among_operators_and_in_a_graph(zygote, tmp_path, library):
    assert findings_of(zygote, tmp_path, among_operators_and_in_a_graph, library) == []


def test_a_kernel_that_needs_the_frameworks_headers(zygote, sdk, tmp_path):
    library = build(sdk, tmp_path, "-DKERNEL_NEEDS_TORCH")
    assert findings_of(zygote, tmp_path, among_operators_and_in_a_graph, library) == []


def test_a_finding_shows_the_kernels_line_and_the_python_line(zygote, tmp_path, library):
    (finding,) = findings_of(zygote, tmp_path, on_an_empty_tensor, library)
    assert finding.rule.id == "uninitialized"
    assert comments(finding.primary, *finding.mentions) == ["access", "launch", "call"]


@pytest.mark.parametrize("stripped", [False, True], ids=["with debug information", "stripped, as by pybind11"])
def test_a_race_shows_the_python_line(zygote, tmp_path, library, stripped):
    if stripped:
        execute(["strip", library, "-o", library := tmp_path / "stripped.so"], check=True)
    finding, *_ = findings_of(zygote, tmp_path, on_another_stream, library)
    assert finding.rule.id == "stream-race"
    assert comments(finding.primary, *finding.mentions) == ["launch", "call"][stripped:]
