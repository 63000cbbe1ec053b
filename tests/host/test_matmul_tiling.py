"""Matmul's planners, against the constraints that the vendor documents for TCubeTiling."""

import ctypes
import random
import struct
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from support import Client, execute

Tiling = namedtuple(
    "Tiling",
    """usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM stepN isBias
    transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize batchM batchN singleBatchM singleBatchN
    stepKa stepKb depthAL1CacheUB depthBL1CacheUB dbL0A dbL0B dbL0C aB aS aN aG aD bB bS bN bG bD cB cS1 cN cG cS2
    BatchNum mxTypePara""",
)
GM, TSCM = 0, 13
ND, NZ = 0, 1
FLOAT, HALF, INT8, INT32, BOOL, BF16, INT4, FP8 = 0, 1, 2, 3, 12, 27, 29, 36
BITS = {FLOAT: 32, HALF: 16, BF16: 16, INT8: 8, FP8: 8, INT4: 4}
OUTER_PRODUCT, N_BUFFER_33, MX = 1, 2, 2
KIB = 1024
L1, L0AB, L0C, BIAS_TABLE = 512 * KIB - 256, 64 * KIB, 128 * KIB, KIB
HALVES = {"SetAType": (GM, ND, HALF, 0), "SetBType": (GM, ND, HALF, 0), "SetShape": (512, 512, 512)}

pytestmark = pytest.mark.usefixtures("no_findings")


@pytest.fixture(scope="module")
def library(sdk, card, tmp_path_factory):
    """Built as an operator's host code is: by g++, and without the runtime's libraries."""
    path = tmp_path_factory.mktemp("tiling") / "libtiling.so"
    flags = ["-g", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-Wl,-z,defs", f"-Wl,-rpath,{sdk.libraries}"]
    links = [f"-L{sdk.libraries}", "-ltiling_api", "-lplatform", "-lregister", "-lgraph_base"]
    done = execute(
        [sdk.compiler, *flags, "-I", sdk.includes, Path(__file__).with_name("matmul_tiling.cpp"), *links, "-o", path]
    )
    assert done.returncode == 0, done.stderr
    return Client(path)


class Planner:
    def __init__(self, library, platform=None):
        self._library = library
        self.handle = library.function("make", ctypes.c_uint64)(platform and np.int32(platform))

    def call(self, method, *arguments):
        """The result, and what the arguments hold afterwards."""
        values = np.int32([*arguments, *[0] * (len(Tiling._fields) - len(arguments))])
        return self._library.call(self.handle, method.encode(), values), values.tolist()

    def plan(self, **calls):
        for method, arguments in calls.items():
            assert self.call(method, *arguments)[0] == 0, method
        status, values = self.call("GetTiling")
        assert status in (0, -1)
        return Tiling(*values) if status == 0 else None


@pytest.fixture
def planner(library):
    made = []
    yield lambda platform=None: made.append(Planner(library, platform)) or made[-1]
    for each in made:
        library.destroy(each.handle)


def ceil(size, piece):
    return -(-size // piece)


def check_blocks(t, calls, l1=L1, l0c=L0C, bias_table=BIAS_TABLE):
    *_, dtype, a_transposed = calls["SetAType"]
    b_transposed, bits = calls["SetBType"][3], BITS[dtype]
    c0 = 256 // bits
    assert min(t.baseM, t.baseN, t.baseK, t.stepM, t.stepN, t.stepKa, t.stepKb) > 0
    assert t.baseM % 16 == t.baseN % 16 == t.baseK % c0 == 0
    assert t.baseK % 16 == 0 or (b_transposed and not a_transposed)
    assert {t.dbL0A, t.dbL0B, t.dbL0C} <= {1, 2}
    a = (ceil(t.baseM, c0) * c0 if a_transposed else t.baseM) * t.baseK * bits // 8
    b = (t.baseN if b_transposed else ceil(t.baseN, c0) * c0) * t.baseK * bits // 8
    assert max(a * t.dbL0A, b * t.dbL0B) <= L0AB
    assert t.baseM * t.baseN * 4 * t.dbL0C <= l0c
    assert t.baseN * 4 * t.isBias <= bias_table
    assert a * t.depthA1 + b * t.depthB1 + t.baseN * 4 * t.isBias <= t.shareL1Size <= l1
    assert t.depthA1 / (t.stepM * t.stepKa) in (1, 2)
    assert t.depthB1 / (t.stepN * t.stepKb) in (1, 2)
    rounds_a, rounds_b = ceil(t.singleCoreK, t.baseK * t.stepKa), ceil(t.singleCoreK, t.baseK * t.stepKb)
    assert 1 in (rounds_a, t.stepM)
    assert 1 in (rounds_b, t.stepN)
    assert rounds_a % rounds_b == 0 or rounds_b % rounds_a == 0


def check_cores(t, calls):
    shape, single = calls["SetShape"], (t.singleCoreM, t.singleCoreN, t.singleCoreK)
    counts = list(map(ceil, shape, single))
    assert (t.M, t.N, t.Ka, t.Kb) == (*shape, shape[2])
    assert all(0 < part <= whole for part, whole in zip(single, shape, strict=True))
    assert t.usedCoreNum == np.prod(counts) <= calls.get("SetDim", (1,))[0]
    assert counts[2] == 1 or calls["EnableMultiCoreSplitK"] == (True,)
    c0 = 256 // BITS[calls["SetAType"][2]]
    for name, outer in ("SetAType", single[0]), ("SetBType", single[1]):
        if calls[name][1] == NZ:
            assert outer % 16 == single[2] % c0 == 0
    for part, count, unit in zip(single, counts, calls.get("SetAlignSplit", (1, 1, 1)), strict=True):
        assert count == 1 or part % unit == 0


def random_calls(rng):
    dtype, formats = rng.choice(list(BITS)), rng.choices([ND, NZ], [3, 1], k=2)
    unit = 64 if NZ in formats else 2 if dtype == INT4 else 1
    return {
        "SetAType": (GM, formats[0], dtype, rng.random() < 0.3),
        "SetBType": (GM, formats[1], dtype, rng.random() < 0.4),
        "SetCType": (GM, ND, FLOAT),
        "SetBiasType": (GM, ND, FLOAT),
        "SetShape": tuple(ceil(round(2 ** rng.uniform(0, 14)), unit) * unit for _ in "mnk"),
        "SetDim": (rng.choice([1, 2, 3, 8, 20, 24, 48]),),
        "EnableBias": (rng.random() < 0.5,),
        "EnableMultiCoreSplitK": (rng.random() < 0.2,),
        "SetTraverse": (rng.randrange(3),),
    }


def test_random_plans_are_valid(planner):
    rng = random.Random(1)
    for _ in range(300):
        calls, space = random_calls(rng), (L1, L0C, BIAS_TABLE)
        if rng.random() < 0.4:
            space = rng.randrange(16 * KIB, L1), rng.randrange(4 * KIB, L0C), rng.randrange(256, BIAS_TABLE)
            calls["SetBufferSpace"] = (*space[:2], -1, space[2])
        if rng.random() < 0.3:
            calls["SetAlignSplit"] = tuple(rng.choices([1, 16, 48, 128], k=3))
        made = planner()
        t = made.plan(**calls)
        check_blocks(t, calls, *space)
        check_cores(t, calls)
        assert t.isBias == calls["EnableBias"][0]
        assert t.iterateOrder == (calls["SetTraverse"] == (2,))
        assert [made.call(f"GetBase{axis}")[0] for axis in "MNK"] == [t.baseM, t.baseN, t.baseK]
        assert made.call("GetSingleShape")[1][:3] == [t.singleCoreM, t.singleCoreN, t.singleCoreK]
        assert made.call("GetCoreNum")[1][:3] == [t.usedCoreNum, ceil(t.M, t.singleCoreM), ceil(t.N, t.singleCoreN)]


def test_fixed_bases_are_kept(planner):
    rng = random.Random(2)
    for _ in range(100):
        calls = random_calls(rng)
        m, n = (rng.choice([-1, 16 * rng.randint(1, min(ceil(size, 16), 11))]) for size in calls["SetShape"][:2])
        t = planner().plan(**calls, SetFixSplit=(m, n, -1))
        check_blocks(t, calls)
        check_cores(t, calls)
        assert m in (-1, t.baseM)
        assert n in (-1, t.baseN)


def test_single_ranges_are_kept(planner):
    rng = random.Random(3)
    for _ in range(60):
        shape = tuple(rng.randint(1, 3000) for _ in "mnk")
        counts = [rng.randint(1, 4) for _ in "mnk"]
        most = [ceil(ceil(size, count), 16) * 16 for size, count in zip(shape, counts, strict=True)]
        least = [rng.randint(1, min(pair)) for pair in zip(shape, most, strict=True)]
        calls = HALVES | {"SetShape": shape, "SetDim": (int(np.prod(counts)),), "EnableMultiCoreSplitK": (True,)}
        t = planner().plan(**calls, SetSingleRange=(*most, *least))
        check_cores(t, calls)
        single = np.array([t.singleCoreM, t.singleCoreN, t.singleCoreK])
        assert (least <= single).all()
        assert (single <= most).all()


def test_a_single_shape_is_taken_as_it_is(planner):
    t = planner().plan(**HALVES, SetDim=(5,), SetSingleShape=(100, -1, 256))
    assert (t.usedCoreNum, t.singleCoreM, t.singleCoreN, t.singleCoreK) == (5, 100, 512, 256)
    check_blocks(t, HALVES)


def test_the_original_shape_fills_in_for_the_shape(planner):
    t = planner().plan(**HALVES | {"SetShape": (-1, 40, -1)}, SetOrgShape=(30, 50, 70, 90))
    assert t[1:8] == (30, 50, 70, 90, 30, 40, 70)


@pytest.mark.parametrize(
    ("cores", "shape", "single", "base"),
    [  # what the vendor's planner gives, and kernels in its examples rely on
        (2, (512, 128, 128), (512, 64), (256, 64)),
        (2, (512, 512, 128), (256, 512), (128, 256)),
        (24, (64, 64, 64), (64, 64), (64, 64)),
        (48, (640, 1024, 512), (64, 256), (64, 256)),
        (24, (128, 30720, 64), (128, 1280), (128, 256)),
    ],
)
def test_the_vendors_habits(planner, cores, shape, single, base):
    t = planner().plan(**HALVES | {"SetShape": shape}, SetDim=(cores,))
    assert ((t.singleCoreM, t.singleCoreN), (t.baseM, t.baseN), t.iterateOrder) == (single, base, 0)


@pytest.mark.parametrize("traverse", [1, 2])
def test_outer_product_pairs_its_blocks(planner, traverse):
    calls = HALVES | {"SetShape": (128, 7680, 100)}
    t = planner().plan(**calls, SetMatmulConfigParams=(1, 0, OUTER_PRODUCT, traverse))
    check_blocks(t, calls, l0c=L0C // 2)
    assert t.baseK >= 100
    assert (t.stepN if traverse == 1 else t.stepM) > 1


@pytest.mark.parametrize(("cores", "shape"), [(1, (400, 300, 200)), (24, (256, 512, 192)), (24, (1000, 700, 500))])
def test_n_buffer_33_keeps_all_of_a_in_l1(planner, cores, shape):
    calls = HALVES | {"SetShape": shape, "SetDim": (cores,), "EnableMultiCoreSplitK": (True,)}
    t = planner().plan(**calls, SetMatmulConfigParams=(1, 0, N_BUFFER_33, 0))
    check_blocks(t, calls)
    check_cores(t, calls)
    assert t.stepM == ceil(t.singleCoreM, t.baseM) <= 3
    assert t.stepKa == t.stepKb == ceil(t.singleCoreK, t.baseK) <= 3


def test_sparse_and_scaled_blocks_have_whole_groups(planner):
    calls = {"SetAType": (GM, ND, INT8, 0), "SetBType": (GM, ND, INT8, 1), "SetShape": (300, 300, 96)}
    assert planner().plan(**calls, SetSparse=(True,)).baseK % 64 == 0
    t = planner().plan(**calls | {"SetAType": (GM, ND, FP8, 0), "SetBType": (GM, ND, FP8, 1)}, SetMadType=(MX,))
    assert t.baseK % 64 == 0
    assert all(1 <= factor <= 127 for factor in t.mxTypePara.to_bytes(4, "little"))


def test_layouts_of_batches(planner):
    small = HALVES | {"SetShape": (32, 48, 64), "SetBatchNum": (3,)}
    t = planner().plan(**small, SetALayout=range(1, 6), SetBLayout=range(6, 11), SetCLayout=range(11, 16))
    assert t[33:49] == (*range(1, 16), 3)
    t = planner().plan(**small, SetBatchInfoForNormal=(1, 3, 32, 48, 64))
    assert t[33:49] == (1, 32, 1, 1, 64, 3, 48, 1, 1, 64, 3, 32, 1, 1, 48, 3)


def test_a_platform_gives_the_sizes(planner):
    ascend_950 = [4, 512 * KIB, 256 * KIB, 248 * KIB, L0AB, L0AB]
    t = planner(ascend_950).plan(**HALVES, SetFixSplit=(128, 512, -1), EnableBias=(True,))
    check_blocks(t, HALVES, 512 * KIB, 256 * KIB, 4 * KIB)


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        ({}, True),
        ({"SetShape": (384, 384, 256)}, False),  # both operands stay in L1, and take more than half of it
        ({"SetAType": (TSCM, NZ, HALF, 0)}, False),
        ({"SetMatmulConfigParams": (0, 0, 0, 0)}, False),
    ],
)
def test_whether_l1_banks_can_be_kept_apart(planner, change, answer):
    made = planner()
    made.plan(**HALVES | {"SetShape": (128, 128, 128)} | change)
    assert made.call("EnableL1BankConflictOptimise")[0] == answer


def outer(k):
    return {"SetShape": (16, 16, k), "SetMatmulConfigParams": (1, 0, OUTER_PRODUCT, 1)}


def three_by_three(m):
    return {"SetShape": (m, 64, 64), "SetFixSplit": (32, -1, -1), "SetMatmulConfigParams": (1, 0, N_BUFFER_33, 0)}


@pytest.mark.parametrize(
    ("make", "bad", "good", "words"),
    [
        (lambda n: {"SetFixSplit": (128, n, -1)}, 272, 256, "needs 139264 bytes of L0C, and there are 131072"),
        (lambda n: {"SetFixSplit": (16, n, -1), "EnableBias": (1,)}, 272, 256, "1088 bytes of the bias table"),
        (lambda m: {"SetShape": (m, 16, 16), "SetFixSplit": (32, -1, -1)}, 16, 17, "only 16 elements along M"),
        (lambda size: {"SetBufferSpace": (size, -1, -1, -1)}, 1023, 1024, "1024 bytes of L1, and there are 1023"),
        (lambda k: {"SetShape": (8, 8, k)}, 0, 1, "K is 0"),
        (lambda m: {"SetShape": (m, 8, 8)}, -1, 2**31 - 1, "M is not set"),
        (lambda cores: {"SetDim": (cores,)}, 0, 2**31 - 1, "SetDim got 0"),
        (lambda n: {"SetDim": (n,), "SetSingleRange": (256, 256, *[-1] * 4)}, 3, 4, "needs 2 x 2 x 1 cores"),
        (lambda k: {"SetDim": (8,), "SetSingleRange": (-1, -1, k, -1, -1, -1)}, 511, 512, "K = 512 has no split"),
        (lambda dtype: {"SetCType": (GM, ND, dtype)}, BOOL, INT32, "C is of DT_BOOL"),
        (lambda order: {"SetTraverse": (order,)}, 3, 2, "3 is no MatrixTraverse"),
        (lambda count: {"SetShape": (128, 128, 128), "SetBatchNum": (count,)}, 8, 7, "8 batches need 524288 bytes"),
        (outer, 2049, 2048, "bytes of L0A"),
        (three_by_three, 97, 96, "gives a core 4 blocks"),
    ],
)
def test_an_impossible_request_says_why(acl, planner, findings, make, bad, good, words):
    assert planner().plan(**HALVES | make(good))
    assert not findings()
    made = planner()
    assert made.plan(**HALVES | make(bad)) is None
    assert made.call("GetCoreNum")[0] == -1
    (finding,) = findings()
    assert finding.rule.id == "api-error"
    assert finding.title.startswith("GetTiling: ")
    assert words in acl.message()


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("SetFixSplit", (24, 32, -1)),
        ("SetFixSplit", (32, 0, -1)),
        ("SetFixSplit", (32, 32, 8)),
        ("SetBufferSpace", (L1 + 1, 4 * KIB, -1, -1)),
        ("SetBufferSpace", (-2, 4 * KIB, -1, -1)),
    ],
)
def test_a_refused_setting_has_no_effect(planner, findings, method, arguments):
    made = planner()
    before = made.plan(**HALVES, SetBufferSpace=(L1, L0C, -1, BIAS_TABLE))
    assert made.call(method, *arguments)[0] == -1
    assert [finding.title.split(":")[0] for finding in findings()] == [method]
    assert made.plan() == before


def test_chips_that_go_through_ub_are_unsupported(planner, findings):
    assert planner([2, 1024 * KIB, 256 * KIB, 256 * KIB, L0AB, L0AB]).plan(**HALVES) is None
    assert [finding.rule.id for finding in findings()] == ["unsupported"]


@pytest.mark.parametrize("in_place", [False, True])
def test_a_tiling_class_lays_out_its_fields(library, in_place):
    data, room = np.zeros(232, "u1"), np.int32([9, 0, 0])
    data[224:] = 0xEE
    assert library.fused(data, 232, in_place, room) == 224
    head, cube, tail = data[:16].tobytes(), Tiling(*data[16:216].view("i4").tolist()), data[216:].tobytes()
    assert head == struct.pack("<Bx4H6x", 7, 1, 2, 3, 4)
    assert cube[:8] == (1, 48, 80, 32, 32, 48, 80, 32)
    assert tail == struct.pack("<f4x", 1.75) + b"\xee" * 8
    assert room.tolist() == [9, cube.shareL1Size, cube.baseM * cube.baseN * 4]


def test_a_tiling_class_stays_inside_a_small_buffer(library):
    data = np.full(232, 0xEE, "u1")
    library.fused(data, 223, False, np.int32([0, 0, 0]))
    assert data.tolist() == [0] * 223 + [0xEE] * 9
