"""Pallas double-buffers the blocks of a grid by itself."""

import jax
from jax.experimental import pallas
from jax.experimental.pallas import tpu

from benchmarks.peers import LENGTH, TILE, report


def kernel(x: jax.Ref, y: jax.Ref, out: jax.Ref) -> None:
    out[...] = x[...] + y[...]


if __name__ == "__main__":
    tile = pallas.BlockSpec((TILE,), lambda index: (index,))
    add = pallas.pallas_call(
        kernel,
        jax.ShapeDtypeStruct((LENGTH,), "float32"),
        grid=(LENGTH // TILE,),
        in_specs=[tile, tile],
        out_specs=tile,
        interpret=tpu.InterpretParams(detect_races=True),
    )
    report(jax.jit(add))
