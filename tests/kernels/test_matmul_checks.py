"""Both sides of each limit on a Matmul's tiling, shapes and inputs."""

import numpy as np
import pytest
from matmul_program import launch, tiling_for

LAYOUT = {f"{side}LayoutInfo{axis}": 1 for side in "ABC" for axis in "BNG"}
LAYOUT |= {"ALayoutInfoD": 64, "BLayoutInfoD": 64, "CLayoutInfoS2": 64}

# The object, what both runs have, what only the accepted one and the refused one have, and words of the finding.
LIMITS = [
    ("half", {}, {"base": (256, 32, 128)}, {"base": (272, 32, 128)}, "baseM * baseK takes 69632 bytes and L0A"),
    ("half", {"dbL0A": 2, "dbL0B": 2}, {"base": (32, 128, 128)}, {"base": (32, 144, 128)}, "twice over, and L0B"),
    ("half", {}, {"base": (128, 256, 16)}, {"base": (144, 256, 16)}, "L0C has 131072"),
    ("half", {"dbL0C": 2}, {"base": (128, 128, 16)}, {"base": (128, 144, 16)}, "twice over, and L0C"),
    ("half", {}, {"depthA1": 127}, {"depthA1": 128}, "528384 bytes of L1"),
    ("tscm", {}, {"depthA1": 128}, {"depthA1": 0}, "depthA1 is 0"),
    ("half", {}, {"base": (16, 16, 16)}, {"base": (16, 0, 16)}, "baseN is 0"),
    ("half", {}, {"base": (72, 16, 16)}, {"base": (24, 16, 16)}, "baseM is 24"),
    ("int8_nz", {"base": (32, 32, 16)}, {}, {"transposes": (0, 1)}, "baseK is 16"),
    ("half", {}, {"stepN": 9}, {"stepN": 0}, "stepN is 0"),
    ("half", {}, {"iterateOrder": 1}, {"iterateOrder": 2}, "iterateOrder is 2"),
    ("half", {}, {"atomic": 3}, {"atomic": 4}, "enAtomic is 4"),
    ("half", {}, {"single": (1, 1, 1)}, {"single": (1, 0, 1)}, "singleCoreN is 0"),
    ("half", {"single": (2, 1, 1)}, {"Ka": 65535}, {"Ka": 65536}, "65,535 elements apart"),
    ("half", {"single": (2, 1, 1)}, {"Ka": 1}, {"Ka": -1}, "side is -1"),
    ("half", {"bias": True}, {}, {"isBias": 0}, "isBias is 0"),
    ("half", {"bias": True, "base": (16, 272, 16)}, {"single": (1, 256, 1)}, {"single": (1, 257, 1)}, "is 257"),
    ("int4", {}, {"single": (3, 2, 2)}, {"single": (3, 2, 3)}, "singleCoreK is 3"),
    ("int4", {}, {"transposes": (0, 1)}, {"transposes": (1, 0)}, "cannot transpose"),
    ("vector", {}, {"single": (1, 9, 9)}, {"single": (2, 9, 9)}, "singleCoreM is 2"),
    ("partial", {"stepM": 2}, {"depthA1": 2}, {"depthA1": 1}, "more tiles at once"),
    ("partial", {"stepM": 2, "depthA1": 2}, {}, {"single": (64, 64, 65)}, "all of K is in L1"),
    ("half", {"way": "two_halves"}, {"single": (32, 32, 8)}, {"single": (33, 32, 8)}, "a single tile"),
    ("shares_b", {"steps": (0, 0, 8192)}, {"single": (64, 9, 9)}, {"single": (65, 9, 9)}, "singleM is 65"),
    ("served", {"steps": (0, 0, 8192)}, {}, {"workspace": (16 << 20) - 1}, "has 16777215 bytes"),
    ("from_ub", {"steps": (0, 0, 8192)}, {}, {"single": (65, 64, 64)}, "needs 8320 bytes"),
    ("NORMAL", {}, {"batches": (2, 4)}, {"batches": (3, 4)}, "no multiple of 3"),
    ("NORMAL", {}, {"batches": (1, 1)}, {"batches": (0, 1)}, "batchA is 0"),
    ("NORMAL", {}, {"batches": (63, 1)}, {"batches": (64, 1)}, "532480 bytes of L1"),
    ("BSNGD", LAYOUT, {}, {"ALayoutInfoN": 0}, "LayoutInfo, is 0"),
    ("sparse", {"extra": True}, {"transposes": (0, 1)}, {}, "a sparse B that is not transposed"),
]


@pytest.mark.parametrize(("name", "both", "accepted", "refused", "words"), LIMITS, ids=[each[-1] for each in LIMITS])
def test_limits(acl, compiled, findings, name, both, accepted, refused, words):
    def run(changes):
        given = {"base": (32, 32, 64), "bias": name == "from_ub", "extra": False} | both | changes
        fields = {key: given.pop(key) for key in list(given) if key == "base" or hasattr(tiling_for(1, 1, 1), key)}
        zeros = np.zeros(1 << 20, "u1")
        others = [zeros if given.pop(key) else None for key in ("bias", "extra")]
        if name == "tscm":
            given["steps"] = (0, 0, 8192)
        launch(
            compiled("matmul.asc", "-O0"), name, tiling_for(64, 64, 64, **fields), zeros, zeros, zeros, *others, **given
        )
        return findings()

    assert run(accepted) == []
    (finding,) = run(refused)
    assert words in finding.title or finding.count > 1  # a repeat has the words of the first at its line
