"""The kernel binary format."""

import hashlib
import json
import struct

import pytest

from foothill.engine.binary import BadBinary, Kernel, KernelBinary


def version_1(version=1):
    """A binary written by hand from the format's description. Every later release must read it."""
    kernel = {"name": "k", "signature": "s", "cube_cores": 1, "vector_cores": 2, "parameters": [[0, 8], [8, 4]]}
    fields = {"arch": 2201, "automatic_sync": True, "kernels": [kernel], "machine": "x86_64"}
    metadata = json.dumps(fields | {"images": {"cube": 2, "vector": 3}}).encode()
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
    assert KernelBinary.from_bytes(version_1()) == expected
    assert KernelBinary.from_bytes(expected.to_bytes()) == expected


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "truncated"),
        (version_1()[:-1], "truncated"),
        (version_1()[:-1] + b"x", "damaged"),
        (version_1(version=99), "version 99"),
        (b"\x7fELF" + bytes(60), "vendor's compiler"),
        (b"plain text", "does not begin"),
    ],
)
def test_refusals_give_the_reason(data, words):
    with pytest.raises(BadBinary, match=words):
        KernelBinary.from_bytes(data)
