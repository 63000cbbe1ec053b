"""Launches the objects of kernels/matmul.asc, and knows the documented layouts of their matrices."""

import struct
from dataclasses import astuple, replace

import numpy as np
from cube_program import ceil, encode, line_of

from foothill.tiling.cube_tiling import CubeTiling

ON_CUBE = (
    "half half_nz bfloat16_aligned float_nz int8_nz int4 split relu to_half requantized quantized partial constant "
    "vector scalar sparse own_sums upper lower callbacks NORMAL nz_batches BSNGD SBNGD BNGS1S2"
).split()
MIXED = "served into_ub from_ub tscm shares_b shares_both dual served_callbacks rounds".split()
WAYS = "all tiles sequence ahead wait_later two_halves".split()
FILLER = 0x5A  # of the bytes of C, before the kernel


def tiling_for(m, n, k, base=(32, 32, 64), **changes):
    sizes = {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n, "singleCoreK": k}
    ones = dict.fromkeys("depthA1 depthB1 stepM stepN stepKa stepKb dbL0A dbL0B dbL0C isBias".split(), 1)
    return replace(CubeTiling(**sizes, **ones, baseM=base[0], baseN=base[1], baseK=base[2]), **changes)


def to_nz(matrix, strip, filler=0):
    padded = np.pad(matrix, ((0, -len(matrix) % 16), (0, -matrix.shape[1] % strip)), constant_values=filler)
    return padded.reshape(len(padded), -1, strip).swapaxes(0, 1)


def stored(matrix, type, nz=False, transposed=False):
    matrix = matrix.T if transposed else matrix
    return encode(to_nz(matrix, line_of(type), 7) if nz else matrix, type)


def tiles_in_order(tiling, m, n):
    """The rows and columns of each tile. The manual's loops: bands of steps, and within them the other axis first."""
    rows, columns = ceil(m, tiling.baseM), ceil(n, tiling.baseN)

    def key(tile):
        row, column = tile
        return (column // tiling.stepN, row, column) if tiling.iterateOrder == 0 else (row // tiling.stepM, column, row)

    return [
        (slice(row * tiling.baseM, (row + 1) * tiling.baseM), slice(column * tiling.baseN, (column + 1) * tiling.baseN))
        for row, column in sorted(np.ndindex(rows, columns), key=key)
    ]


def blank(count, dtype="f4"):
    return np.full(count * np.dtype(dtype).itemsize, FILLER, "u1").view(dtype)


def launch(acl, name, tiling, a, b, c, bias=None, extra=None, *, blocks=1, **options):
    """Gives what `c` has become, or nothing if the kernel has faulted."""
    defaults = {"single": (-1, -1, -1), "c_pitch": 0, "transposes": (False, False), "way": "all", "atomic": 0}
    given = defaults | {"batches": (1, 1), "rounds": 1, "hf32": 0, "steps": (0, 0, 0), "scale": 0} | options
    addresses = [0 if each is None else acl.upload(each) for each in (a, b, c, bias, extra)]
    way = WAYS.index(given["way"]) if isinstance(given["way"], str) else given["way"]
    numbers = (
        *(*astuple(tiling), *given["single"], given["c_pitch"], given["transposes"][0] + 2 * given["transposes"][1]),
        *(way, given["atomic"], *given["batches"], given["rounds"], given["hf32"], *given["steps"]),
    )
    call = np.frombuffer(struct.pack(f"5Q{len(numbers)}iQ", *addresses, *numbers, given["scale"]), "u1")
    if name in MIXED:
        addresses.append(acl.malloc(options.get("workspace", 16 << 20)))
        acl.do("mixed", MIXED.index(name), blocks, call, addresses[-1])
    else:
        acl.do("cube", ON_CUBE.index(name), blocks, call)
    if acl.aclrtSynchronizeDevice() != 0:
        return None
    result = acl.download(addresses[2], c.size, c.dtype).reshape(c.shape)
    for address in filter(None, addresses):
        acl.do("aclrtFree", address)
    return result
