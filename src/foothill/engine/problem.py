"""A problem as the engine states it: a kind, places and bare facts."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

SERVED = 1 << 40  # Matmul's server adds this to an address in its client's image


class Origin(NamedTuple):
    address: int  # the return address of the instruction's call within its image, or 0
    name: str
    argument: int  # which of the call's arguments is meant, or -1

    @property
    def is_served(self) -> bool:
        """Whether this is a vector core's call that its cube core carried out."""
        return self.address >= SERVED


@dataclass(frozen=True)
class Problem:
    kind: str
    origin: Origin
    other: Origin
    facts: dict[str, Any]
    on_cube: bool
    first_block: int
    blocks: int
    count: int
    thread: int = -1  # within the first block, if a SIMT thread met it


def fold(entries: list[dict[str, Any]]) -> list[Problem]:
    """Merges the cores' problems. Each keeps the facts of its lowest block, so that every run reads the same."""
    problems: dict[object, Problem] = {}
    for entry in sorted(entries, key=lambda entry: (entry["first_block"], entry.pop("order"))):
        origin, other = Origin(**entry.pop("origin")), Origin(**entry.pop("other"))
        new = Problem(origin=origin, other=other, **entry)
        key = new.kind, new.on_cube, new.origin.address, new.other.address
        old = problems.get(key)
        problems[key] = replace(old, blocks=old.blocks + new.blocks, count=old.count + new.count) if old else new
    return list(problems.values())
