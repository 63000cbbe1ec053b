"""What each diagnosis is given, and how it is enrolled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from foothill.engine.hardware import Pipe
from foothill.engine.problem import Origin
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.location import Location


@dataclass(frozen=True)
class Scene:
    origin: Origin
    other: Origin
    here: Location
    there: Location

    @property
    def call(self) -> str:
        return self.origin.name or "the kernel"

    def operand(self, fallback: str = "a tensor") -> str:
        return self.here.name(self.origin.argument, fallback)

    def finding(self, rule: rules.Rule, title: str, label: str = "", other: str = "", **more: Any) -> Finding:
        related = (Label(self.there, other),) if other and self.other.address else ()
        return Finding(rule, title, Label(self.here, label), related, **more)


DIAGNOSES: dict[str, Callable[..., Finding]] = {}


def diagnosis(function: Callable[..., Finding]) -> Callable[..., Finding]:
    """Enrols a function that is named after the kind of problem that it explains, and takes its facts."""
    assert function.__name__ not in DIAGNOSES
    return DIAGNOSES.setdefault(function.__name__, function)


def verb(writes: int) -> str:
    return "writes" if writes else "reads"


def event_name(source: int, destination: int) -> str:
    return f"{Pipe(source).name}_{Pipe(destination).name}"
