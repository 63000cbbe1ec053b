import numpy as np
import pytest
import torch
from oracle import COVERED, refusal
from tensors import compute, tensor

COVERED.update({"HansEncode", "HansDecode"})


def coded(acl, values, fixed_bytes, reshuff):
    """The histogram, mantissa, fixed and var parts, after a check that they decode to the same bits."""
    sizes = values.nbytes - values.size, fixed_bytes, values.size, values.nbytes
    arrays = [np.zeros(256, "i4"), *(np.zeros(size, "u1").view(values.dtype) for size in sizes)]
    addresses = list(map(acl.upload, arrays))
    pdf, *parts, out = (tensor(acl, array, None, address) for array, address in zip(arrays, addresses, strict=True))
    compute(acl, "HansEncode", tensor(acl, values), pdf, 1, int(reshuff), *parts)
    compute(acl, "HansDecode", *parts, pdf, int(reshuff), out)
    *results, decoded = (acl.download(at, [each.nbytes], "u1") for each, at in zip(arrays, addresses, strict=True))
    np.testing.assert_array_equal(decoded, values.view("u1"))
    return results


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize(
    ("fixed_bytes", "reshuff"), [(100_000, False), (100_000, True), (30_000, False), (20_000, False)]
)
def test_a_round_trip_keeps_every_bit(acl, no_findings, dtype, fixed_bytes, reshuff):
    values = np.random.default_rng(0).normal(size=2 * 32768 + 3 * 64).astype(dtype)
    pdf, mantissa, fixed, _ = coded(acl, values, fixed_bytes, reshuff)
    elements = values.view("u1").reshape(values.size, -1)
    np.testing.assert_array_equal(pdf.view("i4"), np.bincount(elements[:, -1], minlength=256))
    np.testing.assert_array_equal(mantissa, elements[:, :-1].ravel())
    assert (fixed.view("i4")[4] > 0) == (fixed_bytes < 100_000)  # the rows that went to `var`


def test_the_format_of_a_stream(acl, no_findings):
    """Every rank takes one bit, so 8 tiles emit only their widths, and the one rare element leaves its bit pending."""
    values = np.ones(32768, "f4")
    values[4096 + 70] = -1
    fixed = coded(acl, values, 50_000, False)[2]
    header, widths, pending, bits, _ = np.split(fixed, np.cumsum([512, 8 * 128, 8192, 256]))
    assert header.view("i4")[:9].tolist() == [12138, 1, 512, 512, 0, 0, 0, 0, 8 * 128 + 8448]
    assert (widths.view("u2") == 1).all()
    assert (bits.view("i4") == 8).all()
    np.testing.assert_array_equal(pending.view("u2"), (np.arange(4096) == 70) << 6)


def test_too_little_room_is_refused(acl):
    parts = torch.zeros(24576), torch.zeros(1000), torch.zeros(1000)
    arguments = torch.zeros(32768), torch.zeros(256, dtype=torch.int32), True, False, *parts
    assert "the result may take 42240" in refusal(acl, "HansEncode", *arguments)
