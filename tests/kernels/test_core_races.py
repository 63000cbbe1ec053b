"""Races on GM in random programs, against an oracle that keeps, for each pipe, the set of all that precedes it."""

import itertools
import random
from collections import defaultdict, namedtuple

import numpy as np

READ, WRITE, ADD, PASS_ON, DRAIN, SET, WAIT = range(7)
MTE2, MTE3 = 0, 1
BLOCKS = 2
Access = namedtuple("Access", "core action blocks after")


def parties(mode, rng):
    """The senders and the receivers of one cross-core flag."""
    cube = 3 * rng.randrange(BLOCKS)
    vectors = [cube + 1, cube + 2]
    if mode == 2:
        return rng.sample([[cube], vectors], 2)
    on_cube = rng.random() < 0.3
    cores = vectors if mode == 1 else [core for core in range(3 * BLOCKS) if (core % 3 == 0) == on_cube]
    return cores, cores


def random_program(rng):
    """Its steps, and the rules that they break."""
    steps, accesses = [], []
    issued, before = defaultdict(set), defaultdict(set)  # by core and pipe

    def done_by(core, pipe):
        return issued[core, pipe] | before[core, pipe]

    for _ in range(30):
        core, action = rng.randrange(3 * BLOCKS), rng.choices(range(6), [2, 1, 1, 2, 3, 8])[0]
        if action in (READ, WRITE, ADD):
            start, size, pipe = rng.randrange(12), rng.randint(1, 2), MTE2 if action == READ else MTE3
            steps.append((core, action, start, size))
            issued[core, pipe].add(len(accesses))
            accesses.append(Access(core, action, set(range(start, start + size)), set(before[core, pipe])))
        elif action == PASS_ON:
            source = rng.choice([MTE2, MTE3])
            steps.append((core, PASS_ON, source, 0))
            before[core, 1 - source] |= done_by(core, source)
        elif action == DRAIN:
            steps.append((core, DRAIN, 0, 0))
            for pipe in MTE2, MTE3:
                before[core, pipe] |= done_by(core, MTE2) | done_by(core, MTE3)
        else:
            mode, vouched = rng.randrange(3), set()
            senders, receivers = parties(mode, rng)
            for sender in senders:
                steps.append((sender, SET, mode, pipe := rng.choice([MTE2, MTE3, MTE3])))
                vouched |= done_by(sender, pipe)
            for receiver in receivers:
                steps.append((receiver, WAIT, mode, 0))
                for pipe in MTE2, MTE3:
                    before[receiver, pipe] |= vouched
    races = {
        "pipe-race" if first.core == second.core else "core-race"
        for (number, first), (_, second) in itertools.combinations(enumerate(accesses), 2)
        if first.blocks & second.blocks and number not in second.after
        if first.action != second.action or first.action == WRITE
    }
    return steps, races


def test_races_are_those_of_the_oracle(acl, compiled, findings):
    data, zeros = acl.upload(np.zeros(128, "i4")), acl.upload(np.zeros(64, "i4"))
    verdicts = set()
    for seed in range(200):
        steps, races = random_program(random.Random(seed))
        compiled("traffic.asc").do("follow", BLOCKS, acl.upload(np.int32(steps)), len(steps), data, zeros)
        acl.do("aclrtSynchronizeDevice")
        assert {finding.rule.id for finding in findings()} == races, seed
        verdicts.add(frozenset(races))
    assert len(verdicts) == 4
