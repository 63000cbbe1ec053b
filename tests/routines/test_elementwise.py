"""The high-level functions that work element by element, against PyTorch, and the checks that all of them share."""

import math

import numpy as np
import pytest
import torch
from high_level import REGION_BYTES, broken, case, dtype_of
from torch.nn import functional


def parabolic_gelu(x):
    arc = -0.1444 * ((0.7071 * x).abs().clamp(max=1.769) - 1.769) ** 2 + 0.5
    return x * ((x + 1e-12).sign() * arc + 0.5)


def tanh_gelu(x):
    return functional.gelu(x, approximate="tanh")


def series(x, terms):
    return x.floor().exp() * sum((x - x.floor()) ** n / math.factorial(n) for n in range(terms + 1))


WIDE, UNIT, POSITIVE = (-6, 6), (-0.98, 0.98), (1.01, 9)
# A call, its meaning, and the range of its sources. `a` is the destination.
REAL = [
    *((f"{name}(a, b, tmp, n[0])", getattr(torch, name.lower()), UNIT) for name in "Acos Asin Atanh Tan".split()),
    *(
        (f"{name}(a, b, n[0])", getattr(torch, name.lower()), POSITIVE)
        for name in "Acosh Digamma Lgamma Log Log2 Log10".split()
    ),
    *(
        (f"{name}(a, b, tmp, n[0])", getattr(torch, name.lower()), WIDE)
        for name in "Asinh Atan Ceil Cos Cosh Erf Erfc Floor Frac Round Sigmoid Sign Sin Sinh Tanh Trunc".split()
    ),
    ("Exp<T, 0>(a, b, n[0])", torch.exp, WIDE),
    ("Exp<T, 2>(a, b, tmp, n[0])", lambda b: series(b, 2), WIDE),
    ("ClampMax(a, b, tmp, T(1.5), n[0])", lambda b: b.clamp(max=1.5), WIDE),
    ("ClampMin(a, b, T(1.5), n[0])", lambda b: b.clamp(min=1.5), WIDE),
    ("Silu(a, b, n[0])", functional.silu, WIDE),
    ("Swish(a, b, n[0], T(1.5))", lambda b: b * (1.5 * b).sigmoid(), WIDE),
    ("Gelu(a, b, tmp, n[0])", tanh_gelu, WIDE),
    ("FasterGelu<T, true>(a, b, n[0])", lambda b: b * (1.702 * b).sigmoid(), WIDE),
    ("FasterGeluV2(a, b, tmp, n[0])", parabolic_gelu, WIDE),
    ("Power(a, b, T(1.5), n[0])", lambda b: b**1.5, POSITIVE),
    ("Power(a, T(1.5), b, tmp, n[0])", lambda b: 1.5**b, WIDE),
    ("Power(a, b, c, tmp, n[0])", lambda b, c: b**c, (0.1, 3)),
    ("Fmod(a, b, c, n[0])", lambda b, c: b.fmod(c), WIDE),
    ("Axpy(a, b, T(1.5), tmp, n[0])", lambda a, b: a + 1.5 * b, WIDE),
    ("GeGLU(a, b, c, tmp, n[0])", lambda b, c: b * tanh_gelu(c), WIDE),
    ("SwiGLU(a, b, c, 1.5f, n[0])", lambda b, c: b * c * (1.5 * c).sigmoid(), WIDE),
    ("ReGlu(a, b, c, n[0])", lambda b, c: b * c.relu(), WIDE),
]
# The type changes only the reads and writes, so each function gets one in turn.
RESULTS = [(case(text, type=("float", "half")[at % 2]), *rest) for at, (text, *rest) in enumerate(REAL)]
RESULTS += [
    (case("ReGlu(a, b, c, tmp, n[0])", type="bfloat16_t"), lambda b, c: b * c.relu(), WIDE),
    (case("Xor(a, b, c, tmp, n[0])", type="int16_t"), lambda b, c: b ^ c, (-30000, 30000)),
    (case("Power(a, b, c, n[0])", type="int32_t"), lambda b, c: b**c, WIDE),
    (case("Power(a, b, 3, n[0])", type="int32_t"), lambda b: b**3, WIDE),
]


@pytest.mark.parametrize(("each", "meaning", "bounds"), RESULTS, ids=[repr(row[0]) for row in RESULTS])
def test_results(call, each, meaning, bounds):
    random, dtype = np.random.default_rng(each.number), dtype_of(each.type)
    count = int(random.integers(1, 1500))
    tensors = {name: random.uniform(*bounds, count).astype(dtype) for name in "abc"}
    code = getattr(meaning, "__code__", None)
    names = code.co_varnames[: code.co_argcount] if meaning.__name__ == "<lambda>" else "b"
    expected = meaning(*(torch.tensor(tensors[name].astype("i8" if dtype.kind == "i" else "f8")) for name in names))

    done = call(each, count, **tensors)

    assert done.rules == [] and done.untouched(a=count * dtype.itemsize)
    error = {"half": 1e-3, "bfloat16_t": 8e-3, "float": 1e-5}.get(each.type, 0)
    np.testing.assert_allclose(done.tensor("a", dtype, count).astype("f8"), expected, rtol=error, atol=error / 10)


CUMULATIVE = {
    axis: case(
        f"static constexpr CumSumConfig config{{{axis}, false, true}}; "
        "CumSum<T, config>(a, b, c, tmp, {uint32_t(n[0]), uint32_t(n[1])})",
        host=f"GetCumSumMaxMinTmpSize(ge::Shape({{n[0], n[1]}}), sizeof(T), {axis}, false, most, least); room = least",
    )
    for axis in (0, 1)
}


@pytest.mark.parametrize("axis", CUMULATIVE)
def test_cumulative_sums(call, axis):
    source = np.random.default_rng(axis).integers(-9, 9, (21, 40)).astype("f4")
    done = call(CUMULATIVE[axis], 21, 40, c=source)
    expected = torch.tensor(source).cumsum(axis).numpy()
    assert done.rules == [] and done.untouched(a=source.nbytes, b=160)
    assert (done.tensor("a", "f4", 21, 40) == expected).all() and (done.tensor("b", "f4", 40) == expected[-1]).all()
    assert call(CUMULATIVE[axis], 21, 36).rules == ["param-range"]


def sizes(text):
    return case(host=f"ge::Shape shape({{n[0], n[1]}}); {text}; out[0] = most, out[1] = least")


# By the vendor's documentation and source, for 10 x 100 elements.
SIZES = [
    (sizes("GetErfMaxMinTmpSize(shape, 2, false, most, least)"), [16000, 2048]),
    (sizes("GetSinMaxMinTmpSize(shape, 4, true, most, least)"), [8000, 512]),
    (sizes("GetRoundMaxMinTmpSize(platform, shape, 4, false, most, least)"), [0, 0]),
    (sizes("GetExpMaxMinTmpSize(shape, 2, false, most, least) || (most = 0)"), [16000, 1024]),
    (sizes("GetClampMaxMinTmpSize(shape, 4, false, most, least)"), [1000, 64]),
    (sizes("GetPowerMaxMinTmpSize(ge::Shape({1}), shape, false, 4, false, most, least)"), [20256, 1536]),
    (sizes("GetPowerTmpBufferFactorSize(true, true, false, 2, most, least)"), [14, 256]),
    (sizes("GetLgammaTmpBufferFactorSize(2, most, least)"), [13, 0]),
    (sizes("GetAxpyTmpBufferFactorSize(4, most, least)"), [1, 0]),
    (sizes("GetSwiGLUMaxMinTmpSize(shape, 2, most, least, false)"), [12000, 1536]),
    (sizes("most = GetGeluMaxTmpSize(shape, 2), least = GetGeluMinTmpSize(shape, 2)"), [12000, 768]),
    (sizes("most = 1, GetSwishTmpSize(shape, 2, false, most, least)"), [0, 0]),
]


@pytest.mark.parametrize(("each", "expected"), SIZES)
def test_sizes(call, each, expected):
    done = call(each, 10, 100)
    assert (done.out[:2], done.rules) == (expected, [])


def test_the_host_refuses_an_empty_shape(call):
    (finding,) = call(SIZES[0][0], 10, 0).findings
    assert finding.title == "GetErfMaxMinTmpSize: the shape [10, 0] has no elements"
    assert "GetErfMaxMinTmpSize(shape" in finding.primary.location.text


ERF = case("Erf(a[n[1]], a[n[2]], tmp, n[0])")
ERF_WITH = case("Erf(a, b, as<uint8_t>(b[n[1]]), n[0])")
GELU = case("Gelu(a[n[1]], a, n[0])")
CROWDED = case("TBuf<> more; pipe.InitBuffer(more, n[1]); Erf(a, b, n[0])")
SINE = case("n[1] ? Sin<T, true>(a, b, tmp, n[0]) : Sin<T, false>(a, b, tmp, n[0])")
REREAD = case("Duplicate(c, T(1), 4096); Erf(a, b, as<uint8_t>(c), n[0]); Adds(a, c[n[1]], T(0), 8)")
PARTLY = case("Duplicate(b, T(1), n[1]); Tanh(c, b, tmp, n[0]); Adds(a, c, T(0), n[2])")
UNORDERED = case("DataCopy(as<uint8_t>(b), memory, 256); if (n[0]) PipeBarrier<PIPE_ALL>(); Tanh(a, b, tmp, 64)")
REST = 192 * 1024 - 128 - 6 * REGION_BYTES
FAR = REGION_BYTES // 8

# A case, the arguments that are right, those that are wrong, and the rule that they break.
LIMITS = {
    "least temporary": (ERF, (999, 0, FAR, {"room": 768}), (999, 0, FAR, {"room": 736}), "temporary-too-small"),
    "one short pass": (ERF, (32, 0, FAR, {"room": 384}), (33, 0, FAR, {"room": 384}), "temporary-too-small"),
    "rest of UB": (CROWDED, (999, REST - 768), (999, REST - 736), "temporary-too-small"),
    "overlap": (ERF, (64, 0, 64), (65, 0, 64), "operand-overlap"),
    "in place": (ERF, (8, 0, 8), (8, 0, 0), "operand-overlap"),
    "nearly in place": (GELU, (64, 0), (64, 8), "operand-overlap"),
    "temporary overlaps": (ERF_WITH, (64, 64, {"lost": "b"}), (64, 56, {"lost": "b"}), "operand-overlap"),
    "alignment": (ERF, (8, 8, FAR), (8, 4, FAR), "misaligned"),
    "no count": (ERF, (1, 0, FAR), (0, 0, FAR), "no-op"),
    "huge count": (ERF, (8, 0, FAR), (2**32 - 1, 0, FAR), "out-of-bounds"),
    "reused source": (SINE, (64, 0), (64, 1), "uninitialized"),
    "temporary read": (REREAD, (64, 192, {"lost": "c"}), (64, 184, {"lost": "c"}), "uninitialized"),
    "never-written lanes": (
        PARTLY,
        (64, 21, 21, {"unwritten": "b", "lost": "bc"}),
        (64, 21, 22, {"unwritten": "b", "lost": "bc"}),
        "uninitialized",
    ),
    "race": (UNORDERED, (1,), (0,), "pipe-race"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(call, name):
    each, right, wrong, rule = LIMITS[name]
    assert (broken(call, each, right), broken(call, each, wrong)) == ([], [rule])


WHOLE = case("b.SetSize(n[0]); Sign(a, b)")
INTEGERS = case("Erf(a, b, tmp, 8)", type="int32_t")


def test_without_a_count_it_takes_the_whole_source(call):
    done = call(WHOLE, 24, b=np.full(64, -3, "f4"))
    assert (done.tensor("a", "f4", 24) == -1).all() and done.untouched(a=96)


def test_a_wrong_type_stops_the_kernel(call):
    done = call(INTEGERS)
    assert done.stopped and [(each.title, each.help) for each in done.findings] == [
        ("Erf: `b` holds int32_t", "use half, float")
    ]
