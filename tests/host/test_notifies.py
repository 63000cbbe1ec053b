"""Notifies and waits for values. Unlike an event's, their waits may be submitted first."""

import numpy as np
import pytest

GEQ, EQ, AND, NOR = range(4)


def is_held(acl, stream):
    return acl.aclrtSynchronizeStreamWithTimeout(stream, 30) == 507046


def test_each_wait_takes_one_record(acl, no_findings, cell):
    notify, waiter = acl.get("aclrtCreateNotify", 0), acl.stream()
    for rounds in 1, 2:
        acl.do("aclrtWaitAndResetNotify", notify, waiter, 0)
        acl.do("increment", cell, 10, waiter)
        assert is_held(acl, waiter)
        acl.do("increment", cell, 1, None)
        acl.do("aclrtRecordNotify", notify, None)
        acl.do("aclrtSynchronizeStream", waiter)
        assert acl.download(cell, 1, "i8") == 11 * rounds


def test_a_reset_takes_back_a_record(acl):
    notifies = np.uint64([acl.get("aclrtCreateNotify", 0) for _ in range(2)])
    assert len({acl.get("aclrtGetNotifyId", notify, ...) for notify in notifies}) == 2
    acl.do("aclrtRecordNotify", notifies[1], None)
    acl.do("aclrtSynchronizeStream", None)
    acl.do("aclrtNotifyBatchReset", notifies, 2)
    acl.do("aclrtWaitAndResetNotify", notifies[1], None, 1)
    assert acl.aclrtSynchronizeStream(None) == 107019
    acl.do("aclrtDestroyNotify", notifies[1])
    assert acl.aclrtRecordNotify(notifies[1], None) == 107017


def test_counting_notifies_need_a_newer_chip(acl):
    assert acl.status_of("aclrtCntNotifyCreate", ..., 0) == 207000


@pytest.mark.parametrize(
    ("test", "operand", "holds", "releases"),
    [
        (GEQ, 5, 4, 6),
        (GEQ, 5, (1 << 64) - 1, 5),  # the difference is signed
        (EQ, 5, 6, 5),
        (AND, 0b0110, 0b1001, 0b0100),
        (NOR, (1 << 64) - 2, 1, 2),
    ],
)
def test_value_waits(acl, no_findings, cell, test, operand, holds, releases):
    flag, waiter = acl.upload(np.uint64([holds])), acl.stream()
    acl.do("aclrtValueWait", flag, operand, test, waiter)
    acl.do("increment", cell, 10, waiter)
    assert is_held(acl, waiter)
    acl.do("increment", cell, 1, None)
    acl.do("aclrtValueWrite", flag, releases, 0, None)
    acl.do("aclrtSynchronizeStream", waiter)
    assert acl.download(cell, 1, "i8") == 11


def test_the_host_can_write_the_awaited_value(acl, no_findings, cell):
    acl.do("aclrtValueWait", cell, 3, EQ, None)
    assert is_held(acl, None)
    acl.write(cell, np.int64([3]))
    acl.do("aclrtSynchronizeStream", None)


def test_a_value_lies_aligned_on_the_device(acl, cell):
    assert acl.aclrtValueWrite(cell + 4, 1, 0, None) == acl.aclrtValueWait(np.int64([0]), 0, EQ, None) == 107000
