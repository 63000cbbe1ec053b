"""Collects findings as they happen: folds repeats, prints the first of each, and keeps a journal.

The journal lets `foothill run` write its summary and SARIF file even if the card was killed.
"""

import contextlib
import os
import pickle
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from foothill.findings.finding import Finding
from foothill.findings.policy import Policy
from foothill.findings.rules import Level

_PROMPT_REPEATS = 1000  # of one finding; the count beyond that reaches the journal only at the end


class Reporter:
    """Reports to one file descriptor. Callers serialize their calls."""

    def __init__(self, output_fd: int, journal: Path | None = None) -> None:
        self._output_fd = output_fd
        self._journal = journal
        self.policy: Policy | None = None  # None until it is chosen
        self.errors = 0  # that were shown
        self._printable = 0  # findings so far, those past the cap included
        self._capped = False
        self._indices: dict[Hashable, int] = {}
        self._counts: list[int] = []

    def report(self, finding: Finding, *, quietly: bool = False) -> None:
        finding = self.judged(finding)
        index = self._indices.setdefault(finding.identity, len(self._counts))
        if index < len(self._counts):
            self._counts[index] += finding.count
            if self._counts[index] <= _PROMPT_REPEATS:
                self._record({index: self._counts[index]})
            return
        self._counts.append(finding.count)
        self._record(finding)
        if not (finding.suppression or quietly):
            self._print(finding)

    def judged(self, finding: Finding) -> Finding:
        return (self.policy or Policy()).apply(finding)

    def _print(self, finding: Finding) -> None:
        self._printable += 1
        cap = self.policy.max_findings if self.policy else 0
        is_first_error = finding.level is Level.ERROR and not self.errors  # warnings must not hide why a run fails
        if 0 < cap < self._printable and not is_first_error:
            if not self._capped:
                self.say(f"foothill: more findings follow, which are not printed since max-findings is {cap}")
            self._capped = True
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


class JournalReader:
    """Follows a journal while it grows."""

    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0
        self._findings: list[Finding] = []

    def news(self) -> list[Finding]:
        """The findings that have come or were repeated since the last call."""
        changed = set()
        with contextlib.suppress(FileNotFoundError, EOFError, pickle.UnpicklingError), self._path.open("rb") as journal:
            journal.seek(self._position)
            while True:
                entry = pickle.load(journal)
                self._position = journal.tell()
                if isinstance(entry, Finding):
                    changed.add(len(self._findings))
                    self._findings.append(entry)
                    continue
                for index, count in entry.items():
                    if count != self._findings[index].count:
                        changed.add(index)
                        self._findings[index] = replace(self._findings[index], count=count)
        return [self._findings[index] for index in sorted(changed)]
