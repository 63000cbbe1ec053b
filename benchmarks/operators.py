"""Large aclnn operators, beside the NumPy call that does the same arithmetic into an existing array."""

from collections.abc import Iterator

import numpy as np

import foothill
from benchmarks.contenders import Values, in_numpy, on_card, random
from benchmarks.measuring import Row, race, slower

_KEEP_DTYPE = 0


def operators() -> Iterator[Row]:
    vectors, matrices = ([random(*shape, seed=seed) for seed in range(2)] for shape in ([1 << 24], [2048, 2048]))
    with foothill.Card() as card:
        yield _compare(card, "Add", "2^24 floats", np.add, vectors, before=[1])
        yield _compare(card, "Mul", "2^24 floats", np.multiply, vectors)
        yield _compare(card, "Exp", "2^24 floats", np.exp, vectors[:1])
        yield _compare(card, "Matmul", "2,048^3 in float32", np.matmul, matrices, after=[_KEEP_DTYPE])


def _compare(
    card: foothill.Card,
    name: str,
    size: str,
    function: np.ufunc,
    inputs: list[Values],
    before: list[int] | None = None,
    after: list[int] | None = None,
) -> Row:
    """`before` and `after` are the operator's other arguments, on either side of its output."""
    expected = function(*(each.astype(np.float64) for each in inputs))
    result, out = np.empty(expected.shape, np.float32), card.empty(expected.shape)
    operator, arguments = getattr(card.ops, name), [*map(card.array, inputs), *(before or ()), out, *(after or ())]
    ours, theirs = race(
        on_card(card, lambda: operator(*arguments), out, expected, 1e-5),
        in_numpy(lambda: function(*inputs, out=result), result, expected, 1e-5),
    )
    return slower(f"aclnn{name}, {size}", ours, f"`numpy.{function.__name__}`", theirs, 1.3)
