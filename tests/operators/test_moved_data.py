"""What the sanitizer makes of the data of operators that move elements: never-written elements, and wild indices."""

import ctypes

import numpy as np
import pytest
from tensors import compute, plan, scalar, tensor


class Operands:
    """Describes arguments. In a string, each character is a float32, and those marked `?` are never written."""

    def __init__(self, acl, findings):
        self._acl, self._findings = acl, findings
        self._addresses = []

    def __call__(self, value):
        acl = self._acl
        if isinstance(value, str):
            self._addresses.append(address := acl.malloc(4 * len(value)))
            for at in (at for at, mark in enumerate(value) if mark != "?"):
                acl.write(address + 4 * at, np.float32([at]))
            return tensor(acl, np.zeros(len(value), "f4"), None, address)
        if isinstance(value, tuple):
            return acl.function("aclCreateIntArray", ctypes.c_void_p)(np.int64(value), len(value))
        if isinstance(value, list):
            handles = np.uint64([self(each) for each in value])
            return acl.function("aclCreateTensorList", ctypes.c_void_p)(handles, len(value))
        if isinstance(value, float):
            return scalar(acl, np.float32(value))
        return tensor(acl, value) if isinstance(value, np.ndarray) else value

    def marks(self, which, count):
        """Of one of the strings, found by computing with each of its elements."""
        one, marks = np.zeros(1, "f4"), ""
        for at in range(count):
            element = tensor(self._acl, one, None, self._addresses[which] + 4 * at)
            compute(self._acl, "Mul", element, element, tensor(self._acl, one))
            marks += "?" if self._findings() else "."
        return marks


@pytest.mark.parametrize(
    ("name", "arguments", "which", "expected"),
    [
        ("InplaceCopy", ("?..", ".?."), 0, ".?."),
        ("Cast", ("?.?", 0, "..."), 1, "?.?"),
        ("Roll", ("?...", (1,), (0,), "????"), 1, ".?.."),
        ("Cat", ([".?", "?."], 0, "...."), 2, ".??."),
        ("ConstantPadNd", ("??.", (-1, 1), 5.0, "???"), 1, "?.."),
        ("IndexSelect", (".?.", 0, np.int64([2, 1, 0, 1]), "????"), 1, ".?.?"),
        ("InplaceIndexCopy", ("??..", 0, np.int64([0, 3]), ".?"), 0, ".?.?"),
        ("ScatterAdd", ("?.?", 0, np.int64([0, 1]), "..", "..."), 2, "?.?"),
        ("InplaceMaskedFillScalar", ("???", np.bool_([0, 1, 0]), 1.0), 0, "?.?"),
    ],
)
def test_never_written_elements_pass_through(acl, findings, name, arguments, which, expected):
    operands = Operands(acl, findings)
    compute(acl, name, *map(operands, arguments))
    assert findings() == []
    assert operands.marks(which, len(expected)) == expected


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("GatherV2", ("...", 0, np.int32([0, -1]), ".."), "`index` holds the index -1 at [1]"),
        ("InplaceIndexCopy", ("...", 0, np.int64([3]), "."), "`index` holds the index 3 at [0]"),
        ("Index", ("...", [np.int64([-4])], "."), "`indices[0]` holds the index -4"),
        ("Index", ("...", [np.bool_([1, 0, 1])], "."), "select the shape [2]"),
        ("IndexPutImpl", ("...", [np.bool_([1, 0, 1])], "...", 0, 0), "the wrong number of elements"),
        ("GatherNd", ("...", np.int64([[0], [3]]), 0, ".."), "`indices` holds [3] at [1]"),
        ("InplaceMaskedScatter", ("...", np.bool_([1, 1, 0]), "."), "`mask` selects 2 elements"),
        ("RepeatInterleave", ("..", np.int64([1, 3]), 3, "..."), "add up to 4"),
        ("Nonzero", ("...", np.zeros((1, 1), "i8")), "`out` has room for 1"),
    ],
)
def test_data_that_leads_out_of_bounds(acl, findings, name, arguments, words):
    status, size, executor = plan(acl, name, *map(Operands(acl, findings), arguments))
    assert status == 0, acl.message()
    launched = acl.function(f"aclnn{name}")(acl.malloc(size + 1), size, executor, None)
    assert launched or acl.aclrtSynchronizeStream(None)
    assert words in acl.message()
    assert "out-of-bounds" in {each.rule.id for each in findings()}
