"""Seeded operators. Their numbers follow from the seed and the offset alone, but are not those of a card."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from foothill.operators.datatype import DataType
from foothill.operators.operands import Input, require
from foothill.operators.operator import Compute, DataTypes, Plan, operator

Generator: TypeAlias = "np.random.Generator"  # quoted, because naming it would load the module
_WORDS = (DataType.INT64, DataType.UINT64)


class Seed:
    """Stands for `seed, offset` among an operator's parameters, or for `seedTensor, offsetTensor, offset`."""

    def __init__(self, seed: int | Input, *offsets: int | Input) -> None:
        self._words = seed, *offsets
        for each in self._words:
            require(not isinstance(each, Input) or each.size, f"{each} is empty")

    def generator(self) -> Generator:
        seed, *offsets = (int(each.array.flat[0]) if isinstance(each, Input) else each for each in self._words)
        # Frameworks advance the offset by a few steps per call, however large. So each one gets a stream of its own.
        return np.random.Generator(np.random.Philox(key=seed % 2**64, counter=sum(offsets) % 2**64 << 128))


def seeded(
    name: str, header: str, dtypes: DataTypes, *, from_tensors: bool = False, word: object = int, **options: Any
) -> Callable[[Plan], Plan]:
    """Like `operator`, for a function with a parameter `seed: Seed`.

    from_tensors: it has a variant, with `Tensor` at the end of its name, that reads its seed when it runs.
    word: the annotation of the seed and the offset.
    """

    def declare(plan: Plan) -> Plan:
        operator(name, header, dtypes, **options)(_spelled_out(plan, seed=word, offset=word))
        if from_tensors:
            variant = _spelled_out(plan, seed_tensor=Input, offset_tensor=Input, offset=word)
            other_dtypes = options.get("other_dtypes", {}) | dict.fromkeys(("seedTensor", "offsetTensor"), _WORDS)
            operator(f"{name}Tensor", header, dtypes, **options | {"other_dtypes": other_dtypes})(variant)
        return plan

    return declare


def _spelled_out(plan: Callable[..., Compute], **words: object) -> Callable[..., Compute]:
    declared = inspect.signature(plan).parameters
    parameters, start = list(declared.values()), list(declared).index("seed")
    parameters[start : start + 1] = [declared["seed"].replace(name=key, annotation=kind) for key, kind in words.items()]
    end = start + len(words)

    def variant(*arguments: Any) -> Compute:
        return plan(*arguments[:start], Seed(*arguments[start:end]), *arguments[end:])

    variant.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return variant


def require_probability(name: str, probability: float) -> None:
    require(0 <= probability <= 1, f"`{name}` is {probability}, but must be from 0 to 1")
