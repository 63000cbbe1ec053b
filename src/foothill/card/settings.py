"""What a card is started with, and how flags, the environment and the settings file decide that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

from foothill import chips
from foothill.card import options, settings_file
from foothill.card.options import Option
from foothill.card.settings_file import SettingsFile
from foothill.findings import suppressions
from foothill.findings.policy import Policy

SOCKET_VARIABLE = "FOOTHILL_CARD"
T = TypeVar("T")


@dataclass(frozen=True)
class Choices:
    """Flags win over the environment, that over the file, and that over the defaults."""

    getenv: Callable[[str], str | None]
    file: SettingsFile = settings_file.NONE

    def of(self, option: Option[T], flag: object = None) -> T:
        if flag is not None:
            return option.parse(options.spelled(flag), f"--{option.key}")
        text = (self.getenv(option.variable) or "").strip()
        return option.parse(text or options.spelled(self.file.values.get(option.key, option.default)), option.variable)

    def policy(
        self,
        suppressions_name: str | None = None,
        warnings_as_errors: bool | None = None,
        max_findings: str | None = None,
        locate: Callable[[str], Path] = Path,
    ) -> Policy:
        name = suppressions_name if suppressions_name is not None else self.getenv(suppressions.VARIABLE) or None
        accepted = self.file.accepted if name is None else _accepted_by(locate(name), name) if name else ()
        strict = self.of(options.WARNINGS_AS_ERRORS, warnings_as_errors)
        return Policy(accepted, strict, self.of(options.MAX_FINDINGS, max_findings))


def _accepted_by(path: Path, name: str) -> tuple[suppressions.Entry, ...]:
    if path.name in settings_file.NAMES and (found := settings_file.load(path)):
        return found.accepted
    return suppressions.load(path, name)


@dataclass(frozen=True)
class Settings:
    chip: chips.Chip
    devices: int
    leaks: bool = False
    # The rest is only for a card that `foothill run` starts.
    policy: Policy = field(default_factory=Policy)
    timeout_seconds: float | None = None
    under_gdb: bool = False
    records: bool = False  # what the card does, for a profile
    keeps_timelines: bool = False
    expects_kernels: bool = False  # so a worker may as well start at once

    @classmethod
    def resolve(
        cls,
        environment: Mapping[str, str],
        chip: str | None = None,
        devices: str | None = None,
        *,
        leaks: bool | None = None,
        file: SettingsFile = settings_file.NONE,
    ) -> Self:
        choose = Choices(environment.get, file).of
        return cls(choose(options.CHIP, chip), choose(options.DEVICES, devices), choose(options.LEAKS, leaks))

    def environment(self) -> dict[str, str]:
        """Programs that agree on this may share a card."""
        values = (options.CHIP, self.chip.name), (options.DEVICES, self.devices), (options.LEAKS, self.leaks)
        return {option.variable: options.spelled(value) for option, value in values}
