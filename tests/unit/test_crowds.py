"""Clocks and histories with more timelines than share a page, against the transitive closure of who followed whom."""

import random

import pytest

from foothill.checks.clocks import HostTimeline, Timeline
from foothill.checks.extent import Extent
from foothill.checks.history import History, Stamp

COUNT = 150


@pytest.mark.parametrize("seed", range(4))
def test_a_timeline_follows_just_what_it_has_heard_of(seed):
    choose, host = random.Random(seed), HostTimeline()
    streams = [Timeline() for _ in range(COUNT)]
    heard, moments = {each: set() for each in (host, *streams)}, []
    for _ in range(1500):
        timeline = host if choose.random() < 0.03 else choose.choice(streams)
        if timeline is not host and choose.random() < 0.2:
            timeline.acquire(host.now())
            heard[timeline] |= heard[host]
        if moments:
            moment, earlier = choose.choice(moments[-60:])
            timeline.acquire(moment)
            heard[timeline] |= earlier
        if timeline is not host:
            heard[timeline].add(len(moments))
            moments.append((timeline.step(), set(heard[timeline])))
    for timeline in streams[::5]:
        assert {at for at, (moment, _) in enumerate(moments) if timeline.follows(moment)} == heard[timeline]


def test_a_write_stands_for_a_crowd_only_where_it_covers_and_follows_them():
    history, writer, late = History(), Timeline(), Timeline()
    for number in range(COUNT):
        moment = Timeline().step()
        history.record(Extent(0, 16 if number == 7 else 8), Stamp(moment, False, number))
        if number != 9:
            writer.acquire(moment)
    history.supersede(Extent(0, 8), writer)
    history.record(Extent(0, 8), Stamp(writer.step(), True, "write"))
    assert [stamp.note for stamp in history.unordered(Extent(0, 16), True, late)] == [7, 9, "write"]
