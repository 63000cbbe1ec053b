"""The kernel binary format."""

import hashlib
import json
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foothill.engine.binary import BadBinary, Kernel, KernelBinary, Variable, embedded_in


def written(version=1, kernel_fields=(), binary_fields=()):
    """A binary written straight from the format's description. Every later release must read it."""
    kernel = {"name": "k", "signature": "s", "cube_cores": 1, "vector_cores": 2, "parameters": [[0, 8], [8, 4]]}
    fields = {"arch": 2201, "automatic_sync": True, "kernels": [kernel | dict(kernel_fields)], "machine": "x86_64"}
    metadata = json.dumps(fields | {"images": {"cube": 2, "vector": 3}} | dict(binary_fields)).encode()
    return sealed(metadata, version)


def sealed(metadata, version=5):
    body = metadata + b"ccvvv"
    return (
        b"FOOTHILL"
        + struct.pack("<IIQ", version, len(metadata), 40 + len(body))
        + hashlib.sha256(body).digest()[:16]
        + body
    )


def test_version_1():
    expected = KernelBinary(
        2201, True, (Kernel("k", "s", 1, 2, ((0, 8), (8, 4))),), {"cube": b"cc", "vector": b"vvv"}, "x86_64"
    )
    assert KernelBinary.from_bytes(written()) == expected
    assert KernelBinary.from_bytes(expected.to_bytes()) == expected


def test_versions_2_and_3():
    added = {"unit": 1, "entries": [16, 32], "mixed": True, "schedule_mode": 1, "tiling_keys": [5]}
    images = {"images": {"cube.1": 2, "vector.1": 3}}
    second = KernelBinary.from_bytes(written(2, added, images))
    assert second.kernels == (Kernel("k", "s", 1, 2, ((0, 8), (8, 4)), 1, (16, 32), True, 1, (5,)),)
    assert second.images == {"cube.1": b"cc", "vector.1": b"vvv"}
    variables = {"variables": [{"name": "v", "size": 4, "initial": "07", "unit": 1}]}
    assert KernelBinary.from_bytes(written(3, added, images | variables)).variables == (Variable("v", 4, "07", 1),)


def test_versions_4_and_5():
    fourth = {"tiling_keys": [5], "keyed_cores": [[5, 0, 1, False]]}
    (old,) = KernelBinary.from_bytes(written(4, fourth)).kernels
    assert (old.for_key(5).kinds, old.max_threads, old.has_threads, old.static_bytes) == (["vector"], 0, False, 0)
    added = {"max_threads": 512, "has_threads": True, "static_bytes": 64, "unreserved_bytes": 2048}
    (new,) = KernelBinary.from_bytes(written(5, fourth | added)).kernels
    assert {name: getattr(new, name) for name in added} == added


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "truncated"),
        (written()[:-1], "truncated"),
        (written()[:-1] + b"x", "damaged"),
        (written(version=99), "version 99"),
        (b"\x7fELF" + bytes(60), "vendor's compiler"),
        (written(5, {"static_bytes": -1}), "malformed"),
        (b"plain text", "does not begin"),
        (written(5, {"parameters": [[0, 1 << 31]]}), "malformed at 'parameters'"),
        (written(5, {}, {"images": {"cube": 2, "vector": 4}}), "larger than the whole"),
        (written(5, {}, {"images": dict.fromkeys(range(4097), 0)}), "more than 4096 images"),
        (sealed(b"[" * 100_000), "malformed"),
        (sealed(b"[0" + b",0" * (1 << 20) + b"]"), "more than 1048576 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_give_the_reason(data, words):
    with pytest.raises(BadBinary, match=words):
        KernelBinary.from_bytes(data)


KERNEL_FIELDS, BINARY_FIELDS = ([*each.__dataclass_fields__, "other"] for each in (Kernel, KernelBinary))
SCALARS = st.sampled_from([None, True, -1, 0, 1, 2, 3, 1 << 32, 1 << 64, 0.5, float("nan"), "", "07", "\0", "\ud800"])
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=4), max_leaves=6)
VALUES |= st.fixed_dictionaries({"cube": SCALARS, "vector": SCALARS})
VALUES |= st.lists(st.fixed_dictionaries(dict.fromkeys(("name", "size", "initial"), SCALARS)), max_size=1)


def assert_refused_or_usable(data):
    """Usable by the card, which packs its numbers and names for the engine, and by the linker."""
    try:
        binary = KernelBinary.from_bytes(data)
    except BadBinary as error:
        assert str(error).isprintable()
        return
    for kernel in (each.for_key(key) for each in binary.kernels for key in (None, *each.tiling_keys)):
        struct.pack("BBI2Q", kernel.cube_cores, kernel.vector_cores, kernel.schedule_mode, *kernel.entries)
        assert b"\0" not in kernel.name.encode() + kernel.signature.encode()
        assert len(bytes(kernel.argument_bytes)) < 1 << 25
        assert all(kernel.image(kind) in binary.images for kind in kernel.kinds)
    assert all(len(bytes.fromhex(each.initial)) in range(each.size + 1) for each in binary.variables)
    assert KernelBinary.from_bytes(binary.to_bytes()) == binary
    assert len(KernelBinary.linked([binary]).kernels) == len(binary.kernels)


@settings(max_examples=200)
@given(st.sampled_from(KERNEL_FIELDS + BINARY_FIELDS), VALUES)
def test_any_metadata_under_a_correct_checksum(name, value):
    assert_refused_or_usable(written(5, {name: value}))
    assert_refused_or_usable(written(5, {}, {name: value}))


@given(st.integers(0, 200), st.integers(0, 8), st.binary(max_size=8))
def test_any_bytes(start, length, patch):
    whole, metadata = written(), written()[40:-5]
    assert_refused_or_usable(whole[:start] + patch + whole[start + length :])
    assert_refused_or_usable(sealed(metadata[:start] + patch + metadata[start + length :]))


def test_false_headers_do_not_stall_the_search_of_a_program():
    false = b"FOOTHILL" + struct.pack("<IIQ", 5, 0, 2_000_000) + bytes(16)
    assert embedded_in(written() + false * 100_000) == [KernelBinary.from_bytes(written())]
