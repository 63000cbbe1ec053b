"""Reads the TOML files that users write. Each refusal is a ValueError, to which the caller adds the file's name."""

import difflib
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from foothill.findings.location import decoded

_MAX_BYTES = 1 << 20
_GARBLED = "\N{REPLACEMENT CHARACTER}"


def read_text(path: Path) -> str:
    """Bytes of no known encoding pass, since they do no harm in a comment. `refuse_garbled` looks at the rest."""
    with open(path, "rb", opener=lambda file, flags: os.open(file, flags | os.O_NONBLOCK)) as file:
        data = file.read(_MAX_BYTES + 1) if path.is_file() else None
    if data is None or len(data) > _MAX_BYTES:
        raise ValueError(f"not a file of at most {_MAX_BYTES >> 20} MiB")
    return re.sub(r"\r\n?", "\n", decoded(data, errors="replace"))


def refuse_garbled(table: Mapping[str, object], text: str) -> None:
    """`table` was parsed from `text`."""
    if _GARBLED in str(table) and _GARBLED in text:
        outside_comments = re.search(f"^[^#\n]*{_GARBLED}", text, re.MULTILINE)
        line = text.count("\n", 0, outside_comments.end() if outside_comments else text.index(_GARBLED)) + 1
        raise ValueError(f"line {line} is not UTF-8; save the file in that encoding")


def refuse_other_version(version: object, known: int) -> None:
    if type(version) is not int or version != known:
        advice = "; upgrade Foothill" if type(version) is int and version > known else ""
        raise ValueError(f"the version is {version!r}, and this Foothill reads only the number {known}{advice}")


def refuse_unknown(noun: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name.lower(), list(known), n=1)
            hint = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(known)}."
            raise ValueError(f"unknown {noun} {name!r}. {hint}")
