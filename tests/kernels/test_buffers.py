"""TPipe, its pools and queues, and tensors. Expected values follow the vendor's manual and headers."""

import numpy as np
import pytest

UB, L1 = 192 * 1024, 512 * 1024
POSITIONS = "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM C2PIPE2GM".split()
FAULT = 507035


@pytest.fixture
def launch(acl, compiled):
    """Runs a kernel of buffers.asc, and gives the status and the first `count` of its notes."""

    def run(name, *words, count=0):
        notes = acl.upload(np.zeros(64, "i8"))
        compiled("buffers.asc").do(name, np.int64([*words] + [0] * (32 - len(words))), notes)
        return acl.aclrtSynchronizeDevice(), acl.download(notes, 64, "i8")[:count].tolist()

    return run


@pytest.mark.parametrize("seed", range(4))
def test_buffers_follow_each_other_in_whole_blocks(launch, no_findings, seed):
    lengths = np.random.default_rng(seed).integers(1, 4000, 5)
    twice, plain, outer, inner, sharing = (-(-lengths // 32) * 32).tolist()
    pool, end = 2 * twice, 2 * twice + 8192 + plain
    expected = [
        *(0, twice, twice, twice, 0, twice),  # a queue's buffers take turns
        *(pool + 8192, plain, pool, outer, pool + outer, inner, pool + outer, sharing),
        *(65536, 64, 32768, 96),
        *(end, UB - 128 - end),  # PopStackBuffer
        *(0, 32),  # after a Reset
    ]
    assert launch("place", *lengths, count=len(expected)) == (0, expected)


def test_tscm_comes_from_the_top_of_l1(launch, no_findings):
    status, notes = launch("place_in_tscm", count=12)
    top = L1 - 128
    assert (status, notes[:4], notes[8:]) == (
        0,
        [top - 2048, 1024, top - 2560, 512],
        [top - 1024, 1024, top - 2560, 512],
    )


@pytest.mark.parametrize(
    ("kernel", "positions"),
    [
        ("vector_events", "VECIN VECOUT VECCALC VECOUT VECIN"),
        ("cube_events", "A1 B1 C1 A2 B2 C2 CO1 C2PIPE2GM A2 TSCM"),
    ],
)
def test_each_queue_takes_its_own_events(launch, no_findings, kernel, positions):
    expected = []
    for index, position in enumerate(positions.split()):
        held = 3 if kernel == "cube_events" and index in (3, 4, 5) else 0  # of M_MTE1, by the TPipe itself
        expected += [held, 1, held + 1, held, POSITIONS.index(position)]
    assert launch(kernel, count=len(expected)) == (0, expected)


@pytest.mark.parametrize(
    "kernel", ["add_in_place", "add_in_one_queue", "add_through_spm", "add_with_traits", "add_as_older_images"]
)
def test_pipelines_are_ordered(acl, launch, no_findings, kernel):
    values = np.random.default_rng(1).standard_normal(256, "f4")
    result = acl.upload(np.zeros(256, "f4"))
    assert launch(kernel, acl.upload(values), result) == (0, [])
    assert acl.download(result, 256, "f4").tolist() == (values + 1).tolist()


def test_int4_values_share_bytes(acl, launch, no_findings):
    values = np.random.default_rng(2).permutation(16) - 8
    packed = acl.upload(np.full(9, 0xAA, "u1"))
    assert launch("half_bytes", *values, packed, count=10) == (0, [*values[8:], 64, 24])
    assert acl.download(packed, 9).tolist() == [*(values[::2] & 15 | (values[1::2] & 15) << 4), 0xAA]


def test_tags_shapes_and_workspaces(launch, no_findings):
    assert launch("describe_tensors", count=10) == (0, [-1, 1, 1, 1, 7, 15, 56, 64, 4096, 4096 + (16 << 20)])


@pytest.mark.parametrize("first_index", [0, 3], ids=["numbered", "counted"])
def test_a_list_of_tensors(acl, launch, findings, first_index):
    records = [2 | first_index << 32, 10, 11, 2 | 1 << 32, 20, 21, 2 | 2 << 32, 30, 31]
    described = acl.upload(np.int64([80, *records, 1000, 2000, 3000]))
    assert launch("read_list", described, 2, count=7) == (0, [3, 2, 2, 30, 31, 3000, 3000])
    assert findings() == []
    assert launch("read_list", described, 3) == (FAULT, [])
    assert [finding.title for finding in findings()] == ["GetDesc: index is 3, but must be from 0 to 2"]


# In the order of the kernel `mistake`: the status, and the level, the rule and some words of the finding.
MISTAKES = [
    (0, "warning", "queue-misuse", "EnQue: `x` belongs to another queue"),
    (0, "warning", "queue-misuse", "FreeTensor: `x` belongs to another queue"),
    (0, "error", "queue-misuse", "did not come from a queue"),
    (0, "error", "queue-misuse", "`x` is still in its queue"),
    (0, "error", "queue-misuse", "DeQue finds the queue empty"),
    (FAULT, "error", "queue-misuse", "DeQue waits for MTE2_V, but EnQue has set V_MTE3"),
    (0, "error", "queue-misuse", "that AllocTensor has not handed out"),
    (0, "warning", "out-of-bounds", "bytes 2048..2052, which are in no buffer"),
    (0, "error", "buffer-exhausted", "1056 bytes of a TBufPool that has 1024"),
    (FAULT, "error", "param-range", "num is 3, but must be from 1 to 2"),
    (FAULT, "error", "queue-misuse", "needs L1, but the pool is in UB"),
    (0, "warning", "queue-misuse", "no memory since its Reset"),
    (FAULT, "error", "queue-misuse", "whose buffers are gone"),
    (FAULT, "error", "queue-misuse", "`own` was never initialized"),
    (FAULT, "error", "queue-misuse", "DeQue finds the queue empty"),
    (FAULT, "error", "param-range", "num is 1, but must be 2"),
    (FAULT, "error", "param-range", "SPM buffer is 68"),
    (FAULT, "error", "param-range", "buffers in the TPipe is 65"),
    (FAULT, "error", "buffer-exhausted", "196640 bytes of UB"),
    (0, "warning", "out-of-bounds", "SetValue writes outside"),
]


@pytest.mark.parametrize("number", range(len(MISTAKES)))
def test_a_mistake_and_its_fixed_twin(launch, findings, number):
    status, level, rule, words = MISTAKES[number]
    assert (launch("mistake", number, True), findings()) == ((0, []), [])
    assert launch("mistake", number, False) == (status, [])
    (finding,) = findings()
    assert (finding.level.value, finding.rule.id) == (level, rule)
    assert words in finding.title
