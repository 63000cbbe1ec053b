"""The source around a finding's labels."""

from collections.abc import Iterator
from typing import NamedTuple

from foothill.findings.finding import Finding, Label
from foothill.findings.location import Location, read_lines
from foothill.findings.terminal import printable

_CONTEXT_LINES = 1
_MAX_FILLED_GAP = 3  # of lines between two labels' contexts
_MAX_LINE_LENGTH = 240


class Line(NamedTuple):
    number: int
    follows_gap: bool
    before: str
    marked: str = ""
    after: str = ""
    label: Label | None = None


class Snippet(NamedTuple):
    location: Location
    lines: list[Line]


def of(finding: Finding) -> list[Snippet]:
    """One for each file."""
    files: dict[str, list[Label]] = {}
    for label in (finding.primary, *finding.related):
        if label.location.text:
            files.setdefault(label.location.path, []).append(label)
    return [Snippet(labels[0].location, list(_lines(labels))) for labels in files.values()]


def _lines(labels: list[Label]) -> Iterator[Line]:
    context = _context([label.location for label in labels])
    previous = 0
    for number in sorted({*context, *(label.location.line for label in labels)}):
        follows_gap = 0 < previous < number - 1
        previous = number
        here = [label for label in labels if label.location.line == number]
        if not here:
            yield Line(number, follows_gap, printable(context[number][:_MAX_LINE_LENGTH]))
        for label in here:
            text, start = printable(label.location.text[:_MAX_LINE_LENGTH]), max(0, label.location.column - 1)
            end = start + label.location.length
            yield Line(number, follows_gap and label is here[0], text[:start], text[start:end], text[end:], label)


def _context(places: list[Location]) -> dict[int, str]:
    """The lines nearby, by number. There are none if the file has changed since it was compiled."""
    source = dict(enumerate(read_lines(places[0].path), 1))
    if any(source.get(place.line) != place.text for place in places):
        return {}

    numbers: set[int] = set()
    for line in sorted(place.line for place in places):
        first = line - _CONTEXT_LINES
        if numbers and first - max(numbers) <= _MAX_FILLED_GAP + 1:
            first = max(numbers)
        numbers.update(range(first, line + _CONTEXT_LINES + 1))
    inner = {number for number in numbers if number in source and numbers > {number - 1, number + 1}}
    return {number: source[number] for number in numbers if source.get(number) or number in inner}
