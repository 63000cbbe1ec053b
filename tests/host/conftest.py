import pytest
from ranks import Pair


@pytest.fixture
def pair(sdk, acl):
    yield Pair(sdk)
    acl.do("aclrtResetDeviceForce", 1)
