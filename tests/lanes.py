"""Launches the calls of lanes.asc, and models where their lanes lie and how numbers round."""

import struct
from dataclasses import dataclass, replace

import numpy as np
from ml_dtypes import bfloat16

from foothill.engine import hardware

REGION_BYTES = 16384
COUNT, LEADING, BITS, REGISTER, COUNTER = FORMS = range(5)
NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
REALS = {"half": np.float16, "bfloat16_t": bfloat16, "float": np.float32}


def dtype(name):
    return np.dtype(REALS.get(name) or {"int4b_t": "int8"}.get(name) or name.removesuffix("_t"))


def width(name):
    return 4 if name == "int4b_t" else 8 * dtype(name).itemsize


@dataclass(frozen=True)
class Call:
    name: str
    destination: str
    source: str
    mode: int = 0
    scalar: float = 0
    scale: float = 0.25
    form: int = COUNT
    mask: int = 64
    repeats: int = 1
    block_strides: tuple = (1, 1, 1)
    repeat_strides: tuple = (8, 8, 8)
    offsets: tuple = (0, REGION_BYTES, 2 * REGION_BYTES, 3 * REGION_BYTES - 1024)
    saturates: tuple = (False, False, True)  # reals, integers and casts
    loaded_bytes: int = 3 * REGION_BYTES
    stored_bytes: int = 3 * REGION_BYTES

    def packed(self):
        types = [hardware.TYPES.index(name) + 1 for name in (self.destination, self.source)]
        scalar, scale = np.array(self.scalar).astype(dtype(self.source)).tobytes(), np.float16(self.scale).tobytes()
        words = self.form, self.mask % 2**64, self.mask >> 64 & 2**64 - 1, self.repeats, *self.block_strides
        words += *self.repeat_strides, *self.offsets, *self.saturates, self.loaded_bytes, self.stored_bytes
        data = struct.pack("24s3Q8s8s19Q", self.name.encode(), *types, self.mode, scalar, scale, *words)
        return np.frombuffer(data, "u1")

    @property
    def lanes(self):
        return 2048 // max(width(self.destination), width(self.source))

    def active(self):
        """The repeat and the lane of each element that takes part."""
        if self.form in (COUNT, COUNTER):
            return np.divmod(np.arange(self.mask), self.lanes)
        bits = 2**self.mask - 1 if self.form == LEADING else self.mask
        lanes = [lane for lane in range(self.lanes) if bits >> lane & 1]
        return np.repeat(np.arange(self.repeats), len(lanes)), np.tile(lanes, self.repeats)

    def places(self, operand, bits=None):
        """The index of each of an operand's elements, from the start of UB."""
        bits = bits or width(self.source if operand else self.destination)
        (repeat, lane), block_lanes = self.active(), 256 // bits
        start = self.offsets[operand] * 8 // bits
        if self.form == COUNT:
            return start + repeat * self.lanes + lane
        block = repeat * self.repeat_strides[operand] + lane // block_lanes * self.block_strides[operand]
        return start + block * block_lanes + lane % block_lanes

    def read(self, memory, operand):
        return elements(memory, self.source if operand else self.destination)[self.places(operand)]

    def written(self, memory, values):
        result = elements(memory, self.destination).copy()
        result[self.places(0)] = values
        if self.destination == "int4b_t":
            result = result[::2] & 15 | result[1::2] << 4
        return result.view("u1")

    def varied(self, random, form):
        """With a random mask and strides, under which no element is written twice."""
        lanes, repeats = self.lanes, int(random.integers(1, 13))
        if form in (COUNT, COUNTER):
            mask = int(random.integers(1, lanes * (40 if form == COUNT else 12) + 1))
        elif form == LEADING:
            mask = int(random.choice([lanes, lanes + 12, random.integers(1, lanes)]))
        else:
            mask = int.from_bytes(random.bytes(lanes // 8), "little") | 1 << int(random.integers(lanes))
        if "int4b_t" in (self.source, self.destination):
            pairs = (mask | mask >> 1) & 2**128 // 3
            mask = pairs * 3 if form in (BITS, REGISTER) else mask + mask % 2
        if random.random() < 0.3:  # all operands adjoin
            blocks = [1, 1, 1]
            between = [lanes * width(name) // 256 for name in (self.destination, self.source, self.source)]
        else:
            blocks = [random.integers(1, 4), *random.integers(0, 4, 2)]
            between = [8 * blocks[0] + random.integers(4), *random.integers(0, 21, 2)]
        return replace(self, form=form, mask=mask, repeats=repeats, block_strides=blocks, repeat_strides=between)


def elements(memory, name):
    if name == "int4b_t":
        return np.stack([memory.view("i1") << 4, memory.view("i1")], axis=1).ravel() >> 4
    return memory.view(dtype(name))


def noise(random, name, regions=3):
    """A mix of any bits at all, small numbers with many ties, and the edges of the type."""
    memory = random.integers(0, 256, regions * REGION_BYTES, "u1")
    values = memory.view(dtype(name))
    if name in REALS:
        small = random.integers(-1200, 1200, values.size) / random.choice([2, 4, 64], values.size)
        edges = [0, -0.0, np.inf, -np.inf, np.nan, 65504, -65504, 65520, 2**31, -(2**31), 2**63, 0.49999997, 6e-8]
    else:
        small = random.integers(-99, 99, values.size) << random.integers(0, width(name) - 3, values.size)
        edges = [np.iinfo(values.dtype).min, np.iinfo(values.dtype).max, 0]
    kind = random.random(values.size)
    values[kind < 0.6] = small.astype(values.dtype)[kind < 0.6]
    values[kind < 0.15] = random.choice(np.array(edges, "f8" if name in REALS else values.dtype), values.size)[
        kind < 0.15
    ]
    return memory


def to_real(exact, name, mode=RINT, saturates=False):
    """Rounds to a floating-point type by scaling each number until its last place is 1."""
    digits, least, largest = {"half": (11, -24, 65504.0), "bfloat16_t": (8, -133, 255 * 2.0**120)}.get(
        name, (24, -149, float(np.finfo("f4").max))
    )
    exact = np.asarray(exact).astype("f8" if exact.dtype == bfloat16 else exact.dtype).astype(np.longdouble)
    unit = np.ldexp(np.longdouble(1), np.maximum(np.frexp(exact)[1] - digits, least))
    result = np.where(np.isfinite(exact), to_whole(exact / unit, mode) * unit, exact)
    inwards = {FLOOR: exact > 0, CEIL: exact < 0, TRUNC: True, ODD: True}.get(mode, False) & np.isfinite(exact)
    result = np.where(abs(result) > largest, np.copysign(np.where(inwards, largest, np.inf), exact), result)
    if saturates and name != "float":
        result = np.where(np.isnan(result), 0, np.clip(result, -largest, largest))
    return result.astype("f4").astype(dtype(name))


def to_whole(exact, mode):
    inner = np.trunc(exact)
    if mode in (ROUND, ODD):
        outwards = abs(exact - inner) >= 0.5 if mode == ROUND else (exact != inner) & (inner % 2 == 0)
        return np.where(outwards, inner + np.sign(exact), inner)
    return {FLOOR: np.floor, CEIL: np.ceil, TRUNC: np.trunc}.get(mode, np.rint)(exact)


def to_integer(exact, name, mode=RINT, saturates=True):
    least = 0 if name.startswith("u") else -(2 ** (width(name) - 1))
    most = least + 2 ** width(name) - 1
    whole = to_whole(exact.astype("f8" if exact.dtype == bfloat16 else exact.dtype).astype(np.longdouble), mode)
    if not saturates:
        span = np.longdouble(2 ** width(name))
        low = np.fmod(whole, span)
        whole = np.where(np.isfinite(whole), low + span * (low < least) - span * (low >= least + span), whole)
    return np.clip(np.nan_to_num(whole), np.longdouble(least), np.longdouble(most)).astype(dtype(name))


def assert_same(actual, expected, name, note=None, last_places=0):
    """Compares bits, so that -0 is not 0; but any NaN is as good as another."""

    def bits(memory):
        if name not in REALS:
            return memory.view("u1").astype("i8")
        return np.where(np.isnan(memory.view(dtype(name))), -1, memory.view(f"u{width(name) // 8}").astype("i8"))

    wrong = np.flatnonzero(abs(bits(actual) - bits(expected)) > last_places)[:5]
    assert wrong.size == 0, f"at {wrong}: {bits(actual)[wrong]} for {bits(expected)[wrong]}, in {note}"


def launcher(kernels):
    """A function that gives UB's three regions after a call, or None if the call stops the kernel."""
    data = kernels.malloc(3 * REGION_BYTES)

    def launch(call, memory):
        kernels.write(data, memory)
        kernels.do("lanes", data, call.packed())
        return None if kernels.aclrtSynchronizeDevice() else kernels.download(data, memory.size)

    return launch
