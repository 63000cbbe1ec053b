"""How the Python API and the pytest plugin get findings. python_api/findings.py is the other end."""

import json

from foothill.abi.ctype import Address, Out
from foothill.api.card import card
from foothill.errors import AclError
from foothill.findings.finding import Finding
from foothill.findings.location import Location
from foothill.runtime.collector import Collector, Collectors
from foothill.runtime.thread import Thread
from foothill.status import Status


@card.function("foothillCollectFindings")
def collect(thread: Thread) -> None:
    """Internal. From now on, the findings of this process and its descendants wait for it to take them."""
    Collector(thread.process)


def _collector(thread: Thread) -> Collector:
    if (collector := thread.process.machine.part(Collectors).get(thread.process.pid)) is None:
        raise AclError(Status.RT_PARAM_INVALID, "this process collects no findings")
    return collector


@card.function("foothillSettle")
def settle(thread: Thread, start_over: bool) -> None:
    """Internal. Waits for the work whose findings this process collects."""
    _collector(thread).settle(thread)
    if start_over:
        _collector(thread).start_over(thread)


@card.function("foothillTakeFindings")
def take(thread: Thread, expected_rules: str, text: Out[Address | None]) -> None:
    """Internal. Gives JSON that the caller frees, or NULL if there are none."""
    taken = _collector(thread).take(expected_rules.split())
    text.set(thread.place(json.dumps(list(map(_describe, taken))).encode()) if taken else None)


def _describe(finding: Finding) -> dict[str, object]:
    from foothill.findings import terminal  # Rich is slow to import

    return {
        "rule": finding.rule.id,
        "level": finding.level.value,
        "title": finding.title,
        "help": finding.fix,
        "count": finding.count,
        "text": terminal.render(finding).rstrip(),
        "places": [place(label.location) for label in (finding.primary, *finding.related, *finding.mentions)],
    }


def place(location: Location) -> tuple[str, int, str]:
    return location.path, location.line, location.text.strip()
