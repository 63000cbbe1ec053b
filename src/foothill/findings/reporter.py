"""Collects findings as they happen: folds repeats, prints the first of each, and keeps a journal.

The journal lets `foothill run` write its summary and SARIF file even if the card was killed.
"""

import contextlib
import os
import pickle
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from foothill.findings import suppressions
from foothill.findings.finding import Finding
from foothill.findings.rules import Level

_PROMPT_REPEATS = 1000  # of one finding; the count beyond that reaches the journal only at the end


class Reporter:
    """Reports to one file descriptor. Callers serialize their calls."""

    def __init__(self, output_fd: int, journal: Path | None = None) -> None:
        self._output_fd = output_fd
        self._journal = journal
        self.suppressions: Sequence[suppressions.Entry] | None = None  # None until they are chosen
        self.errors = 0  # that were shown
        self._indices: dict[Hashable, int] = {}
        self._counts: list[int] = []

    def report(self, finding: Finding) -> None:
        if suppression := suppressions.judge(finding, self.suppressions or ()):
            finding = replace(finding, suppression=suppression)
        index = self._indices.setdefault(_identity(finding), len(self._counts))
        if index < len(self._counts):
            self._counts[index] += finding.count
            if self._counts[index] <= _PROMPT_REPEATS:
                self._record({index: self._counts[index]})
            return
        self._counts.append(finding.count)
        self._record(finding)
        if suppression:
            return
        self.errors += finding.level is Level.ERROR
        from foothill.findings import terminal  # Rich is slow to import, and most runs are clean

        self.say(terminal.render(finding, color=terminal.wants_color(self._output_fd)))

    def start_over(self) -> None:
        """What was found before is shown again, if it recurs."""
        self._indices.clear()

    def say(self, text: str) -> None:
        data = f"{text}\n".encode(errors="replace")
        with contextlib.suppress(OSError):  # the reader may be gone; the journal still has the finding
            while data:
                data = data[os.write(self._output_fd, data) :]

    def close(self) -> None:
        self._record(dict(enumerate(self._counts)))

    def _record(self, entry: Finding | dict[int, int]) -> None:
        if self._journal is not None:
            with self._journal.open("ab") as journal:
                pickle.dump(entry, journal)


def _identity(finding: Finding) -> Hashable:
    """Findings of one rule between the same lines are repeats. With no line to go by, the title decides."""
    places = [label.location for label in (finding.primary, *finding.related)]
    title = "" if finding.primary.location.line else finding.title
    return finding.rule.id, finding.level, finding.suppression, title, *places


def read_journal(path: Path) -> list[Finding]:
    findings: list[Finding] = []
    with contextlib.suppress(FileNotFoundError, EOFError, pickle.UnpicklingError), path.open("rb") as journal:
        while True:
            entry = pickle.load(journal)
            if isinstance(entry, Finding):
                findings.append(entry)
            else:
                for index, count in entry.items():
                    findings[index] = replace(findings[index], count=count)
    return findings
