"""A suite for people: a line for each job, a progress bar on a terminal, and a summary."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from foothill.suite.job import Outcome, Verdict
from foothill.suite.reports import folded, printable

_STYLES = {Verdict.PASSED: "green", Verdict.INTERRUPTED: "yellow"}
_WIDTH = max(map(len, Verdict))


class Display:
    def __init__(self, job_count: int) -> None:
        self._console = Console(soft_wrap=True)
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        hidden = not self._console.file.isatty()
        self._progress = Progress(*columns, console=self._console, transient=True, disable=hidden)
        self._bar = self._progress.add_task("", total=job_count)
        self._outputs: set[str] = set()

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def show(self, outcome: Outcome) -> None:
        """With the output of a job that has something to answer for, unless that was shown for another."""
        self._progress.advance(self._bar)
        self._console.print(_headline(outcome))
        has_findings = any(not result["suppressions"] for result in outcome.results)
        output = printable(outcome.output).strip("\n")
        if output and (has_findings or outcome.verdict is not Verdict.PASSED):
            shown = "(the same output as above)" if output in self._outputs else output
            self._console.print(Text(textwrap.indent(shown, "    ")))
            self._outputs.add(output)

    def summarize(self, outcomes: Sequence[Outcome], seconds: float) -> None:
        self._console.print()
        for outcome in outcomes:
            if outcome.verdict not in (Verdict.PASSED, Verdict.INTERRUPTED):
                self._console.print(_headline(outcome))
        verdicts = Counter(outcome.verdict for outcome in outcomes)
        summary = Text(", ").join(_styled(f"{verdicts[each]} {each}", each) for each in Verdict if verdicts[each])
        summary.append(f" in {seconds:.1f} s")
        levels = Counter(result["level"] for result in folded(outcomes) if not result["suppressions"])
        if counts := [f"{count} {level}{'s' * (count != 1)}" for level, count in sorted(levels.items())]:
            summary.append(f"; findings: {', '.join(counts)}")
        self._console.print(summary)


def _headline(outcome: Outcome) -> Text:
    details = f" {outcome.job} ({outcome.seconds:.1f} s){': ' * bool(outcome.reason)}{outcome.reason}"
    return Text.assemble(_styled(outcome.verdict.ljust(_WIDTH), outcome.verdict), printable(details))


def _styled(text: str, verdict: Verdict) -> Text:
    return Text(text, _STYLES.get(verdict, "red"))
