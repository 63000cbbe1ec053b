"""Both sides of each limit of the lane-wise instructions, and how never-written values pass through them."""

from dataclasses import replace

import numpy as np
import pytest
from lanes import BITS, COUNT, COUNTER, LEADING, NONE, ODD, REGION_BYTES, REGISTER, RINT, TRUNC, Call, launcher


@pytest.fixture
def rules(compiled, findings):
    """A function that gives the rules that a call breaks."""
    launch = launcher(compiled("lanes.asc", "-O0"))

    def broken(call, memory=None):
        launch(call, np.zeros(3 * REGION_BYTES, "u1") if memory is None else memory)
        return [finding.rule.id for finding in findings()]

    return broken


def call(name, destination="float", source=None, **fields):
    return Call(name, destination, source or destination, **fields)


def repeated(name, *types, mask=64, repeats=1, **fields):
    return call(name, *types, form=LEADING, mask=mask, repeats=repeats, **fields)


def at(destination, first, second=2 * REGION_BYTES, bits=2 * REGION_BYTES + 8192):
    return {"offsets": (destination, first, second, bits)}


STAYING = {"repeat_strides": (0, 8, 0)}
LAST = 192 * 1024 - 256

# A call that is right, what makes it wrong, and the rule that it then breaks.
LIMITS = {
    "no count": (call("Abs", mask=1), {"mask": 0}, "no-op"),
    "no repeat": (repeated("Abs"), {"repeats": 0}, "no-op"),
    "no lane": (call("Abs", form=BITS, mask=2**63), {"mask": 2**64}, "no-op"),
    "no lane counted": (call("Abs", form=COUNTER, repeats=0), {"mask": 0}, "no-op"),
    "no copy": (repeated("Copy"), {"repeats": 0}, "no-op"),
    "no index": (call("CreateVecIndex", mask=1), {"mask": 0}, "no-op"),
    "negative count": (call("Abs"), {"mask": 2**32 - 1}, "param-range"),
    "negative mask": (repeated("Abs", mask=2**31 - 1), {"mask": 2**31}, "param-range"),
    "bits as a count": (call("Abs", form=COUNTER), {"mask": 2**64 - 1}, "param-range"),
    "end of UB": (call("Duplicate", **at(LAST, 0)), {"mask": 65}, "out-of-bounds"),
    "last lane past UB": (call("Duplicate", form=BITS, mask=1, **at(LAST + 224, 0)), {"mask": 256}, "out-of-bounds"),
    "alignment": (call("Abs", **at(32, 1024)), at(16, 1024), "misaligned"),
    "register's alignment": (repeated("CompareToRegister", **at(16, 1024)), at(8, 1024), "misaligned"),
    "long shift": (call("ShiftLeft", "uint16_t", scalar=16), {"scalar": 17}, "param-range"),
    "negative shift": (call("ShiftRight", "int32_t", scalar=0), {"scalar": -1}, "param-range"),
    "one destination block": (repeated("Abs", mask=8, block_strides=(0, 1, 1)), {"mask": 9}, "param-range"),
    "copy's repeat stride": (
        repeated("Copy", repeat_strides=(8, 4095, 0)),
        {"repeat_strides": (8, 4096, 0)},
        "param-range",
    ),
    "odd count of int4": (call("Cast", "int4b_t", "half", mask=130), {"mask": 129}, "param-range"),
    "split pair of int4": (call("Cast", "half", "int4b_t", form=BITS, mask=12), {"mask": 6}, "param-range"),
    "no rounding to integers": (call("Cast", "int32_t", "float", mode=TRUNC), {"mode": NONE}, "param-range"),
    "odd is for half": (call("Cast", "half", "float", mode=ODD), {"destination": "bfloat16_t"}, "param-range"),
    "no rounding when widening": (call("Cast", "float", "half"), {"mode": RINT}, "param-range"),
    "pair of types": (call("Cast", "half", "int8_t"), {"destination": "float"}, "unsupported-dtype"),
    "words under a mask": (call("And", "int32_t"), {"form": LEADING}, "unsupported-dtype"),
    "dequantized type": (call("Dequant", "half", "int32_t"), {"name": "DequantToFloat"}, "unsupported-dtype"),
    "scale": (call("Cast", "half", "int32_t"), {"scale": 0}, "uninitialized"),
    "compared count": (call("Compare", "uint8_t", "float", mask=128), {"mask": 127}, "param-range"),
    "order of integers": (call("Compares", "uint8_t", "int32_t", mode=2), {"mode": 0}, "param-range"),
    "comparison": (call("Compare", "uint8_t", "float", mode=5), {"mode": 6}, "param-range"),
    "select's tensor": (call("Select", mode=2), {"mode": 1}, "param-range"),
    "select's scalar": (call("SelectScalar", mode=1), {"mode": 2}, "param-range"),
}
OVERLAPS = {
    "in place": (call("Abs", mask=500, **at(64, 64)), at(64, 32)),
    "source a repeat ahead": (call("Abs", mask=500, **at(0, 256)), at(0, 224)),
    "source behind": (call("Abs", mask=500, **at(2016, 0)), at(1984, 0)),
    "masked lanes do not count": (repeated("Abs", mask=8, **at(32, 0)), {"mask": 9}),
    "alternate lanes": (call("Abs", form=BITS, mask=0x0201, **at(32, 0)), {"mask": 0x0101}),
    "interleaved repeats": (
        repeated("Add", repeats=4, repeat_strides=(16, 16, 16), **at(256, 256, 0)),
        at(512, 512, 0),
    ),
    "repeats in place": (repeated("Abs", repeats=2, **at(0, 0)), {"repeat_strides": (7, 7, 7)}),
    "broadcast of itself": (repeated("Sub", mask=8, block_strides=(1, 1, 0), **at(0, 0, 0)), {"mask": 16}),
    "compaction": (repeated("Max", block_strides=(1, 2, 2), **at(0, 0, 32)), {"block_strides": (2, 1, 1)}),
    "narrowing": (call("Cast", "half", "float", mask=999, **at(0, 0)), at(512, 0)),
    "widening from the upper half": (call("Cast", "float", "half", mask=1024, **at(0, 2048)), at(0, 0)),
    "bits over their source": (call("Compare", "uint8_t", "float", mask=640, **at(0, 0)), at(256, 0)),
    "results over their bits": (call("Select", mode=2, mask=640, **at(32 * 3, 4096, 8192, 0)), at(0, 4096, 8192, 0)),
    "sum in src1": (
        repeated("Add", repeats=3, **STAYING, **at(0, 256, 0)),
        {"repeat_strides": (0, 0, 8), **at(0, 0, 256)},
    ),
    "sum of int16": (
        repeated("Add", "int32_t", repeats=3, **STAYING, **at(0, 256, 0)),
        {"destination": "int16_t", "source": "int16_t"},
    ),
    "quotient in src1": (repeated("Mul", repeats=3, **STAYING, **at(0, 256, 0)), {"name": "Div"}),
}
LIMITS |= {name: (*twins, "operand-overlap") for name, twins in OVERLAPS.items()}


@pytest.mark.parametrize(("right", "change", "rule"), LIMITS.values(), ids=LIMITS)
def test_limit(rules, right, change, rule):
    assert rules(right) == []
    assert rules(replace(right, **change)) == [rule]


def test_legal_overlaps_give_the_values_of_separate_tensors(compiled, no_findings):
    launch = launcher(compiled("lanes.asc", "-O0"))
    memory = np.random.default_rng(0).integers(1, 9, 3 * REGION_BYTES // 4).astype("f4").view("u1")
    for name in "in place", "source a repeat ahead", "compaction", "narrowing", "widening from the upper half":
        overlapping = OVERLAPS[name][0]
        apart = replace(overlapping, offsets=(REGION_BYTES, *overlapping.offsets[1:]))
        assert np.array_equal(overlapping.read(launch(overlapping, memory), 0), apart.read(launch(apart, memory), 0))
    sums = launch(OVERLAPS["sum in src1"][0], memory).view("f4")[:64]
    assert np.array_equal(sums, memory.view("f4")[:256].reshape(4, 64).sum(axis=0))


# UB is written up to byte 1120. Each call makes that many bytes of its result from written values, and no more.
KNOWN = {"loaded_bytes": 1120}
PASSED_ON = {
    "count": (call("Exp", **at(0, 1024)), 96),
    "second source": (call("Add", **at(0, 512, 1024)), 96),
    "strides": (repeated("Abs", block_strides=(1, 2, 1), **at(0, 1024)), 64),
    "masked lanes keep their state": (call("Abs", form=BITS, mask=2**30 + 1, **at(0, 1024)), 120),
    "narrowing": (call("Cast", "half", "float", **at(0, 1024)), 48),
    "widening": (call("Cast", "half", "int4b_t", mask=256, **at(0, 1024)), 384),
    "bits": (call("Compare", "uint8_t", "float", **at(0, 512, 1024)), 3),
    "the register": (repeated("CompareToRegister", **at(0, 512, 1024)), 3),
    "copy": (repeated("Copy", **at(0, 1024)), 96),
    "the chosen source": (call("Select", mode=2, **at(0, 4096, 1024, 512)), 96),
    "the choosing bits": (call("SelectScalar", "half", mode=1, mask=384, **at(0, 4096, 0, 1088)), 512),
    "the register's scalar": (call("Select", mode=1, form=REGISTER, mask=2**7, **at(0, 256, 4096, 512)), 28),
}


@pytest.mark.parametrize(("made", "known_bytes"), PASSED_ON.values(), ids=PASSED_ON)
def test_never_written_lanes_pass_on_exactly(rules, made, known_bytes):
    assert rules(replace(made, stored_bytes=known_bytes, **KNOWN)) == []
    assert rules(replace(made, stored_bytes=known_bytes + 1, **KNOWN)) == ["uninitialized"]


def test_accumulating_reads_the_destination(rules):
    made = call("Mul", form=COUNT, **at(1024, 0, 256), **KNOWN, stored_bytes=1280)
    assert rules(made) == []
    assert rules(replace(made, name="MulAddDst")) == ["uninitialized"]
