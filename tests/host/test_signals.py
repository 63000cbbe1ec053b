"""Signals that need a run of their own: those between processes, and those of another chip."""

from pathlib import Path

PROGRAM = Path(__file__).with_name("signals.cpp")
HELD_THEN_RELEASED = "held 1\nreleased 0\n"


def test_a_notify_crosses_to_the_processes_on_its_list(run):
    done = run(PROGRAM, "notify")
    assert (done.stdout, done.rules) == ("refused 1\nimported 0\n" + HELD_THEN_RELEASED, ["api-error"])


def test_an_event_crosses_to_another_process(run):
    done = run(PROGRAM, "event")
    assert (done.stdout, done.rules) == ("imported 0\n" + HELD_THEN_RELEASED, [])


def test_counting_notifies(run):
    done = run("--chip", "Ascend950PR_9599", PROGRAM, "counting")
    assert (done.stdout, done.rules) == (f"distinct 1\n{HELD_THEN_RELEASED * 2}destroyed 1\n", ["invalid-handle"])
