"""One program on one chip, and what came of it."""

import signal
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Self

from foothill.findings.sarif import Json


@dataclass(frozen=True)
class Job:
    program: Path  # relative to the root, as are the folders of headers
    chip: str
    limit_seconds: float
    header_folders: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.program} on {self.chip}"


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TIMED_OUT = "timed out"
    BROKEN = "could not run"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Outcome:
    job: Job
    verdict: Verdict
    reason: str = ""
    seconds: float = 0
    output: str = ""
    results: tuple[Json, ...] = ()  # its findings, as SARIF
    completed: bool = False  # whether the program ran to its end under a live card

    @classmethod
    def judge(cls, job: Job, status: int | None, run: Json | None, seconds: float, output: str) -> Self:
        """From the status of `foothill run`, which is None after a time-out, and from its SARIF run."""
        results = tuple(run["results"]) if run else ()
        completed = bool(run and status is not None and run["invocations"][0]["executionSuccessful"])
        errors = [each["ruleId"] for each in results if each["level"] == "error" and not each["suppressions"]]
        if status is None:
            verdict, reason = Verdict.TIMED_OUT, f"still running after {job.limit_seconds:g} s"
        elif run is None:
            verdict, reason = Verdict.BROKEN, f"`foothill run` left no report: {_ending(status)}"
        elif status == 0:
            verdict, reason = Verdict.PASSED, ""
        elif not completed:
            verdict, reason = Verdict.FAILED, "it did not compile, or its card ended early"
        else:
            verdict, reason = Verdict.FAILED, ", ".join(dict.fromkeys(errors)) or _ending(status)
        return cls(job, verdict, reason, seconds, output, results, completed)


def _ending(status: int) -> str:
    return f"exit status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"
