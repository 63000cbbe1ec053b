"""aclrtc, from a program's text to its launch."""

import ctypes

import numpy as np
import pytest
from support import Client

INVALID_PROG, INVALID_INPUT, INVALID_OPTION, COMPILATION, LINKING, TOO_LATE, TOO_EARLY, BAD_NAME = range(176000, 176008)

SOURCE = f"""#include <cstdint> {"/**/" * 20_000}
#include "constants/offset.h"
#include <factor.h>
#warning mind the gap
namespace demo {{
template <class T, int kCount>
__global__ __vector__ void Scale(__gm__ T* x) {{
  for (int at = 0; at < kCount; ++at) x[at] = x[at] * kFactor + kOffset + EXTRA;
}}
}}
__global__ __vector__ void Set(__gm__ int32_t* x) {{ *x = 1; }}
__global__ __vector__ void Set(__gm__ float* x) {{ *x = 2; }}
extern "C" __global__ __vector__ void Store(__gm__ int32_t* x, int64_t at) {{
  x[at] = 5;
}}
"""
HEADERS = {"constants/offset.h": "constexpr int kOffset = 100;", "factor.h": "constexpr int kFactor = 3;"}
NAMES = ["demo::Scale<float, 7>", "&demo::Scale<int32_t,2+1>", "(void (*)(float*))Set", "Store"]


def texts(strings):
    return (ctypes.c_char_p * len(strings))(*(each.encode() for each in strings))


@pytest.fixture(scope="module")
def rtc(sdk, client):
    return Client(sdk.libraries / "libacl_rtc.so", sdk.libraries / "libascendcl.so")


def create(rtc, source, name="demo", headers=None, names=()):
    headers = headers or {}
    arguments = source.encode(), name.encode(), len(headers), texts(headers.values()), texts(headers)
    program = rtc.get("aclrtcCreateProg", *arguments)
    for each in names:
        rtc.do("aclrtcAddNameExpr", program, each.encode())
    return program


def compile_with(rtc, program, *options):
    return rtc.aclrtcCompileProg(program, len(options), texts(options))


def fetch(rtc, program, what):
    """Exactly as many bytes are written as the size says."""
    size = rtc.get(f"aclrtcGet{what}Size", program, ...)
    room = np.full(size + 1, 0xEE, "u1")
    rtc.do(f"aclrtcGet{what}", program, room)
    assert room[size] == 0xEE
    return room[:size].tobytes()


@pytest.fixture(scope="module")
def program(rtc):
    program = create(rtc, SOURCE, "my kernels", HEADERS, NAMES)
    assert compile_with(rtc, program, "--npu-arch=dav-2201", "-DEXTRA=20") == 0, fetch(rtc, program, "CompileLog")
    return program


@pytest.fixture
def launch(acl, rtc, program):
    data = fetch(rtc, program, "BinData")
    binary = acl.get("aclrtBinaryLoadFromData", data, len(data), None, ...)

    def launch(expression, *words):
        name = rtc.get("aclrtcGetLoweredName", program, expression.encode(), ..., ctype=ctypes.c_char_p)
        function = acl.get("aclrtBinaryGetFunction", binary, name, ...)
        acl.do("aclrtLaunchKernelWithHostArgs", function, 1, None, None, np.int64(words), 8 * len(words), None, 0)
        return acl.aclrtSynchronizeDevice()

    return launch


@pytest.mark.parametrize(("name", "dtype", "count"), [(NAMES[0], "f4", 7), (NAMES[1], "i4", 3)])
def test_each_expression_names_its_instance(acl, no_findings, launch, name, dtype, count):
    x = np.arange(8, dtype=dtype)
    address = acl.upload(x)
    assert launch(name, address) == 0
    x[:count] = x[:count] * 3 + 120
    assert acl.download(address, 8, dtype).tolist() == x.tolist()


def test_a_cast_chooses_an_overload(acl, no_findings, launch):
    assert launch(NAMES[2], address := acl.malloc(4)) == 0
    assert acl.download(address, 1, "f4") == 2


def test_a_finding_shows_a_line_that_was_never_in_a_file(acl, findings, launch):
    assert (launch("Store", address := acl.malloc(64), 15), findings()) == (0, [])
    assert launch("Store", address, 64) == 507035
    ((rule, place),) = [(each.rule.id, each.primary.location) for each in findings()]
    assert (rule, place.line, place.text) == ("out-of-bounds", 14, "  x[at] = 5;")
    assert place.path.endswith("/my_kernels.asc")


def test_a_program_from_the_cache_has_the_same_binary_and_log(rtc, program):
    again = create(rtc, SOURCE, "my kernels", HEADERS, NAMES)
    assert compile_with(rtc, again, "--npu-arch=dav-2201", "-DEXTRA=20") == 0
    assert fetch(rtc, again, "BinData") == fetch(rtc, program, "BinData")
    log = fetch(rtc, again, "CompileLog")
    assert b"mind the gap" in log
    assert log.index(0) == len(log) - 1


KERNEL = "__global__ __vector__ void k() {}\n"


@pytest.mark.parametrize(
    ("source", "names", "option", "status", "words", "rule"),
    [
        ("\n__global__ __vector__ void k() { x; }", [], "-O2", COMPILATION, "demo.asc:2:", "api-error"),
        ("void f(); __global__ __vector__ void k() { f(); }", [], "-O2", LINKING, "undefined reference", "api-error"),
        ('#include "acl/absent.h"', [], "-O2", COMPILATION, "Foothill lacks acl/absent.h", "unsupported"),
        (KERNEL, ["absent<1>"], "-O2", BAD_NAME, "name expression 1:", "api-error"),
        (KERNEL + "void f() {}", ["k", "f"], "-O2", BAD_NAME, "`f` is no __global__ function", "api-error"),
        (KERNEL, [], "--nonsense", INVALID_OPTION, "--nonsense", "api-error"),
        (KERNEL, [], "other.asc", INVALID_OPTION, "other.asc is no option", "api-error"),
        (KERNEL, [], "-xaicpu", COMPILATION, "AI CPUs", "api-error"),
    ],
)
def test_a_failure_has_its_status_and_log(rtc, findings, source, names, option, status, words, rule):
    program = create(rtc, source, names=names)
    assert compile_with(rtc, program, option) == status
    assert words in fetch(rtc, program, "CompileLog").decode()
    assert words in rtc.message()
    assert [each.rule.id for each in findings()] == [rule]
    assert rtc.status_of("aclrtcGetBinDataSize", program, ...) == INVALID_PROG


def test_refusals(acl, rtc, program):
    fresh, one = create(rtc, KERNEL, names=["k"]), texts([""])
    for status, *call in [
        (INVALID_INPUT, "aclrtcCreateProg", None, b"", b"a", 0, None, None),
        (INVALID_INPUT, "aclrtcCreateProg", ..., None, b"a", 0, None, None),
        (INVALID_INPUT, "aclrtcCreateProg", ..., b"", None, 0, None, None),
        (INVALID_INPUT, "aclrtcCreateProg", ..., b"", b"a", -1, None, None),
        (INVALID_INPUT, "aclrtcCreateProg", ..., b"", b"a", 1, one, None),
        (INVALID_INPUT, "aclrtcCreateProg", ..., b"", b"a", 1, one, texts(["../a.h"])),
        (INVALID_INPUT, "aclrtcCreateProg", ..., b"", b"a", 1, one, texts(["/a.h"])),
        (0, "aclrtcCreateProg", ..., b" " * ((16 << 20) - 1), b"a", 0, None, None),
        (100000, "aclrtcCreateProg", ..., b" " * ((16 << 20) + 4096), b"a", 0, None, None),
        (INVALID_PROG, "aclrtcCompileProg", None, 0, None),
        (INVALID_INPUT, "aclrtcCompileProg", fresh, 1, None),
        (INVALID_INPUT, "aclrtcCompileProg", fresh, 1, np.uint64([0])),
        (INVALID_OPTION, "aclrtcCompileProg", fresh, 1, one),
        (BAD_NAME, "aclrtcAddNameExpr", fresh, b" "),
        (TOO_LATE, "aclrtcAddNameExpr", program, b"Set"),
        (TOO_EARLY, "aclrtcGetLoweredName", fresh, b"k", ...),
        (BAD_NAME, "aclrtcGetLoweredName", program, b"demo::Scale<float,7>", ...),
        (INVALID_INPUT, "aclrtcGetBinData", program, None),
        (INVALID_INPUT, "aclrtcDestroyProg", None),
        (INVALID_PROG, "aclrtcDestroyProg", ...),
    ]:
        assert rtc.status_of(*call) == status, call[0]
    assert fetch(rtc, fresh, "CompileLog") == b"\0"
    rtc.do("aclrtcDestroyProg", handle := np.uint64([fresh]))
    assert (handle[0], compile_with(rtc, fresh)) == (0, INVALID_PROG)
