"""Ascend C kernels, beside other checkers and beside NumPy."""

import contextlib
import os
from collections.abc import Iterator

import numpy as np

import foothill
from benchmarks import peers
from benchmarks.contenders import in_numpy, on_card, random
from benchmarks.measuring import HOME, Contender, Goal, Row, duration, race, slower

_VECTOR, _CUBE = HOME / "kernels/vector.asc", HOME / "kernels/cube.asc"
_ADD_BLOCKS, _SOFTMAX_BLOCKS, _PRODUCT_BLOCKS = 8, 8, 32


def checkers() -> Iterator[Row]:
    with foothill.Card() as card:
        (ours,) = race(_add(card, peers.LENGTH)[0], runs=9)
    for peer in peers.ALL:
        work, theirs = "Add of 2^20 floats, times as fast", peer.measure()
        beside = f"{peer.name}: {duration(theirs) if theirs else 'not installed'}"
        yield Row(work, duration(ours), beside, theirs and theirs / ours, peer.goal)


def add() -> Iterator[Row]:
    with foothill.Card() as card:
        ours, theirs = race(*_add(card, 1 << 24))
    yield slower("Add of 2^24 floats", ours, "`numpy.add`", theirs, 3)


def softmax() -> Iterator[Row]:
    x = random(4096, 1024, dtype="float16")
    exponentials = np.exp(x.astype(np.float64))
    expected = exponentials / exponentials.sum(1, keepdims=True)
    wide, result = x.astype(np.float32), np.empty(x.shape, np.float32)

    def by_numpy() -> None:
        np.exp(np.subtract(wide, wide.max(1, keepdims=True), out=result), out=result)
        np.divide(result, result.sum(1, keepdims=True), out=result)

    with foothill.Card() as card:
        kernel, given, out = card.compile(_VECTOR)["RowSoftmax"], card.array(x), card.empty(x.shape, x.dtype)
        by_kernel = on_card(card, lambda: kernel[_SOFTMAX_BLOCKS](given, out, len(x)), out, expected, 1e-3)
        ours, theirs = race(by_kernel, in_numpy(by_numpy, result, expected, 1e-6))
    yield slower("Row softmax in half, 4,096 x 1,024", ours, "NumPy in float32", theirs, 3)


def matmul() -> Iterator[Row]:
    with foothill.Card() as card:
        by_mmad, by_blas = _product(card, "ByMmad")
        *ours, theirs = race(by_mmad, _product(card, "ByLibrary")[0], by_blas)
    for means, seconds in zip(("`Mmad`", "the Matmul library"), ours, strict=True):
        yield slower(f"Half matmul of 1,024^3 by {means}", seconds, "BLAS in float32", theirs, 5)


def cores() -> Iterator[Row]:
    available = sorted(os.sched_getaffinity(0))
    if len(available) >= 2:
        with _card_on(available[:2]) as on_two, _card_on(available[:1]) as on_one:
            two, one = race(_product(on_two, "ByMmad")[0], _product(on_one, "ByMmad")[0])
        work = "That `Mmad` kernel on two CPUs, times as fast"
        yield Row(work, duration(two), f"on one: {duration(one)}", one / two, Goal(1.6, is_floor=True))


def _card_on(cpus: list[int]) -> foothill.Card:
    with contextlib.ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, cpus)
        return foothill.Card()


def _add(card: foothill.Card, length: int) -> tuple[Contender, Contender]:
    x, y, result = random(length), random(length, seed=1), np.empty(length, np.float32)
    expected = (x.astype(np.float64) + y).astype(np.float32)
    kernel, operands, out = card.compile(_VECTOR)["TiledAdd"], (card.array(x), card.array(y)), card.empty(length)
    return (
        on_card(card, lambda: kernel[_ADD_BLOCKS](*operands, out, length), out, expected),
        in_numpy(lambda: np.add(x, y, out=result), result, expected),
    )


def _product(card: foothill.Card, name: str) -> tuple[Contender, Contender]:
    a, b = (random(1024, 1024, dtype="float16", seed=seed) for seed in range(2))
    expected, result = a.astype(np.float64) @ b.astype(np.float64), np.empty(a.shape, np.float32)
    wide = a.astype(np.float32), b.astype(np.float32)
    kernel, operands, out = card.compile(_CUBE)[name], (card.array(a), card.array(b)), card.empty(a.shape)
    return (
        on_card(card, lambda: kernel[_PRODUCT_BLOCKS](*operands, out), out, expected, 1e-5),
        in_numpy(lambda: np.matmul(*wide, out=result), result, expected, 1e-5),
    )
