"""The stock pyasc wheel, on Foothill's compiler and runtime."""

import importlib.metadata
import importlib.util
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from support import AUTOLOAD, ROOT, execute, line_of

KERNELS = Path(__file__).with_name("pyasc_kernels.py")

needs_pyasc = pytest.mark.skipif(
    not importlib.util.find_spec("asc"), reason="pyasc is not installed; scripts/setup adds it where it has a wheel"
)


@pytest.fixture(scope="session")
def pyasc_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("pyasc")


@pytest.fixture
def script(run, pyasc_cache):
    def script(*arguments, compiles=True):
        settings = [f"PYASC_CACHE_DIR={pyasc_cache}/cache", f"PYASC_DUMP_PATH={pyasc_cache}/dump"]
        settings.append(f"{AUTOLOAD}=0")  # pyasc imports torch, whose CUDA build would then fail to load torch-npu
        return run("env", *settings, *["PYASC_COMPILER=false"] * (not compiles), sys.executable, *arguments)

    return script


def marked(comment):
    return next(number for number, row in enumerate(KERNELS.read_text().splitlines(), 1) if row.endswith(comment))


def places(result, suffix):
    """The locations of a finding in files of one kind, the primary one first."""
    locations = result["locations"] + result["relatedLocations"]
    return [each for each in locations if each["physicalLocation"]["artifactLocation"]["uri"].endswith(suffix)]


def generated_calls(result):
    rows = [each["physicalLocation"]["contextRegion"]["snippet"]["text"] for each in places(result, ".cce")]
    return [re.fullmatch(r"\s*AscendC::(\w+).*;", row)[1] for row in rows]


@needs_pyasc
def test_example(script):
    done = script(ROOT / "examples/pyasc_kernel.py")
    assert (done.status, done.rules, done.stdout) == (0, [], "softplus of 3072 values is right\n"), done.stderr


@needs_pyasc
def test_missing_barriers_are_shown_in_both_languages(script, tmp_path):
    copy = Path(shutil.copy(KERNELS, tmp_path))
    first = script(copy, "faulty")
    assert (first.status, first.rules) == (66, ["pipe-race", "pipe-race"]), first.stderr
    assert [list(map(line_of, places(each, ".py"))) for each in first.results] == [
        [marked("# doubles"), marked("# loads"), marked("# launches")],
        [marked("# increments"), marked("# doubles"), marked("# launches")],
    ]
    assert list(map(generated_calls, first.results)) == [["Add", "DataCopy"], ["Adds", "Add"]]

    assert script(copy, "faulty", compiles=False).results == first.results

    copy.unlink()  # pyasc's cache serves the same kernel to another file, whose lines it does not know
    moved = script(KERNELS, "faulty", compiles=False)
    assert [list(map(line_of, places(each, ".py"))) for each in moved.results] == [[marked("# launches")]] * 2
    assert list(map(generated_calls, moved.results)) == [["Add", "DataCopy"], ["Adds", "Add"]]


@needs_pyasc
def test_twin_with_barriers(script):
    done = script(KERNELS, "fixed")
    assert (done.status, done.rules) == (0, []), done.stderr


@needs_pyasc
def test_mixed_kernel_prints_from_both_kinds_of_core(script):
    done = script(KERNELS, "mixed")
    assert (done.status, done.rules) == (0, []), done.stderr
    cores = ["cube 0", "cube 1", "vector 0", "vector 1", "vector 2", "vector 3"]
    assert sorted(re.findall(r"(\w+ \d) of launch 7\n", done.stdout)) == cores


@needs_pyasc
def test_matmul_in_a_mixed_kernel(script):
    done = script(KERNELS, "matmul")
    assert (done.status, done.rules) == (0, []), done.stderr


@needs_pyasc
def test_bindings_of_the_planners_compile(sdk):
    """Building them, as asc.lib.host does, takes far longer and writes into pyasc's own folder."""
    bindings = Path(importlib.util.find_spec("asc").origin).parent / "lib/host/bindings"
    source = "".join(f'#include "{bindings}/{name}.cpp"\n' for name in ("Platform", "Enums", "MatmulApiTiling"))
    folders = sdk.includes, sysconfig.get_path("include"), importlib.import_module("pybind11").get_include()
    done = execute([sdk.compiler, "-fsyntax-only", *(f"-I{each}" for each in folders), "-x", "c++", "-"], input=source)
    assert done.returncode == 0, done.stderr


@needs_pyasc
def test_npu_back_end_warns_of_a_launch_that_does_not_wait_for_pytorch(script):
    if not importlib.util.find_spec("torch_npu") or not importlib.metadata.version("torch").endswith("+cpu"):
        pytest.skip("it needs torch-npu, on the CPU build of PyTorch")
    done = script(KERNELS, "npu")
    assert (done.status, done.rules) == (0, ["stream-race"]), done.stderr
    assert list(map(line_of, places(done.results[0], ".py"))) == [marked("# does not wait"), marked("# negates")]
    assert "torch.npu.synchronize()" in done.stderr


def test_cache_of_another_cann_is_left_alone(sdk):
    theirs = {"PYASC_CACHE_DIR": "/theirs", "PYASC_DUMP_PATH": "/dump"}
    command = f'. "{sdk.root}/set_env.sh"; echo "$PYASC_CACHE_DIR $PYASC_DUMP_PATH"'
    assert execute(["bash", "-c", command], env=theirs).stdout == f"{sdk.root}/pyasc/cache /dump\n"
    assert [sdk.environment(theirs)[name] for name in theirs] == [f"{sdk.root}/pyasc/cache", "/dump"]


def test_linker_refuses_what_is_no_kernel_binary(sdk, tmp_path):
    done = execute([sdk.root / "bin/foothill-ld", "-m", "aicorelinux", "-Ttext=0", KERNELS, "-o", tmp_path / "out"])
    assert done.returncode == 1
    assert "is no kernel binary" in done.stderr


def test_device_queries(acl, no_findings):
    assert acl.get("rtGetDeviceCount") == 2
    cores = [acl.get("rtGetDeviceInfo", 0, module, 3, ...) for module in (4, 7)]
    assert cores == [24, 48]
    assert acl.rtDeviceSynchronize() == acl.rtStreamSynchronizeWithTimeout(acl.stream(), 1000) == 0
