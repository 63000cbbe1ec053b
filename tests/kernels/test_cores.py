"""Blocks, kinds of cores, polling and faults."""

import platform

import numpy as np
import pytest

CUBE, VECTOR = 1, 2


def describe(acl, kind, blocks, cores):
    rows = acl.upload(np.zeros((cores, 8), "i8"))
    acl.do("describe_cores", kind, blocks, rows)
    acl.do("aclrtSynchronizeDevice")
    return acl.download(rows, (cores, 8), "i8")[:, :6].tolist()


@pytest.mark.parametrize("blocks", [1, 48, 131])
@pytest.mark.parametrize(("kind", "core_type"), [(0, VECTOR), (1, CUBE)])
def test_each_block_runs_once_with_fresh_block_locals(acl, no_findings, kind, core_type, blocks):
    assert describe(acl, kind, blocks, blocks) == [[core_type, block, blocks, 0, 1, 101] for block in range(blocks)]


def test_a_mixed_block_has_one_cube_core_and_two_vector_cores(acl, no_findings):
    cubes = [[CUBE, block, 3, 0, 1, 101] for block in range(3)]
    vectors = [[VECTOR, block, 3, half, 2, 101] for block in range(3) for half in (0, 1)]
    assert describe(acl, 2, 3, 9) == cubes + vectors


def test_cores_can_poll_for_each_other(acl):
    cells = acl.upload(np.zeros((48, 8), "i8"))
    acl.do("relay", 48, cells)
    acl.do("aclrtSynchronizeDevice")
    assert acl.download(cells, (48, 8), "i8")[:, 0].tolist() == list(range(48, 0, -1))


@pytest.mark.parametrize("blocks", [0, 65536])
def test_a_bad_block_count_is_refused_at_the_launch(acl, blocks):
    assert acl.relay(blocks, 0) == 107000


@pytest.mark.parametrize(("on_cube", "status"), [(0, 507035), (1, 507015)])
def test_a_fault_is_returned_once_and_later_tasks_run(acl, on_cube, status):
    stream, cell = acl.stream(), acl.upload(np.int64([1]))
    acl.do("trap_on", on_cube, stream)
    acl.do("increment", cell, 1, stream)
    assert acl.aclrtSynchronizeStream(stream) == status
    assert acl.aclrtSynchronizeStream(stream) == 0
    assert acl.download(cell, 1, "i8") == 2


def test_the_card_goes_on_after_a_kernel_crashed_its_worker(acl):
    if platform.machine() != "x86_64":
        pytest.skip("only x86 traps on a division by zero")
    cell = acl.upload(np.int32([12, 0]))
    acl.do("divide", cell, None)
    assert acl.aclrtSynchronizeDevice() == 507035
    acl.write(cell + 4, np.int32([4]))
    acl.do("divide", cell, None)
    acl.do("aclrtSynchronizeDevice")
    assert acl.download(cell, 1, "i4") == 3
