"""The ways in which cores wait for each other. Each gives the right numbers, and no finding."""

import numpy as np
import pytest

START, ROUNDS = 1 << 20, 5
BARRIERS = ["hard", "soft", "flags", "group", "both kinds"]


@pytest.fixture
def kernels(compiled, acl):
    return compiled("sync.asc")


def cells(acl, values):
    return acl.upload(np.repeat(np.int32(values), 8))


def values_of(acl, data, count):
    acl.do("aclrtSynchronizeDevice")
    return acl.download(data, 8 * count, "i4")[::8]


@pytest.mark.parametrize("blocks", [1, 7, 24])
@pytest.mark.parametrize("barrier", BARRIERS)
def test_barriers(acl, kernels, no_findings, barrier, blocks):
    cores = blocks * (2 if barrier == "both kinds" else 1)
    expected = START + 100 * np.arange(cores)
    data, workspace = cells(acl, expected), acl.upload(np.zeros(512 * cores, "u1"))
    kernels.do("rotation", BARRIERS.index(barrier), blocks, data, workspace, ROUNDS)
    for _ in range(ROUNDS):
        expected = np.roll(expected, -1) + np.arange(cores)
    np.testing.assert_array_equal(values_of(acl, data, cores), expected)


@pytest.mark.parametrize("backwards", [False, True], ids=["WaitPreBlock", "IBWait"])
@pytest.mark.parametrize("blocks", [2, 48])
def test_turns(acl, kernels, no_findings, backwards, blocks):
    data, workspace = cells(acl, [START]), acl.upload(np.zeros(64 * blocks, "u1"))
    kernels.do("fold", backwards, blocks, data, workspace, ROUNDS)
    expected = START
    for block in list(range(blocks))[:: -1 if backwards else 1] * ROUNDS:
        expected = (expected * 3 + block) % 2**32
    assert values_of(acl, data, 1).view("u4") == [expected]


@pytest.mark.parametrize("blocks", [1, 24, 60])
def test_flags_within_a_group(acl, kernels, no_findings, blocks):
    expected = START + np.arange(2 * blocks).reshape(blocks, 2)
    data = cells(acl, expected.ravel())
    kernels.do("swap_in_groups", blocks, data, ROUNDS)
    for _ in range(ROUNDS):
        expected = (2 * expected + [0, 1])[:, ::-1]
    np.testing.assert_array_equal(values_of(acl, data, 2 * blocks), expected.ravel())


def test_a_deadlock_ends_as_a_time_out(acl, kernels, findings):
    kernels.do("stall")
    assert acl.aclrtSynchronizeDevice() == 507034
    (finding,) = findings()
    assert finding.title == "CrossCoreWaitFlag waits for flag 7, which no core will set"
    assert finding.scope == "kernel Stall, core 0 and 2 more"
