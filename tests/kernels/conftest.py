import functools
from pathlib import Path

import copy_probe
import pytest
import snippets
from support import Client, built


@pytest.fixture(scope="session")
def compiled(sdk, card):
    """Builds a source of this folder once, and gives a client that also calls its launchers."""

    @functools.cache
    def build(name, *options):
        library = built(sdk, Path(__file__).with_name(name), "-shared", *options)
        return Client(sdk.libraries / "libascendcl.so", library)

    return build


@pytest.fixture(scope="session")
def probe_of(sdk):
    with copy_probe.probes(sdk) as start:
        yield start


@pytest.fixture(scope="session")
def pointer_library(compiled, tmp_path_factory):
    """With the snippets of all tests that were collected."""
    folder = tmp_path_factory.mktemp("snippets")
    snippets.write_cases(folder)
    return compiled("pointers.asc", "-O0", f"-I{folder}")


@pytest.fixture
def pointers(pointer_library, acl, no_findings):
    return pointer_library
