"""Whatever one client does ends in a status or a clear message, and the card goes on."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


def test_bad_arguments_neither_crash_nor_hang(run):
    """`foothill run careless_caller.py 1 0` tries every function, in a few minutes."""
    done = run(HERE / "careless_caller.py", 29, 0)
    *faults, count = done.stdout.splitlines()
    assert faults == []
    assert int(count) > 50
    assert "api-error" in done.rules


def test_broken_messages_harm_only_their_sender(run):
    done = run(HERE / "garbled_client.py", 300)
    assert done.stdout == "300\n"
    assert "failed inside" not in done.stderr


@pytest.mark.parametrize("how", ["threads", "kills"])
def test_crowds_and_dying_forks_get_right_results(run, how):
    done = run(HERE / "rough.asc", how)
    assert (done.status, done.stdout, done.rules) == (0, "0 wrong, and the card works\n", [])


@pytest.mark.parametrize(("how", "rule"), [("overflow", "kernel-fault"), ("scribble", "host-device-access")])
def test_a_wild_kernel_is_a_device_fault(run, how, rule):
    done = run(HERE / "rough.asc", how)
    assert (done.stdout, done.rules) == ("status 507035\n0 wrong, and the card works\n", [rule])
