"""The top of UB, which the compiler keeps unless it is told otherwise, and a vector core's way into L1."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import built

HERE = Path(__file__).parent
STACK, SCRATCH = "--cce-disable-vf-stack-reserved-ubuf", "--cce-disable-asc-reserved-ubuf"


@pytest.mark.parametrize(
    ("options", "usable_kib", "runtime_kib"), [((), 248, 248), ((STACK,), 254, 254), ((STACK, SCRATCH), 256, 254)]
)
def test_options_free_the_top_of_ub(sdk, run, options, usable_kib, runtime_kib):
    program = built(sdk, HERE / "top_of_ub.asc", "--npu-arch=dav-3510", *options)
    fitting, beyond = (run("--chip", "Ascend950PR_9599", program, (usable_kib << 10) + more) for more in (0, 32))
    assert (fitting.stdout, fitting.stderr) == (f"[AIV Block 0/1] 7 {usable_kib} {runtime_kib}\n", "")
    expected = (0, {"out-of-bounds"}) if usable_kib < 256 else (66, {"buffer-exhausted"})
    assert (beyond.status, set(beyond.rules)) == expected


def test_vector_cores_fill_tscm_from_gm(card_950):
    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, shape).astype("f2") for shape in ((2, 32, 32), (32, 32)))
    c = card_950.empty((2, 32, 32), "f4")
    card_950.compile(HERE / "tscm.asc")["Product"][1](card_950.array(a), card_950.array(b), c)
    assert_array_equal(c.numpy(), a.astype("f4") @ b.astype("f4"))
