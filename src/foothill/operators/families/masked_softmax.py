"""The softmax of attention scores, with their scaling and their mask."""

import numpy as np

from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families import attention
from foothill.operators.families.layer_checks import require_alike
from foothill.operators.inference import require_broadcasts_to
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

_MASKED_SCORE = np.float32(-10000)  # finite, so a row that is masked whole gets equal weights
_DTYPES = {"mask": [DataType.BOOL]}


def _check(scores: Input, mask: Input, fixed_triu_mask: bool) -> None:
    require(not fixed_triu_mask, "`fixedTriuMask` is reserved, and must be false")
    scores.require_rank(4)
    mask.require_shape((*mask.shape[:2], *scores.shape[2:]))
    require_broadcasts_to(mask, scores.shape)


@operator("ScaledMaskedSoftmax", "scaled_masked_softmax", FLOATS, other_dtypes=_DTYPES)
def scaled_masked_softmax(x: Input, mask: Input, scale: float, fixed_triu_mask: bool, y: Output) -> Compute:
    _check(x, mask, fixed_triu_mask)
    require_alike(x, y)

    def compute() -> None:
        weights, _, total = attention.softmax_terms(np.where(mask.array, _MASKED_SCORE, x.values * scale), None)
        y.set(weights / total)

    return compute


@operator("ScaledMaskedSoftmaxBackward", "scaled_masked_softmax_backward", FLOATS, other_dtypes=_DTYPES)
def scaled_masked_softmax_backward(
    grad_output: Input, y: Input, mask: Input, scale: float, fixed_triu_mask: bool, out: Output
) -> Compute:
    _check(y, mask, fixed_triu_mask)
    require_alike(y, grad_output, out)

    def compute() -> None:
        weighted = grad_output.values * y.values
        out.set(np.where(mask.array, 0, (weighted - weighted.sum(-1, keepdims=True) * y.values) * scale))

    return compute
