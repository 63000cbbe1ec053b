"""Whole programs from their start to their exit, and what Foothill lacks."""

import re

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
