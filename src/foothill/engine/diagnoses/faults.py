"""Traps and crashes."""

import signal

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def trap(scene: Scene, assertion: str) -> Finding:
    return scene.finding(rules.KERNEL_FAULT, f"the assertion `{assertion}` fails" if assertion else "the kernel traps")


@diagnosis
def crash(scene: Scene, stack_overflow: int, signal_number: int) -> Finding:
    if stack_overflow:
        help = "keep large arrays in UB or GM, and avoid deep recursion"
        return scene.finding(rules.KERNEL_FAULT, "the kernel overflows its stack", help=help)
    cause = "an integer division by zero" if signal_number == signal.SIGFPE else signal.strsignal(signal_number)
    return scene.finding(rules.KERNEL_FAULT, f"the kernel crashes: {cause}")
