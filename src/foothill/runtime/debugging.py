"""What `foothill run --timeout` and `--gdb` change on the card."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foothill.findings.reporter import Reporter
    from foothill.runtime.machine import Machine


class Debugging:
    """A part of a machine."""

    def __init__(self, machine: Machine) -> None:
        self.limit_seconds: float | None = None  # for each kernel
        self.under_gdb = False
        self._errors = 0  # for which gdb has stopped

    def should_stop(self, reporter: Reporter) -> bool:
        """True once, after an error finding that was no repeat."""
        known, self._errors = self._errors, reporter.errors
        return self.under_gdb and reporter.errors > known
