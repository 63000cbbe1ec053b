import high_level
import pytest


@pytest.fixture(scope="session")
def library(sdk, card):
    return high_level.build(sdk)


@pytest.fixture
def call(library, findings):
    """Runs a case."""
    return high_level.runner(library, findings)
