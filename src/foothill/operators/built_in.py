"""The arithmetic that a card's DMA engine and its random number unit do, without a kernel."""

from collections.abc import Callable

import numpy as np

from foothill import system
from foothill.checks.extent import Extent
from foothill.errors import AclError
from foothill.operators.datatype import Category, DataType
from foothill.operators.descriptors import Array, numpy_type
from foothill.rounding import pieces
from foothill.runtime.lane import Lane, Task
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Origin, checked
from foothill.status import Status

_REDUCTIONS: dict[str, np.ufunc] = {"SUM": np.add, "MAX": np.maximum, "MIN": np.minimum}
_CHUNK = 1 << 20  # numbers drawn in one step; a multiple of 8, for bit masks
_TRUNCATION = 2.0  # in standard deviations; a guess, after TensorFlow's operator

Draw = Callable[[np.random.Generator, int], Array]


def _array(extent: Extent, dtype: DataType) -> Array:
    return np.frombuffer(system.view(extent.start, extent.run), numpy_type(dtype))


class Reduce(Task):
    """Combines each element of the destination with one of the source."""

    def __init__(self, thread: Thread, destination: int, source: int, size: int, kind: str, dtype: DataType) -> None:
        self._source, self._destination = Extent(source, size), Extent(destination, size)
        reads = checked(thread, self._source, writes=False, operand="src")
        super().__init__(thread.site, [reads, checked(thread, self._destination, writes=True, operand="dst")])
        self._combine = _REDUCTIONS[kind]
        self._dtype = dtype

    def run(self, lane: Lane) -> None:
        target = _array(self._destination, self._dtype)
        with lane.scheduler.unlocked(), np.errstate(all="ignore"):
            self._combine(target, _array(self._source, self._dtype), out=target)
        lane.process.machine.memory.written.mark(self._destination)


class Random(Task):
    """The numbers follow from the seed and the counter alone, but are not those of a card."""

    def __init__(
        self,
        origin: Origin,
        address: int,
        count: int,
        dtype: DataType,
        function: str,
        stream: tuple[int, int],
        words: list[int],
    ) -> None:
        """`stream` is the seed and the counter, and `words` are the bits of the distribution's parameters."""
        parameters = np.array(words, f"u{dtype.size_bytes}").view(numpy_type(dtype))
        self._draw = _DISTRIBUTIONS[function](parameters, dtype)
        masks = function == "DROPOUT_BITMASK"
        self._extent = Extent(address, pieces(count, 8) if masks else count * dtype.size_bytes)
        super().__init__(origin.site, [checked(origin, self._extent, writes=True)])
        self._count = count
        self._seed, self._counter = stream

    def run(self, lane: Lane) -> None:
        generator = np.random.Generator(np.random.Philox(key=self._seed, counter=self._counter))
        address = self._extent.start
        with lane.scheduler.unlocked(), np.errstate(all="ignore"):
            for done in range(0, self._count, _CHUNK):
                data = self._draw(generator, min(_CHUNK, self._count - done)).tobytes()
                system.view(address, len(data))[:] = data
                address += len(data)
        lane.process.machine.memory.written.mark(self._extent)


def _dropout(parameters: Array, dtype: DataType) -> Draw:
    """A set bit keeps its element, and the lowest bit comes first. Both are guesses."""
    ratio = float(parameters[0])
    return lambda generator, count: np.packbits(generator.random(count) >= ratio, bitorder="little")


def _uniform(parameters: Array, dtype: DataType) -> Draw:
    low, high = parameters
    if not low <= high:
        raise AclError(Status.RT_PARAM_INVALID, f"`min` is {low}, and `max` is {high}")
    if low == high:
        return lambda generator, count: np.full(count, low)
    if dtype.category is Category.INTEGER:
        return lambda generator, count: generator.integers(low, high, count, parameters.dtype)

    def draw(generator: np.random.Generator, count: int) -> Array:
        values = (float(low) + generator.random(count) * (float(high) - float(low))).astype(parameters.dtype)
        values[values >= high] = low  # rounding must not reach the open end
        return values

    return draw


def _normal(parameters: Array, dtype: DataType, limit: float = np.inf) -> Draw:
    mean, deviation = map(float, parameters)

    def draw(generator: np.random.Generator, count: int) -> Array:
        values = generator.standard_normal(count)
        while (outside := np.abs(values) > limit).any():
            values[outside] = generator.standard_normal(int(outside.sum()))
        return (mean + deviation * values).astype(parameters.dtype)

    return draw


_DISTRIBUTIONS: dict[str, Callable[[Array, DataType], Draw]] = {
    "DROPOUT_BITMASK": _dropout,
    "UNIFORM_DIS": _uniform,
    "NORMAL_DIS": _normal,
    "TRUNCATED_NORMAL_DIS": lambda parameters, dtype: _normal(parameters, dtype, _TRUNCATION),
}
