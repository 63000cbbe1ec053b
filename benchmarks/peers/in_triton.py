"""One program for each tile."""

import os

os.environ["TRITON_INTERPRET"] = "1"  # it is read on import
os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"  # torch-npu would look for a card

import torch
import triton
import triton.language as tl

from benchmarks.peers import LENGTH, TILE, Vector, report


@triton.jit
def kernel(x: tl.tensor, y: tl.tensor, out: tl.tensor, tile: tl.constexpr) -> None:
    places = tl.program_id(0) * tile + tl.arange(0, tile)
    tl.store(out + places, tl.load(x + places) + tl.load(y + places))


def add(x: Vector, y: Vector) -> torch.Tensor:
    out = torch.empty(LENGTH)
    kernel[(LENGTH // TILE,)](torch.from_numpy(x), torch.from_numpy(y), out, TILE)
    return out


if __name__ == "__main__":
    report(add)
