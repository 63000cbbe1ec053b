"""`foothill functions`."""

import argparse

from foothill import api
from foothill.abi.function import Function
from foothill.abi.header import FUNCTIONS, Header
from foothill.errors import UsageError


def main(arguments: argparse.Namespace) -> int:
    api.load()
    wanted = arguments.text.lower()
    sections = []
    for header in Header.all.values():
        members = [each for each in FUNCTIONS.values() if each.header == header.path]
        if chosen := [each for each in members if wanted in each.name.lower() or wanted in header.path.lower()]:
            sections.append(_section(header.path, chosen))
    if not sections:
        raise UsageError(f"no function or header has {arguments.text!r} in its name")
    print("\n\n".join(sections))
    return 0


def _section(path: str, functions: list[Function]) -> str:
    rows = [
        f"| `{each.name}` | {'built' if each.built else 'unsupported'} | {' '.join(each.comment.split())} |"
        for each in sorted(functions, key=lambda each: each.name)
    ]
    heading = f"## {path}: {sum(each.built for each in functions)} of {len(functions)} built"
    return "\n".join([heading, "", "| Function | State | Note |", "|-|-|-|", *rows])
