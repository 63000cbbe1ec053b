"""A project's settings: foothill.toml, or `[tool.foothill]` in pyproject.toml."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from foothill.card import options
from foothill.errors import UsageError
from foothill.findings import suppressions, toml_files

VERSION = 1
_OWN_NAME, _SHARED_NAME = NAMES = "foothill.toml", "pyproject.toml"
_OUR_TABLE = re.compile(r"""^[ \t\[]*tool\s*\.\s*["']?foothill(?![\w-])""", re.MULTILINE)
_TYPES = {str: "a string", int: "a whole number, without quotes", bool: "true or false, without quotes"}


@dataclass(frozen=True)
class SettingsFile:
    values: Mapping[str, object] = field(default_factory=dict)  # by key
    accepted: tuple[suppressions.Entry, ...] = ()


NONE = SettingsFile()


def find(start: Path = Path()) -> SettingsFile:
    """The nearest one in `start` or above it."""
    try:
        start = start.resolve()
    except OSError:  # the working directory was deleted
        return NONE
    for path in (directory / name for directory in (start, *start.parents) for name in NAMES):
        if os.path.lexists(path) and (found := load(path)):
            return found
    return NONE


def load(path: Path) -> SettingsFile | None:
    """None for a pyproject.toml that is not about Foothill, whatever else is wrong with it."""
    text, is_ours = "", path.name == _OWN_NAME
    try:
        text = toml_files.read_text(path)
        table: object = tomllib.loads(text) if is_ours or "foothill" in text else {}
        for key in () if is_ours else ("tool", "foothill"):
            if not isinstance(table, dict) or key not in table:
                return None
            table = table[key]
        is_ours = True
        return _parse(table, text)
    except (OSError, ValueError, RecursionError, UsageError) as error:
        if is_ours or _OUR_TABLE.search(text):
            raise UsageError(f"{path}: {error.strerror if isinstance(error, OSError) else error}") from None
        return None


def _parse(table: object, text: str) -> SettingsFile:
    if not isinstance(table, dict):
        raise ValueError("the settings must be a table under `[tool.foothill]`")
    toml_files.refuse_other_version(table.get("version", VERSION), VERSION)  # first, as a later one has other keys
    toml_files.refuse_garbled(table, text)
    if "tool" in table:
        raise ValueError(f"`[tool.foothill]` is for {_SHARED_NAME}; in {_OWN_NAME}, the keys need no heading")
    toml_files.refuse_unknown("key", table, ["version", *(option.key for option in options.ALL), "suppress"])
    for option in options.ALL:
        value = table.get(option.key, option.default)
        if type(value) is not type(option.default):
            raise ValueError(f"`{option.key}` must be {_TYPES[type(option.default)]}, not {value!r}")
        option.parse(options.spelled(value), f"`{option.key}`")
    return SettingsFile(table, suppressions.entries(table))
