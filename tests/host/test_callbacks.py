"""Functions of the client that run in a stream's order."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, c_function

NO_BLOCK, BLOCK = 0, 1


@pytest.fixture
def helper():
    """Another thread, and its pthread_t."""
    with ThreadPoolExecutor(1) as pool:
        yield pool, pool.submit(threading.get_ident).result()


def test_a_host_function_sees_what_came_before_and_holds_what_follows(acl, no_findings, cell):
    staged, threads = acl.pinned(1, "i8"), []

    def multiply(factor):
        staged[0] *= factor
        threads.append(threading.get_ident())

    function = c_function(multiply, "P")
    acl.do("increment", cell, 6, None)
    acl.copy_async(staged, cell, 8, None)
    acl.do("aclrtLaunchHostFunc", None, function, 7)
    acl.copy_async(cell, staged, 8, None)
    acl.do("aclrtSynchronizeStream", None)
    assert acl.download(cell, 1, "i8") == 42
    assert threads != [threading.get_ident()]


@pytest.mark.parametrize("blocking", [NO_BLOCK, BLOCK])
def test_a_callback_waits_for_its_thread(acl, no_findings, helper, blocking):
    (pool, thread), stream, calls = helper, acl.stream(), []
    function = c_function(lambda data: calls.append((data, threading.get_ident())), "P")
    acl.do("aclrtSubscribeReport", thread, stream)
    assert pool.submit(acl.aclrtProcessReport, 10).result() == 507012
    acl.do("aclrtLaunchCallback", function, 42, blocking, stream)
    assert acl.aclrtSynchronizeStreamWithTimeout(stream, 30 if blocking else -1) == (507046 if blocking else 0)
    assert calls == []
    assert pool.submit(acl.aclrtProcessReport, -1).result() == 0
    assert calls == [(42, thread)]
    acl.do("aclrtSynchronizeStream", stream)
    acl.do("aclrtUnSubscribeReport", thread, stream)


def test_a_subscribed_thread_runs_host_functions(acl, no_findings, helper):
    (pool, thread), stream, calls = helper, acl.stream(), []
    function = c_function(lambda data: calls.append((data, threading.get_ident())), "P")
    acl.do("aclrtSubscribeHostFunc", thread, stream)
    acl.do("aclrtLaunchHostFunc", stream, function, 42)
    assert pool.submit(acl.aclrtProcessHostFunc, -1).result() == 0
    acl.do("aclrtSynchronizeStream", stream)
    acl.do("aclrtUnSubscribeHostFunc", thread, stream)
    assert calls == [(42, thread)]


def test_subscription_refusals(acl, helper):
    stream, thread = acl.stream(), helper[1]
    assert acl.aclrtLaunchCallback(c_function(print, "P"), None, BLOCK, stream) == 107015
    assert acl.aclrtProcessReport(10) == acl.aclrtUnSubscribeReport(thread, stream) == 107012
    acl.do("aclrtSubscribeReport", thread, stream)
    assert acl.aclrtSubscribeReport(threading.get_ident(), stream) == acl.aclrtUnSubscribeReport(thread, None) == 107011
    acl.do("aclrtUnSubscribeReport", thread, stream)


def test_threads_that_share_a_pinned_page(run):
    done = run(ROOT / "tests/host/threads.cpp")
    assert (done.stdout, done.stderr) == ("0 wrong\n", "")
