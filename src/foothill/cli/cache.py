"""`foothill cache`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from foothill import cache
from foothill.cache import entries, eviction
from foothill.cache.eviction import Stored
from foothill.errors import UsageError


def main(arguments: argparse.Namespace) -> int:
    if arguments.action == "clear":
        _clear(cache.root(), trees=arguments.sdk)
    elif arguments.sdk:
        raise UsageError("--sdk goes with `foothill cache clear`")
    else:
        _show(cache.root(), cache.limit_bytes())
    return 0


def _show(root: Path, limit_bytes: int) -> None:
    stored = eviction.survey(root)
    rows = {title: [each for each in stored if each.path.parent.name == area] for area, title in entries.AREAS.items()}
    print(root)
    for title, members in (rows | {"Total": stored}).items():
        print(f"  {title:<30}{len(members):>7,}{_size(members):>14}")
    print(f"The limit is {limit_bytes >> 20:,} MiB; {cache.LIMIT_VARIABLE} sets it.")


def _clear(root: Path, *, trees: bool) -> None:
    eviction.remove_abandoned(root)
    removed, busy, spared = list[Stored](), list[Stored](), list[Stored]()
    for each in eviction.survey(root):
        if each.is_tree and not trees:
            spared.append(each)
        else:
            (removed if eviction.remove(each) else busy).append(each)
    print(f"Removed {_size(removed)} from {root}.")
    if busy:
        print(f"Kept {_size(busy)} that running programs or builds use.")
    if spared:
        print(f"Kept {_size(spared)} of SDK trees, which your own builds may link against; --sdk removes them too.")


def _size(stored: Sequence[Stored]) -> str:
    return f"{sum(each.size_bytes for each in stored) / 2**20:,.1f} MiB"
