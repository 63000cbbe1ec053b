"""What a card is started with. `foothill run` and set_env.sh pass it on through the environment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from foothill import chips
from foothill.errors import UsageError

SOCKET_VARIABLE = "FOOTHILL_CARD"


@dataclass(frozen=True)
class Settings:
    chip: chips.Chip
    devices: int

    @classmethod
    def resolve(cls, environment: Mapping[str, str], chip: str | None = None, devices: str | None = None) -> Self:
        """Options win over the environment, and that over the defaults."""
        chip = chip if chip is not None else environment.get("FOOTHILL_CHIP") or chips.DEFAULT
        devices = devices if devices is not None else environment.get("FOOTHILL_DEVICES") or "1"
        if devices.strip() not in map(str, range(1, chips.MAX_DEVICES + 1)):
            raise UsageError(f"the number of devices must be from 1 to {chips.MAX_DEVICES}, not {devices!r}")
        return cls(chips.find(chip), int(devices))

    def environment(self) -> dict[str, str]:
        return {"FOOTHILL_CHIP": self.chip.name, "FOOTHILL_DEVICES": str(self.devices)}
