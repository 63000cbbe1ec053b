"""libruntime.so: through an adapter that loads it by name, and beside acl on the same objects."""

import ctypes

import numpy as np
import pytest
from launching import CPU_KERNEL_MODE, launch, result, settings
from support import ROOT, Client, execute


@pytest.fixture(scope="module")
def adapter(sdk, tmp_path_factory):
    path = tmp_path_factory.mktemp("adapter") / "adapter"
    flags = ["-Wall", "-Wextra", "-Werror", "-I", sdk.includes, "-I", sdk.root / "pkg_inc/runtime"]
    done = execute(["g++", *flags, ROOT / "tests/binaries/adapter.cpp", "-ldl", "-o", path])
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture
def rt(sdk, acl):
    return Client(sdk.libraries / "libruntime.so", sdk.libraries / "libascendcl.so")


@pytest.mark.parametrize(
    ("scene", "lines", "rules"),
    [
        ("chip", ["Ascend910B1 48 196608 6 0", "257"], []),
        ("by_stub", ["507028", "17", "507000"], ["api-error"] * 2),
        ("by_key", ["21", "40", "507000"], ["api-error"]),
        ("on_cpus", ["5", "10", "15"], []),
        ("in_a_capture", ["0", "1", "0", "33"], []),
        ("failing_core", ["fail_on 1 5 1 1", "507035"], ["kernel-fault"]),
    ],
)
def test_the_adapter(run, adapter, binary_file, cpu_library, scene, lines, rules):
    done = run(adapter, scene, binary_file, cpu_library.with_suffix(".json"))
    assert (done.stdout.splitlines(), done.rules) == (lines, rules), done.stderr


def test_both_layers_share_their_objects(acl, rt):
    stream, memory = rt.get("rtStreamCreate", 0), acl.malloc(8)
    acl.do("aclrtMemsetAsync", memory, 8, 1, 8, stream)
    rt.do("rtStreamSynchronize", stream)
    rt.do("rtStreamDestroy", stream)
    rt.do("rtFree", memory)
    assert (acl.aclrtSynchronizeStream(stream), acl.aclrtFree(memory)) == (107017, 107000)
    rt.do("rtSetDevice", 1)
    assert rt.get("rtGetDevice") == acl.get("aclrtGetDevice") == 1
    rt.do("rtDeviceReset", 1)
    assert acl.aclrtResetDevice(1) == 507007


def test_queries_under_their_rt_names(acl, rt, binary, function):
    keyed, name = rt.get("rtsFuncGetByEntry", binary, 1, ...), ctypes.create_string_buffer(8)
    rt.do("rtsFuncGetName", keyed, 8, name)
    assert name.value == b"keyed_1"
    assert rt.get("rtFunctionGetBinary", keyed, ...) == binary
    assert rt.get("rtFunctionGetAttribute", keyed, 1, ...) == 2
    assert rt.get("rtFunctionGetParamCount", keyed, ...) == 2
    assert rt.get("rtFunctionGetParamInfo", keyed, 1, ..., None) == 8
    assert rt.get("rtFunctionGetAvailDynUbufPerBlock", keyed, 0, ...) == 0
    cube = np.ones(1, "u8")
    for own, other in ("rtsFuncGetAddr", "aclrtGetFunctionAddr"), ("rtFuncGetSize", "aclrtGetFunctionSize"):
        assert rt.get(own, keyed, cube, ...) == acl.get(other, keyed, cube, ...) > cube[0] == 0
    rt.do("rtsBinaryUnload", binary)
    assert acl.status_of("aclrtFunctionGetBinary", keyed, ...) == 107017


def test_a_cpu_function_under_a_name_of_the_programs(acl, rt, cpu_library):
    library = rt.get("rtsBinaryLoadFromFile", bytes(cpu_library), settings((CPU_KERNEL_MODE, 1)), ...)
    out = acl.malloc(8)
    assert (
        launch(acl, rt.get("rtsRegisterCpuFunc", library, b"Accumulate", b"Sum", ...), out, acl.upload(np.int64([6])))
        == 0
    )
    assert result(acl, out) == 6
    rt.do("rtsBinaryUnload", library)


def test_refusals(rt, function):
    fill = function("fill")
    for status, *call in [
        (107000, "rtsFuncGetAddr", None, ..., ...),
        (107000, "rtsFuncGetName", fill, 64, None),
        (107000, "rtFunctionGetParamInfo", fill, 0, None, None),
        (107044, "rtGetFuncBySymbol", 4096, ...),
        (107000, "rtMalloc", ..., 0, 2, 0),
        (107000, "rtMemcpy", ..., 8, ..., 8, 9),
        (107000, "rtGetSocVersion", ..., 4),
        (107000, "rtDevBinaryRegister", np.uint64([1, 4096, 8]), ...),
        (107000, "rtsLaunchCpuKernel", fill, 1, None, None, ...),
        (207000, "rtGetSocSpec", b"SoCInfo", b"colour", ..., 64),
        (207000, "rtFftsPlusTaskLaunch"),
    ]:
        assert rt.status_of(*call) == status, call


def test_each_header_stands_alone_in_c(sdk, tmp_path):
    headers = sorted((sdk.root / "pkg_inc").rglob("*.h"))
    assert {"rt_external.h", "rts_kernel.h"} <= {header.name for header in headers}
    done = execute(["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", "c", *headers])
    assert done.returncode == 0, done.stderr
