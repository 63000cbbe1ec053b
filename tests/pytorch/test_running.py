"""Whole programs from their start to their exit, and what Foothill lacks."""

import re
import sys

import pytest
import torch
from support import ROOT


@pytest.mark.parametrize("mode", ["0", "1", "2"])
def test_the_example_trains_and_exits_in_each_queue_mode(run, mode):
    done = run(ROOT / "examples/train.py", env={"TASK_QUEUE_ENABLE": mode})
    assert (done.status, done.results) == (0, [])
    assert int(re.fullmatch(r"Ascend910B1: (\d+) of 256 .*\n", done.stdout)[1]) > 230


@pytest.mark.parametrize("faulty", [True])
def test_an_operator_that_is_not_built_is_named(faulty):
    x = torch.ones(64, 64, device="npu", dtype=torch.half)
    with pytest.raises(RuntimeError, match="does not support aclnnNsaCompress"):
        torch.ops.npu.npu_nsa_compress(x.view(64, 1, 64), x[:16, :1], 16, 16, actual_seq_len=[64])  # error: unsupported


@pytest.mark.parametrize("faulty", [True, False])
def test_the_legacy_path_is_refused_by_name(faulty):
    torch.npu.set_compile_mode(jit_compile=faulty)
    x = torch.ones(4).npu()
    try:
        assert (x * x).tolist() == [1] * 4  # error: unsupported
    except RuntimeError as error:
        assert faulty and re.search(r"single operator Mul\b.*jit_compile=False", str(error), re.DOTALL)


def test_under_pytest_a_finding_fails_its_own_test_alone(run, tmp_path):
    (tmp_path / "test_it.py").write_text("""
import torch
def test_unseen_fault(): torch.nn.Embedding(2, 2).npu()(torch.tensor([2]).npu())
def test_innocent(): assert torch.ones(2).npu().sum().item() == 2
def test_seen_fault(): torch.nn.Embedding(2, 2).npu()(torch.tensor([2]).npu()).cpu()
def test_innocent_too(): assert torch.ones(2).npu().sum().item() == 2
""")
    done = run(sys.executable, "-m", "pytest", "-v", "--tb=no")
    assert re.findall(r"::test_\w+ ([A-Z]+)", done.stdout) == ["FAILED", "PASSED", "FAILED", "PASSED"]
    assert done.rules == ["out-of-bounds"] * 2
