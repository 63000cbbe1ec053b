"""The ways to pass arguments, launch attributes, time-outs and AI CPU kernels."""

import ctypes

import numpy as np
import pytest
from launching import CPU_KERNEL_MODE, DATA_DUMP, SCHEM_MODE, TIMEOUT, TIMEOUT_US, launch, result, settings
from support import FOOTHILL, execute


def test_device_arguments_are_read_when_the_kernel_starts(acl, no_findings, function):
    out, stream, arguments, staged = (
        acl.upload(np.zeros((3, 8), "i8")),
        acl.stream(),
        acl.malloc(16),
        acl.pinned(2, "u8"),
    )
    staged[:] = out, 70
    acl.copy_async(arguments, staged, 16, stream)
    acl.do("aclrtLaunchKernel", function("fill"), 3, arguments, 16, stream)
    acl.do("aclrtSynchronizeStream", stream)
    assert acl.download(out, (3, 8), "i8")[:, 0].tolist() == [70, 71, 72]
    acl.write(arguments + 8, np.int64([9]))
    acl.do("aclrtLaunchKernelV2", function("fill"), 1, arguments, 16, settings((SCHEM_MODE, 1)), stream)
    assert result(acl, out) == 9


def test_host_arguments_with_placeholders(acl, no_findings, function):
    out = acl.malloc(8)
    assert launch(acl, function("add_pair"), out, 0, 0, 30, 12 << 32, placeholders=[(8, 24), (16, 32)]) == 0
    assert result(acl, out) == 42


def test_an_array_of_arguments(acl, no_findings, function):
    out = acl.malloc(8)
    values = [np.int8([1]), np.int16([2]), np.int32([3, 4]), np.uint64([out])]
    pointers = np.uint64([value.ctypes.data for value in values])
    acl.do("aclrtLaunchKernelWithArgsArray", function("odd_sizes"), 1, None, None, pointers)
    assert result(acl, out) == 4321


def append(acl, handle, value):
    return acl.get("aclrtKernelArgsAppend", handle, np.uint64([value]), 8, ...)


@pytest.mark.parametrize("own_memory", [False, True])
def test_an_argument_handle(acl, no_findings, function, own_memory):
    add, first, second = function("add_pair"), acl.malloc(8), acl.malloc(8)
    if own_memory:
        memory = np.zeros(acl.get("aclrtKernelArgsGetHandleMemSize", add, ...), "u1")
        buffer = np.zeros(acl.get("aclrtKernelArgsGetMemSize", add, 24 + 4 + 8, ...), "u1")
        acl.do("aclrtKernelArgsInitByUserMem", add, handle := memory.ctypes.data, buffer, buffer.size)
    else:
        handle = acl.get("aclrtKernelArgsInit", add, ...)
    out = append(acl, handle, first)
    placeholders = [acl.get("aclrtKernelArgsAppendPlaceHolder", handle, ...) for _ in range(2)]
    for placeholder, data in zip(placeholders, [np.int32([5]), np.int32([0, 6])], strict=True):
        address = acl.get("aclrtKernelArgsGetPlaceHolderBuffer", handle, placeholder, data.nbytes, ...)
        ctypes.memmove(address, data.ctypes.data, data.nbytes)
    for target in first, second:
        acl.do("aclrtKernelArgsParaUpdate", handle, out, np.uint64([target]), 8)
        acl.do("aclrtKernelArgsFinalize", handle)
        acl.do("aclrtLaunchKernelWithConfig", add, 1, None, None, handle, None)
    assert result(acl, first) == result(acl, second) == 11


def test_an_argument_handle_refuses_calls_out_of_order(acl, function):
    add, word = function("add_pair"), np.zeros(1, "u8")
    handle = acl.get("aclrtKernelArgsInit", add, ...)
    plain, placeholder = append(acl, handle, 0), acl.get("aclrtKernelArgsAppendPlaceHolder", handle, ...)
    for status, *call in [
        (107000, "aclrtLaunchKernelWithConfig", add, 1, None, None, handle, None),
        (107000, "aclrtKernelArgsGetPlaceHolderBuffer", handle, plain, 8, ...),
        (107000, "aclrtKernelArgsGetPlaceHolderBuffer", handle, placeholder, 1 << 16, ...),
        (107000, "aclrtKernelArgsParaUpdate", handle, placeholder, word, 8),
        (107000, "aclrtKernelArgsParaUpdate", handle, plain, word, 4),
        (100000, "aclrtKernelArgsAppend", handle, word, 0, ...),
        (0, "aclrtKernelArgsGetPlaceHolderBuffer", handle, placeholder, 8, ...),
        (207000, "aclrtKernelArgsAppend", handle, word, 8, ...),
        (0, "aclrtKernelArgsFinalize", handle),
        (207000, "aclrtKernelArgsGetPlaceHolderBuffer", handle, placeholder, 8, ...),
        (0, "aclrtKernelArgsParaUpdate", handle, plain, word, 8),
        (107000, "aclrtLaunchKernelWithConfig", add, 1, None, None, handle, None),
        (107017, "aclrtKernelArgsFinalize", word),
    ]:
        assert acl.status_of(*call) == status, call
    assert acl.get("aclrtKernelArgsInit", add, ...) == handle
    assert [acl.status_of("aclrtKernelArgsAppend", handle, word, 8, ...) for _ in range(129)] == [0] * 128 + [107000]


@pytest.mark.parametrize(
    "options",
    [
        {"blocks": 0},
        {"placeholders": [(12, 0)]},
        {"placeholders": [(0, 16)]},
        {"config": settings((SCHEM_MODE, 2))},
        {"config": settings((DATA_DUMP, 2))},
        {"config": settings((TIMEOUT, 1), (TIMEOUT_US, 1))},
    ],
)
def test_refused_launches(acl, function, options):
    assert launch(acl, function("fill"), acl.malloc(8), 0, **options) == 107000


def test_a_graph_keeps_the_data_of_placeholders(acl, no_findings, function):
    out, stream = acl.malloc(8), acl.stream()
    acl.do("aclmdlRICaptureBegin", stream, 0)
    assert launch(acl, function("keyed_1"), out, 0, 99, stream=stream, placeholders=[(8, 16)]) == 0
    graph = acl.get("aclmdlRICaptureEnd", stream, ...)
    for _ in range(2):
        acl.write(out, np.int64([0]))
        acl.do("aclmdlRIExecuteAsync", graph, stream)
        assert result(acl, out) == 100


def test_time_outs_are_rounded_up_to_the_hardwares_tick(acl):
    tick = 1090921693.184 / 254  # microseconds, from the longest time-out of an Atlas A2
    assert acl.get("aclrtGetOpTimeOutInterval") == int(tick)
    assert acl.get("aclrtSetOpExecuteTimeOutV2", 5_000_000, ...) == int(2 * tick)
    for call, value, ticks in (
        ("aclrtSetOpExecuteTimeOutWithMs", 1, 1),
        ("aclrtSetOpExecuteTimeOut", 9, 3),
        ("aclrtSetOpExecuteTimeOut", 9999, 254),
        ("aclrtSetOpExecuteTimeOut", 0, 254),
    ):
        acl.do(call, value)
        assert acl.get("aclrtGetOpExecuteTimeout") == np.ceil(ticks * tick / 1000)


@pytest.fixture
def operator(acl, cpu_library):
    path = bytes(cpu_library.with_suffix(".json"))
    library = acl.get("aclrtBinaryLoadFromFile", path, settings((CPU_KERNEL_MODE, 1)), ...)
    yield lambda name: acl.get("aclrtBinaryGetFunction", library, name.encode(), ...)
    acl.do("aclrtBinaryUnLoad", library)


def test_time_outs_end_kernels_that_spin(acl, function, operator):
    streams, flags = [acl.stream() for _ in range(3)], [acl.upload(np.int64([0])) for _ in range(3)]
    assert launch(acl, function("spin"), flags[0], stream=streams[0], config=settings((TIMEOUT_US, 10))) == 0
    meeting = {"stream": streams[1], "config": settings((TIMEOUT, 1)), "placeholders": [(8, 16)]}
    assert launch(acl, operator("MeetOp"), flags[1], 0, 2, **meeting) == 0
    acl.do("aclrtSetOpExecuteTimeOut", 1)
    assert launch(acl, function("spin"), flags[2], stream=streams[2]) == 0
    acl.do("aclrtSetOpExecuteTimeOut", 0)
    assert list(map(acl.aclrtSynchronizeStream, streams)) == [507034, 507017, 507034]
    assert launch(acl, function("fill"), flags[0], 3) == 0
    assert result(acl, flags[0]) == 3


def test_a_cpu_library_keeps_its_variables(acl, no_findings, cpu_library):
    data, out = cpu_library.read_bytes(), acl.malloc(8)
    library = acl.get("aclrtBinaryLoadFromData", data, len(data), settings((CPU_KERNEL_MODE, 2)), ...)
    accumulate = acl.get("aclrtRegisterCpuFunc", library, b"Accumulate", b"Sum", ...)
    for value in 3, 40:
        assert launch(acl, accumulate, out, 0, value, placeholders=[(8, 16)]) == 0
    assert result(acl, out) == 43
    acl.do("aclrtBinaryUnLoad", library)


def test_a_cpu_kernel_follows_a_mapping_that_changes(acl, no_findings, operator):
    size, properties = 2 << 20, np.uint32([0, 0, 4, 0, 1, 0, 0, 0])  # huge pages of HBM, on device 0
    address = acl.get("aclrtReserveMemAddress", size, 0, None, 0)
    for total in 5, 10:
        physical = acl.get("aclrtMallocPhysical", size, properties, 0)
        acl.do("aclrtMapMem", address, size, 0, physical, 0)
        assert launch(acl, operator("AccumulateOp"), address, 0, 5, placeholders=[(8, 16)]) == 0
        assert result(acl, address) == total
        acl.do("aclrtUnmapMem", address)
        acl.do("aclrtFreePhysical", physical)
    acl.do("aclrtReleaseMemAddress", address)


def test_cpu_blocks_run_side_by_side(acl, no_findings, operator):
    count = acl.upload(np.int64([0]))
    assert launch(acl, operator("MeetOp"), count, 0, 4, blocks=4, placeholders=[(8, 16)]) == 0
    assert result(acl, count) == 4


@pytest.mark.parametrize(
    ("name", "words"), [("RefuseOp", "returned 7"), ("AbsentOp", "undefined symbol"), ("MeetOp", "Segmentation")]
)
def test_a_cpu_kernel_that_fails_spares_the_card(acl, operator, name, words):
    assert launch(acl, operator(name), 0, 0) == 0
    assert acl.aclrtSynchronizeDevice() == 507018
    assert words in acl.message()
    out = acl.malloc(8)
    assert launch(acl, operator("AccumulateOp"), out, 0, 8, placeholders=[(8, 16)]) == 0
    assert result(acl, out) == 8


def test_a_truncated_cpu_library_is_refused(acl, cpu_library):
    data = cpu_library.read_bytes()[:5000]
    assert acl.status_of("aclrtBinaryLoadFromData", data, len(data), settings((CPU_KERNEL_MODE, 2)), ...) == 107000
    assert "truncated" in acl.message()


SYMBOLS = """#include <cstdio>
#include "acl/acl.h"
template <int N> __global__ __vector__ void Show(int value) { printf("%d\\n", N * value); }
int main() {
  aclrtSetDevice(0);
  aclrtFuncHandle function;
  char name[32];
  int value = 7;
  void* arguments[] = {&value};
  aclrtGetFuncBySymbol(reinterpret_cast<void*>(Show<2>), &function);
  aclrtGetFunctionName(function, sizeof name, name);
  std::puts(name);
  aclrtLaunchKernelWithArgsArray(function, 1, nullptr, nullptr, arguments);
  aclrtLaunchKernelWithArgsArray(reinterpret_cast<void*>(Show<3>), 1, nullptr, nullptr, arguments);
}
"""


@pytest.mark.parametrize("flags", ["-O0", "-O2 -no-pie -s -ffunction-sections -fdata-sections -Wl,--gc-sections"])
def test_a_kernel_is_found_by_its_symbol(run, tmp_path, flags):
    (tmp_path / "show.asc").write_text(SYMBOLS)
    done = run("sh", "-c", f"bisheng show.asc {flags} -o show && ./show")
    assert (done.stdout, done.stderr) == ("Show<2>\n[AIV Block 0/1] 14\n[AIV Block 0/1] 21\n", "")
    assert "Show<3>" in execute([*FOOTHILL, "inspect", tmp_path / "show"]).stdout
