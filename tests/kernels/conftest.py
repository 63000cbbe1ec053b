import functools
from pathlib import Path

import pytest
from kernels import copy_probe
from support import Client, execute


@pytest.fixture(scope="session")
def compiled(sdk, card, tmp_path_factory):
    """Builds a source of this folder once, and gives a client that also calls its launchers."""

    @functools.cache
    def build(name, *options):
        library = tmp_path_factory.mktemp("kernels") / f"lib{Path(name).stem}.so"
        done = execute([sdk.root / "bin/bisheng", "-shared", *options, Path(__file__).with_name(name), "-o", library])
        assert done.returncode == 0, done.stderr
        return Client(sdk.libraries / "libascendcl.so", library)

    return build


@pytest.fixture(scope="session")
def probe_of(sdk, tmp_path_factory):
    with copy_probe.probes(sdk, tmp_path_factory.mktemp("copies")) as start:
        yield start
