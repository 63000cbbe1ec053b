"""Numbers and sentences as the page shows them."""

import re

from markupsafe import Markup, escape

from foothill.findings.terminal import printable


def prose(text: str) -> Markup:
    """A sentence whose `names` are set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
