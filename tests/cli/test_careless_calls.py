"""Bad arguments end in a status. `foothill run careless_caller.py 1 0` tries every function, in a few minutes."""

from pathlib import Path


def test_bad_arguments_neither_crash_nor_hang(run):
    done = run(Path(__file__).with_name("careless_caller.py"), 29, 0)
    *faults, count = done.stdout.splitlines()
    assert faults == []
    assert int(count) > 50
    assert "api-error" in done.rules
