"""The settings that have a flag, an environment variable and a key in the settings file, all of one name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from foothill import chips
from foothill.errors import UsageError

T = TypeVar("T")
_MOST_FINDINGS = 1_000_000


@dataclass(frozen=True)
class Option(Generic[T]):
    key: str
    default: str | int | bool  # of the type that the file must give
    parse: Callable[[str, str], T]  # takes a value as a variable spells it, and what to call it in a message

    @property
    def variable(self) -> str:
        return f"FOOTHILL_{self.key.upper().replace('-', '_')}"


def spelled(value: object) -> str:
    """As in an environment variable."""
    return str(int(value) if isinstance(value, bool) else value)


def _switch(text: str, name: str) -> bool:
    if text.strip() not in ("0", "1"):
        raise UsageError(f"{name} must be 0 or 1, not {text!r}")
    return text.strip() == "1"


def _number(text: str, name: str, least: int, most: int) -> int:
    digits = text.strip()
    if not (digits.isdecimal() and len(digits) <= len(str(most)) and least <= int(digits) <= most):
        raise UsageError(f"{name} must be from {least} to {most}, not {text!r}")
    return int(digits)


CHIP = Option("chip", chips.DEFAULT, lambda text, _: chips.find(text))
DEVICES = Option("devices", 1, lambda text, _: _number(text, "the number of devices", 1, chips.MAX_DEVICES))
LEAKS = Option("leaks", False, _switch)
WARNINGS_AS_ERRORS = Option("warnings-as-errors", False, _switch)
MAX_FINDINGS = Option("max-findings", 0, lambda text, name: _number(text, name, 0, _MOST_FINDINGS))
ALL = (CHIP, DEVICES, LEAKS, WARNINGS_AS_ERRORS, MAX_FINDINGS)
