"""A finding is a value: checks make it, and renderers show it last."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

from foothill.findings import dialects
from foothill.findings.location import Location
from foothill.findings.rules import Level, Rule
from foothill.findings.site import Dialect, Site, locate


@dataclass(frozen=True)
class Label:
    """One party to a finding: where it is, and what it does there."""

    location: Location
    text: str = ""
    dialect: Dialect = Dialect.C

    @classmethod
    def at(cls, site: Site, text: str = "") -> Self:
        return cls(locate(site), text, site.dialect)


def callers(*sites: Site) -> tuple[Label, ...]:
    """For each site in an extension module, the Python line that led there."""
    scripts = [(site, locate(Site(script=site.script))) for site in sites if site.script]
    return tuple(Label(line, "called") for site, line in scripts if line.path != locate(site).path)


@dataclass(frozen=True)
class Suppression:
    """The user's word that a finding is accepted."""

    in_source: bool  # by a comment, not by a file
    reason: str = ""


@dataclass(frozen=True)
class Finding:
    rule: Rule
    title: str
    primary: Label
    related: tuple[Label, ...] = ()  # shown with their source
    mentions: tuple[Label, ...] = ()  # shown by position alone: "launched at scale.asc:48"
    notes: tuple[str, ...] = ()
    scope: str = ""  # "kernel Scale, core 0 and 39 more"
    help: str = ""
    lenient: bool = False  # a warning, whatever the rule's level
    count: int = 1
    suppression: Suppression | None = None
    promoted: bool = False  # a warning that the user counts as an error

    @property
    def kernel(self) -> str:
        """The name of the kernel that the scope mentions, if any."""
        match = re.fullmatch(r"kernel (.+?)(, (\w+ )?core \d.*)?", self.scope)
        return match[1] if match else ""

    @property
    def level(self) -> Level:
        if self.promoted:
            return Level.ERROR
        return Level.WARNING if self.lenient else self.rule.level

    @property
    def identity(self) -> Hashable:
        """Findings of one rule between the same lines are repeats. With no line to go by, the title decides."""
        places = [label.location for label in (self.primary, *self.related)]
        return self.rule.id, self.level, self.suppression, "" if self.primary.location.line else self.title, *places

    @property
    def fix(self) -> str:
        return dialects.HELP[self.primary.dialect].get(self.rule) or self.help or self.rule.help
