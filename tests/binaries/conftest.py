import json
import shutil

import pytest
from support import ROOT, execute


@pytest.fixture(scope="session")
def binary_file(sdk, tmp_path_factory):
    path = tmp_path_factory.mktemp("binaries") / "loadable.o"
    done = execute([sdk.root / "bin/bisheng", "--aicore-only", "-c", ROOT / "tests/binaries/loadable.asc", "-o", path])
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture(scope="session")
def cpu_library(tmp_path_factory):
    """With the JSON file that lists its operators beside it."""
    path = tmp_path_factory.mktemp("binaries") / "libcpu.so"
    done = execute([shutil.which("g++"), "-shared", "-fPIC", ROOT / "tests/binaries/cpu_library.cpp", "-o", path])
    assert done.returncode == 0, done.stderr
    operators = {f"{name}Op": {"opInfo": {"functionName": name}} for name in ("Accumulate", "Meet", "Refuse", "Absent")}
    path.with_suffix(".json").write_text(json.dumps(operators))
    return path


@pytest.fixture
def binary(acl, binary_file):
    return acl.get("aclrtBinaryLoadFromFile", bytes(binary_file), None, ...)


@pytest.fixture
def function(acl, binary):
    return lambda name: acl.get("aclrtBinaryGetFunction", binary, name.encode(), ...)
