from pathlib import Path

import pytest

import foothill


@pytest.fixture(scope="session")
def card_950(sdk):
    with foothill.Card("Ascend950PR_9599") as card:
        yield card


@pytest.fixture(scope="session")
def kernels_950(card_950):
    return card_950.compile(Path(__file__).with_name("kernels.asc"))


@pytest.fixture
def words(card_950):
    return lambda *values: card_950.array([*values, *[0] * (32 - len(values))], "i8")
