"""Estimates of what kernels would cost on a card. api/profiles.py is the other end."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from foothill.python_api.errors import Error, Place
from foothill.python_api.session import Session


class Advice(NamedTuple):
    topic: str  # single-buffering, needless-barrier, tiny-copies or idle-cores
    text: str
    place: Place


@dataclass(frozen=True)
class Estimate:
    """Of one launch. It depends on the kernel's instructions alone, not on this machine."""

    kernel: str
    blocks: int
    place: Place  # of the launch
    microseconds: float
    busy: Mapping[str, float]  # each pipe's share of the time, under a name such as "MTE2", or "cube MTE2" if mixed
    bounding_pipe: str
    moved_bytes: Mapping[str, int]  # by route, such as "GM>UB"
    peak_bytes: Mapping[str, int]  # of one core, by memory, such as "UB"
    advice: tuple[Advice, ...]
    caveats: tuple[str, ...]


class Profile:
    """The kernels that ran within a `with` block. `str()` gives it as `foothill run --profile` prints it."""

    def __init__(self) -> None:
        self._launches: tuple[Estimate, ...] | None = None
        self._text = "<Profile, unfinished>"

    @property
    def launches(self) -> tuple[Estimate, ...]:
        """In the order in which they ended."""
        if self._launches is None:
            raise Error("a profile has its figures only after its `with` block has ended well")
        return self._launches

    @property
    def microseconds(self) -> float:
        """The sum of the launches' estimated times."""
        return sum(each.microseconds for each in self.launches)

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__


@contextlib.contextmanager
def profile(session: Session, synchronize: Callable[[], None]) -> Iterator[Profile]:
    synchronize()
    session.call("foothillStartProfile")
    try:
        yield (made := Profile())
        synchronize()
    except BaseException:
        with contextlib.suppress(Error):  # that would hide the cause
            session.call("foothillTakeProfile", 0)
        raise
    whole = json.loads(session.link.take(session.get("foothillTakeProfile", None)))
    made._text, made._launches = whole["text"], tuple(map(_estimate, whole["launches"]))


def _estimate(fields: dict[str, Any]) -> Estimate:
    fields["advice"] = tuple(Advice(topic, text, Place(*place)) for topic, text, place in fields["advice"])
    fields["place"], fields["caveats"] = Place(*fields["place"]), tuple(fields["caveats"])
    return Estimate(**fields)
