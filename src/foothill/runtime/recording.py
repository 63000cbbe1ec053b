"""What `foothill run --profile`, `--trace` and `--html` change on the card."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foothill.profiling.journal import Journal
    from foothill.runtime.machine import Machine


class Recording:
    """A part of a machine."""

    def __init__(self, machine: Machine) -> None:
        self.journal: Journal | None = None  # kernels are estimated only if there is one
        self.keeps_timelines = False  # for --trace and --html
