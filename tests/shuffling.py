"""Launches kernels/shuffles.asc, and draws masks for it."""

from dataclasses import dataclass

import numpy as np

IMAGE_BYTES = 65536
NOWHERE = IMAGE_BYTES  # an address for a temporary buffer that the test does not look at
TYPES = ["f2", "f4", "u2", "u4", "u1"]
NAMES = (
    "ReducePairElem ReduceDataBlock ReduceRepeat PairReduceSum BlockReduce WholeReduce RepeatReduceSum ReduceCount "
    "ReduceMasked GatherCount Gather Gatherb GatherMask Brcb Bilinear Transpose TransposeExt TransData Sort32 Sort "
    "MrgSort Extract"
).split()
LEADING, BITS, REGISTER, COUNTER = range(4)


@dataclass
class Mask:
    form: int
    value: int

    @classmethod
    def draw(cls, random, lanes, forms=(LEADING, BITS, REGISTER, COUNTER)):
        form = random.choice(forms)
        if form in (LEADING, COUNTER):
            return cls(form, int(random.integers(1, lanes + 1) * (1 if form == LEADING else random.integers(1, 5))))
        chosen = random.random(lanes) < random.choice([0.03, 0.5, 1])
        chosen[random.integers(lanes)] = True
        return cls(form, sum(1 << int(lane) for lane in np.flatnonzero(chosen)))

    def active(self, repeats, lanes):
        """A row of booleans for each repeat."""
        if self.form == COUNTER:
            return np.arange(-(-self.value // lanes) * lanes).reshape(-1, lanes) < self.value
        row = [lane < self.value if self.form == LEADING else bool(self.value >> lane & 1) for lane in range(lanes)]
        return np.tile(row, (repeats, 1))


def strided(repeats, dtype, block_stride, repeat_stride):
    """The index of each lane of each repeat."""
    width = 32 // np.dtype(dtype).itemsize
    blocks = np.arange(repeats)[:, None] * repeat_stride + np.arange(8) * block_stride
    return (blocks[..., None] * width + np.arange(width)).reshape(repeats, -1)


def view(image, address, dtype):
    return image[address:].view(dtype)


def noise(random):
    return random.integers(0, 256, IMAGE_BYTES, "u1")


def draws(count):
    return (np.random.default_rng(seed) for seed in range(count))


class Bench:
    def __init__(self, client, findings):
        self._client, self._findings = client, findings
        self._data, self._results = client.malloc(IMAGE_BYTES), client.upload(np.zeros(4, "u8"))

    def rules(self, name, dtype, image, addresses, numbers=(), mask=None, variant=0, hole=(0, 0), stored=IMAGE_BYTES):
        """Runs an instruction on an image of UB, and gives the rules of its findings."""
        mask = mask or Mask(LEADING, 0)
        call = np.zeros(48, "u8")
        call[:6] = [NAMES.index(name), variant, *hole, stored, mask.form]
        call[6], call[7] = mask.value % 2**64, mask.value >> 64
        call[8 : 8 + len(addresses)] = addresses
        call[40:].view("i8")[: len(numbers)] = numbers
        self._client.write(self._data, image)
        self._client.do("shuffle", TYPES.index(dtype), call, self._data, self._results if hole == (0, 0) else 0)
        self._client.aclrtSynchronizeDevice()
        return [finding.rule.id for finding in self._findings()]

    def expect(self, expected, *arguments, **options):
        """Checks every byte of the image after a right call, and gives four words of results."""
        call = f"{arguments[:2]} {arguments[3:]} {options}"
        assert self.rules(*arguments, **options) == [], call
        np.testing.assert_array_equal(self._client.download(self._data, IMAGE_BYTES), expected, err_msg=call)
        return self._client.download(self._results, 4, "u8")
