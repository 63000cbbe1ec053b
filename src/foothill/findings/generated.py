"""Generated code whose lines say, in a comment, which line of Python they come from."""

import json
import re
from dataclasses import replace

from foothill.findings.finding import Finding, Label
from foothill.findings.location import Location, in_source

_MARK = "  // From Python: "
_COMMENT = re.compile(rf'{_MARK}(\[".*", \d+, ".*"\])$')


def comment(path: str, line: int, text: str) -> str:
    return _MARK + json.dumps([path, line, text.strip()])


def traced_back(finding: Finding) -> Finding:
    """The finding at the Python lines, with the generated ones after them."""
    originals, generated = zip(*map(_split, (finding.primary, *finding.related)), strict=True)
    distinct = dict.fromkeys(filter(None, generated))
    return replace(finding, primary=originals[0], related=(*originals[1:], *distinct))


def original(location: Location) -> Location:
    return _split(Label(location))[0].location


def _split(label: Label) -> tuple[Label, Label | None]:
    """The label at the user's line, and the one at the generated line if that is another."""
    found = _COMMENT.search(label.location.text)
    if found is None:
        return label, None
    try:
        path, line, text = json.loads(found[1])
    except ValueError:
        return label, None
    code = replace(label.location, text=label.location.text[: found.start()])
    original = in_source(path, line, "", code.function)
    if original.text.strip() != text:  # a cached kernel outlives the file that it was first compiled from
        return replace(label, location=code), None
    return replace(label, location=original), Label(code)
