"""Both sides of each rule of DataCopy and DataCopyPad, on each architecture.

What is expected here is written from the vendor's checks and manual, and owes nothing to engine/copy_rules.py.
"""

import itertools

import pytest
from copy_probe import CHIPS, POSITIONS, SIZES

ALL = set(CHIPS)
KIRIN, NEWEST, SPLIT = {3003, 3113}, {3510, 5102}, {2201, 3510}

# For each form, the smallest copy that it takes.
BLOCKS, PADDED = {"blocks": (1, 2, 0, 0)}, {"blocks": (1, 32, 0, 0)}
ND2NZ = {"shape": (1, 1, 16, 0, 16, 4, 1, 0)}
SLICE = (0, 31, 0, 1, 32)
SMALLEST = {"count": {"blocks": [128]}, "blocks": BLOCKS, "enhanced": BLOCKS, "converting": BLOCKS}
SMALLEST |= {"pad": PADDED, "pad_ext": PADDED, "nd2nz": ND2NZ, "nz2nd": {"shape": (1, 1, 16, 1, 1, 16, 16)}}
SMALLEST |= {"pad_nd2nz": PADDED | ND2NZ, "pad_ext_nd2nz": PADDED | ND2NZ, "slices": {"slices": ([SLICE], [SLICE])}}

FIELDS = {"blocks": "blockCount blockLen srcStride dstStride", "padding": "isPad leftPadding rightPadding paddingValue"}
SHAPES = {"nz2nd": "ndNum nValue dValue srcNdMatrixStride srcNStride dstDStride dstNdMatrixStride"}
ND2NZ_FIELDS = "ndNum nValue dValue srcNdMatrixStride srcDValue dstNzC0Stride dstNzNStride dstNzMatrixStride"

PLAIN = {"GM>UB": ALL, "UB>GM": ALL, "GM>L1": ALL, "UB>UB": ALL, "UB>L1": ALL}
PLAIN |= {"L1>GM": ALL - NEWEST, "L1>UB": ALL - {2201}}
WITH_PADDING = {"GM>UB": ALL, "UB>GM": ALL, "GM>L1": ALL - {2201, 3002}, "L1>GM": KIRIN | {3102}}
ROUTES = {
    "count": PLAIN | {"L1>BIAS": ALL, "L1>FIXBUF": ALL},
    "blocks": PLAIN | {"L1>BIAS": ALL, "L1>FIXBUF": ALL},
    "converting": {"L1>BIAS": ALL},
    "enhanced": PLAIN | {"L1>L0C": ALL - {3510}},
    "pad": WITH_PADDING,
    "pad_ext": WITH_PADDING,
    "nd2nz": {"GM>L1": ALL, "GM>UB": NEWEST | {2201}, "UB>L1": ALL - {3002, 3102}},
    "pad_nd2nz": {"UB>L1": SPLIT},
    "pad_ext_nd2nz": {"UB>L1": SPLIT},
    "nz2nd": {"UB>GM": ALL, "L1>GM": KIRIN},
    "slices": {"GM>UB": ALL, "UB>GM": ALL},
}


@pytest.fixture(params=CHIPS)
def arch(request):
    return request.param


@pytest.fixture
def copy(probe_of, arch):
    return lambda *arguments, **changes: vary(probe_of(arch), *arguments, **changes)


def vary(probe, form, route, type=None, *, at=(16384, 0), **changes):
    """The smallest copy, with some of its fields changed."""
    type = type or {"L1>BIAS": "half" if form == "converting" else "float", "L1>FIXBUF": "uint64"}.get(route, "half")
    parameters = {"padding": (1, 0, 0, 0), "blocks": (), "shape": ()} | SMALLEST[form]
    for group, names in (FIELDS | {"shape": SHAPES.get(form, ND2NZ_FIELDS)}).items():
        parameters[group] = [
            changes.pop(name, value) for name, value in zip(names.split(), parameters[group], strict=False)
        ]
    return probe(form, route, type, at=at, **parameters | changes)


def when_right(arch, route):
    """The findings on a right copy. Foothill lacks those between two cores, and the one into L0C."""
    return ["unsupported"] * (route == "L1>L0C" or (arch in SPLIT and route in ("UB>L1", "L1>UB")))


def ways(arch, *forms):
    """Forms that only spell another one differently are tried on one architecture."""
    forms = [form for form in forms if arch == 2201 or form not in ("count", "enhanced", "pad", "pad_nd2nz")]
    return [
        (form, route) for form in forms for route, archs in ROUTES[form].items() if arch in archs and route != "L1>L0C"
    ]


def refuses(outcome, words):
    return outcome.rules == ["param-range"] and words in outcome.message


@pytest.mark.parametrize("form", ROUTES)
def test_routes(copy, arch, form):
    memories = POSITIONS if arch == 2201 and form == "blocks" else ("GM", "UB", "L1", "L0C", "BIAS")
    for source, destination in itertools.product(memories, repeat=2):
        route, local = f"{source}>{destination}", ("GM" not in (source, destination))
        compiles = {
            "converting": local,
            "pad": not local,
            "pad_ext": not local,
            "nd2nz": destination != "GM",
            "pad_nd2nz": local,
            "pad_ext_nd2nz": local,
            "nz2nd": destination == "GM",
            "slices": not local,
        }
        if (
            route != "GM>GM"
            and compiles.get(form, True)
            and (source in ("GM", "UB", "L1") or destination in ("GM", "UB"))
        ):
            expected = when_right(arch, route) if arch in ROUTES[form].get(route, ()) else ["bad-route"]
            assert copy(form, route).rules == expected, route


def test_local_addresses_are_aligned(copy, arch):
    alignments = {"UB": 32, "L1": 32, "BIAS": 64, "FIXBUF": 32 if arch in KIRIN else 128}
    for form, route in ways(arch, *ROUTES):
        for side, memory in enumerate(route.split(">")):
            if memory == "GM":
                continue
            for offset, expected in (
                (alignments[memory], when_right(arch, route)),
                (alignments[memory] // 2, ["misaligned"]),
            ):
                at = (16384 + offset, 0) if side == 0 else (16384, offset)
                assert copy(form, route, at=at).rules == expected, (form, route, at)


def test_only_plain_copies_of_ub_need_whole_elements_in_gm(copy):
    assert copy("blocks", "GM>UB", "float", at=(4, 0)).rules == []
    assert copy("blocks", "GM>UB", "float", at=(2, 0)).rules == ["misaligned"]
    assert copy("count", "UB>GM", "float", at=(0, 2)).rules == ["misaligned"]
    assert copy("blocks", "GM>L1", "float", at=(1, 0)).rules == []
    assert copy("pad_ext", "GM>UB", "float", at=(1, 0)).rules == []


def test_block_counts(copy, arch):
    for form, route in ways(arch, "blocks", "converting", "pad", "pad_ext", "pad_nd2nz", "pad_ext_nd2nz"):
        assert "param-range" not in copy(form, route, blockCount=4095).rules, (form, route)
        assert refuses(copy(form, route, blockCount=4096), "blockCount is 4096"), (form, route)
        for field in "blockCount", "blockLen":
            assert copy(form, route, **{field: 0}).rules == ["no-op"], (form, route, field)
    assert copy("blocks", "GM>UB", blockCount=4095, blockLen=1).rules == []
    assert copy("count", "GM>UB", blockCount=0).rules == ["no-op"]


def test_block_lengths(copy, arch):
    assert copy("blocks", "GM>UB", blockLen=65535).rules == ["out-of-bounds"]  # the most that the field holds
    assert copy("pad", "GM>UB", "int8", blockLen=65535).rules == []
    for form, route in ways(arch, "pad_ext", "pad_ext_nd2nz"):
        assert copy(form, route, "int8", blockLen=2097151).rules == (when_right(arch, route) or ["out-of-bounds"])
        assert refuses(copy(form, route, "int8", blockLen=2097152), "blockLen is 2097152"), (form, route)
    for form in "pad", "pad_ext":
        assert copy(form, "GM>UB", "float", blockLen=12).rules == []
        assert refuses(copy(form, "GM>UB", "float", blockLen=14), "no multiple of 4")
        assert copy(form, "UB>GM", "float", blockLen=14).rules == []


@pytest.mark.parametrize("form", ["pad", "pad_ext"])
def test_padding(copy, arch, form):
    for field, (type, most) in itertools.product(("leftPadding", "rightPadding"), {"int8": 32, "float": 8}.items()):
        assert copy(form, "GM>UB", type, **{field: most}).rules == []
        assert refuses(copy(form, "GM>UB", type, **{field: most + 1}), f"{field} is {most + 1}")
    narrow = copy(form, "GM>UB", "int32", paddingValue=1)
    assert refuses(narrow, "paddingValue is 1") if form == "pad" else narrow.rules == []
    if arch != 3002:
        assert copy(form, "GM>UB", "uint64", paddingValue=0).rules == []
        assert refuses(copy(form, "GM>UB", "uint64", paddingValue=1), "paddingValue is 1")


def test_set_pad_value_exists_on_some_chips(copy, arch):
    assert copy("pad_ext", "GM>UB", pad_value=1).rules == ([] if arch in (2201, 3102, 3510) else ["bad-route"])


def check_range(attempt, field, least, most):
    """A limit that is None cannot be passed, since the field is too narrow for that."""
    for value, step in (least, -1), (most, 1):
        if value is not None:
            assert "param-range" not in attempt(**{field: value}).rules, (field, value)
            assert refuses(attempt(**{field: value + step}), f"{field} is {value + step}"), (field, value + step)


def test_nd_to_nz(copy, arch):
    wide = 65535 if arch in NEWEST else None
    ranges = {
        "nValue": (None, 16384),
        "dValue": (None, wide),
        "srcNdMatrixStride": (None, wide),
        "srcDValue": (1, wide),
    }
    ranges |= {"dstNzC0Stride": (1, 16384), "dstNzNStride": (1, 16384), "dstNzMatrixStride": (None, wide)}
    for form, route in ways(arch, "nd2nz", "pad_ext_nd2nz"):
        for field, limits in (ranges | {"ndNum": (None, 1 if route == "UB>L1" else 4095)}).items():
            check_range(lambda **changes: copy(form, route, **changes), field, *limits)  # noqa: B023
        for field in "nValue", "dValue":
            assert copy(form, route, **{field: 0}).rules == ["no-op"], (form, route, field)
    assert copy("nd2nz", "GM>L1", ndNum=0).rules == ["no-op"]
    assert copy("nd2nz", "GM>L1", at=(0, 32), dValue=65535, dstNzC0Stride=1).rules == []
    if arch in SPLIT:
        assert refuses(copy("pad_nd2nz", "UB>L1", ndNum=0), "ndNum is 0")


def test_nz_to_nd(copy, arch):
    ranges = {"ndNum": (None, 4095), "nValue": (1, 8192), "dValue": (None, 8192), "srcNdMatrixStride": (1, 512)}
    for form, route in ways(arch, "nz2nd"):
        for field, limits in (ranges | {"srcNStride": (None, 4095)}).items():
            check_range(lambda **changes: copy(form, route, **changes), field, *limits)  # noqa: B023
        assert refuses(copy(form, route, dValue=0), "dValue is 0")
        assert refuses(copy(form, route, dValue=24), "no multiple of 16")
        assert copy(form, route, dValue=32).rules == []
        assert copy(form, route, ndNum=0).rules == ["no-op"]


@pytest.mark.parametrize("arch", sorted(NEWEST))
def test_wide_gaps(copy, arch):
    check_range(lambda **changes: copy("pad_ext", "GM>UB", **changes), "srcStride", -32, 2**40 - 1)
    check_range(lambda **changes: copy("pad_ext", "GM>UB", **changes), "dstStride", 0, 65535)
    check_range(lambda **changes: copy("pad_ext", "UB>GM", **changes), "srcStride", 0, 65535)
    check_range(lambda **changes: copy("pad_ext", "UB>GM", **changes), "dstStride", 0, 2**40 - 1)


def types_taken(arch, form, route):
    narrow = {"int8", "int4", "half", "bfloat16", "float", "int32"}
    numbers = narrow | {"long long", "uint64"}
    newest = arch in NEWEST
    if route == "L1>BIAS":
        converted = {"half", "bfloat16"} if newest else {"half"}
        return (
            {"float"} | converted
            if form == "converting"
            else {"float", "int32"} | ({"half"} if arch in KIRIN else set())
        )
    taken = {
        "blocks": set(SIZES) if newest or (arch, route) == (2201, "GM>L1") else numbers,
        "pad_ext": narrow if arch == 3002 else numbers,
        "nd2nz": {"int8", "half"} if arch in KIRIN and route == "GM>L1" else narrow,
        "pad_ext_nd2nz": numbers,
        "nz2nd": numbers if newest else narrow - {"int8", "int4"},
        "slices": numbers if newest else narrow - {"int4"},
    }[form] | ({"bool"} if newest or ((arch, form) == (2201, "blocks") and route in ("GM>UB", "UB>GM")) else set())
    return {"uint64"} if route == "L1>FIXBUF" else taken - ({"bfloat16"} if arch in KIRIN | {3102} else set())


@pytest.mark.parametrize("form", ["blocks", "converting", "pad_ext", "nd2nz", "pad_ext_nd2nz", "nz2nd", "slices"])
def test_types(copy, arch, form):
    for _, route in ways(arch, form):
        taken = {type for type in SIZES if "unsupported-dtype" not in copy(form, route, type).rules}
        assert taken == types_taken(arch, form, route), route


@pytest.mark.parametrize("arch", [2201])
class TestOn2201:
    def test_a_type_that_is_refused_is_still_moved(self, copy):
        outcome = copy("blocks", "GM>UB", "struct", at=(0, 0))
        assert outcome.rules == ["unsupported-dtype"]
        assert (outcome.after["UB"][:64] == outcome.before["GM"][:64]).all()

    @pytest.mark.parametrize(
        ("form", "route", "fits", "more"),
        [
            ("blocks", "L1>BIAS", {"blockLen": 16}, {"blockLen": 17}),  # 1 KiB in units of 64 bytes
            ("blocks", "L1>BIAS", {"blockCount": 2, "dstStride": 12}, {"blockCount": 2, "dstStride": 13}),
            ("converting", "L1>BIAS", {"blockLen": 8}, {"blockLen": 9}),  # which grow to 128
            ("blocks", "L1>FIXBUF", {"blockLen": 56}, {"blockLen": 57}),  # 7 KiB in units of 128 bytes
            ("blocks", "L1>FIXBUF", {"blockCount": 2, "dstStride": 54}, {"blockCount": 2, "dstStride": 55}),
            ("nd2nz", "GM>L1", {"dValue": 32, "dstNzC0Stride": 16383}, {"dValue": 32, "dstNzC0Stride": 16384}),
        ],
    )
    def test_the_last_byte_of_a_memory(self, copy, form, route, fits, more):
        assert copy(form, route, **fits).rules == []
        assert copy(form, route, **more).rules == ["out-of-bounds"]

    def test_counts_are_rounded_to_the_destinations_unit(self, copy):
        for route, whole in ("L1>BIAS", 16), ("L1>FIXBUF", 16):
            assert copy("count", route, blockCount=whole).rules == []
            assert copy("count", route, blockCount=whole + whole // 2).rules == ["copy-truncated"]

    def test_pieces_do_not_overlap(self, copy):
        assert copy("nd2nz", "GM>L1", nValue=4, dValue=32, dstNzC0Stride=4).rules == []
        assert refuses(copy("nd2nz", "GM>L1", nValue=4, dValue=32, dstNzC0Stride=3), "same bytes")
        assert refuses(copy("nd2nz", "GM>L1", nValue=2, dValue=32, dstNzC0Stride=9, dstNzNStride=9), "same bytes")
        assert copy("nz2nd", "UB>GM", nValue=2, dstDStride=16).rules == []
        assert refuses(copy("nz2nd", "UB>GM", nValue=2, dstDStride=15), "same bytes")

    def test_billions_of_pieces_are_refused(self, copy):
        huge = {"ndNum": 4095, "dValue": 65535, "dstNzMatrixStride": 1, "dstNzC0Stride": 1}
        assert copy("nd2nz", "GM>L1", nValue=16384, **huge).rules == ["out-of-bounds"]
        assert refuses(copy("nd2nz", "GM>L1", nValue=8192, **huge), "same bytes")

    @pytest.mark.parametrize(
        "changes",
        [
            {"ndNum": 2},
            {"srcNdMatrixStride": 16},
            {"dstNzMatrixStride": 16},
            {"dstNzNStride": 2},
            {"nValue": 256, "srcDValue": 32},
        ],
    )
    def test_nd_to_nz_into_ub_where_a_card_departs_from_the_manual(self, copy, changes):
        assert copy("nd2nz", "GM>UB", **changes).rules == ["unsupported"]

    @pytest.mark.parametrize(
        ("source", "destination", "words"),
        [
            ([], [], "dimValue is 0"),
            ([SLICE, *[(0, 0, 0, 1, 1)] * 7], None, ""),
            ([SLICE, *[(0, 0, 0, 1, 1)] * 8], None, "dimValue is 9"),
            ([(32, 31, 0, 1, 32)], [SLICE], "startIndex is 32"),
            ([(0, 47, 0, 1, 32)], [SLICE], "endIndex is 47"),
            ([(0, 30, 0, 1, 32)], [SLICE], "end of a burst"),
            ([(0, 31, 0, 0, 32)], None, "burstLen is 0"),
            ([(0, 31, 0, 2, 32)], [SLICE], "burstLen is 1"),
            ([SLICE, (0, 1, 0, 2, 2)], None, "burstLen is 2"),
            ([SLICE], [(0, 39, 8, 1, 48)], "stride is 8"),
            ([SLICE, (0, 2, 0, 1, 3)], [SLICE, (0, 1, 0, 1, 3)], "number of rows is 2"),
            ([SLICE, (0, 1535, 0, 1, 2000)], None, ""),
            ([SLICE, (0, 1536, 0, 1, 2000)], None, "number of rows is 1537"),
        ],
    )
    def test_slices(self, copy, source, destination, words):
        outcome = copy("slices", "GM>UB", slices=(source, destination or source))
        assert refuses(outcome, words) if words else outcome.rules == []

    def test_each_row_of_a_slice_is_aligned_in_ub(self, copy):
        rows = (0, 1, 0, 1, 2)
        assert copy("slices", "GM>UB", slices=([SLICE, rows], [(0, 31, 0, 1, 40), rows])).rules == ["misaligned"]


@pytest.mark.parametrize("arch", [3510])
def test_3510_fills_the_bias_table_in_pairs_of_blocks(copy):
    assert copy("blocks", "L1>BIAS", blockLen=128).rules == []  # 4 KiB in units of 32 bytes
    assert refuses(copy("blocks", "L1>BIAS", blockLen=3), "no multiple of 2")
