"""torch-npu under `foothill run --trace`."""

from traces import Trace

SCRIPT = """\
import torch, torch_npu
x = torch.ones(4, 4, device="npu")
with torch_npu.npu.mstx.annotate("forward", torch.npu.current_stream(), domain="model"):
    y = x @ x
y.cpu()
"""


def test_an_mstx_range_covers_its_operator(run, tmp_path):
    (tmp_path / "model.py").write_text(SCRIPT)
    done = run("--trace", "trace.json", "model.py")
    assert (done.status, done.rules) == (0, []), done.stderr
    trace = Trace(tmp_path / "trace.json")
    (product,) = (each for each in trace.slices if each.cat == "operator" and each.args["source"] == "model.py:4")
    (forward,) = (each for each in trace.named("forward") if each.group == product.group)
    assert forward.start < product.start < product.end < forward.end
    assert forward.track.endswith("model ranges")
