"""The values of options that several commands take."""

import argparse
import contextlib
from collections.abc import Callable
from pathlib import Path

from foothill.errors import UsageError

_SHORTEST_TIMEOUT, _LONGEST_TIMEOUT = 0.1, 1_000_000


def seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if _SHORTEST_TIMEOUT <= float(text) <= _LONGEST_TIMEOUT:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number from {_SHORTEST_TIMEOUT} to {_LONGEST_TIMEOUT}, not {text!r}")


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if text.strip() not in map(str, range(least, most + 1)):
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}, not {text!r}")
        return int(text)

    return parse


def report_path(name: str | None) -> Path | None:
    """Finds out now, not after a long run, whether the report can be written. An earlier one stays until then."""
    if name is None:
        return None
    path = Path(name).absolute()
    existed = path.exists()
    try:
        path.open("a").close()
    except OSError as error:
        raise UsageError(f"cannot write {name}: {error.strerror}") from None
    if not existed:
        path.unlink()
    return path
