"""The dynamic loss scale of training in mixed precision."""

import numpy as np

from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families.elementwise import require_alike, rounded
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

_COUNTER = {DataType.INT32}


@operator(
    "AmpUpdateScale",
    "amp_update_scale",
    FLOATS,
    other_dtypes={"growthTracker": _COUNTER, "updatedGrowthTracker": _COUNTER},
    generated=True,
)
def update_loss_scale(
    current_scale: Input,
    growth_tracker: Input,
    found_inf: Input,
    growth_factor: float,
    backoff_factor: float,
    growth_interval: int,
    updated_scale: Output,
    updated_growth_tracker: Output,
) -> Compute:
    require_alike(current_scale, found_inf, updated_scale)
    for each in current_scale, growth_tracker, found_inf, updated_scale, updated_growth_tracker:
        require(each.size == 1, f"{each} has {each.size} elements, but must have 1")
    require(growth_interval >= 1, f"`growthInterval` is {growth_interval}, but must be at least 1")

    def compute() -> None:
        scale, steps = current_scale.values.reshape(()), growth_tracker.array.item() + 1
        if found_inf.values.item():
            scale, steps = scale * backoff_factor, 0
        elif steps == growth_interval:
            grown = rounded(scale * growth_factor, current_scale.dtype)
            scale, steps = np.where(np.isfinite(grown), grown, scale), 0
        updated_scale.set(scale)
        updated_growth_tracker.set(steps)

    return compute
