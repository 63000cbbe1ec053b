import runpy
from pathlib import Path

from oracle import COVERED

from foothill.operators.operator import OPERATORS


def test_every_operator_has_an_oracle():
    for path in Path(__file__).parent.glob("test_*.py"):
        runpy.run_path(str(path))
    assert set(OPERATORS) - COVERED == set()
