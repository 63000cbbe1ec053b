"""Prints the seconds of a large aclnn operator, and of the same arithmetic in NumPy into an existing array."""

import sys

import numpy as np
import torch

from benchmarks.contenders import agree, in_numpy, random
from benchmarks.measuring import Contender, race

_TOLERANCE = 1e-5


def main(name: str, *lengths: str) -> None:
    function, operator, shape = getattr(np, name), getattr(torch, name), tuple(map(int, lengths))
    inputs = [random(*shape, seed=seed) for seed in range(function.nin)]
    expected = function(*(each.astype(np.float64) for each in inputs))
    result, out = np.empty(shape, np.float32), torch.empty(shape, device="npu")
    tensors = [torch.from_numpy(each).npu() for each in inputs]

    def run() -> None:
        operator(*tensors, out=out)
        torch.npu.synchronize()

    def spoil() -> None:
        out.fill_(np.nan)
        torch.npu.synchronize()

    ours = Contender(run, lambda: agree(out.cpu().numpy(), expected, _TOLERANCE), spoil)
    print(*race(ours, in_numpy(lambda: function(*inputs, out=result), result, expected, _TOLERANCE)))


if __name__ == "__main__":
    main(*sys.argv[1:])
