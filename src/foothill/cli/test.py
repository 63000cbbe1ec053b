"""`foothill test`."""

import argparse
import contextlib
import os
import signal
import time
from collections.abc import Generator, Sequence
from pathlib import Path

from foothill import chips
from foothill.card import settings_file
from foothill.card.settings import Choices, Settings
from foothill.cli import values
from foothill.suite import cluster, discovery, local, reports
from foothill.suite.display import Display
from foothill.suite.job import Job, Outcome, Verdict
from foothill.suite.parcel import Parcel

FAILED_STATUS = 1
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(arguments: argparse.Namespace) -> int:
    jobs = _jobs(arguments)
    junit, sarif = values.report_path(arguments.junit), values.report_path(arguments.sarif)
    if arguments.ray is None:
        arriving = local.run(jobs, arguments.jobs)
    else:
        arriving = cluster.run(jobs, arguments.jobs, arguments.ray, Parcel.pack(jobs))

    start, display = time.monotonic(), Display(len(jobs))
    outcomes = _collect(jobs, arriving, display)
    verdicts = {outcome.verdict for outcome in outcomes}
    status = 128 + signal.SIGINT if Verdict.INTERRUPTED in verdicts else FAILED_STATUS * (verdicts != {Verdict.PASSED})
    if junit:
        junit.write_text(reports.junit(outcomes), encoding="utf-8")
    if sarif:
        sarif.write_text(reports.merged_sarif(outcomes, Path.cwd(), status), encoding="utf-8")
    display.summarize(outcomes, time.monotonic() - start)
    return status


def _jobs(arguments: argparse.Namespace) -> list[Job]:
    """Chip after chip, so that a program's later jobs find it compiled."""
    file = settings_file.find()
    default = Settings.resolve(os.environ, file=file).chip
    Choices(os.environ.get, file).policy()  # a mistake in it is refused once, and not by every job
    named = [chips.find(name) for names in arguments.chip for name in names.split(",")]
    programs = discovery.programs(arguments.paths)
    header_folders = tuple(map(os.path.relpath, arguments.I))
    return [
        Job(program, chip, arguments.time_limit, header_folders, tuple(arguments.D))
        for chip in dict.fromkeys(chip.name for chip in named or [default])
        for program in programs
    ]


def _collect(jobs: Sequence[Job], arriving: Generator[Outcome, None, None], display: Display) -> list[Outcome]:
    """One outcome for each job and in their order, also when the user or CI cuts the suite short."""
    outcomes = {job: Outcome(job, Verdict.INTERRUPTED, "the suite was stopped") for job in jobs}
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), display, contextlib.closing(arriving):
        for outcome in arriving:
            outcomes[outcome.job] = outcome
            display.show(outcome)
    return list(outcomes.values())
