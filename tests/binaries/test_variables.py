"""Device variables."""

import numpy as np
from launching import launch
from support import ROOT, execute

SOURCE = ROOT / "tests/binaries/variables.asc"


def test_host_and_kernels_share_a_copy_on_each_device(run):
    done = run("--devices", "2", SOURCE)
    assert (done.stdout.splitlines(), done.stderr) == (["103 40 0", "1103 2 12", "0 1"], "")


def test_refusals_and_bounds(run):
    done = run(SOURCE, "faulty")
    assert done.stdout.split() == ["107043", "100000", "100000"]
    assert done.rules == ["api-error"] * 3 + ["uninitialized", "out-of-bounds"]


def test_by_name_in_a_binary_of_two_sources(sdk, acl, no_findings, binary_file, tmp_path):
    done = execute([sdk.root / "bin/bisheng", "--aicore-only", binary_file, SOURCE, "-o", tmp_path / "both.o"])
    assert done.returncode == 0, done.stderr
    binary = acl.get("aclrtBinaryLoadFromFile", bytes(tmp_path / "both.o"), None, ...)
    assert acl.get("aclrtBinaryGetGlobal", binary, b"outer::inner::range", None, ...) == 8
    total = acl.get("aclrtBinaryGetGlobal", binary, b"total", ..., None)
    acl.write(total, np.int32([50]))
    assert launch(acl, acl.get("aclrtBinaryGetFunction", binary, b"Sum", ...), 3) == 0
    acl.do("aclrtSynchronizeDevice")
    assert acl.download(total, 1, "i4") == 56
    acl.do("aclrtBinaryUnLoad", binary)


def test_an_unknown_name(acl, binary):
    assert acl.status_of("aclrtBinaryGetGlobal", binary, b"total", ..., ...) == 107042
    assert acl.status_of("aclrtBinaryGetGlobal", binary, b"total", None, None) == 100000
