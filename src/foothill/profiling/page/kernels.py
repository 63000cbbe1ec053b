"""Groups a run's launches, chooses those that the page holds, and finds each race among them."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from foothill.findings import rules
from foothill.findings.finding import Finding
from foothill.findings.location import Location
from foothill.profiling.estimate import Estimate
from foothill.profiling.records import Launch, by_kernel, total_microseconds

MAX_KERNELS = 200
MAX_VARIANTS = 10  # of one kernel


@dataclass
class Variant:
    """The launches of a kernel that came out alike."""

    anchor: str
    number: int  # of the first among the kernel's launches, from 1
    estimate: Estimate
    count: int = 1

    @property
    def races(self) -> bool:
        return bool(self.estimate.schedule and self.estimate.schedule.races)


@dataclass
class Kernel:
    """The launches of one kernel, with one block count, from one line."""

    location: Location
    launches: int
    total_microseconds: float
    variants: list[Variant]
    foremost: Variant  # one that races, or else the slowest
    omitted_variants: int


@dataclass
class Kernels:
    shown: list[Kernel] = field(default_factory=list)  # those that race first, then by their total time
    omitted: int = 0


def grouped(launches: Sequence[Launch]) -> Kernels:
    kernels = [_kernel(number, group) for number, group in enumerate(by_kernel(launches), 1)]
    kernels.sort(key=lambda kernel: (not kernel.foremost.races, -kernel.total_microseconds))
    return Kernels(kernels[:MAX_KERNELS], len(kernels[MAX_KERNELS:]))


def _kernel(kernel_number: int, launches: list[Launch]) -> Kernel:
    variants: dict[Hashable, Variant] = {}
    for number, launch in enumerate(launches, 1):
        likeness = _likeness(launch.estimate)
        if likeness in variants:
            variants[likeness].count += 1
        else:
            variants[likeness] = Variant(f"kernel-{kernel_number}-launch-{number}", number, launch.estimate)

    ranked = sorted(
        variants.values(),
        key=lambda each: (not each.races, each.estimate.schedule is None, -each.estimate.microseconds),
    )
    kept = sorted(ranked[:MAX_VARIANTS], key=lambda each: each.number)
    total = total_microseconds(launches)
    return Kernel(launches[0].location, len(launches), total, kept, ranked[0], len(ranked) - len(kept))


def _likeness(estimate: Estimate) -> Hashable:
    figures = estimate.microseconds, *estimate.busy.items(), *estimate.moved_bytes.items(), estimate.buffers
    if (schedule := estimate.schedule) is None:
        return figures
    digest = hashlib.sha256()
    for column in (schedule.core, schedule.call, schedule.start, schedule.end):
        digest.update(column.tobytes())
    return figures, schedule.calls, schedule.races, digest.digest()


class _Race(NamedTuple):
    anchor: str
    kernel: str
    launched_at: Location
    within_core: bool


class RaceLinks:
    """Leads from a finding to the place on a timeline whose two calls stand on the finding's lines."""

    def __init__(self, kernels: Kernels) -> None:
        self._by_lines: dict[frozenset[tuple[str, int]], list[_Race]] = {}
        for kernel in kernels.shown:
            for variant in kernel.variants:
                if (schedule := variant.estimate.schedule) is None:
                    continue
                for number, (earlier, later) in enumerate(schedule.races, 1):
                    lines = _lines(*(schedule.calls[schedule.call[each]].location for each in (earlier, later)))
                    anchor = f"{variant.anchor}/race-{number}"
                    within_core = schedule.core[earlier] == schedule.core[later]
                    race = _Race(anchor, variant.estimate.kernel, kernel.location, within_core)
                    self._by_lines.setdefault(lines, []).append(race)

    def find(self, finding: Finding) -> str:
        """The anchor, or nothing."""
        if finding.rule not in (rules.PIPE_RACE, rules.CORE_RACE):
            return ""
        lines = _lines(*(label.location for label in (finding.primary, *finding.related[:1])))
        races = [
            each for each in self._by_lines.get(lines, []) if each.within_core == (finding.rule == rules.PIPE_RACE)
        ]
        mentioned = _lines(*(label.location for label in finding.mentions))
        races.sort(key=lambda race: (race.kernel != finding.kernel, not _lines(race.launched_at) <= mentioned))
        return races[0].anchor if races else ""


def _lines(*locations: Location) -> frozenset[tuple[str, int]]:
    return frozenset((location.path, location.line) for location in locations)
