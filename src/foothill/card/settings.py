"""What a card is started with. `foothill run` and set_env.sh pass it on through the environment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from foothill import chips
from foothill.errors import UsageError
from foothill.findings.suppressions import Entry

SOCKET_VARIABLE = "FOOTHILL_CARD"


@dataclass(frozen=True)
class Settings:
    chip: chips.Chip
    devices: int
    leaks: bool = False
    # The rest is only for a card that `foothill run` starts.
    suppressions: tuple[Entry, ...] = ()
    timeout_seconds: float | None = None
    under_gdb: bool = False
    records: bool = False  # what the card does, for a profile
    keeps_timelines: bool = False
    expects_kernels: bool = False  # so a worker may as well start at once

    @classmethod
    def resolve(
        cls, environment: Mapping[str, str], chip: str | None = None, devices: str | None = None, *, leaks: bool = False
    ) -> Self:
        """Options win over the environment, and that over the defaults."""
        chip = chip if chip is not None else environment.get("FOOTHILL_CHIP") or chips.DEFAULT
        devices = devices if devices is not None else environment.get("FOOTHILL_DEVICES") or "1"
        if devices.strip() not in map(str, range(1, chips.MAX_DEVICES + 1)):
            raise UsageError(f"the number of devices must be from 1 to {chips.MAX_DEVICES}, not {devices!r}")
        switch = environment.get("FOOTHILL_LEAKS", "").strip() or "0"
        if switch not in ("0", "1"):
            raise UsageError(f"FOOTHILL_LEAKS must be 0 or 1, not {switch!r}")
        return cls(chips.find(chip), int(devices), leaks or switch == "1")

    def environment(self) -> dict[str, str]:
        return {
            "FOOTHILL_CHIP": self.chip.name,
            "FOOTHILL_DEVICES": str(self.devices),
            "FOOTHILL_LEAKS": str(int(self.leaks)),
        }
