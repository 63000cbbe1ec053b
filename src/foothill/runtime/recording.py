"""What `foothill run --profile`, `--trace` and `--html` change on the card."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foothill.profiling.journal import Journal
    from foothill.runtime.graph import Graph
    from foothill.runtime.machine import Machine
    from foothill.runtime.timelines import Timelines


class Recording:
    """A part of a machine."""

    def __init__(self, machine: Machine) -> None:
        self.journal: Journal | None = None  # kernels are estimated only if there is one
        self.timelines: Timelines | None = None  # for --trace and --html

    @property
    def keeps_timelines(self) -> bool:
        return self.timelines is not None


def note_graph(graph: Graph) -> None:
    """For when a graph is finished, and whenever it changes after that."""
    if timelines := graph.context.process.machine.part(Recording).timelines:
        timelines.add_graph(graph)
