"""Runs each faulty program and its fixed twin. cases.h says how a case is marked."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support import line_of

from foothill.findings.rules import RULES

HERE = Path(__file__).parent


@dataclass
class Case:
    source: Path
    name: str
    findings: list = field(default_factory=list)
    parties: set = field(default_factory=set)
    options: list = field(default_factory=list)


def read_cases(source):
    text = source.read_text()
    cases = {name: Case(source, name) for name in re.findall(r"^(?:[A-Z]+_)?CASE\((\w+)", text, re.MULTILINE)}
    current = None
    for number, line in enumerate(text.splitlines(), 1):
        if start := re.match(r"(?:[A-Z]+_)?CASE\((\w+)", line):
            current = start[1]
        comment = line.partition("//")[2].strip()
        for name, level, rule in re.findall(r"(?:for (\w+), )?(error|warning): ([a-z-]+)", comment):
            cases[name or current].findings.append((number, level, rule))
        if comment == "party":
            cases[current].parties.add(number)
        if comment.startswith("with --"):
            cases[current].options = comment.split()[1:]
    return list(cases.values())


CASES = [case for source in sorted(HERE.glob("*.[ac][sp][cp]")) for case in read_cases(source)]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def test_every_rule_has_a_case():
    assert {rule for case in CASES for _, _, rule in case.findings} == set(RULES)


@each_case
def test_faulty(run, case):
    done = run(*case.options, case.source, case.name, "faulty", cwd=HERE)
    found = [(line_of(result["locations"][0]), result["level"], result["ruleId"]) for result in done.results]
    assert sorted(found) == case.findings != [], done.stderr
    assert case.parties <= {line_of(place) for result in done.results for place in result["relatedLocations"]}
    assert done.status == (66 if any(level == "error" for _, level, _ in found) else 0)
    assert done.stdout.splitlines()[-1].startswith("status")


@each_case
def test_fixed(run, case):
    done = run(*case.options, case.source, case.name, "fixed", cwd=HERE)
    assert (done.status, done.stdout, done.stderr) == (0, "status 0\n", "")
