"""Fixes for programs that reach the card through a framework, and so have no use for the names of C functions."""

from foothill.findings import rules
from foothill.findings.site import Dialect

_PYTORCH = {
    rules.STREAM_RACE: (
        "if both lines use the same tensor, call later_stream.wait_stream(earlier_stream) between them, or wait() on a "
        "collective's handle. If not, a freed tensor's memory was reused: call tensor.record_stream(earlier_stream) "
        "before you drop it"
    ),
    rules.HOST_RACE: (
        "after a copy with non_blocking=True, call synchronize() on its stream, or on an event after it, before "
        "the host touches the CPU tensor"
    ),
    rules.HOST_DEVICE_ACCESS: "a data_ptr() of the NPU is no host address: move the tensor with .cpu() or .npu() first",
    rules.UNINITIALIZED: "torch.empty does not clear its memory: fill the tensor first, or use torch.zeros",
    rules.USE_AFTER_FREE: "keep a reference to each tensor that a captured graph uses, for as long as it is replayed",
    rules.CAPTURE_UNSAFE: (
        "inside torch.npu.graph nothing may wait for the device: move .item(), .cpu(), printing, blocking copies and "
        "operators whose shape depends on the data out of it"
    ),
    rules.CAPTURE_UNJOINED: "before the capture ends, make its stream call wait_stream on each stream that it forked",
}
_PYTHON_API = {
    rules.STREAM_RACE: "call later_stream.wait(earlier_stream) between the two, or synchronize the earlier stream",
    rules.UNINITIALIZED: "card.empty does not clear its memory: write the array first, or use card.zeros",
    rules.CAPTURE_UNSAFE: "within card.capture() nothing may wait for the card: move numpy() and assignments out of it",
    rules.CAPTURE_UNJOINED: "enter each body of a conditional, and wait for each stream that the capture forked",
}
HELP = {Dialect.C: {}, Dialect.PYTORCH: _PYTORCH, Dialect.PYTHON_API: _PYTHON_API, Dialect.PYASC: {}}
