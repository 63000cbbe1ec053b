"""Both sides of each limit of the cube's instructions, and how far never-written values travel through them."""

import numpy as np
import pytest
from cube_program import BIAS, FIXBUF, L0A, L0B, L0C, L1, Program, at

GM = ("GM", 0)  # stands for an allocation
MATRIX = {"h": 1, "w": 32, "channels": 32, "k": 16, "m": 16, "k_start": 0, "m_start": 0, "stride": 1, "filter": 1}
OUT = {"n": 16, "m": 1, "stride": 16, "mode": 0, "count": 1, "gap": 1, "flag": 0, "split": False, "rows": True}


def windows(type="half", to=L0A, source=L1, transpose=False, **changes):
    *shape, stride, filter = (MATRIX | changes).values()
    return "load_3d", type, to, source, *shape, stride, 1, filter, 1, 1, 1, 0, 0, 0, 0, transpose


def product(m=16, n=16, k=16, flag=0, types=("float", "half"), c=L0C, a=L0A):
    return "mmad", *types, c, a, L0B, m, n, k, flag, False, True


def out(types=("float", "float"), to=GM, scales=(), operation="fixpipe", **changes):
    n, m, stride, mode, count, gap, *rest = (OUT | changes).values()
    return operation, *types, to, L0C, *scales, n, m, 0, stride, False, mode, 0, count, gap, 16, *rest


HALF, BYTE = ("half", "float"), ("int8_t", "float")
# The instruction that is taken, the one that is not, and words of its fault, or else its rule.
# A list is several instructions.
LIMITS = [
    (("load", "half", L0A, L1, 0, 1), ("load", "half", L0A, L1, 0, 0), "no-op"),
    (("load", "half", L1, GM, 0, 1), ("load", "half", L1, L1, 0, 1), "needs it in L0A or L0B"),
    (("load", "int4b_t", L0A, L1, 0, 1), ("load", "int4b_t", L0A, GM, 0, 1), "does not take int4b_t"),
    (("load", "half", L0A, L1, 0, 1, 0, 0, 1), ("load", "float", L0A, L1, 0, 1, 0, 0, 1), "16-bit types only"),
    (("load", "half", L0A, GM, 0, 1), ("load", "half", L0A, GM, 0, 1, 0, 0, 1), "no-op"),
    (("load", "half", L1, GM, 0, 1, 0, 0, 0, 1), ("load", "half", L0A, GM, 0, 1, 0, 0, 0, 1), "no-op"),
    (("load", "half", L1, GM, 2, 2, 2, 0, 0, 1), ("load", "half", L1, GM, 1, 2, 2, 0, 0, 1), "startIndex is 1"),
    (("load", "half", L0A, L1, 0, 128), ("load", "half", L0A, L1, 0, 129), "L0A"),
    (("load", "half", at(L0B, 512), L1, 0, 1), ("load", "half", at(L0B, 256), L1, 0, 1), "512"),
    (("load_transposed", "int4b_t", L0B, L1, 0, 1), ("load_transposed", "int4b_t", L0A, L1, 0, 1), "int4b_t"),
    (
        ("load_transposed", "float", L0A, L1, 0, 2, 1, 1),
        ("load_transposed", "float", L0A, L1, 0, 2, 1, 0),
        "param-range",
    ),
    (("load_sparse", L0B, L1, L1, 0, 1), ("load_sparse", L0A, L1, L1, 0, 1), "needs it in L0B"),
    (("fill", "half", L1, 1, 1, 32767), ("fill", "half", L1, 1, 1, 32768), "dstGap is 32768"),
    (("fill", "float", L1, 1, 1), ("fill", "int8_t", L1, 1, 1), "does not take int8_t"),
    (windows(stride=63), windows(stride=64), "strideW is 64"),
    (windows(w=32767, channels=16), windows(w=32768, channels=16), "l1W is 32768"),
    (windows(h=1), windows(h=0), "no-op"),
    (windows(channels=24), windows(channels=28), "channelSize is 28"),
    (windows(k_start=16), windows(k_start=8), "kStartPt is 8"),
    (windows(k=17), windows(k=15), "kExtension is 15"),
    (windows(m=17), windows(m=15), "mExtension is 15"),
    (windows(filter=32), windows(filter=33), "filter is larger"),
    (windows(m=2048), windows(m=2064), "loads 66048 bytes"),
    (windows("int8_t", k=32), windows("int8_t", L0B, k=32), "does not take int8_t"),
    (windows("float", transpose=True), windows("int8_t", transpose=True, k=32), "does not take int8_t"),
    (("set_map", 1, 1), ("set_map", 0, 1), "l1H is 0"),
    (("set_repeats", 0, 1, 1), ("set_repeats", 0, 1, 2), "repeatMode is 2"),
    (("set_boundary", 1024), ("set_boundary", 992), "boundaryValue is 992"),
    (*([("set_boundary", 1024), windows(source=at(L1, start))] for start in (992, 1024)), "address is 1024"),
    (*(product(k=k, types=("int32_t", "int8_t")) for k in (4095, 4096)), "k is 4096"),
    (*(product(k=k, types=("int32_t", "int4b_t")) for k in (2, 3)), "k is 3"),
    (product(m=1), product(m=0), "no-op"),
    (product(m=128, n=256), product(m=128, n=257), "L0C"),
    (product(flag=2), product(flag=1), "unitFlag is 1"),
    (product(c=at(L0C, 1024)), product(c=at(L0C, 512)), "1024"),
    (product(types=("int32_t", "int8_t")), product(types=("int32_t", "uint8_t")), "does not take uint8_t"),
    (product(types=("float", "float")), product(types=("int32_t", "float")), "combination of types"),
    (*(("mmad_bias", "float", "half", L0C, L0A, L0B, bias, 16, 16, 16) for bias in (BIAS, L1)), "in L0C or BIAS"),
    (out(n=4095), out(n=4096), "nSize is 4096"),
    (out(n=1), out(n=0), "no-op"),
    (out(stride=1), out(stride=0), "dstStride is 0"),
    (out(m=2, stride=16), out(m=2, stride=15), "param-range"),
    (*(out(n=32, m=2, stride=stride, rows=False) for stride in (4, 3)), "param-range"),
    (out(count=1, gap=0), out(count=2, gap=0), "srcNdStride is 0"),
    (out(count=1), out(count=0), "no-op"),
    (out(n=8, rows=False, split=True), out(n=8, rows=False), "nSize is 8"),
    (out(rows=False, split=True), out(split=True), "splits channels only"),
    (out(to=at(GM, 4)), out(to=at(GM, 4), rows=False), "4 bytes past"),
    (out(HALF, mode=1), out(HALF), "quantPre does not fit"),
    (out(HALF, L1, mode=1), out(to=L1), "cannot copy float to float in L1"),
    (out(BYTE, scales=[L1], mode=23), out(BYTE, scales=[L1], mode=24), "quantPre does not fit"),
    (*([*setters, out(operation="copy_out")] for setters in ([("set_matrices", 1)], [])), "has not set"),
    (*([*setters, out(BYTE, mode=23)] for setters in ([("set_scales", FIXBUF)], [])), "has not set"),
    (("set_scales", L0C, True), ("set_scales", L0C, False), "needs it in FIXBUF"),
]


@pytest.fixture
def run(acl, compiled, findings):
    """Runs instructions, and gives the rules that they break and the message of a fault."""

    def run_all(instructions):
        program = Program(compiled("cube.asc", "-O0"))
        memory = program.upload(np.zeros(32768, "u1"))
        for operation, *arguments in instructions if isinstance(instructions, list) else [instructions]:
            placed = [
                at(memory, each[1]) if isinstance(each, tuple) and each[0] == "GM" else each for each in arguments
            ]
            getattr(program, operation)(*placed)
        message = acl.message() if program.run() != 0 else ""
        return {finding.rule.id for finding in findings()}, message

    return run_all


@pytest.mark.parametrize(("taken", "refused", "words"), LIMITS, ids=[row[2] for row in LIMITS])
def test_limits(run, taken, refused, words):
    assert run(taken) in [(set(), ""), ({"uninitialized"}, "")]
    rules, message = run(refused)
    assert words in message or (words in rules and not message)


def lines(memory, count, start=0):
    """Writes lines of L1, or whole fractals of L0."""
    return "fill", "half", at(memory, start), 1, count


def transposed(type, memory):
    return "load_transposed", type, memory, L1, 0, 1


TEN, TEN_TWICE = [lines(L1, 10)], [lines(L1, 10), lines(L1, 10, 512)]
FLOATS, INTEGERS = ("float", "float"), ("int32_t", "int32_t")
# Each leaves the first ten rows, columns or steps of k written: which of those, the type, and the instructions.
PARTLY_WRITTEN = [
    ("m", "half", [*TEN, ("load", "half", L0A, L1, 0, 1)]),
    ("n", "half", [*TEN, ("load", "half", L0B, L1, 0, 1)]),
    ("k", "half", [*TEN, ("load", "half", L0A, L1, 0, 1, 0, 0, True)]),
    ("k", "int4b_t", [*TEN, transposed("int4b_t", L0B)]),
    ("k", "int8_t", [*TEN, transposed("int8_t", L0A)]),
    ("k", "float", [*TEN_TWICE, transposed("float", L0A)]),
    ("m", "half", [*TEN, windows(w=16, channels=16)]),
    ("k", "half", [*TEN, windows(to=L0B, w=16, channels=16)]),
    ("k", "float", [*TEN_TWICE, windows("float", w=16, channels=16, transpose=True)]),
]


@pytest.mark.parametrize(("side", "type", "loads"), PARTLY_WRITTEN)
@pytest.mark.parametrize(("size", "rules"), [(10, set()), (12, {"uninitialized"})])
def test_padding_is_silent_until_it_reaches_a_result(run, side, type, loads, size, rules):
    sizes, sums = {"m": 16, "n": 16, "k": 16, side: size}, INTEGERS if type.startswith("int") else FLOATS
    first = product(16, 16, sizes["k"], types=(sums[0], type))
    again = (*first[:-1], False)
    assert run([lines(L0A, 2), lines(L0B, 2), *loads, first, again, out(sums, m=sizes["m"], n=sizes["n"])]) == (
        rules,
        "",
    )


BIASED = [("copy", BIAS, L1, 1), ("mmad", "float", "half", L0C, L0A, L0B, 16, 16, 16, 0, True, False)]
SPARSE = ("mmad_sparse", "int32_t", "int8_t", L0C, L0A, L0B, 16, 16, 64, 0, False, True)


@pytest.mark.parametrize(
    ("silent", "reported"),
    [
        [[lines(L1, 1), *BIASED, out(n=n)] for n in (8, 9)],
        [[lines(L1, 1), product(), out(BYTE, scales=[L1], mode=23, n=n)] for n in (4, 5)],
        [[product(m=1), out(m=m)] for m in (1, 2)],
        [[*TEN, ("load", "half", L0A, L1, 0, 1), lines(L0B, 11), product(m=1, k=k), out()] for k in (160, 161)],
        [[lines(L1, count), ("load_sparse", L0B, L1, at(L1, 512), 0, 1), SPARSE, out(INTEGERS)] for count in (20, 19)],
        [[*before, (*product()[:-1], False), out()] for before in ([product()], [])],
    ],
    ids=["bias", "scales", "rows beside a vector", "vector", "sparse indices", "sums"],
)
def test_other_never_written_inputs(run, silent, reported):
    operands = [lines(L0A, 2), lines(L0B, 2)]
    assert run([*operands, *silent]) == (set(), "")
    assert run([*operands, *reported]) == ({"uninitialized"}, "")
