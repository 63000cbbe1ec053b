"""Carries the record of a run from the card to `foothill run`. What was written survives the card's death."""

import contextlib
import pickle
from pathlib import Path
from typing import Any, BinaryIO

from foothill.findings.site import Site
from foothill.profiling.records import Record, Run


class _Writer(pickle.Pickler):
    """Spells out each site once, and gives its number after that."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._numbers: dict[Site, int] = {}

    def persistent_id(self, value: object) -> bytes | int | None:
        if type(value) is not Site:
            return None
        if (number := self._numbers.get(value)) is not None:
            return number
        self._numbers[value] = len(self._numbers)
        return pickle.dumps(value)


class _Reader(pickle.Unpickler):
    def __init__(self, file: BinaryIO, sites: list[Site]) -> None:
        super().__init__(file)
        self._sites = sites

    def persistent_load(self, key: Any) -> Site:
        if isinstance(key, int):
            return self._sites[key]
        self._sites.append(pickle.loads(key))
        return self._sites[-1]


class Journal:
    """Callers serialize their calls."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab")
        self._writer = _Writer(self._file)

    def add(self, record: Record) -> None:
        self._writer.dump(record)
        self._writer.clear_memo()
        self._file.flush()


def read(path: Path, run: Run) -> Run:
    sites: list[Site] = []
    with contextlib.suppress(FileNotFoundError, EOFError, pickle.UnpicklingError), path.open("rb") as file:
        while True:
            run.add(_Reader(file, sites).load())
    return run
