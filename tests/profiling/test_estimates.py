"""The cost model, through the Python API. Expected times follow from the vendor's documented rates at 1,850 MHz."""

from pathlib import Path

import numpy as np
import pytest
from support import ROOT

import foothill

SOURCE = Path(__file__).with_name("estimated.asc")
MEGAHERTZ = 1850


@pytest.fixture(scope="module")
def own(sdk):
    with foothill.Card("Ascend910B1") as card:
        yield card


@pytest.fixture(scope="module")
def estimate(own):
    module = own.compile(SOURCE)

    def launch(name, blocks, *arguments):
        with own.profile() as profile:
            module[name][blocks](*arguments)
        (only,) = profile.launches
        return only

    return launch


@pytest.fixture(scope="module")
def tiles(own, estimate):
    def launch(blocks=1, tile=4096, rounds=8, buffers=2, barrier=False):
        length = blocks * rounds * tile
        result = own.empty(length)
        made = estimate("Tiles", blocks, own.zeros(length), result, length, tile, buffers, barrier)
        assert (result.numpy() == 1).all()
        return made

    return launch


def topics(estimate):
    return [advice.topic for advice in estimate.advice]


@pytest.mark.parametrize(
    ("kernel", "pipe", "cycles"), [("Exponentials", "V", 8192 / 32), ("Products", "M", 128 * 256 * 64 / 16**3)]
)
def test_an_instruction_takes_its_documented_cycles_and_a_few_to_start(estimate, kernel, pipe, cycles):
    few, many = estimate(kernel, 1, 10), estimate(kernel, 1, 1010)
    assert cycles <= (many.microseconds - few.microseconds) * MEGAHERTZ / 1000 <= cycles + 32
    assert many.bounding_pipe == pipe
    assert many.busy[pipe] > 0.99


def test_blocks_beyond_the_cores_take_turns(estimate):
    one, full, over = (estimate("Exponentials", blocks, 2000) for blocks in (1, 48, 49))
    assert full.microseconds == pytest.approx(one.microseconds, rel=0.03)
    assert over.microseconds == pytest.approx(2 * one.microseconds, rel=0.03)
    assert [topics(each) for each in (one, full, over)] == [["idle-cores"], [], ["idle-cores"]]
    assert "1 of 48" in one.advice[0].text
    assert "47 of 48" in over.advice[0].text
    assert one.advice[0].place == one.place


def test_a_core_waits_for_another(estimate):
    apart, in_turn = (estimate("InTurn", 2, 500, meet).microseconds for meet in (False, True))
    assert in_turn == pytest.approx(2 * apart, rel=0.03)


@pytest.mark.filterwarnings("ignore::foothill.FindingWarning")
def test_cores_share_the_memory_and_l2(own, estimate):
    """The vendor gives 1.8 TB/s for the memory, and over 5 for L2."""
    data, size = own.zeros(48 * 6 * 8192), 48 * 6 * 8192 * 4
    start = estimate("Reads", 48, data, 0, False, False).microseconds
    apart, shared, past_l2 = (
        size / (estimate("Reads", 48, data, 6, *how).microseconds - start) / 1e6
        for how in ((False, False), (True, False), (True, True))
    )
    assert 1.3 < apart < 1.8
    assert past_l2 < apart
    assert 2.5 < shared < 6


def test_bytes_and_peaks(tiles):
    made = tiles(blocks=3, rounds=5)
    assert (made.kernel, made.blocks, made.caveats) == ("Tiles", 3, ())
    assert made.moved_bytes == {"GM>UB": 3 * 5 * 4096 * 4, "UB>GM": 3 * 5 * 4096 * 4}
    assert made.peak_bytes == {"UB": 4 * 4096 * 4}
    assert made.place.path == __file__


@pytest.mark.parametrize(
    ("topic", "flaw", "line", "words"),
    [
        ("single-buffering", {"buffers": 1}, "DataCopy(x, source", "until V is done"),
        ("needless-barrier", {"barrier": True}, "PipeBarrier<PIPE_ALL>", "MTE2_V"),
        ("tiny-copies", {"tile": 32, "rounds": 1024}, "DataCopy(x, source", "128 bytes at a time"),
    ],
)
def test_advice_for_a_flaw_and_none_for_its_mended_twin(tiles, topic, flaw, line, words):
    slow, mended = tiles(**flaw), tiles()
    advice = next(each for each in slow.advice if each.topic == topic)
    assert line in advice.place.source
    assert words in advice.text
    assert set(topics(slow)) <= {topic, "idle-cores"}
    assert topics(mended) == []
    assert slow.microseconds > 1.3 * mended.microseconds


def test_the_same_launch_gets_the_same_estimate(tiles):
    assert tiles(blocks=5) == tiles(blocks=5)


def test_a_profile_holds_just_its_own_launches_and_those_of_graphs(own):
    kernel = own.compile(SOURCE)["Exponentials"]
    kernel[1](1)
    with own.capture() as graph:
        kernel[2](1)
    with own.profile() as profile:
        kernel[3](1)
        graph.launch()
        with pytest.raises(foothill.Error, match="only after"):
            _ = profile.microseconds
        with pytest.raises(foothill.Error, match="already making a profile"), own.profile():
            pass
    assert [each.blocks for each in profile.launches] == [3, 2]
    assert profile.microseconds == sum(each.microseconds for each in profile.launches)
    assert "Exponentials<<<3>>>: about" in str(profile)


def test_a_failure_ends_the_profile(own):
    with pytest.raises(ZeroDivisionError), own.profile():
        _ = 1 / 0
    with own.profile() as profile:
        own.ops.Neg(own.array(np.ones(4, "f4")), own.empty(4))
    assert (profile.launches, profile.microseconds) == ((), 0)
    assert "aclnn operators get no estimate" in str(profile)


def test_the_command_prints_a_summary(run):
    done = run("--profile", "--chip", "Ascend910B3", ROOT / "examples/scale.asc")
    assert (done.status, done.rules) == (0, [])
    for words in "estimates for Ascend910B3", "8 of 40 vector", "GM>UB 16 KiB", "UB 4 KiB of 192", "not compared with":
        assert words in done.stderr
