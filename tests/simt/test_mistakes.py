"""Faulty kernels with their fixed twins, races against a brute-force oracle, and the limits of a launch."""

import contextlib
import itertools
import re
from pathlib import Path

import numpy as np
import pytest

import foothill

pytestmark = pytest.mark.filterwarnings("ignore::foothill.FindingWarning")
BARRIER, WARP_FUNCTION, READ, WRITE, ATOMIC = range(5)


def read_mistakes(file):
    current = None
    for number, line in enumerate(Path(__file__).with_name(file).read_text().splitlines(), 1):
        if start := re.match(r"MISTAKE\((\w+)", line):
            current = start[1]
        if mark := re.search(r"// (?:for (\w+), )?(error|warning): ([a-z-]+): (.*)", line):
            name = mark[1] or current
            yield pytest.param(file == "hybrid.asc", name, (number, mark[2], mark[3]), mark[4], id=name)


def found_by(npu, launch, *arguments):
    with contextlib.suppress(foothill.Error), npu.stream() as stream:  # a fault spoils its stream
        launch(*arguments)
        stream.synchronize()
    found = list(npu.findings)
    npu.findings.clear()
    return found


@pytest.mark.parametrize(
    ("is_hybrid", "name", "expected", "words"), [*read_mistakes("mistakes.h"), *read_mistakes("hybrid.asc")]
)
def test_twins(npu, kernels, hybrid, is_hybrid, name, expected, words):
    launch = hybrid[name][3] if is_hybrid else kernels[name][3, 64, 256]
    assert found_by(npu, launch, True, npu.array(np.zeros(192, "i4"))) == []
    (finding,) = found_by(npu, launch, False, npu.array(np.zeros(192, "i4")))
    assert (finding.place.line, finding.level, finding.rule) == expected, str(finding)
    assert words in str(finding)


def test_a_read_just_past_the_end_lets_the_kernel_finish(npu, kernels):
    out = npu.zeros(1025, "i4")
    (finding,) = found_by(npu, kernels["scan"][1025, 1, 4], npu.array(np.arange(1024), "i4"), out)
    assert finding.rule == "out-of-bounds" and "thread 0 of block 1024" in str(finding)
    assert (out.numpy()[:1024] == np.arange(1024)).all()


def has_race(steps):
    def touched(offset, wide):
        return set(range(offset // 4 * 4, offset // 4 * 4 + 4) if wide else [offset])

    for (first, one), (second, other) in itertools.combinations(enumerate(steps), 2):
        kinds, between = {one[0], other[0]}, {step[0] for step in steps[first:second]}
        conflict = min(kinds) >= READ and kinds not in ({READ}, {ATOMIC}) and touched(*one[2:]) & touched(*other[2:])
        reach = 64 if BARRIER in between else 32 if WARP_FUNCTION in between else 1
        if conflict and one[1] // reach != other[1] // reach:
            return True
    return False


def test_races_against_an_oracle(npu, kernels):
    random, verdicts = np.random.default_rng(1), []
    for _ in range(100):
        kinds = random.choice(5, 7, p=[0.15, 0.2, 0.35, 0.2, 0.1])
        threads = random.choice([0, 1, 2, 33, 64], 7, p=[0.35, 0.3, 0.15, 0.15, 0.05])
        steps = np.int32([kinds, threads, random.integers(0, 8, 7), random.integers(0, 2, 7) | (kinds == ATOMIC)]).T
        cells = npu.array(np.zeros(256, "u1"))
        found = found_by(npu, kernels["interpret"][2, 64], npu.array(steps), len(steps), cells)
        verdicts.append(has_race(steps.tolist()))
        assert {finding.rule for finding in found} == ({"thread-race"} if verdicts[-1] else set()), steps
    assert 25 < sum(verdicts) < 75


ROOM = 216 * 1024 - 4000  # beside the static array of `scan`


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ((1, 1025, 8192), "takes 1 to 1024"),
        ((1, (4, 0), 8192), "has 0 threads"),
        (((256, 256), 1, 4), "is 65536, not 1 to 65535"),
        ((1, 1, ROOM + 1), f"leave {ROOM}"),
    ],
)
def test_refused_launches(npu, kernels, settings, words):
    with pytest.raises(foothill.Error, match=words):
        kernels["scan"][settings](npu.zeros(1, "i4"), npu.zeros(1, "i4"))
    assert [finding.rule for finding in npu.findings] == ["api-error"]
    npu.findings.clear()


def test_launches_at_the_limits(npu, kernels, hybrid):
    out = npu.empty(65535, "i4")
    kernels["scan"][65535, 1, ROOM](npu.array(np.arange(65535), "i4"), out)
    assert (out.numpy() == np.arange(65535)).all()
    hybrid["plain"][1, 240 * 1024]()  # without threads, it needs no data cache
    with pytest.raises(foothill.Error, match="leave 221184"):
        hybrid["too_many_threads"][1, 216 * 1024 + 1](True, out)
    npu.findings.clear()
