"""The engine is built for this CPU. Here its numbers are built for any CPU, and checked on every half and tie."""

from pathlib import Path

import numpy as np
import pytest
from lanes import ODD, RINT, assert_same, dtype, noise, to_integer, to_real
from support import Client, execute

from foothill.engine.hardware import TYPES

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EVERY = np.arange(1 << 16, dtype="u2")


@pytest.fixture(scope="module")
def portable(sdk, tmp_path_factory):
    library = tmp_path_factory.mktemp("portable") / "libportable.so"
    flags = ["-std=gnu++17", "-O1", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-shared", "-fPIC"]
    includes = [f"-I{sdk.root}/include", f"-I{sdk.root}/foothill/src/engine"]
    done = execute(["g++", *flags, *includes, Path(__file__).with_name("portable.cpp"), "-o", library])
    assert done.returncode == 0, done.stderr
    return Client(library)


def hard_values(name):
    """Each number of a 16-bit type, each tie between two, and the floats on both sides of those."""
    exact = EVERY.view(dtype(name)).astype("f4")
    values = np.concatenate([exact, exact / 2 + np.roll(exact, 1) / 2])
    return np.concatenate([values, np.nextafter(values, np.float32(0)), np.nextafter(values, 2 * values)])


@pytest.mark.parametrize("name", ["half", "bfloat16_t"])
def test_widening(portable, name):
    floats = np.empty(EVERY.size, "f4")
    portable.convert(TYPES.index(name) + 1, 0, True, EVERY, floats, floats.size)
    assert_same(floats, EVERY.view(dtype(name)).astype("f4"), "float")


@pytest.mark.parametrize("name", ["half", "bfloat16_t", "int16_t"])
def test_narrowing(portable, name):
    floats = hard_values("half" if name == "int16_t" else name)
    lanes = np.empty(floats.size, dtype(name))
    for mode in range(RINT, ODD + (name == "half")):
        portable.convert(TYPES.index(name) + 1, mode, False, lanes, floats, floats.size)
        assert_same(lanes, (to_integer if name == "int16_t" else to_real)(floats, name, mode), name, mode)


def test_exp_and_ln_give_the_nearest_float_nearly_always(portable):
    values = np.concatenate([hard_values("half"), noise(np.random.default_rng(0), "float", 30).view("f4")])
    results = np.empty((2, values.size), "f4")
    portable.evaluate(*results, values, values.size)
    for result, function in zip(results, (np.exp, np.log), strict=True):
        expected = function(values.astype("f8")).astype("f4")
        assert_same(result, expected, "float", function, last_places=1)
        assert np.mean((result != expected) & ~np.isnan(expected)) < 1e-4
