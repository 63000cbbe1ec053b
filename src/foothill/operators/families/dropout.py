"""Dropout. A mask has one bit for each element, lowest bit first, and a set bit keeps its element."""

import math

import numpy as np

from foothill.operators.datatype import FLOATS, INDICES, DataType, spelled
from foothill.operators.descriptors import Array
from foothill.operators.families.seeds import Seed, require_probability, seeded
from foothill.operators.operands import Input, Operand, Output, require
from foothill.operators.operator import Compute, Ints, operator
from foothill.rounding import round_up

_BLOCK_BITS = 128
_MASKLESS = (0, 1)  # the scales at which no element is kept, or all are
_BYTES = {"mask": [DataType.UINT8]}


def _check_mask(mask: Operand, elements: int) -> None:
    size = round_up(elements, _BLOCK_BITS) // 8
    mask.require_dtype(DataType.UINT8)
    message = f"{mask} has {mask.size} bytes, but must have {size} for {elements} elements"
    require(mask.size == size, message, f"a mask has a bit for each element, in whole blocks of {_BLOCK_BITS} bits")


def _scale(probability: float) -> float:
    return 0 if probability == 1 else 1 / (1 - probability)


def _draw(seed: Seed, probability: float, mask: Output) -> None:
    kept = seed.generator().random(mask.size * 8, np.float32) >= probability
    mask.set(np.packbits(kept, bitorder="little").reshape(mask.shape))


def _masked(source: Input, mask: Operand, scale: float) -> Array:
    if scale in _MASKLESS:
        return source.values if scale else np.zeros(source.shape, np.float32)
    kept = np.unpackbits(mask.array.ravel(), count=source.size, bitorder="little").reshape(source.shape)
    return np.where(kept, source.values * scale, 0)


@seeded("DropoutGenMask", "dropout_gen_mask", FLOATS)
def generate_mask(shape: Ints, prob: float, seed: Seed, out: Output) -> Compute:
    require_probability("prob", prob)
    require(min(shape, default=0) >= 0, f"`shape` is {list(shape)}, but no axis may be negative")
    _check_mask(out, math.prod(shape))
    return lambda: _draw(seed, prob, out)


@seeded("DropoutGenMaskV2", "dropout_gen_mask", FLOATS, from_tensors=True)
def generate_mask_v2(shape: Ints, prob: float, seed: Seed, prob_data_type: DataType, out: Output) -> Compute:
    require(
        prob_data_type in FLOATS, f"`probDataType` is {spelled(prob_data_type)}, but must be a float of 16 or 32 bits"
    )
    return generate_mask(shape, prob, seed, out)


@operator("DropoutV3Grad", "dropout_v3_grad", FLOATS, other_dtypes=_BYTES)
@operator("DropoutBackward", "dropout_backward", FLOATS, other_dtypes=_BYTES)
def dropout_backward(grad_output: Input, mask: Input, scale: float, out: Output) -> Compute:
    require(scale == 0 or scale >= 1, f"`scale` is {scale}, but must be 0 or at least 1")
    _check_mask(mask, grad_output.size)
    out.expect(grad_output.shape, cast_from=grad_output.dtype)
    if scale in _MASKLESS:
        mask.leave_alone()
    return lambda: out.set(_masked(grad_output, mask, scale))


@operator("DropoutDoMask", "dropout_do_mask", FLOATS, other_dtypes=_BYTES)
def apply_mask(self: Input, mask: Input, prob: float, out: Output) -> Compute:
    require_probability("prob", prob)
    return dropout_backward(self, mask, _scale(prob), out)


@seeded("Dropout", "dropout", FLOATS)
def dropout(input: Input, p: float, train: bool, seed: Seed, out: Output, mask_out: Output) -> Compute:
    require_probability("p", p)
    _check_mask(mask_out, input.size)
    out.expect(input.shape, cast_from=input.dtype)
    scale = _scale(p) if train else 1
    if scale in _MASKLESS:
        mask_out.leave_alone()

    def compute() -> None:
        if scale not in _MASKLESS:
            _draw(seed, p, mask_out)
        out.set(_masked(input, mask_out, scale))

    return compute


@seeded("DropoutV3", "dropout_v3", FLOATS, from_tensors=True, other_dtypes={"optionalNoiseShape": INDICES})
def dropout_v3(
    input: Input, optional_noise_shape: Input | None, p: float, seed: Seed, out: Output, mask_out: Output
) -> Compute:
    require(optional_noise_shape is None, "`optionalNoiseShape` is reserved, and must be NULL")
    return dropout(input, p, True, seed, out, mask_out)
