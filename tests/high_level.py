"""Calls of the high-level functions, as snippets of C++ that one library gathers.

A kernel's snippet sees `T`, the tensors `a` to `f` of that type, each 16 KiB, a `tmp` of `room` bytes, the integers
`n[]` and the reals `x[]`. A host's snippet sees `T`, `n[]` and `x[]`, and `out[]` for its results. It may also set
`room` and fill in `tiling`, for the kernel's snippet that follows it.
"""

from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np
from support import Client, built

from foothill import cache

NAMES = "abcdef"
REGION_BYTES = 16384
TMP_BYTES = 5 * REGION_BYTES
DTYPES = {"half": np.dtype("f2"), "float": np.dtype("f4"), "bfloat16_t": np.dtype(ml_dtypes.bfloat16)}


def dtype_of(name):
    return DTYPES.get(name) or np.dtype(name.removesuffix("_t"))


@dataclass(frozen=True)
class Case:
    number: int
    kernel: str
    host: str
    type: str
    tiling: str

    def __repr__(self):
        return f"{self.type}:{(self.kernel or self.host).split('(')[0]}"


_CASES = []  # of all modules, which so need a single compile


def case(kernel="", *, host="", type="float", tiling="int"):
    _CASES.append(Case(len(_CASES), kernel, host, type, tiling))
    return _CASES[-1]


def _branches(macro, side):
    return "\n".join(
        f"case {each.number}: {{ {macro}({each.type}, {each.tiling}); {getattr(each, side)}; break; }}"
        for each in _CASES
        if getattr(each, side)
    )


def build(sdk):
    frame = Path(__file__).with_name("routines").joinpath("frame.asc").read_text()
    text = frame.replace("// KERNELS", _branches("KERNEL", "kernel")).replace("// HOSTS", _branches("HOST", "host"))
    source = cache.directory("tests") / f"{cache.digest(text)}.asc"
    cache.write_atomically(source, text)
    return Client(sdk.libraries / "libascendcl.so", built(sdk, source, "-shared", "-O0"))


class Outcome:
    """What a case left: `out`, the rules that it broke, and whether the kernel was `stopped`."""

    def __init__(self, before, after, out, findings):
        self._before, self._after, self.out, self.findings = before, after, out.tolist(), findings
        self.rules, self.stopped = [finding.rule.id for finding in findings], after is None

    def tensor(self, name, dtype, *shape):
        return self._after[NAMES.index(name)].view(dtype)[: np.prod(shape)].reshape(shape)

    def untouched(self, **written):
        """Whether all is as it was, but for so many bytes at the start of the named tensors."""
        skipped = [written.get(name, 0) for name in NAMES]
        return all((self._before[at, start:] == self._after[at, start:]).all() for at, start in enumerate(skipped))

    def check(self, types, floor=0.1, **expected):
        """The tensors have these types in turn, and nothing else changed. Below the `floor`, errors are absolute."""
        assert self.rules == []
        sizes = {}
        for (name, values), type in zip(expected.items(), types, strict=True):
            actual, error = self.tensor(name, dtype_of(type), *values.shape), 2e-3 if type == "half" else 2e-5
            np.testing.assert_allclose(actual.astype("f8"), values, rtol=error, atol=error * floor, err_msg=name)
            sizes[name] = actual.nbytes
        assert self.untouched(**sizes)


def runner(client, findings):
    data = client.malloc(len(NAMES) * REGION_BYTES)
    noise = np.random.default_rng(0).integers(0, 256, (len(NAMES), REGION_BYTES), "u1")

    def run(case, *n, x=(), room=TMP_BYTES, unwritten="", lost="", **tensors):
        """Tensors that are `unwritten` are not loaded, and those that may be `lost` are not stored."""
        memory, out = noise.copy(), np.zeros(32, "i8")
        for name, values in tensors.items():
            raw = np.frombuffer(np.ascontiguousarray(values).tobytes(), "u1")
            memory[NAMES.index(name), : raw.size] = raw
        masks = [sum(1 << NAMES.index(name) for name in names) for names in (unwritten, lost)]
        words = np.array([case.number, room, *masks, *n, *[0] * (16 - len(n))], "i8")
        client.write(data, memory)
        client.do("call", data, words, np.array([*x, *[0] * (4 - len(x))], "f8"), out)
        after = None if client.aclrtSynchronizeDevice() else client.download(data, memory.size).reshape(memory.shape)
        return Outcome(memory, after, out, findings())

    return run


def broken(call, case, arguments):
    """The rules that a call breaks. Its last argument may be a dict of options."""
    *n, options = arguments if arguments and isinstance(arguments[-1], dict) else (*arguments, {})
    return [rule for rule in call(case, *n, **options).rules if rule != "unused-copy"]
