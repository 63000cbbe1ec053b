"""Renders findings for tools, as SARIF 2.1.0."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from foothill import __version__
from foothill.findings.finding import Finding, Label, Suppression
from foothill.findings.rules import RULES, Rule

Json = dict[str, Any]
ROOT_ID = "SRCROOT"


def render(findings: Sequence[Finding], *, root: Path, exit_code: int, completed: bool) -> str:
    """One run's log. Paths under `root` are relative to it, as code-scanning services expect."""
    results = [_result(finding, root) for finding in findings]
    return log(results, root, {"executionSuccessful": completed, "exitCode": exit_code})


def log(results: Sequence[Json], root: Path, invocation: Json) -> str:
    driver = {"name": "Foothill", "version": __version__, "rules": [_rule(rule) for rule in RULES.values()]}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "originalUriBaseIds": {ROOT_ID: {"uri": root.as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(document, indent=2) + "\n"


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "help": {"text": rule.help},
        "defaultConfiguration": {"level": rule.level},
    }


def _result(finding: Finding, root: Path) -> Json:
    title = f"{finding.title} ({finding.scope})" if finding.scope else finding.title
    others = [label for label in (*finding.related, *finding.mentions) if label.location.path]
    return {
        "ruleId": finding.rule.id,
        "ruleIndex": list(RULES).index(finding.rule.id),
        "level": finding.level,
        "message": message("\n".join([title, *finding.notes, f"help: {finding.fix}"])),
        "locations": [_location(finding.primary, root)] if finding.primary.location.path else [],
        "relatedLocations": [{"id": id, **_location(label, root)} for id, label in enumerate(others, 1)],
        "occurrenceCount": finding.count,
        "suppressions": [_suppression(finding.suppression)] if finding.suppression else [],
    }


def _suppression(suppression: Suppression) -> Json:
    kind = {"kind": "inSource" if suppression.in_source else "external"}
    return kind | {"justification": suppression.reason} if suppression.reason else kind


def message(text: str) -> Json:
    # Unescaped, `[x](y)` in a user's expression would be a link.
    return {"text": text.replace("](", "\\](")}


def _location(label: Label, root: Path) -> Json:
    where = label.location
    path = root / where.path
    artifact = {"uri": path.as_uri()}
    if path.is_relative_to(root):
        artifact = {"uri": quote(os.fsencode(path.relative_to(root))), "uriBaseId": ROOT_ID}
    physical: Json = {"artifactLocation": artifact}
    if where.line:
        physical["region"] = {"startLine": where.line}
    if where.text:
        physical["region"] |= {"startColumn": where.column, "endColumn": where.column + where.length}
        physical["contextRegion"] = {"startLine": where.line, "snippet": {"text": where.text}}
    location: Json = {"physicalLocation": physical}
    if where.function:
        location["logicalLocations"] = [{"fullyQualifiedName": where.function, "kind": "function"}]
    if label.text:
        location["message"] = message(label.text)
    return location
