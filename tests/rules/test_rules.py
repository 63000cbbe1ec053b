"""Runs each faulty program and its fixed twin. cases.h says how a case is marked."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support import execute, line_of

from foothill.findings.rules import RULES
from foothill.toolchain import programs

HERE = Path(__file__).parent


@dataclass
class Case:
    source: Path
    name: str
    findings: list = field(default_factory=list)
    parties: set = field(default_factory=set)
    options: list = field(default_factory=list)

    @property
    def is_kernel(self):
        return not self.options and "kernel_cases.h" in self.source.read_text()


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


@pytest.fixture
def outcome(sdk, card, run, findings):
    """Runs a twin, and gives its output, its findings and the other lines that those show."""

    def alone(case, twin):
        done = run(*case.options, case.source, case.name, twin, cwd=HERE)
        found = [(line_of(result["locations"][0]), result["level"], result["ruleId"]) for result in done.results]
        assert done.status == (66 if any(level == "error" for _, level, _ in found) else 0)
        assert found or done.stderr == ""
        return done.stdout, found, {line_of(place) for result in done.results for place in result["relatedLocations"]}

    def on_the_shared_card(case, twin):
        program = programs.executable(sdk, str(case.source), [])
        done = execute([program, case.name, twin], env={"FOOTHILL_CARD": str(card.socket)})
        assert done.returncode == 0, done.stderr
        new = findings()
        found = [(each.primary.location.line, each.level.value, each.rule.id) for each in new]
        return done.stdout, found, {label.location.line for each in new for label in (*each.related, *each.mentions)}

    # Starting a card takes far longer than a small kernel does.
    return lambda case, twin: (on_the_shared_card if case.is_kernel else alone)(case, twin)


@each_case
def test_faulty(outcome, case):
    output, found, shown = outcome(case, "faulty")
    assert sorted(found) == case.findings != []
    assert case.parties <= shown
    assert output.splitlines()[-1].startswith("status")


@each_case
def test_fixed(outcome, case):
    assert outcome(case, "fixed") == ("status 0\n", [], set())
