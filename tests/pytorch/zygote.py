"""Imports torch-npu once, and then forks for each job on its standard input. conftest.py is the other end."""

import os
import pickle
import runpy
import signal
import sys
import traceback
from pathlib import Path

import pytest  # noqa: F401  (every test module needs it)
import torch
import torch_npu  # noqa: F401

TIME_LIMIT_SECONDS = 240


def run_test(rank, path, name, arguments, ranks, variables, directory):
    signal.alarm(TIME_LIMIT_SECONDS)
    os.chdir(directory)
    for stream in 1, 2:
        os.dup2(os.open("output", os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    os.environ.update(variables)
    torch.set_num_threads(1)
    torch.random.default_generator.manual_seed(0)
    test = runpy.run_path(path)[name]
    if ranks:
        torch.npu.set_device(rank)
        torch.distributed.init_process_group("hccl", f"file://{directory}/store", rank=rank, world_size=ranks)
    test(**arguments)
    if torch.npu.is_initialized() and not arguments.get("faulty"):
        torch.npu.synchronize()


def start(rank, job):
    if pid := os.fork():
        return pid
    try:
        run_test(rank, **job)
        status = 0
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)


def serve():
    sys.path.append(str(Path(__file__).parent.parent))
    while sys.stdin.buffer.peek(1):
        job = pickle.load(sys.stdin.buffer)
        children = [start(rank, job) for rank in range(job["ranks"] or 1)]
        statuses = [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in children]
        pickle.dump(
            [f"process {rank} ended with {each}" for rank, each in enumerate(statuses) if each], sys.stdout.buffer
        )
        sys.stdout.flush()


serve()
