"""Carries the record of a run from the card to `foothill run`. What was written survives the card's death."""

import contextlib
import pickle
from pathlib import Path

from foothill.profiling.records import Record, Run


class Journal:
    """Callers serialize their calls."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab")

    def add(self, record: Record) -> None:
        pickle.dump(record, self._file)
        self._file.flush()


def read(path: Path, run: Run) -> Run:
    with contextlib.suppress(FileNotFoundError, EOFError, pickle.UnpicklingError), path.open("rb") as file:
        while True:
            run.add(pickle.load(file))
    return run
