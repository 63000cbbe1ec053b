"""Prints the round trips and the seconds of one small add. counter.cpp must be preloaded."""

import ctypes
import time

import torch

from benchmarks.measuring import WrongResult

WARM_UP, COUNT = 100, 5000

if __name__ == "__main__":
    messages = ctypes.c_long.in_dll(ctypes.CDLL(None), "received_messages")
    total, one = torch.zeros(64, device="npu"), torch.ones(64, device="npu")
    for count in WARM_UP, COUNT:
        before, start = messages.value, time.perf_counter()
        for _ in range(count):
            total = total + one
        trips = messages.value - before
        torch.npu.synchronize()
        seconds = time.perf_counter() - start
    if total.cpu().tolist() != [WARM_UP + COUNT] * 64:
        raise WrongResult("the sum is wrong")
    print(round(trips / COUNT, 2), seconds / COUNT)
