"""How fast each architecture works. dav_2201.toml explains the figures, and the other files change some of them."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_BASE = 2201


@dataclass(frozen=True)
class Rates:
    checked_on: list[str]
    start_microseconds: float
    start_microseconds_per_core: float
    scalar_step_cycles: float
    scalar_access_cycles: float
    vector_start_cycles: float
    high_level_passes: float
    cube_start_cycles: float
    float_fractal_cycles: float
    copy_start_cycles: float
    piece_cycles: float
    read_latency_cycles: float
    write_latency_cycles: float
    missed_bytes_per_cycle: float
    missed_piece_cycles: float
    uncached_piece_bytes: float
    same_address_factor: float
    memory_gigabytes_per_second: float
    l2_gigabytes_per_second: float
    bytes_per_cycle: Mapping[str, float]
    elements_per_cycle: Mapping[str, float]
    cycles_per_repeat: Mapping[str, float]


@functools.cache
def of(arch: int, model: str) -> Rates:
    figures: dict[str, Any] = {}
    for path in dict.fromkeys(Path(__file__).with_name(f"dav_{each}.toml") for each in (_BASE, arch)):
        changes = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        for key, value in (changes | changes.get("models", {}).get(model, {})).items():
            figures[key] = figures.get(key, {}) | value if isinstance(value, dict) else value
    del figures["models"]
    return Rates(**figures)
