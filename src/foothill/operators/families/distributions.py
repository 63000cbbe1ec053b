"""Tensors of random numbers."""

import math

import numpy as np

from foothill.operators.datatype import BOOLEAN, DOUBLE, FLOATS, NUMBERS, REALS, Category, DataType, spelled
from foothill.operators.descriptors import Array, numpy_type
from foothill.operators.families.seeds import Seed, require_probability, seeded
from foothill.operators.inference import broadcast, require_broadcasts_to
from foothill.operators.operands import Input, Number, Output, cast, require
from foothill.operators.operator import Compute, Float32, Uint64, operator

_FRACTIONAL = FLOATS | DOUBLE
_PLAIN = REALS | BOOLEAN
_DIGITS = {DataType.BF16: 8, DataType.FLOAT16: 11, DataType.FLOAT: 24, DataType.DOUBLE: 53}
_DIGITS |= {DataType.COMPLEX64: 24, DataType.COMPLEX128: 53, DataType.BOOL: 1}
_MAX_CATEGORIES = 2**24


def _below(values: Array, low: float, high: float, dtype: DataType) -> Array:
    """Rounded to `dtype`, which must not take them to the open end of their range."""
    rounded = cast(np.asarray(values), dtype)
    return np.where(rounded.real.astype(np.float64) >= high, cast(np.asarray(low), dtype), rounded)


@seeded("InplaceUniform", "uniform", REALS, other_dtypes={"selfRef": REALS}, word=Uint64, from_tensors=True)
def uniform(self_ref: Output, from_: float, to: float, seed: Seed) -> Compute:
    require(from_ <= to, f"`from` is {from_}, but must be at most `to`, which is {to}")

    def compute() -> None:
        values = from_ + seed.generator().random(self_ref.shape) * (to - from_)
        self_ref.set(_below(values, from_, to, self_ref.dtype))

    return compute


@seeded("InplaceRandom", "random", NUMBERS, other_dtypes={"selfRef": NUMBERS}, from_tensors=True)
def integers(self_ref: Output, from_: int, to: int, seed: Seed) -> Compute:
    require(from_ < to, f"`from` is {from_}, but must be less than `to`, which is {to}")

    def compute() -> None:
        values = seed.generator().integers(from_, to, self_ref.shape)
        rounds = self_ref.dtype.category >= Category.FLOAT
        self_ref.set(_below(values, from_, to, self_ref.dtype) if rounds else values)

    return compute


@seeded("InplaceRandomWithoutFromTo", "random", NUMBERS, other_dtypes={"selfRef": NUMBERS}, from_tensors=True)
def any_integers(self_ref: Output, seed: Seed) -> Compute:
    """From 0 to where the type starts to skip integers."""
    dtype = self_ref.dtype
    most = 1 if dtype is DataType.BOOL else 2 ** _DIGITS[dtype] if dtype in _DIGITS else np.iinfo(numpy_type(dtype)).max
    return lambda: self_ref.set(seed.generator().integers(0, most, self_ref.shape, endpoint=True))


@seeded("Randperm", "randperm", REALS, other_dtypes={"out": REALS}, scratch=True)
def permutation(n: int, seed: Seed, out: Output) -> Compute:
    require(n >= 0, f"`n` is {n}, but must not be negative")
    out.expect([n])
    return lambda: out.set(seed.generator().permutation(n))


def _normal(mean: Input | float, std: Input | float, seed: Seed, out: Output) -> Compute:
    require(isinstance(std, Input) or std >= 0, f"`std` is {std}, but must not be negative")
    if tensors := [each for each in (mean, std) if isinstance(each, Input)]:
        out.expect(broadcast(*tensors))

    def compute() -> None:
        centre, spread = (each.values if isinstance(each, Input) else each for each in (mean, std))
        out.set(centre + spread * seed.generator().standard_normal(out.shape))

    return compute


@seeded("InplaceNormal", "normal", _PLAIN, other_dtypes={"selfRef": _PLAIN}, from_tensors=True)
def normal(self_ref: Output, mean: Float32, std: Float32, seed: Seed) -> Compute:
    return _normal(mean, std, seed, self_ref)


@seeded("NormalFloatFloat", "normal_out", _FRACTIONAL, other_dtypes={"out": _FRACTIONAL})
def normal_float_float(mean: Float32, std: Float32, seed: Seed, out: Output) -> Compute:
    return _normal(mean, std, seed, out)


@seeded("NormalFloatTensor", "normal_out", _FRACTIONAL, other_dtypes={"out": _FRACTIONAL}, scratch=True)
def normal_float_tensor(mean: Float32, std: Input, seed: Seed, out: Output) -> Compute:
    return _normal(mean, std, seed, out)


@seeded("NormalTensorFloat", "normal_out", _FRACTIONAL, other_dtypes={"out": _FRACTIONAL}, scratch=True)
def normal_tensor_float(mean: Input, std: Float32, seed: Seed, out: Output) -> Compute:
    return _normal(mean, std, seed, out)


@seeded("NormalTensorTensor", "normal_out", _FRACTIONAL, other_dtypes={"out": _FRACTIONAL}, scratch=True)
def normal_tensor_tensor(mean: Input, std: Input, seed: Seed, out: Output) -> Compute:
    return _normal(mean, std, seed, out)


@seeded("SimThreadExponential", "sim_thread_exponential", FLOATS, other_dtypes={"selfRef": FLOATS}, generated=True)
def exponential(self_ref: Output, count: int, lambda_: float, seed: Seed) -> Compute:
    require(lambda_ > 0, f"`lambda` is {lambda_}, but must be positive")
    require(count == self_ref.size, f"`count` is {count}, but {self_ref} has {self_ref.size} elements")
    return lambda: self_ref.set(seed.generator().standard_exponential(self_ref.shape) / lambda_)


@operator("StatelessExponentialTensor", "stateless_exponential", {DataType.INT64}, other_dtypes={"self": FLOATS})
def exponential_from_tensors(
    self: Output, seed_tensor: Input, offset_tensor: Input, offset: int, lambd: float
) -> Compute:
    return exponential(self, self.size, lambd, Seed(seed_tensor, offset_tensor, offset))


@seeded("Bernoulli", "bernoulli", _PLAIN, in_place=True, scratch=True)
def bernoulli(self: Input, prob: Number, seed: Seed, out: Output) -> Compute:
    require(prob.dtype in _FRACTIONAL, f"{prob} is {spelled(prob.dtype)}, but must be of a floating type")
    require_probability("prob", prob.value)
    out.expect(self.shape, self.dtype)
    self.leave_alone()
    return lambda: out.set(seed.generator().random(out.shape) < prob.value)


@seeded("BernoulliTensor", "bernoulli", _PLAIN, other_dtypes={"prob": _FRACTIONAL}, in_place=True, scratch=True)
def bernoulli_tensor(self: Input, prob: Input, seed: Seed, out: Output) -> Compute:
    require_broadcasts_to(prob, self.shape)
    out.expect(self.shape, self.dtype)
    self.leave_alone()
    return lambda: out.set(seed.generator().random(out.shape) < prob.values)


@seeded("Multinomial", "multinomial", _FRACTIONAL, from_tensors=True, scratch=True)
def multinomial(self: Input, numsamples: int, replacement: bool, seed: Seed, out: Output) -> Compute:
    self.require_rank(1, 2)
    *batch, categories = self.shape
    require(
        0 < categories <= _MAX_CATEGORIES, f"{self} has {categories} categories, but may have 1 to {_MAX_CATEGORIES}"
    )
    require(numsamples > 0, f"`numsamples` is {numsamples}, but must be positive")
    message = f"`numsamples` is {numsamples}, but {self} has only {categories} categories to draw without replacement"
    require(replacement or numsamples <= categories, message)
    out.expect((*batch, numsamples), DataType.INT64)

    def compute() -> None:
        generator, weights = seed.generator(), self.values.astype(np.float64).reshape(math.prod(batch), categories)
        if replacement:
            drawn = [
                np.searchsorted(row[:-1], generator.random(numsamples) * row[-1], "right") for row in weights.cumsum(1)
            ]
        else:  # the first to arrive, in a race with the weights as rates
            drawn = list(np.argsort(generator.standard_exponential(weights.shape) / weights)[:, :numsamples])
        out.set(np.reshape(drawn, out.shape))

    return compute
