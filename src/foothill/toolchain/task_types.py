"""The cores that a kernel's marks ask for, and its tiling keys."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Self

from foothill.toolchain.definitions import Definition, Kernels, arguments_of
from foothill.toolchain.tokens import Source

DEFAULT_MARK = "__foothill_task_type__"
KEYED_MARK = "__foothill_keyed_task_type__"
KEY_MARK = "__foothill_tiling_key__"


class Pass(Enum):
    HOST = "host"
    CUBE = "cube"
    VECTOR = "vector"


class Cores(NamedTuple):
    """How many cores of each kind one block of a kernel takes."""

    cube: int
    vector: int
    mixed: bool = False  # they were given as a ratio

    @property
    def packed(self) -> int:
        """As it travels through an image."""
        return int.from_bytes(bytes(self))

    @classmethod
    def unpacked(cls, word: int) -> Self:
        cube, vector, mixed = word.to_bytes(3)
        return cls(cube, vector, bool(mixed))


VECTOR, CUBE, MIXED = Cores(0, 1), Cores(1, 0), Cores(1, 2, mixed=True)
_RATIOS = {f"{cube},{vector}": Cores(cube, vector, mixed=True) for cube, vector in ((0, 1), (1, 0), (1, 1), (1, 2))}
_NAMED = {
    "KERNEL_TYPE_AIV_ONLY": VECTOR,
    "KERNEL_TYPE_AIC_ONLY": CUBE,
    "KERNEL_TYPE_MIX_AIV_1_0": _RATIOS["0,1"],
    "KERNEL_TYPE_MIX_AIC_1_0": _RATIOS["1,0"],
    "KERNEL_TYPE_MIX_AIC_1_1": _RATIOS["1,1"],
    "KERNEL_TYPE_MIX_AIC_1_2": _RATIOS["1,2"],
}


@dataclass(frozen=True)
class TaskType:
    default: Cores
    keys: dict[int, Cores]  # for each tiling key that the kernel tests

    @property
    def passes(self) -> set[Pass]:
        cube, vector, _ = map(any, zip(self.default, *self.keys.values(), strict=True))
        return {each for each, needed in ((Pass.CUBE, cube), (Pass.VECTOR, vector)) if needed}


def of(source: Source, kernel: Definition, kernels: Kernels, inferred: Cores | None, *, lenient: bool) -> TaskType:
    """A binary lists a kernel's keys, so they must be plain numbers. If `lenient`, any others go unlisted."""
    default = marked(source, kernel)
    keyed: dict[int | None, Cores] = {}
    for mark in kernels.marks_for(kernel, KEYED_MARK):
        if len(parts := source.split(arguments_of(source, mark))) != 2:
            raise source.error(mark, "KERNEL_TASK_TYPE takes a tiling key and a type")
        key, name = parts
        keyed.setdefault(_key(source, mark, key, lenient), _named(source, mark, name))
    tested = {
        _key(source, mark, part, lenient)
        for mark in kernels.marks_for(kernel, KEY_MARK)
        for part in source.split(arguments_of(source, mark))
    }
    keys = sorted(key for key in tested | set(keyed) if key is not None)
    if keyed and not default:
        if untyped := [key for key in keys if key not in keyed]:
            raise source.error(kernel.opening, f"tiling key {untyped[0]} has no type; add KERNEL_TASK_TYPE_DEFAULT")
        default = next(iter(keyed.values()))
    default = default or inferred or VECTOR
    return TaskType(default, {key: keyed.get(key, default) for key in keys})


def marked(source: Source, kernel: Definition) -> Cores | None:
    for mark in source.find_in(kernel.tokens, "__vector__", "__cube__", "__mix__", DEFAULT_MARK):
        if source[mark] == DEFAULT_MARK:
            return _named(source, mark, arguments_of(source, mark))
        if source[mark] != "__mix__":
            return VECTOR if source[mark] == "__vector__" else CUBE
        if (ratio := "".join(source[at] for at in arguments_of(source, mark))) not in _RATIOS:
            raise source.error(mark, "the kernel's type must be (0, 1), (1, 0), (1, 1) or (1, 2)")
        return _RATIOS[ratio]
    return None


def _named(source: Source, mark: int, name: range) -> Cores:
    if source[name.stop - 1] not in _NAMED:
        raise source.error(mark, f"the kernel's type must be one of {', '.join(_NAMED)}")
    return _NAMED[source[name.stop - 1]]


def _key(source: Source, mark: int, tokens: range, lenient: bool) -> int | None:
    text = "".join(source[at] for at in tokens).strip("()")
    literal = re.fullmatch(r"(0[xX][\da-fA-F]{1,16}|0|[1-9]\d{0,19})[uUlL]*", text)
    if literal and not int(literal[1], 0) >> 64:
        return int(literal[1], 0)
    if lenient:
        return None
    raise source.error(mark, "a tiling key must be a 64-bit number, or a macro that stands for one")
