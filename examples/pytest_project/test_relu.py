"""Tests a kernel with Foothill's pytest plugin: `pytest --chip Ascend910B1 --chip Ascend910B4`."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

SOURCE = Path(__file__).with_name("relu.asc")


def sweep(card, kernel):
    @settings(deadline=None, derandomize=True, database=None, report_multiple_bugs=False)
    @given(length=st.integers(1, 5000), blocks=st.integers(1, card.vector_cores))
    def check(length, blocks):
        values = np.random.default_rng(length).standard_normal(length, "f4")
        out = card.empty(length)
        kernel[blocks](card.array(values), out, {"length": length})
        np.testing.assert_array_equal(out.numpy(), np.maximum(values, 0))

    check()


def test_every_length(card):
    sweep(card, card.compile(SOURCE)["Rectify"])


# Without the marker this fails, and Hypothesis shrinks the case to length=257.
@pytest.mark.expect_finding("out-of-bounds")
def test_the_sweep_finds_the_planted_bug(card):
    sweep(card, card.compile(SOURCE, defines={"TAIL_BUG": 1})["Rectify"])
