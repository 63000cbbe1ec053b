"""What `foothill run --profile` prints."""

from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from foothill.chips import Chip
from foothill.findings.terminal import export, position, printable
from foothill.profiling.estimate import Advice
from foothill.profiling.records import Launch, by_kernel, total_microseconds

_BAR_WIDTH = 24
_MAX_KERNELS = 20


def render(launches: Sequence[Launch], chip: Chip, *, color: bool = False) -> str:
    """Launches of one kernel from one line are shown together, by the longest of them. The costliest come first."""
    if not launches:
        return (
            "foothill: no kernel ran on this card's AI cores, so there is nothing to estimate. aclnn operators get no "
            "estimate, and a foothill.Card has its own profile()."
        )
    ordered = sorted(by_kernel(launches), key=total_microseconds, reverse=True)
    count, total = counted(len(launches), "launch", "launches"), duration(total_microseconds(launches))
    heading = f"estimates for {chip.name}: {count}, {total} in all"
    lines = [Text(f"foothill: {heading}", "bold")]
    for group in ordered[:_MAX_KERNELS]:
        lines += [Text(), *_kernel(group, chip)]
    if rest := ordered[_MAX_KERNELS:]:
        lines += [Text(), Text(f"and {len(rest):,} more, which take {duration(sum(map(total_microseconds, rest)))}")]
    return export(lines, color)


def _kernel(group: list[Launch], chip: Chip) -> Iterator[Text]:
    launch = max(group, key=lambda each: each.estimate.microseconds)
    estimate = launch.estimate
    bound = f", bound by {estimate.bounding_pipe}" if estimate.bounding_pipe else ""
    bound += " and by waiting" * estimate.mostly_waits
    name = printable(f"{estimate.kernel}<<<{estimate.blocks}>>>")
    yield Text.assemble((name, "bold"), f": about {duration(estimate.microseconds)}{bound}")
    total = duration(total_microseconds(group))
    repeats = f", the longest of {len(group):,} that take {total}" if len(group) > 1 else ""
    yield _row("launch", position(launch.location, column=False) + repeats)
    available = {"cube": chip.cube_cores, "vector": chip.vector_cores}
    yield _row("cores", ", ".join(f"{used} of {available[kind]} {kind}" for kind, used in estimate.used_cores.items()))
    yield from _bars(estimate.busy)
    if estimate.moved_bytes:
        yield _row("moved", ", ".join(f"{route} {size(count)}" for route, count in estimate.moved_bytes.items()))
    if peaks := estimate.peak_bytes.items():
        yield _row("peak", ", ".join(f"{name} {size(count)} of {chip.local_kib[name]} KiB" for name, count in peaks))
    for caveat in estimate.caveats:
        yield _row("note", caveat)
    for advice in estimate.advice:
        yield from _advice(advice)


def _bars(busy: Mapping[str, float]) -> Iterator[Text]:
    for number, (pipe, share) in enumerate(busy.items()):
        filled = round(share * _BAR_WIDTH)
        line = _row("" if number else "busy", f"{pipe:<{max(map(len, busy))}} {share:4.0%} ")
        yield line + Text("#" * filled, "cyan") + Text("." * (_BAR_WIDTH - filled), "dim")


def _advice(advice: Advice) -> Iterator[Text]:
    yield Text.assemble((f"  advice[{advice.topic}]", "bold green"), f": {printable(advice.text)}")
    source = f"  {advice.location.text.strip()[:120]}".rstrip()
    yield Text.assemble(("    --> ", "bold blue"), printable(position(advice.location, column=False) + source))


def _row(label: str, text: str) -> Text:
    return Text.assemble((f"  {label:<7}", "dim"), printable(text))


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def duration(microseconds: float) -> str:
    return _scaled(microseconds, 1000, ("µs", "ms", "s"))


def size(count: int) -> str:
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB"))


def _scaled(value: float, step: int, units: Sequence[str]) -> str:
    while value >= step and len(units) > 1:
        value, units = value / step, units[1:]
    return f"{value:.{3 if value < 1000 else 4}g} {units[0]}"
