"""aclnnSleep."""

import time

from foothill.operators.operands import require
from foothill.operators.operator import Compute, Ints, operator

_HERTZ = 1.65e9  # of Ascend 950, the only chip for which the vendor has aclnnSleep
_LONGEST_SLEEP_SECONDS = 18 * 60  # then a card's task times out


@operator("Sleep", "sleep", (), generated=True)
def sleep(cycles: Ints) -> Compute:
    """Keeps its stream busy."""
    require(len(cycles) == 1 and cycles[0] > 0, f"`cycles` is {list(cycles)}, but must be one positive number")
    seconds = cycles[0] / _HERTZ
    require(seconds <= _LONGEST_SLEEP_SECONDS, f"`cycles` is {cycles[0]}, which is longer than a task may run")
    return lambda: time.sleep(seconds)
