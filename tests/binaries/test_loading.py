"""Loading binaries, and the queries about their kernels."""

import ctypes
import os

import numpy as np
import pytest
from launching import CPU_KERNEL_MODE, LARGE_KEY, LAZY_LOAD, MAGIC, launch, result, settings
from support import FOOTHILL, execute


def fills(acl, binary):
    cell = acl.malloc(8)
    assert launch(acl, acl.get("aclrtBinaryGetFunction", binary, b"fill", ...), cell, 41) == 0
    return result(acl, cell) == 41


def test_from_data(acl, no_findings, binary_file):
    data = binary_file.read_bytes()
    assert fills(acl, acl.get("aclrtBinaryLoadFromData", data, len(data), settings((MAGIC, 0x41415246)), ...))
    description = acl.function("aclrtCreateBinary", ctypes.c_uint64)(data, len(data))
    binary = acl.get("aclrtBinaryLoad", description, ...)
    acl.do("aclrtDestroyBinary", description)
    assert fills(acl, binary)


def test_a_path_is_relative_to_the_program(acl, binary_file, monkeypatch):
    monkeypatch.chdir(binary_file.parent)
    assert fills(acl, acl.get("aclrtBinaryLoadFromFile", b"loadable.o", None, ...))


def test_unloading_ends_the_handles_but_not_a_launch(acl, binary, function):
    fill, cell = function("fill"), acl.malloc(8)
    assert launch(acl, fill, cell, 5) == 0
    acl.do("aclrtBinaryUnLoad", binary)
    assert result(acl, cell) == 5
    assert launch(acl, fill, cell, 6) == acl.aclrtBinaryUnLoad(binary) == 107017


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path, data: path.write_bytes(data[:-100]), "truncated"),
        (lambda path, data: path.write_bytes(b"\x7fELF" + bytes(200)), "vendor's compiler"),
        (lambda path, data: None, "No such file"),
        (lambda path, data: os.mkfifo(path), "not a regular file"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(acl, binary_file, tmp_path, make, words):
    make(path := tmp_path / "bad.o", binary_file.read_bytes())
    assert acl.status_of("aclrtBinaryLoadFromFile", bytes(path), None, ...) == 107000
    assert words in acl.message()
    done = execute([*FOOTHILL, "inspect", path])
    assert (done.returncode, words in done.stderr, done.stdout) == (2, True, "")


@pytest.mark.parametrize("option", [(LAZY_LOAD, 2), (MAGIC, 0x43554245), (CPU_KERNEL_MODE, 2), (4, 0)])
def test_options_that_a_file_does_not_take(acl, binary_file, option):
    assert acl.status_of("aclrtBinaryLoadFromFile", bytes(binary_file), settings(option), ...) == 107000


def test_inspect(binary_file):
    text = " ".join(execute([*FOOTHILL, "inspect", binary_file]).stdout.split())
    assert "both cores mix 1:2 parameters none schedule mode 1" in text
    assert f"keyed cores vector parameters bytes 0..8, 8..16 tiling keys 1, {LARGE_KEY}" in text


def test_an_unknown_name_lists_the_known(acl, binary):
    assert acl.status_of("aclrtBinaryGetFunction", binary, b"fil", ...) == 107000
    assert "add_pair" in acl.message()


@pytest.mark.parametrize(("key", "expected"), [(1, 21), (LARGE_KEY, 40)])
def test_the_entry_is_a_tiling_key(acl, no_findings, binary, function, key, expected):
    keyed, cell = acl.get("aclrtBinaryGetFunctionByEntry", binary, key, ...), acl.malloc(8)
    assert keyed == function(f"keyed_{key}")
    assert launch(acl, keyed, cell, acl.upload(np.int64([20]))) == 0
    assert result(acl, cell) == expected


def test_the_binary_on_the_device(acl, binary_file):
    binary = acl.get("aclrtBinaryLoadFromFile", bytes(binary_file), settings((LAZY_LOAD, 1)), ...)
    size, data = np.zeros(1, "u8"), binary_file.read_bytes()
    assert acl.get("aclrtBinaryGetDevAddress", binary, ..., size) == 0
    assert fills(acl, binary)
    address = acl.get("aclrtBinaryGetDevAddress", binary, ..., size)
    assert acl.download(address, int(size[0])).tobytes() == data
    acl.do("aclrtBinaryUnLoad", binary)


@pytest.mark.parametrize(
    ("name", "kind", "ratio", "mode", "on_cube", "on_vector"),
    [("fill", 2, 0, 0, False, True), ("odd_sizes", 1, 0, 0, True, False), ("both", 3, 1 << 16 | 2, 1, True, True)],
)
def test_attributes_and_code(acl, binary, function, name, kind, ratio, mode, on_cube, on_vector):
    handle, values = function(name), np.full(3, -1, "i8")
    for index in range(3):
        acl.do("aclrtGetFunctionAttribute", handle, index + 1, values[index:])
    assert values.tolist() == [kind, -1 << 32 | ratio, mode]
    addresses, sizes, whole = np.ones(2, "u8"), np.ones(2, "u8"), np.zeros(2, "u8")
    acl.do("aclrtGetFunctionAddr", handle, addresses, addresses[1:])
    acl.do("aclrtGetFunctionSize", handle, sizes, sizes[1:])
    acl.do("aclrtBinaryGetDevAddress", binary, whole, whole[1:])
    inside = (whole[0] < addresses) & (addresses + sizes < whole.sum())
    assert inside.tolist() == (addresses > 0).tolist() == (sizes > 0).tolist() == [on_cube, on_vector]
    assert acl.get("aclrtFunctionGetBinary", handle, ...) == binary
    assert acl.get("aclrtFunctionGetAvailDynUbufPerBlock", handle, 0, ...) == 0
    text = ctypes.create_string_buffer(16)
    acl.do("aclrtGetFunctionName", handle, len(name) + 1, text)
    assert text.value.decode() == name
    acl.do("aclrtBinaryUnLoad", binary)


def test_parameters_are_aligned_to_at_least_four_bytes(acl, function):
    handle = function("odd_sizes")
    assert acl.get("aclrtFunctionGetParamCount", handle, ...) == 4
    assert [acl.get("aclrtFunctionGetParamInfo", handle, index, ..., None) for index in range(4)] == [0, 4, 8, 16]
    assert [acl.get("aclrtFunctionGetParamInfo", handle, index, None, ...) for index in range(4)] == [1, 2, 8, 8]


def test_refused_queries(acl, binary, function, cpu_library):
    core = function("fill")
    library = acl.get("aclrtBinaryLoadFromFile", bytes(cpu_library), settings((CPU_KERNEL_MODE, 1)), ...)
    cpu = acl.get("aclrtBinaryGetFunction", library, b"MeetOp", ...)
    assert acl.get("aclrtGetFunctionAttribute", cpu, 1, ...) == 100
    for status, *call in [
        (100000, "aclrtGetFunctionAddr", None, ..., ...),
        (100000, "aclrtGetFunctionAddr", core, ..., None),
        (107000, "aclrtGetFunctionAddr", cpu, ..., ...),
        (107000, "aclrtGetFunctionSize", None, ..., ...),
        (107000, "aclrtGetFunctionSize", core, None, ...),
        (107000, "aclrtGetFunctionSize", cpu, ..., ...),
        (107000, "aclrtGetFunctionName", core, 4, ...),
        (107000, "aclrtGetFunctionName", None, 64, ...),
        (100000, "aclrtGetFunctionName", core, 64, None),
        (107000, "aclrtGetFunctionAttribute", core, 0, ...),
        (107000, "aclrtGetFunctionAttribute", core, 4, ...),
        (107000, "aclrtGetFunctionAttribute", cpu, 2, ...),
        (107000, "aclrtFunctionGetBinary", core, None),
        (207000, "aclrtFunctionGetParamCount", cpu, ...),
        (207000, "aclrtFunctionGetParamInfo", cpu, 0, ..., ...),
        (107000, "aclrtFunctionGetParamInfo", core, 2, ..., ...),
        (100000, "aclrtFunctionGetParamInfo", core, 0, None, None),
        (107000, "aclrtFunctionGetAvailDynUbufPerBlock", core, 1, ...),
        (107044, "aclrtGetFuncBySymbol", 4096, ...),
        (107000, "aclrtBinaryGetFunctionByEntry", binary, 2, ...),
        (107000, "aclrtRegisterCpuFunc", binary, b"f", b"F", ...),
    ]:
        assert acl.status_of(*call) == status, call
