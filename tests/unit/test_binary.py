"""The kernel binary format."""

import hashlib
import json
import struct

import pytest

from foothill.engine.binary import BadBinary, Kernel, KernelBinary, Variable


def written(version=1, kernel_fields=(), binary_fields=()):
    """A binary written straight from the format's description. Every later release must read it."""
    kernel = {"name": "k", "signature": "s", "cube_cores": 1, "vector_cores": 2, "parameters": [[0, 8], [8, 4]]}
    fields = {"arch": 2201, "automatic_sync": True, "kernels": [kernel | dict(kernel_fields)], "machine": "x86_64"}
    metadata = json.dumps(fields | {"images": {"cube": 2, "vector": 3}} | dict(binary_fields)).encode()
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
    ],
)
def test_refusals_give_the_reason(data, words):
    with pytest.raises(BadBinary, match=words):
        KernelBinary.from_bytes(data)
