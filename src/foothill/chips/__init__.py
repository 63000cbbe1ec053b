"""The chips that Foothill models. Each family is one TOML file beside this module."""

import difflib
import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from foothill.errors import UsageError

DEFAULT = "Ascend910B1"
MAX_DEVICES = 16
ARCH_310P, ARCH_950 = 2002, 3510
# The architectures of chips that CANN knows by name and Foothill does not model.
UNMODELLED = {f"Ascend910{model}": 1001 for model in ("A", "B", "ProA", "ProB", "PremiumA")}


@dataclass(frozen=True)
class Architecture:
    generation: int  # the value of __CCE_AICORE__
    core: str  # as in the macro __DAV_C220__
    split_cores: bool = False  # whether the cube and the vector unit are cores of their own


# Those that kernels can be built for. The macros of the ones with whole cores are guesses from CANN's folder names.
ARCHITECTURES = {
    2201: Architecture(220, "C220", split_cores=True),
    3002: Architecture(300, "M300"),
    3003: Architecture(300, "L300"),
    3102: Architecture(300, "M310"),
    3113: Architecture(311, "L311"),
    3510: Architecture(310, "C310", split_cores=True),
    5102: Architecture(310, "M510"),
}


class Feature(StrEnum):
    """What CANN offers on some families and refuses on the others."""

    CHANNELS = "channels"  # TDT channels
    GROUPS = "groups"  # groups of cores
    IDENTITY = "identity"  # a UUID and a PCI bus id
    INF_NAN = "inf-nan"  # floats that overflow to infinity
    LIMITS = "limits"  # settable sizes of stacks and print buffers
    RECOVERY = "recovery"  # queries and repair of hardware faults
    SATURATION = "saturation"  # floats that overflow to their largest value
    SIMT = "simt"
    TASK_UPDATE = "task-update"


@dataclass(frozen=True)
class Chip:
    name: str
    family: str
    arch: int  # the value of __NPU_ARCH__
    cube_cores: int
    vector_cores: int
    cpu_cores: int
    megahertz: int
    memory_bytes: int
    l2_bytes: int
    local_kib: Mapping[str, int]  # the size of each memory inside a core
    bfloat16: bool
    features: frozenset[Feature] = frozenset()
    pads_allocations: bool = True  # whether aclrtMalloc adds 32 bytes
    link: str = "PHB"  # between two packages, as aclrtGetDevicesTopo names it
    devices_per_package: int = 1
    reserved_ub_kib: int = 0  # which the compiler keeps for itself, above those of `local_kib`


@functools.cache
def catalog() -> tuple[Chip, ...]:
    chips = []
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        family = tomllib.loads(path.read_text(encoding="utf-8"))
        models = family.pop("models")
        family["features"] = frozenset(map(Feature, family["features"]))
        chips += [Chip(name=name, **(family | model)) for name, model in models.items()]
    return tuple(chips)


def find(name: str) -> Chip:
    """The chip with this name, in any letter case."""
    chips = {chip.name.lower(): chip for chip in catalog()}
    wanted = name.strip().lower()
    if wanted in chips:
        return chips[wanted]
    near = difflib.get_close_matches(wanted, chips, n=1, cutoff=0.5)
    hint = f"Did you mean {chips[near[0]].name}?" if near else f"The default is {DEFAULT}."
    raise UsageError(f"unknown chip {name!r}. {hint}")
