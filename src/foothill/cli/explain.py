"""`foothill explain`."""

import argparse
import difflib
import re

from foothill.errors import UsageError
from foothill.findings.codes import ADVICE
from foothill.findings.rules import RULES, Rule
from foothill.status import Status, c_name

_MAX_TOPIC_LENGTH = 80
_CLASSES = {  # by a code's first digit
    "1": "The program passed something wrong, or made its calls in the wrong order.",
    "2": "A resource is used up, or the device lacks a feature.",
    "3": "The work failed, or went past a limit.",
    "5": "The runtime, the driver or the device failed.",
}


def main(arguments: argparse.Namespace) -> int:
    subject = _find(arguments.topic.strip()[:_MAX_TOPIC_LENGTH])
    if isinstance(subject, Rule):
        print(f"{subject.level}[{subject.id}]\n\n{subject.summary}\n\nhelp: {subject.help}")
        print(f"To accept it on one line, add: // foothill: ignore[{subject.id}]")
    else:
        general = _CLASSES.get(str(subject.value)[0], ""), "aclGetRecentErrMsg describes the failure"
        meaning, fix = ADVICE.get(subject, general)
        print(f"{subject.value} {subject.c_name}\n\n{meaning}\n\nhelp: {fix}")
    return 0


def _find(topic: str) -> Rule | Status:
    spellings: dict[str, Rule | Status] = {**RULES, "ACL_SUCCESS": Status.NONE}
    for name, status in Status.__members__.items():
        spellings |= {c_name(name): status, str(status.value): status}
    known = {_plain(spelling): spelling for spelling in spellings}
    wanted = _plain(re.sub(r"(?:error|warning)\[(.*)\]:?", r"\1", topic))
    if re.fullmatch("0x[0-9a-f]+", wanted):
        wanted = str(int(wanted, 16))
    for prefix in "", "acl-error-", "acl-error-rt-":
        if prefix + wanted in known:
            return spellings[known[prefix + wanted]]
    near = difflib.get_close_matches(wanted, known, n=1)
    hint = f"Did you mean {known[near[0]]}?" if near else f"The rules are {', '.join(RULES)}."
    raise UsageError(f"{topic!r} is neither a rule nor a status code. {hint}")


def _plain(spelling: str) -> str:
    return spelling.lower().replace("_", "-")
