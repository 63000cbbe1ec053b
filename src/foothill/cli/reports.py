"""What `foothill run` makes of the record of a run."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from foothill.chips import Chip
from foothill.errors import UsageError
from foothill.findings.finding import Finding
from foothill.profiling import journal
from foothill.profiling.records import Run


def make(
    records: Path,
    chip: Chip,
    command: Sequence[str],
    findings: Sequence[Finding],
    summary: bool,
    trace: Path | None,
    html: Path | None,
    status: int,
    completed: bool,
) -> None:
    run = journal.read(records, Run(chip, shlex.join(command)))
    if run.cut:
        print(f"foothill: only the first {run.cut.limit:,} calls, tasks and ranges were recorded", file=sys.stderr)
    if summary:
        from foothill.findings.terminal import wants_color
        from foothill.profiling.summary import render

        print(render(run.launches, chip, color=wants_color(2)), file=sys.stderr)

    if trace:
        from foothill.profiling import trace as trace_writer

        try:
            trace_writer.write(run, trace)
        except OSError as error:
            raise UsageError(f"cannot write {trace}: {error.strerror}") from None

    if html:
        from foothill.profiling.page import document

        try:
            html.write_text(document.render(run, findings, _failure(status, completed)), encoding="utf-8")
        except OSError as error:
            raise UsageError(f"cannot write {html}: {error.strerror}") from None


def _failure(status: int, completed: bool) -> str:
    if not completed:
        return "The program did not compile, or the card ended early. Findings may be missing; see the terminal."
    if status < 0:
        return f"The program was ended by signal {-status}."
    return f"The program exited with status {status}." if status else ""
