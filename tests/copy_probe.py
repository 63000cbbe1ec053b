"""Drives copies.asc on a card of any architecture."""

import contextlib
import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from support import built, clean_environment, new_findings

from foothill.card import process as card_process
from foothill.card.settings import Settings

CHIPS = {2201: "Ascend910B1", 3002: "Ascend310B1", 3102: "Ascend610Lite", 3510: "Ascend950PR_9599"}
CHIPS |= {5102: "MC62CM12AA", 3003: "KirinX90", 3113: "Kirin9030"}
FORMS = "count blocks enhanced converting pad pad_ext nd2nz pad_nd2nz pad_ext_nd2nz nz2nd slices".split()
SIZES = {"half": 2, "float": 4, "int8": 1, "int32": 4, "long long": 8, "uint64": 8, "bfloat16": 2}
SIZES |= {"int4": 1, "bool": 1, "struct": 4}
POSITIONS = {"GM": 0, "L1": 1, "L0A": 2, "L0B": 4, "BIAS": 6, "L0C": 7, "UB": 11, "FIXBUF": 14}
SHOWN_BYTES = 1 << 15


@dataclass
class Outcome:
    rules: list[str]
    message: str  # if the kernel was stopped
    before: dict[str, np.ndarray]
    after: dict[str, np.ndarray]


def _filled(values, count):
    return [*values, *[0] * (count - len(values))]


class Probe:
    def __init__(self, process, findings):
        self._process, self._findings = process, findings
        self._random = np.random.default_rng(0)

    def __call__(self, form, route, type="half", *, at=(0, 0), blocks=(), padding=(), shape=(), **rare):
        """A `route` reads like "GM>UB", and `at` has the byte offsets of the source and the destination."""
        source, destination = (POSITIONS[name] for name in route.split(">"))
        slices = rare.get("slices", ((), ()))
        words = [FORMS.index(form), list(SIZES).index(type), rare.get("atomic", 0)]
        words += ["pad_value" in rare, rare.get("pad_value", 0), destination, at[1], source, at[0]]
        words += [*_filled(blocks, 4), *_filled(padding, 4), *_filled(shape, 8), len(slices[0])]
        request = np.array([word % 2**64 for word in words], "u8").tobytes()
        request += np.array([_filled(np.ravel(side), 45) for side in slices[::-1]], "u4").tobytes()
        before = rare["images"] if "images" in rare else self._random.integers(0, 256, (3, SHOWN_BYTES), "u1")
        self._process.stdin.write(request + before.tobytes())
        self._process.stdin.flush()
        message = b"".join(iter(self._next_byte, b"\0")).decode()
        after = np.frombuffer(self._process.stdout.read(before.nbytes), "u1").reshape(3, -1)
        named = (dict(zip(("GM", "UB", "L1"), each, strict=True)) for each in (before, after))
        return Outcome(sorted({finding.rule.id for finding in self._findings()}), message, *named)

    def _next_byte(self):
        byte = self._process.stdout.read(1)
        assert byte, "the program has ended"
        return byte


@contextlib.contextmanager
def probes(sdk):
    """Gives a function from an architecture to its probe. Each is built and started once."""

    @functools.cache
    def start(arch):
        card = stack.enter_context(card_process.running(sdk, Settings.resolve({}, CHIPS[arch])))
        program = built(sdk, Path(__file__).parent / "kernels/copies.asc", f"--npu-arch=dav-{arch}", "-O0")
        environment = clean_environment(FOOTHILL_CARD=str(card.socket))
        process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        return Probe(stack.enter_context(process), new_findings(card))

    with contextlib.ExitStack() as stack:
        yield start
