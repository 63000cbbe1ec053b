"""The chips that Foothill models. Each family is one TOML file beside this module."""

import difflib
import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from foothill.errors import UsageError

DEFAULT = "Ascend910B1"
MAX_DEVICES = 16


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


@functools.cache
def catalog() -> tuple[Chip, ...]:
    chips = []
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        family = tomllib.loads(path.read_text(encoding="utf-8"))
        models = family.pop("models")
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
