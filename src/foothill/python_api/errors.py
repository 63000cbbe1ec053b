"""Findings as objects, and what the API raises."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Place(NamedTuple):
    """A line of source. Without debug information, `path` is a binary and `line` is 0."""

    path: str
    line: int
    source: str


@dataclass(frozen=True)
class Finding:
    """`str()` gives it as `foothill run` prints it."""

    rule: str
    level: Literal["error", "warning"]
    title: str
    help: str
    place: Place
    related: tuple[Place, ...]  # the other parties, such as the second access and the launch
    count: int
    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Finding {self.level}[{self.rule}] at {self.place.path}:{self.place.line}>"


class Error(Exception):
    """The card refused a call or has gone. `status` is what the C function returns, or 0 if no call failed."""

    __module__ = "foothill"

    def __init__(self, message: str, status: int = 0, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.findings = tuple(findings)


class FindingError(Error):
    """The sanitizer found the errors in `findings`."""

    __module__ = "foothill"


class CompileError(Error):
    """The message has the compiler's diagnostics."""

    __module__ = "foothill"


class FindingWarning(UserWarning):
    """A finding that does not raise, as its only argument."""

    __module__ = "foothill"
