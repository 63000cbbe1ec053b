import functools

import pytest
from high_level import runner


@pytest.fixture(scope="session")
def built(sdk, card, tmp_path_factory):
    """Modules may share a library."""
    return functools.cache(lambda library: library.build(sdk, tmp_path_factory.mktemp("routines")))


@pytest.fixture(scope="module")
def library(request, built):
    return built(request.module.LIBRARY)


@pytest.fixture
def call(library, findings):
    """Runs a case of the module's LIBRARY."""
    return runner(library, findings)
