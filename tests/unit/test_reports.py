"""Folding and rendering of findings."""

import json
import os
from pathlib import Path

from foothill.findings import rules, sarif, terminal
from foothill.findings.finding import Finding, Label
from foothill.findings.location import in_source
from foothill.findings.reporter import JournalReader, Reporter


def label(tmp_path, text, callee, line=1):
    (tmp_path / "a b.cpp").write_text(text)
    return Label(in_source(str(tmp_path / "a b.cpp"), line, callee, "main"), "here")


def test_a_call_is_found_within_a_macro_that_spans_lines(tmp_path):
    where = label(tmp_path, 'CHECK(\n  ns::Copy<T>(f(a, b), x[1], "),",\n  n));', "Copy").location
    assert (where.line, where.column, where.arguments) == (2, 3, ("f(a, b)", "x[1]", '"),"', "n"))


def test_the_underline_fits_tabs_and_wide_characters_and_text_stays_text(tmp_path):
    finding = Finding(rules.NO_OP, "[bold]\x1b[2J", label(tmp_path, "\t/* 核 */ Copy(x); // \x1b[31m", "Copy"))
    lines = terminal.render(finding).splitlines()
    assert lines[0] == "warning[no-op]: [bold]\ufffd[2J"
    assert lines[2:4] == [" 1 |     /* 核 */ Copy(x); // \ufffd[31m", "   |              ^^^^^^^ here"]


def test_repeats_are_printed_once_and_counted(tmp_path):
    reading, writing = os.pipe()
    reporter = Reporter(writing, tmp_path / "journal")
    for line, count in (1, 1), (2, 1), (1, 5):
        reporter.report(Finding(rules.NO_OP, f"{count}", label(tmp_path, "f();\nf();", "f", line), count=count))
    assert [finding.count for finding in JournalReader(tmp_path / "journal").news()] == [
        6,
        1,
    ]  # if the card is killed now
    reporter.close()
    assert [finding.count for finding in JournalReader(tmp_path / "journal").news()] == [6, 1]
    assert os.read(reading, 4096).count(b"warning[no-op]") == 2


def test_sarif_paths_are_uris(tmp_path):
    findings = [Finding(rules.PIPE_RACE, "title", label(tmp_path, "  f(1);", "f"))]
    for root, uri in (tmp_path, "a%20b.cpp"), (Path("/elsewhere"), f"file://{tmp_path}/a%20b.cpp"):
        log = json.loads(sarif.render(findings, root=root, exit_code=66, completed=True))
        (run,) = log["runs"]
        (result,) = run["results"]
        place = result["locations"][0]["physicalLocation"]
        assert (log["version"], place["artifactLocation"]["uri"]) == ("2.1.0", uri)
        assert place["region"] == {"startLine": 1, "startColumn": 3, "endColumn": 7}
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "pipe-race"
