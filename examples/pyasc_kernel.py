"""A kernel in Python, with the stock pyasc: `foothill run examples/pyasc_kernel.py`.

Take out one pair of set_flag and wait_flag, and Foothill shows the lines that race.
"""

import asc
import numpy as np
from asc.runtime import config

CORES, TILE = 4, 256


@asc.jit
def softplus(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    start = asc.get_block_idx() * tiles * TILE
    source, target = asc.GlobalTensor(), asc.GlobalTensor()
    source.set_global_buffer(x + start)
    target.set_global_buffer(y + start)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, TILE)

    for index in range(tiles):
        asc.data_copy(tile, source[index * TILE :], TILE)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)

        asc.exp(tile, tile, TILE)
        asc.adds(tile, tile, 1.0, TILE)
        asc.ln(tile, tile, TILE)
        asc.set_flag(asc.HardEvent.V_MTE3, 0)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)

        asc.data_copy(target[index * TILE :], tile, TILE)
        asc.set_flag(asc.HardEvent.MTE3_MTE2, 0)
        asc.wait_flag(asc.HardEvent.MTE3_MTE2, 0)


config.set_platform(config.Backend.Model)  # which takes NumPy arrays, and copies them to the card and back
x = np.linspace(-4, 4, CORES * 3 * TILE, dtype=np.float32)
y = np.zeros_like(x)
softplus[CORES](x, y, 3)
np.testing.assert_allclose(y, np.logaddexp(0, x), rtol=1e-4)
print(f"softplus of {x.size} values is right")
