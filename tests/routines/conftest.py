import pytest
from high_level import runner


@pytest.fixture(scope="module")
def library(request, sdk, card, tmp_path_factory):
    return request.module.LIBRARY.build(sdk, tmp_path_factory.mktemp("routines"))


@pytest.fixture
def call(library, findings):
    """Runs a case of the module's LIBRARY."""
    return runner(library, findings)
