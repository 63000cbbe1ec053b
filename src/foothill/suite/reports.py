"""A suite's outcomes for tools: JUnit XML, and one SARIF log."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from foothill.findings import sarif
from foothill.findings.sarif import Json
from foothill.suite.job import Outcome, Verdict

_ELEMENTS = {
    Verdict.FAILED: "failure",
    Verdict.TIMED_OUT: "failure",
    Verdict.BROKEN: "error",
    Verdict.INTERRUPTED: "skipped",
}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spells out the characters that XML forbids or that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def junit(outcomes: Sequence[Outcome]) -> str:
    """A test suite for each chip, with a test case for each program."""
    document = ElementTree.Element("testsuites", _totals(outcomes), name="foothill")
    for chip in dict.fromkeys(outcome.job.chip for outcome in outcomes):
        members = [outcome for outcome in outcomes if outcome.job.chip == chip]
        ElementTree.SubElement(document, "testsuite", _totals(members), name=chip).extend(map(_case, members))
    ElementTree.indent(document)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(document, encoding="unicode")}\n'


def _totals(outcomes: Sequence[Outcome]) -> dict[str, str]:
    counts = Counter(_ELEMENTS.get(outcome.verdict) for outcome in outcomes)
    return {
        "tests": str(len(outcomes)),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }


def _case(outcome: Outcome) -> ElementTree.Element:
    name = printable(str(outcome.job.program))
    case = ElementTree.Element("testcase", classname=outcome.job.chip, name=name, time=f"{outcome.seconds:.3f}")
    if tag := _ELEMENTS.get(outcome.verdict):
        details = ElementTree.SubElement(case, tag, message=printable(outcome.reason), type=outcome.verdict.value)
    else:
        details = ElementTree.SubElement(case, "system-out")
    details.text = printable(outcome.output)
    return case


def merged_sarif(outcomes: Sequence[Outcome], root: Path, exit_code: int) -> str:
    """One run, since code-scanning services take no more from a tool."""
    notifications = [
        {"level": "error", "message": sarif.message(f"{outcome.job} {outcome.verdict}: {outcome.reason}")}
        for outcome in outcomes
        if outcome.verdict is not Verdict.PASSED
    ]
    completed = all(outcome.completed for outcome in outcomes)
    invocation = {"executionSuccessful": completed, "exitCode": exit_code, "toolExecutionNotifications": notifications}
    return sarif.log(folded(outcomes), root, invocation)


def folded(outcomes: Sequence[Outcome]) -> list[Json]:
    """Findings of one rule between the same places are one result, which lists its programs and chips."""
    results: dict[str, Json] = {}
    for outcome in outcomes:
        program = str(outcome.job.program)
        # GitHub refuses a whole log for one result that has no place.
        whole_file = {"artifactLocation": {"uri": quote(os.fsencode(program)), "uriBaseId": sarif.ROOT_ID}}
        for found in outcome.results:
            result = found | {"locations": found["locations"] or [{"physicalLocation": whole_file}]}
            blank = {"occurrenceCount": 0, "properties": {"programs": [], "chips": []}}
            merged = results.setdefault(_identity(result), result | blank)
            merged["occurrenceCount"] += result["occurrenceCount"]
            for key, value in ("programs", program), ("chips", outcome.job.chip):
                if value not in merged["properties"][key]:
                    merged["properties"][key].append(value)
    return list(results.values())


def _identity(result: Json) -> str:
    places = [each["physicalLocation"] for each in (*result["locations"], *result["relatedLocations"])]
    words = "" if "region" in places[0] else result["message"]
    return json.dumps([result["ruleId"], result["level"], result["suppressions"], places, words])
