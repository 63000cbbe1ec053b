"""Renders findings for people, in the manner of a compiler's diagnostics."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from foothill.findings.finding import Finding, Label
from foothill.findings.location import Location
from foothill.findings.rules import Level

_STYLES = {Level.ERROR: "bold red", Level.WARNING: "bold yellow"}
_FRAME = "bold blue"
_MAX_LINE_LENGTH = 240
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def wants_color(fd: int) -> bool:
    return os.isatty(fd) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def render(finding: Finding, *, color: bool = False) -> str:
    return export([*_Layout(finding).lines(), Text()], color)


def summary(findings: Sequence[Finding], *, color: bool = False) -> str:
    """The closing line of a run that had findings."""
    parts = []
    for level in Level:
        counts = [finding.count for finding in findings if finding.level is level]
        if counts:
            repeats = f" ({sum(counts)} occurrences)" if sum(counts) > len(counts) else ""
            parts.append(Text(f"{len(counts)} {level}{'s' * (len(counts) > 1)}{repeats}", _STYLES[level]))
    return export([Text("foothill: ") + Text(", ").join(parts)], color)


def notes(finding: Finding) -> Iterator[str]:
    """What a finding says beside its source lines and its fix."""
    for label in (finding.primary, *finding.related):
        if label.text and not label.location.text:
            place = "" if label is finding.primary else f"{position(label.location)}: "
            yield place + label.text
    for label in finding.mentions:
        if label.location.path:
            yield f"{label.text} at {position(label.location, column=False)}"
    yield from finding.notes
    if finding.primary.location.path and not finding.primary.location.line:
        yield "note: build this binary with -g to see source lines"


class _Layout:
    def __init__(self, finding: Finding) -> None:
        self._finding = finding
        self._style = _STYLES[finding.level]
        self._labels = (finding.primary, *finding.related)
        self._margin = max(2, *(len(str(label.location.line)) for label in self._labels))

    def lines(self) -> Iterator[Text]:
        finding = self._finding
        heading = (f"{finding.level}[{finding.rule.id}]", self._style)
        yield Text.assemble(heading, (f": {printable(finding.title)}", "bold"))
        scope = f"  ({finding.scope})" if finding.scope else ""
        yield self._pointer("-->", position(finding.primary.location) + scope)

        files: dict[str, list[Label]] = {}
        for label in self._labels:
            if label.location.text:
                files.setdefault(label.location.path, []).append(label)
        for path, labels in files.items():
            if path != finding.primary.location.path:
                yield self._pointer(":::", position(labels[0].location))
            yield from self._snippet(labels)
        yield from map(self._note, (*notes(finding), f"help: {finding.fix}"))

    def _snippet(self, labels: list[Label]) -> Iterator[Text]:
        previous = 0
        for label in sorted(labels, key=lambda label: label.location.line):
            where = label.location
            text = printable(where.text[:_MAX_LINE_LENGTH])
            if previous and where.line > previous + 1:
                yield Text("...", _FRAME)
            if where.line != previous:
                yield Text.assemble((f"{where.line:>{self._margin}} | ", _FRAME), text.expandtabs(4).rstrip())
            previous = where.line
            start = cell_len(text[: where.column - 1].expandtabs(4))
            width = max(1, cell_len(text[: where.column - 1 + where.length].expandtabs(4)) - start)
            mark, style = ("^", self._style) if label is self._finding.primary else ("-", _FRAME)
            underline = f"{' ' * start}{mark * width} {printable(label.text)}".rstrip()
            yield Text.assemble((f"{' ' * self._margin} | ", _FRAME), (underline, style))

    def _pointer(self, arrow: str, text: str) -> Text:
        return Text.assemble((f"{' ' * self._margin}{arrow} ", _FRAME), printable(text))

    def _note(self, text: str) -> Text:
        return Text.assemble((f"{' ' * self._margin} = ", _FRAME), printable(text))


def position(location: Location, *, column: bool = True) -> str:
    if not location.path:
        return "an unknown place"
    path = Path(location.path)
    try:
        shown = str(path.relative_to(Path.cwd()))
    except (ValueError, OSError):
        shown = str(path)
    if not location.line:
        return f"{location.function} in {shown}" if location.function else shown
    return f"{shown}:{location.line}" + (f":{location.column}" if column and location.column else "")


def printable(text: str) -> str:
    """Keeps a user's text from steering the terminal."""
    return _UNPRINTABLE.sub("\ufffd", text)


def export(lines: list[Text], color: bool) -> str:
    output = io.StringIO()
    console = Console(file=output, force_terminal=color, color_system="standard" if color else None)
    console.print(Text("\n").join(lines), soft_wrap=True, end="")
    return output.getvalue()
