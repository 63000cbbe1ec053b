"""The two ways in which Foothill says no."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.findings.rules import Rule
from foothill.status import Status


class UsageError(Exception):
    """Foothill itself cannot go on. The message names the cause and is shown without a traceback."""


class AclError(Exception):
    """A call that a card refuses. It becomes a status code and a finding at the C boundary.

    `rule` is None for a normal answer, such as a time-out, and for a fault that was already reported.
    """

    def __init__(
        self,
        status: Status,
        message: str,
        *,
        help: str = "",
        rule: Rule | None = rules.API_ERROR,
        related: Sequence[Label] = (),
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.help = help
        self.rule = rule
        self.related = tuple(related)


def unsupported(what: str) -> AclError:
    """The refusal of something that a card does and Foothill does not."""
    return AclError(Status.RT_FEATURE_NOT_SUPPORT, f"Foothill does not support {what}", rule=rules.UNSUPPORTED)


def internal_error(error: BaseException) -> AclError:
    """What the program gets when the card itself has a fault. The card goes on."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return AclError(
        Status.RT_INTERNAL_ERROR,
        f"Foothill failed inside: {type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})",
        rule=rules.UNSUPPORTED,
        help="this is a fault in Foothill, not in your program; please report it",
    )
