import functools
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from support import AUTOLOAD, ROOT, Client, built, foothill_run, new_findings

from foothill.card import process as card_process
from foothill.card.settings import Settings
from foothill.sdk import tree

os.environ[AUTOLOAD] = "0"  # here PyTorch is the oracle, and must not load torch-npu

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sdk():
    return tree.ensure()


@pytest.fixture
def run(sdk, tmp_path):
    return functools.partial(foothill_run, tmp_path)


@pytest.fixture(scope="session")
def card(sdk):
    """The card of which the test process itself is a client."""
    with card_process.running(sdk, Settings.resolve({}, devices="2")) as running:
        os.environ["FOOTHILL_CARD"] = str(running.socket)
        yield running


@pytest.fixture(scope="session")
def client(sdk, card):
    library = built(sdk, ROOT / "tests/kernels/library.asc", "-shared")
    return Client(sdk.libraries / "libascendcl.so", sdk.libraries / "libopapi.so", library)


@pytest.fixture
def acl(client):
    """A client with device 0 set. Afterwards, a reset frees whatever the test left."""
    client.do("aclrtSetDevice", 0)
    client.message()
    yield client
    client.do("aclrtResetDeviceForce", 0)


@pytest.fixture
def findings(card, acl):
    return new_findings(card)


@pytest.fixture
def no_findings(findings):
    """For tests whose programs are right, so that any finding would be a false one."""
    yield
    assert [finding.title for finding in findings()] == []


@pytest.fixture
def held(acl):
    """A stream that cannot go on, and the function that lets it."""
    stream, cell = acl.stream(), acl.upload(np.int32([0]))
    acl.do("gate", cell, stream)
    opened = []

    def release():
        if not opened:
            opened.append(acl.write(cell, np.int32([1])))

    yield stream, release
    release()


@pytest.fixture
def cell(acl):
    """An int64 on the device that starts at 0."""
    return acl.upload(np.int64([0]))
