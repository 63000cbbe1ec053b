"""Checks of a gradient's size against its history, which are meant to detect faulty hardware.

The vendor's kernels are closed. The codes of the result are a guess from its manual, which only names the levels.
"""

from typing import Any

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families.layer_checks import require_size
from foothill.operators.operands import InOut, Input, Output, require
from foothill.operators.operator import Compute, Float32, Int32, Ints, operator

_NORMAL, _ERROR, _WARNING = range(3)
_ONLY_LOG = 1  # of `npuAsdDetect`
_OTHERS = {"stepRef": {DataType.INT64}, "result": {DataType.INT32}}


def _conclude(value: Any, exceeded: list[Any], detect: int, step: InOut, result: Output) -> None:
    """`exceeded` tells whether it passed the limits of an error and of a warning."""
    level = _ERROR if exceeded[0] or not np.isfinite(value) else _WARNING if exceeded[1] else _NORMAL
    if level == _ERROR and detect > _ONLY_LOG:
        raise unsupported(f"the recovery from a checkpoint that a silent check starts when `val` is {value}")
    result.set(level)
    step.set(step.array + 1)


@operator("SilentCheck", "silent_check", FLOATS, other_dtypes=_OTHERS | {"sfdaRef": {DataType.FLOAT}})
def by_jumps(
    val: Input,
    input_grad_ref: InOut,
    sfda_ref: InOut,
    step_ref: InOut,
    c_min_steps: Int32,
    c_thresh_l1: Float32,
    c_coeff_l1: Float32,
    c_thresh_l2: Float32,
    c_coeff_l2: Float32,
    npu_asd_detect: Int32,
    result: Output,
) -> Compute:
    """`sfdaRef` holds the last value, the least and the greatest. That a jump is relative to their span is a guess."""
    require_size(1, val, step_ref, result)
    sfda_ref.require_shape((3,))
    input_grad_ref.leave_alone()

    def compute() -> None:
        value, step, (last, least, most) = val.values.item(), step_ref.array.item(), sfda_ref.values
        jump = (value - last) / (most - least) if step >= c_min_steps and most > least else 0
        exceeded = [value > c_thresh_l1 or jump > c_coeff_l1, value > c_thresh_l2 or jump > c_coeff_l2]
        _conclude(value, exceeded, npu_asd_detect, step_ref, result)
        sfda_ref.set([value, min(least, value), max(most, value)] if step else value)

    return compute


@operator("SilentCheckV2", "silent_check_v2", FLOATS, other_dtypes=_OTHERS)
def by_average(
    val: Input,
    max: Input,
    avg_ref: InOut,
    input_grad_ref: InOut,
    step_ref: InOut,
    dst_size: Ints,
    dst_stride: Ints,
    dst_offset: Ints,
    c_thresh_l1: Float32,
    c_thresh_l2: Float32,
    beta1: Float32,
    npu_asd_detect: Int32,
    result: Output,
) -> Compute:
    """The moving average and its correction for bias are those of the same check in torch-npu's Python."""
    require_size(1, val, max, avg_ref, step_ref, result)
    require(c_thresh_l1 > c_thresh_l2, f"`cThreshL1` is {c_thresh_l1}, but must exceed `cThreshL2`, {c_thresh_l2}")
    require(0 <= beta1 < 1, f"`beta1` is {beta1}, but must be at least 0 and less than 1")
    max.leave_alone()
    input_grad_ref.leave_alone()

    def compute() -> None:
        value, step, average = val.values.item(), step_ref.array.item(), avg_ref.values.item()
        usual = average / (1 - beta1**step) if step > 0 else average
        _conclude(value, [value > usual * c_thresh_l1, value > usual * c_thresh_l2], npu_asd_detect, step_ref, result)
        avg_ref.set(beta1 * average + (1 - beta1) * value)

    return compute
