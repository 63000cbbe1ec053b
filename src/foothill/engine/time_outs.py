"""Where the cores of a kernel were when its time ran out."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from foothill.engine.problem import Problem
from foothill.findings.finding import Label
from foothill.findings.location import Location
from foothill.findings.site import Frame, Site, locate

KIND = "time_out"
_MAX_PLACES = 4


def places(problems: Iterable[Problem], image: Callable[[bool], str]) -> list[Label]:
    """A label for each of the user's lines. Cores that gave way come last, since they may be waiting for the others."""
    by_line: defaultdict[Location, list[Problem]] = defaultdict(list)
    for problem in sorted(problems, key=lambda each: (not each.facts["running"], each.first_block)):
        frames = (Frame(image(problem.on_cube), int(address) - 1) for address in problem.facts["frames"].split())
        if (location := locate(Site(tuple(frames)))).line:  # a core that had not begun has none
            by_line[location].append(problem)
    return [Label(location, _who(there)) for location, there in by_line.items()][:_MAX_PLACES]


def _who(problems: list[Problem]) -> str:
    first, others = min(problems, key=lambda each: each.first_block), sum(each.blocks for each in problems) - 1
    name = f"{'cube ' * first.on_cube}core {first.first_block}"
    return f"{name} and {others} more were here" if others else f"{name} was here"
