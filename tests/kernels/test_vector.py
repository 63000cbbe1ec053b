"""The table's instructions and the other lane-wise ones, against NumPy models written from the manual."""

import operator
from dataclasses import replace

import numpy as np
import pytest
from lanes import (
    BITS,
    COUNT,
    COUNTER,
    FORMS,
    LEADING,
    ODD,
    REALS,
    REGION_BYTES,
    REGISTER,
    RINT,
    Call,
    assert_same,
    dtype,
    elements,
    launcher,
    noise,
    to_integer,
    to_real,
    to_whole,
    width,
)
from ml_dtypes import bfloat16

from foothill.engine.instructions import INSTRUCTIONS, ROUND_MODES

pytestmark = [pytest.mark.usefixtures("no_findings"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]


@pytest.fixture
def launch(compiled, acl):
    return launcher(compiled("lanes.asc", "-O0"))


def relu(x):
    return np.where(x <= 0, 0, x)


def maximum(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))  # -0 is below 0


def minimum(a, b):
    return -maximum(-a, -b)


# Each takes exact values, and `kept`, which rounds a value on its way.
MODELS = {
    "Add": lambda a, b, **_: a + b,
    "Sub": lambda a, b, **_: a - b,
    "Mul": lambda a, b, **_: a * b,
    "Div": lambda a, b, **_: a / b,
    "Max": lambda a, b, **_: maximum(a, b),
    "Min": lambda a, b, **_: minimum(a, b),
    "Adds": lambda a, s, **_: a + s,
    "Muls": lambda a, s, **_: a * s,
    "Maxs": lambda a, s, **_: maximum(a, s),
    "Mins": lambda a, s, **_: minimum(a, s),
    "LeakyRelu": lambda a, s, **_: np.where(np.signbit(a), a * s, a),
    "Relu": lambda a, **_: relu(a),
    "Abs": lambda a, **_: abs(a),
    "Exp": lambda a, **_: np.exp(a),
    "Ln": lambda a, **_: np.log(a),
    "Sqrt": lambda a, **_: np.sqrt(a),
    "Reciprocal": lambda a, **_: 1 / a,
    "Rsqrt": lambda a, **_: 1 / np.sqrt(a),
    "Not": lambda a, **_: ~a,
    "And": lambda a, b, **_: a & b,
    "Or": lambda a, b, **_: a | b,
    "ShiftLeft": lambda a, s, **_: a << s,
    "ShiftRight": lambda a, s, rounds, **_: (a >> s) + (a >> s - 1 & 1 if rounds and s else 0),
    "Axpy": lambda a, s, d, kept, **_: kept(a * s) + d,
    "MulAddDst": lambda a, b, d, kept, **_: kept(a * b) + d,
    "FusedMulAdd": lambda a, b, d, kept, **_: kept(a * d) + b,
    "MulAddRelu": lambda a, b, d, kept, **_: relu(kept(a * d) + b),
    "AddRelu": lambda a, b, kept, **_: relu(kept(a + b)),
    "SubRelu": lambda a, b, kept, **_: relu(kept(a - b)),
    "AddReluCast": lambda a, b, kept, **_: relu(np.nan_to_num(kept(a + b), posinf=np.inf)),
    "SubReluCast": lambda a, b, kept, **_: relu(np.nan_to_num(kept(a - b), posinf=np.inf)),
    "MulCast": lambda a, b, kept, **_: kept(a * b),
    "AddDeqRelu": lambda a, b, scale, **_: relu((a + b).astype("i4").astype("f4") * np.float32(scale)),
}
APPROXIMATE = ("Exp", "Ln", "Rsqrt")  # to within the last place
ROWS = [
    pytest.param(row.name, types, id=f"{row.name}-{types.source}-{types.destination}")
    for row in INSTRUCTIONS
    for types in row.types
]


def model(call, memory):
    reals, integers, casts = call.saturates
    saturates = casts if call.name.endswith("Cast") else integers and not call.name.startswith(("Shift", "Not"))
    saturates &= call.name not in ("And", "Or")

    def exact(values):
        return values.astype("f8" if values.dtype.kind in "fV" else "i8")

    def rounded(values, name, mode=RINT):
        return to_real(values, name, mode, reals) if name in REALS else to_integer(values, name, mode, saturates)

    a, b, d = (call.read(memory, operand) for operand in (1, 2, 0))
    if call.name != "Cast":
        wider = max(call.source, call.destination, key=width)
        s = exact(np.array(call.scalar).astype(dtype(call.source)))
        rounds = call.mode and call.form != COUNT and call.source.startswith("i")
        extras = {"rounds": rounds, "scale": call.scale, "kept": lambda values: exact(rounded(values, wider))}
        values = MODELS[call.name](a=exact(a), b=exact(b), d=exact(d), s=s, **extras)
        return call.written(memory, rounded(values, call.destination))
    if (call.source, call.destination) == ("float", "float"):
        return call.written(memory, to_whole(a, call.mode) + 0)
    if (call.source, call.destination) == ("int32_t", "half"):
        return call.written(memory, rounded(a.astype("f4") * np.float32(call.scale), "half"))
    return call.written(memory, rounded(a, call.destination, call.mode))


@pytest.mark.parametrize(("name", "types"), ROWS)
def test_table(launch, name, types):
    random = np.random.default_rng(list(f"{name}{types}".encode()))
    memory = noise(random, types.source)
    modes = [0, 1] if name == "ShiftRight" else [ROUND_MODES.index(mode) for mode in types.round_modes]
    cases = [(form, random.choice(modes), (False, False, True)) for form in FORMS]
    cases += [(COUNT, mode, flags) for mode in modes for flags in [(False, False, True), (True, True, False)]]
    for form, mode, saturates in cases:
        scalar = (
            random.integers(width(types.source) + 1)
            if "Shift" in name
            else random.choice(elements(memory, types.source))
        )
        call = Call(
            name, types.destination, types.source, mode, scalar, random.choice([0.25, -0.125]), saturates=saturates
        )
        call = call.varied(random, form)
        assert_same(launch(call, memory), model(call, memory), call.destination, call, name in APPROXIMATE)


def test_manual_examples_of_rounding(launch):
    examples = [  # with the results of RINT, FLOOR, CEIL, ROUND and TRUNC
        ("int16_t", "half", 2**12 + 2, [4096, 4096, 4100, 4100, 4096]),
        ("half", "int8_t", 127.5, [127] * 5),
        ("half", "int32_t", -1.5, [-2, -2, -1, -2, -1]),
        ("bfloat16_t", "int32_t", 64.5, [64, 64, 65, 65, 64]),
        ("int32_t", "float", 2**25 + 3, [2**25 + 4 * up for up in (1, 0, 1, 1, 0)]),
        ("float", "half", 0.5 + 2**-12, [0.5 + 2**-11 * up for up in (0, 0, 1, 1, 0)]),
        ("float", "bfloat16_t", 0.5 + 2**-9 + 2**-11, [0.5 + 2**-8 * up for up in (1, 0, 1, 1, 0)]),
        ("float", "float", 0.5, [0, 0, 1, 1, 0]),
    ]
    for source, destination, value, expected in examples:
        memory = np.full(3 * REGION_BYTES * 8 // width(source), value, dtype(source)).view("u1")
        results = [launch(Call("Cast", destination, source, mode), memory) for mode in range(RINT, ODD)]
        assert [float(elements(result, destination)[0]) for result in results] == expected


@pytest.mark.parametrize("name", ["And", "Or"])
def test_logic_counts_halves_of_words(launch, name):
    memory = noise(np.random.default_rng(0), "int32_t")
    expected = model(Call(name, "int16_t", "int16_t", mask=21), memory)
    assert_same(launch(Call(name, "int32_t", "int32_t", mask=21), memory), expected, "int32_t")


@pytest.mark.parametrize("form", FORMS)
def test_what_each_form_leaves_in_the_mask_register(launch, form):
    memory = np.zeros(3 * REGION_BYTES, "u1")
    call = Call("AfterAdds", "int16_t", "int16_t", form=form, mask=200 if form == COUNTER else 37)
    lanes = {COUNT: range(128), LEADING: range(37), COUNTER: range(200)}.get(form, [0, 2, 5])
    assert list(np.flatnonzero(launch(call, memory).view("i2"))) == list(lanes)
    assert list(np.flatnonzero(launch(replace(call, name="AfterInit"), memory).view("i2"))) == list(range(128))


def test_saturation_flags_read_back(launch):
    call, memory = Call("Flags", "int16_t", "int16_t"), np.zeros(3 * REGION_BYTES, "u1")
    assert list(launch(call, memory).view("i2")[:4]) == [0, 1, 0, 1]
    assert list(launch(replace(call, saturates=(True, True, False)), memory).view("i2")[:4]) == [1, 0, 1, 0]


@pytest.mark.parametrize("form", [COUNT, LEADING, BITS])
def test_the_first_kernel_binaries_still_run(launch, form):
    random = np.random.default_rng(form)
    call, memory = Call("Sub", "int16_t", "int16_t").varied(random, form), noise(random, "int16_t")
    assert_same(launch(replace(call, name="FirstBinaries"), memory), model(call, memory), "int16_t")


COMPARISONS = [operator.lt, operator.gt, operator.eq, operator.le, operator.ge, lambda a, b: (a < b) | (a > b)]


def comparable(random, name):
    memory = noise(random, name)
    values = elements(memory, name)
    values[random.random(values.size) < 0.3] = 3
    return memory


@pytest.mark.parametrize("name", ["Compare", "Compares"])
@pytest.mark.parametrize("source", ["half", "float", "int32_t"])
def test_compare_takes_whole_repeats_whatever_the_mask(launch, name, source):
    random = np.random.default_rng(1)
    memory = comparable(random, source)
    for mode in [2] if source == "int32_t" else range(6):
        for form in FORMS:
            call = Call(name, "uint8_t", source, mode, 3).varied(random, form)
            call = replace(call, mask=call.repeats * call.lanes) if form == COUNT else call
            whole = call if form == COUNT else replace(call, form=LEADING, mask=128)
            truths = COMPARISONS[mode](whole.read(memory, 1), whole.read(memory, 2) if name == "Compare" else 3)
            expected = memory.copy()
            expected[: truths.size // 8] = np.packbits(truths, bitorder="little")
            assert_same(launch(call, memory), expected, "uint8_t", call)


@pytest.mark.parametrize("name", ["half", "float"])
def test_compare_into_the_register(launch, name):
    random = np.random.default_rng(2)
    memory = comparable(random, name)
    for mode in range(6):
        offsets = (16 * mode, *Call.offsets[1:])
        call = Call("CompareToRegister", name, name, mode, offsets=offsets).varied(random, LEADING + mode % 2)
        call, truths, expected = replace(call, repeats=1), np.zeros(128, bool), memory.copy()
        truths[call.active()[1]] = COMPARISONS[mode](call.read(memory, 1), call.read(memory, 2))
        expected[16 * mode :][:16] = np.packbits(truths, bitorder="little")
        assert_same(launch(call, memory), expected, "uint8_t", call)


@pytest.mark.parametrize("mode", range(3))
@pytest.mark.parametrize("name", ["half", "float"])
def test_select(launch, name, mode):
    random = np.random.default_rng(mode)
    memory = noise(random, name)
    for form in [*FORMS] * 3:
        scalar = mode == 1 and form < REGISTER
        first_of_src1 = memory[2 * REGION_BYTES :].view(dtype(name))[0]
        call = Call("SelectScalar" if scalar else "Select", name, name, mode, first_of_src1).varied(random, form)
        repeat, lane = call.active()
        bits = np.unpackbits(memory[call.offsets[3] :], bitorder="little")[lane + repeat * call.lanes * (mode != 0)]
        values = np.where(bits, call.read(memory, 1), first_of_src1 if mode == 1 else call.read(memory, 2))
        assert_same(launch(call, memory), call.written(memory, values), "uint8_t", call)


@pytest.mark.parametrize("name", ["half", "bfloat16_t", "float", "int16_t", "int32_t"])
def test_duplicate(launch, name):
    random = np.random.default_rng(3)
    memory = noise(random, name)
    for form in FORMS:
        call = Call("Duplicate", name, name, scalar=-77).varied(random, form)
        assert_same(launch(call, memory), call.written(memory, -77), "uint8_t", call)


@pytest.mark.parametrize("name", ["half", "int32_t"])
def test_copy(launch, name):
    random = np.random.default_rng(4)
    memory = noise(random, name)
    for form in [LEADING, BITS, REGISTER] * 3:
        call = Call("Copy", name, name).varied(random, form)
        assert_same(launch(call, memory), call.written(memory, call.read(memory, 1)), "uint8_t", call)


def test_copy_counts_within_each_repeat(launch):
    memory = noise(np.random.default_rng(5), "int32_t")
    call = Call("Copy", "int32_t", "int32_t", form=COUNTER, mask=150, repeats=3)
    expected, repeat, lane = memory.view("i4").copy(), np.arange(3)[:, None], np.arange(150)
    expected[repeat * 25 * 8 + lane] = expected[REGION_BYTES // 4 + (repeat * 60 + lane // 8 * 3) * 8 + lane % 8]
    assert_same(launch(replace(call, block_strides=(1, 3, 0), repeat_strides=(25, 60, 0)), memory), expected, "int32_t")


@pytest.mark.parametrize("name", ["half", "float", "int16_t", "int32_t"])
def test_create_vec_index(launch, name):
    random = np.random.default_rng(6)
    memory = noise(random, name)
    for form in [COUNT, LEADING, BITS] * 4:
        call = Call("CreateVecIndex", name, name, scalar=-300).varied(random, form)
        call = replace(call, mask=call.mask % 2000 + 1) if form == COUNT else call  # halves are exact up to 2048
        repeat, lane = call.active()
        assert_same(launch(call, memory), call.written(memory, repeat * call.lanes + lane - 300), name, call)


@pytest.mark.parametrize(("mode", "name"), [(0, "int8_t"), (1, "uint8_t"), (2, "uint8_t"), (3, "int8_t")])
def test_cast_dequant(launch, mode, name):
    random = np.random.default_rng(mode)
    memory, scales, offsets = noise(random, "int16_t"), random.uniform(-1, 1, 16), random.integers(-256, 256, 16)
    memory[2 * REGION_BYTES :].view("f4")[:32] = [*scales, *offsets]
    scales = (scales.astype("f4").view("u4") & 0xFFFFE000).view("f4")  # the hardware keeps 10 bits
    for form in (COUNT, BITS, BITS):
        call = Call("CastDequant", "int16_t", "int16_t", mode).varied(random, form)
        places, expected = call.places(0), memory.copy()
        which = places % 16 * (mode & 1)
        values = to_integer(call.read(memory, 1) * scales[which] + offsets[which].astype("f4"), name)
        expected[places // 16 * 32 + mode // 2 * 16 + places % 16] = values
        assert_same(launch(replace(call, destination=name), memory), expected, name, call)


@pytest.mark.parametrize(
    ("name", "like", "form"), [("Dequant", "Cast", COUNT), ("UntypedAddDeqRelu", "AddDeqRelu", LEADING)]
)
def test_other_ways_to_dequantize_words(launch, name, like, form):
    call, memory = Call(like, "half", "int32_t", form=form, mask=50), noise(np.random.default_rng(8), "int32_t")
    assert_same(launch(replace(call, name=name), memory), model(call, memory), "half")


def test_operators_on_whole_tensors(launch):
    memory = np.random.default_rng(7).integers(1, 5, 3 * REGION_BYTES // 4).astype("f4").view("u1")
    a, b = memory.view("f4").reshape(3, -1)[1:, :128]
    results = [a + b, a - b, a * b, a / b, a.view("i4") & b.view("i4"), a.view("i4") | b.view("i4")]
    expected = memory.copy()
    for index, result in enumerate(results + [np.packbits(test(a, b), bitorder="little") for test in COMPARISONS]):
        expected[512 * index :][: result.nbytes] = result.view("u1")
    assert_same(launch(Call("Operators", "float", "float"), memory), expected, "uint8_t")


def test_scalar_conversions_round_to_nearest_even(compiled, acl):
    exact = np.arange(1 << 16, dtype="u2").view("f2").astype("f4")
    ties = (exact[:-1] + exact[1:]) / 2
    values = np.concatenate(
        [exact, ties, noise(np.random.default_rng(0), "float").view("f4"), np.float32([65519.9, 3.4e38])]
    )
    expected_half, expected_brain = values.astype("f2"), values.astype(bfloat16)
    source, halves, brains = acl.upload(values), acl.malloc(2 * len(values)), acl.malloc(2 * len(values))
    compiled("lanes.asc", "-O0").do("narrow", source, halves, brains, len(values))
    acl.do("aclrtSynchronizeDevice")
    np.testing.assert_array_equal(acl.download(halves, len(values), "f2"), expected_half)
    np.testing.assert_array_equal(acl.download(source, len(values), "f4"), expected_half.astype("f4"))
    np.testing.assert_array_equal(acl.download(brains, len(values), bfloat16).astype("f4"), expected_brain.astype("f4"))
