"""The benchmarks' own means. No test looks at a time."""

import importlib

import pytest
from support import ROOT


@pytest.fixture
def measuring(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("benchmarks.measuring")


def test_each_run_must_make_its_own_right_result(measuring):
    result, runs = [], iter(range(99))
    tires = measuring.Contender(lambda: next(runs) < 3 and result.append(1), lambda: result == [1], result.clear)
    with pytest.raises(measuring.WrongResult):
        measuring.race(tires, rounds=1)
    assert next(runs) == 4
