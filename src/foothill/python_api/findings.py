"""Takes findings from a card. api/collecting.py is the other end."""

import json
import warnings
from collections.abc import Iterable

from foothill.card.link import Link, new_word, word_at
from foothill.python_api.errors import Error, Finding, FindingWarning, Place


def collect(link: Link) -> None:
    link.call("foothillCollectFindings")


def settle(link: Link, *, start_over: bool) -> None:
    link.call("foothillSettle", start_over)


def take(link: Link, expected_rules: Iterable[str] = ()) -> list[Finding]:
    text, found = new_word(), []
    if status := link.call("foothillTakeFindings", " ".join(expected_rules), text):
        raise Error("the card cannot hand over its findings; this is a fault in Foothill", status)
    for each in json.loads(link.take(word_at(text))) if word_at(text) else ():
        place, *related = (Place(*fields) for fields in each["places"])
        words = each["rule"], each["level"], each["title"], each["help"]
        found.append(Finding(*words, place, tuple(related), each["count"], each["text"]))
    return found


def warn(finding: Finding) -> None:
    warnings.warn_explicit(FindingWarning(finding), FindingWarning, finding.place.path, finding.place.line)
