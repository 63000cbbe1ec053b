"""The lane-wise calls of the C API, and their intrinsics. Names and meanings are written out as the manual has them."""

import numpy as np
import pytest
from lanes import (
    CEIL,
    COUNT,
    FLOOR,
    NONE,
    ODD,
    REALS,
    REGION_BYTES,
    REGISTER,
    RINT,
    ROUND,
    TRUNC,
    Call,
    assert_same,
    dtype,
    noise,
    to_integer,
    to_real,
    to_whole,
)
from snippets import Snippet

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RANDOM = np.random.default_rng(0)
SCALAR = 3

# Each has its intrinsic, its types as `source` or `source>destination`, and its result.
UNARY = {
    "abs": ("vabs", "half", lambda a, d: abs(a)),
    "exp": ("vexp", "float", lambda a, d: np.exp(a)),
    "log": ("vln", "float", lambda a, d: np.log(a)),
    "sqrt": ("vsqrt", "half", lambda a, d: np.sqrt(a)),
    "rsqrt": ("vrsqrt", "float", lambda a, d: a**-0.5),
    "rcp": ("vrec", "float", lambda a, d: 1 / a),
    "relu": ("vrelu", "int32_t", lambda a, d: np.maximum(a, 0)),
    "not": ("vnot", "int16_t", lambda a, d: -1 - a),
    "copy": ("vcopy", "int32_t", lambda a, d: a),
}
WITH_SCALAR = {
    "add_scalar": ("vadds", "half", lambda a, d: a + SCALAR),
    "sub_scalar": ("", "int16_t", lambda a, d: a - SCALAR),
    "mul_scalar": ("vmuls", "int32_t", lambda a, d: a * SCALAR),
    "max_scalar": ("vmaxs", "float", lambda a, d: np.maximum(a, SCALAR)),
    "min_scalar": ("vmins", "int16_t", lambda a, d: np.minimum(a, SCALAR)),
    "leakyrelu": ("vlrelu", "half", lambda a, d: np.where(a < 0, a * SCALAR, a)),
    "axpy": ("vaxpy", "half>float", lambda a, d: a * SCALAR + d),
    "shiftleft": ("vshl", "int16_t", lambda a, d: a * 2**SCALAR),
    "shiftright": ("vshr", "int32_t", lambda a, d: a // 2**SCALAR),
    "shiftright_round": ("", "int16_t", lambda a, d: np.floor(a / 2**SCALAR + 0.5)),
}
BINARY = {
    "add": ("vadd", "float", lambda a, b, d: a + b),
    "sub": ("vsub", "int32_t", lambda a, b, d: a - b),
    "mul": ("vmul", "int16_t", lambda a, b, d: a * b),
    "div": ("vdiv", "float", lambda a, b, d: a / b),
    "max": ("vmax", "half", lambda a, b, d: np.maximum(a, b)),
    "min": ("vmin", "int32_t", lambda a, b, d: np.minimum(a, b)),
    "and": ("vand", "int16_t", lambda a, b, d: a.astype(int) & b.astype(int)),
    "or": ("vor", "int16_t", lambda a, b, d: a.astype(int) | b.astype(int)),
    "fma": ("vmla", "half>float", lambda a, b, d: a * b + d),
    "mul_add": ("vmadd", "half", lambda a, b, d: a * d + b),
    "mul_add_relu": ("vmaddrelu", "float", lambda a, b, d: np.maximum(a * d + b, 0)),
    "add_relu": ("", "float>half", lambda a, b, d: np.maximum(a + b, 0)),
    "sub_relu": ("vsubrelu", "int16_t", lambda a, b, d: np.maximum(a - b, 0)),
    "mul_cast_half2int8": ("vmulconv_f162s8", "half>int8_t", lambda a, b, d: a * b),
    "mul_cast_half2uint8": ("vmulconv_f162u8", "half>uint8_t", lambda a, b, d: a * b),
}

MODES = {"": (NONE, ""), "_rn": (RINT, "r"), "_rd": (FLOOR, "f"), "_ru": (CEIL, "c"), "_rna": (ROUND, "a")}
MODES |= {"_rz": (TRUNC, "z"), "_ro": (ODD, "o")}
CASTS = """
    float2half f322f16 _ro  float2half f322f16 _rna  float2half f322f16 -  float2float f322f32 _rd
    float2bfloat16 f322bf16 _rz  float2int16 f322s16 _ru  float2int32 f322s32 _rn  float2int64 f322s64 _rd
    half2float f162f32 -  half2int4 f162s4 _ru  half2int8 f162s8 -  half2uint8 f162u8 _rz  half2int16 f162s16 _rna
    half2int32 f162s32 _rd  bfloat162float bf162f32 -  bfloat162int32 bf162s32 _ru  int42half s42f16 -
    int82half s82f16 -  uint82half u82f16 -  int162half s162f16 _rd  int162float s162f32 -  int322float s322f32 _rz
    int322int16 s322s16 -  int322int64 s322s64 -  int642int32 s642s32 -  int642float s642f32 _ru
""".split()


def forms(name, intrinsic, source, destination, sources, scalar=""):
    """The count form, and the one with strides under a random mask."""
    operands = f"({destination}*)x, " + ", ".join(f"({source}*){array}" for array in "yz"[:sources]) + scalar
    plain = Call(name, destination, source, offsets=(0, REGION_BYTES, 2 * REGION_BYTES))
    counted, strided = plain.varied(RANDOM, COUNT), plain.varied(RANDOM, REGISTER)
    strides = [*strided.block_strides[: sources + 1], *strided.repeat_strides[: sources + 1]]
    mask = f"asc_set_vector_mask({strided.mask >> 64}u, {strided.mask % 2**64}u)"
    repeated = f"{intrinsic or 'asc_' + name}({operands}, {strided.repeats}, {', '.join(map(str, strides))})"
    return [
        (counted, Snippet(f"asc_{name}{RANDOM.choice(['', '_sync'])}({operands}, {counted.mask})")),
        (strided, Snippet(f"{mask}; {repeated}")),
    ]


def arithmetic_cases():
    for table, sources, scalar in ((UNARY, 1, ""), (WITH_SCALAR, 1, f", {SCALAR}"), (BINARY, 2, "")):
        for name, (intrinsic, types, model) in table.items():
            source, _, destination = types.partition(">")
            for call, snippet in forms(name, intrinsic, source, destination or source, sources, scalar):
                yield pytest.param(call, snippet, sources, model, id=f"{name}-{call.form}")


def cast_cases():
    for pair, intrinsic, suffix in zip(CASTS[::3], CASTS[1::3], CASTS[2::3], strict=True):
        at = next(at for at in range(len(pair)) if pair[at] == "2" and pair[at + 1].isalpha())
        names = [
            {"half": "half", "float": "float", "int4": "int4b_t"}.get(x, f"{x}_t") for x in (pair[:at], pair[at + 1 :])
        ]
        mode, letter = MODES[suffix.strip("-")]
        for call, snippet in forms(pair + suffix.strip("-"), f"vconv_{intrinsic}{letter}", *names, 1):
            yield pytest.param(call, snippet, mode, id=f"{call.name}-{call.form}")


def small_numbers(*names):
    """A region for each type, of values whose sums and products are exact. None is 0."""
    random = np.random.default_rng(1)
    counts = [REGION_BYTES // dtype(name).itemsize for name in names]
    regions = [random.integers(1, 21, count) * random.choice([-1, 1], count) for count in counts]
    return np.concatenate([each.astype(dtype(name)).view("u1") for each, name in zip(regions, names, strict=True)])


def narrowed(exact, name, mode=RINT):
    return to_real(exact, name, mode) if name in REALS else to_integer(exact, name, mode)


@pytest.mark.parametrize(("call", "snippet", "sources", "model"), list(arithmetic_cases()))
def test_arithmetic(pointers, call, snippet, sources, model):
    memory = small_numbers(call.destination, call.source, call.source)
    exact = model(*(call.read(memory, operand).astype("f8") for operand in (*range(1, sources + 1), 0)))
    expected = call.written(memory, narrowed(exact, call.destination))
    approximate = call.name in ("exp", "log", "rsqrt")
    assert_same(snippet.run(pointers, memory), expected, call.destination, snippet, last_places=approximate)


@pytest.mark.parametrize(("call", "snippet", "mode"), list(cast_cases()))
def test_conversions(pointers, call, snippet, mode):
    memory = noise(np.random.default_rng(2), "uint8_t" if call.source == "int4b_t" else call.source)
    exact = call.read(memory, 1)
    exact = to_whole(exact, mode) + 0 if call.source == call.destination else exact
    expected = call.written(memory, narrowed(exact, call.destination, mode))
    assert_same(snippet.run(pointers, memory), expected, call.destination, snippet)


COMPARISONS = {"lt": np.less, "gt": np.greater, "eq": np.equal, "le": np.less_equal, "ge": np.greater_equal}
COMPARISONS |= {"ne": np.not_equal}
COMPARING = """
    asc_{0}(x, (half*)y, (half*)z, 2, 1, 1, 1, 8, 8, 16); asc_{0}_scalar(x + 32, (half*)y, 3, 2, 1, 1, 8, 8);
    asc_{0}_sync((half*)y, (half*)z, 1, 1, 1, 1, 8, 8, 8); asc_get_cmp_mask(x + 64);
    asc_select((half*)(x + 128), (half*)y, (half*)z, 200)"""


@pytest.mark.parametrize(("test", "snippet"), [(test, Snippet(COMPARING.format(n))) for n, test in COMPARISONS.items()])
def test_compare_and_select(pointers, test, snippet):
    memory = small_numbers("half", "half", "half")
    expected = memory.copy()
    x, y, z = expected.view("f2").reshape(3, -1)
    truths = [test(y[:256], np.r_[z[:128], z[256:384]]), test(y[:256], 3), test(y[:128], z[:128])]
    expected[:80] = np.packbits(np.concatenate(truths), bitorder="little")
    x[64:264] = np.where(np.tile(truths[2], 2)[:200], y[:200], z[:200])
    np.testing.assert_array_equal(snippet.run(pointers, memory), expected)


MASKED_COMPARE = Snippet("""asc_set_cmp_mask(y); asc_set_vector_mask(0, 0xff00);
    asc_eq((half*)z, (half*)z, 1, 1, 1, 1, 8, 8, 8); asc_get_cmp_mask(x)""")


def test_masked_lanes_keep_their_bits_in_the_register(pointers):
    memory = small_numbers("half", "half", "half")
    expected = memory.copy()
    expected[:16], expected[1] = memory[REGION_BYTES:][:16], 0xFF
    np.testing.assert_array_equal(MASKED_COMPARE.run(pointers, memory), expected)


SCALED = Snippet("""
    asc_set_deq_scale(half(0.25)); asc_deq_int322half((half*)x, (int32_t*)y, 48);
    asc_set_deq_scale(2.0f, -5, true); asc_deq_int162b8_h((int8_t*)x + 128, (int16_t*)z, 16);
    float scales[16]; int16_t offsets[16]; bool signs[16];
    for (int at = 0; at < 16; ++at) scales[at] = at % 4, offsets[at] = at, signs[at] = true;
    asc_set_deq_scale((uint64_t*)(x + 256), scales, offsets, signs); asc_sync();
    asc_vdeq_int162b8_l((int8_t*)x + 160, (int16_t*)z, 16); asc_sync(); asc_duplicate((float*)(x + 256), 0, 32)""")


def test_scaled_conversions(pointers):
    memory = small_numbers("int8_t", "int32_t", "int16_t")
    expected, y, z = memory.copy(), memory[REGION_BYTES:].view("i4"), memory[2 * REGION_BYTES :].view("i2")[:16]
    expected.view("f2")[:48] = y[:48] / 4
    expected.view("i1")[144:176] = np.r_[z * 2 - 5, z * (np.arange(16) % 4) + np.arange(16)]
    expected[256:384] = 0
    np.testing.assert_array_equal(SCALED.run(pointers, memory), expected)


REGISTERS = Snippet("""
    asc_duplicate((int16_t*)x, 1, 5); asc_duplicate((int16_t*)x + 128, 2, 1, 1, 8);
    asc_set_ctrl(asc_set_nthbit(asc_set_nthbit(asc_get_ctrl(), 53), 56));
    vector_dup((int16_t*)x + 256, 3, 1, 1, 1, 8, 0); asc_sync_pipe(PIPE_V);
    asc_mul_scalar((int16_t*)x + 256, (int16_t*)x + 256, 20000, 3)""")


def test_a_count_stays_in_the_mask_register_and_the_control_register_steers(pointers):
    expected = np.zeros(3 * REGION_BYTES // 2, "i2")
    expected[:5], expected[[128, 130]], expected[256:261] = 1, 2, [32767, 32767, 32767, 3, 3]
    np.testing.assert_array_equal(REGISTERS.run(pointers, np.zeros(1)).view("i2"), expected)
