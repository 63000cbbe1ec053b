from pathlib import Path

import pytest

import foothill

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def card_950(sdk):
    with foothill.Card("Ascend950PR_950z", strict=False, timeout=120) as card:  # it has 8 vector cores
        yield card


@pytest.fixture
def npu(card_950):
    """A test takes the findings that it expects out of the list."""
    card_950.findings.clear()
    yield card_950
    card_950.synchronize()
    assert [str(finding) for finding in card_950.findings] == []


@pytest.fixture(scope="session")
def kernels(card_950):
    return card_950.compile(HERE / "kernels.asc", simt=True)


@pytest.fixture(scope="session")
def hybrid(card_950):
    return card_950.compile(HERE / "hybrid.asc")
