"""Findings that the user has judged already: by a file of patterns, or by a comment on the line."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from foothill.errors import UsageError
from foothill.findings import toml_files
from foothill.findings.finding import Finding, Suppression
from foothill.findings.rules import RULES

VARIABLE = "FOOTHILL_SUPPRESSIONS"
VERSION = 1
_CRITERIA = ("rule", "path", "kernel")
_COMMENT = re.compile(r"(?://|/\*|#).*?\bfoothill:\s*ignore\[([^\]]*)\](.*?)(?:\*/|$)")


@dataclass(frozen=True)
class Entry:
    """Each criterion is a list of alternatives. An empty one matches anything."""

    rules: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    kernels: tuple[str, ...] = ()
    reason: str = ""

    def matches(self, finding: Finding) -> bool:
        path = os.path.normpath(finding.primary.location.path)
        tails = [path, *(path[slash.end() :] for slash in re.finditer("/", path))]
        kernel_names = [finding.kernel, finding.kernel.partition("<")[0]] if finding.kernel else []
        return (
            (not self.rules or finding.rule.id in self.rules)
            and _any_match(tails if finding.primary.location.path else [], self.paths)
            and _any_match(kernel_names, self.kernels)
        )


def _any_match(names: Sequence[str], patterns: Sequence[str]) -> bool:
    return not patterns or any(name == each or fnmatchcase(name, each) for name in names for each in patterns)


def judge(finding: Finding, entries: Sequence[Entry]) -> Suppression | None:
    comment = _COMMENT.search(finding.primary.location.text)
    if comment and finding.rule.id in re.split(r"[,\s]+", comment[1]):
        return Suppression(in_source=True, reason=comment[2].strip(" \t:-"))
    entry = next((each for each in entries if each.matches(finding)), None)
    return Suppression(in_source=False, reason=entry.reason) if entry else None


def load(path: Path, name: str) -> tuple[Entry, ...]:
    """The entries of a file, which messages call `name`."""
    try:
        return _parse(toml_files.read_text(path))
    except OSError as error:
        raise UsageError(f"cannot read the suppressions {name}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name}: {error}") from None


def _parse(text: str) -> tuple[Entry, ...]:
    document = tomllib.loads(text)
    version = document.get("version")
    if version is None:
        raise ValueError(f"the file must start with `version = {VERSION}`")
    toml_files.refuse_other_version(version, VERSION)
    toml_files.refuse_garbled(document, text)
    toml_files.refuse_unknown("key", document, ("version", "suppress"))
    return entries(document)


def entries(document: Mapping[str, object]) -> tuple[Entry, ...]:
    """Those under the key `suppress`. Raises ValueError."""
    tables = document.get("suppress", [])
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise ValueError("each entry must be a table under `[[suppress]]`, with double brackets")
    found = []
    for number, table in enumerate(tables, 1):
        try:
            found.append(_entry(table))
        except ValueError as error:
            raise ValueError(f"entry {number}: {error}") from None
    return tuple(found)


def _entry(table: dict[str, object]) -> Entry:
    toml_files.refuse_unknown("key", table, (*_CRITERIA, "reason"))
    rules, paths, kernels = (_alternatives(table, key) for key in _CRITERIA)
    if not (rules or paths or kernels):
        raise ValueError("give a `rule`, a `path` or a `kernel`")
    toml_files.refuse_unknown("rule", rules, RULES)
    reason = table.get("reason", "")
    if not isinstance(reason, str):
        raise ValueError("`reason` must be a string")
    patterns = [os.path.normpath(each) for each in paths]
    if outside := [each for each in patterns if each.split("/")[0] in (".", "..")]:
        raise ValueError(f"the path {outside[0]!r} can match nothing; give the end of a path, or all of it")
    return Entry(rules, (*patterns, *(f"{each.rstrip('/')}/*" for each in patterns)), kernels, reason)


def _alternatives(table: dict[str, object], key: str) -> tuple[str, ...]:
    if key not in table:
        return ()
    value = table[key]
    values: list[Any] = value if isinstance(value, list) else [value]
    if not values or not all(isinstance(each, str) and each.strip() for each in values):
        raise ValueError(f"`{key}` must be a string or a list of strings, and not empty")
    return tuple(each.strip() for each in values)
