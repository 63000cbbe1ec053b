"""Reads a binary's debug information: from an address to the source lines behind it."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from elftools.dwarf.lineprogram import LineProgram


class SourceLine(NamedTuple):
    function: str
    path: str
    line: int  # 0 if it is not known


_known: dict[tuple[str, int], list[SourceLine]] = {}


def lines_at(module: str, address: int) -> list[SourceLine]:
    """The line of an instruction, and then that of each call which was inlined on the way there."""
    read_ahead(module, [address])
    return _known[module, address]


def read_ahead(module: str, addresses: Iterable[int]) -> None:
    """Many addresses take hardly longer than one."""
    if not (wanted := [address for address in addresses if (module, address) not in _known]):
        return
    found = dict(_ask_addr2line(module, wanted))
    for address, path in _in_first_file(module, [at for at, lines in found.items() if lines and lines[0].line]).items():
        found[address][0] = found[address][0]._replace(path=path)
    for address in wanted:
        _known[module, address] = found.get(address) or [SourceLine("", "", 0)]


def _ask_addr2line(module: str, addresses: list[int]) -> Iterator[tuple[int, list[SourceLine]]]:
    command = ["addr2line", "--addresses", "--inlines", "--functions", "--demangle", "-e", module]
    question = "".join(f"{address:#x}\n" for address in addresses).encode()
    try:
        output = subprocess.run(command, capture_output=True, input=question, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return
    _, *parts = re.split(r"(?m)^(0x[0-9a-f]+)\n", os.fsdecode(output))
    for address, answer in zip(parts[::2], parts[1::2], strict=True):
        rows = answer.split("\n")
        yield int(address, 16), list(map(_source_line, rows[::2], rows[1::2]))


def _source_line(function: str, place: str) -> SourceLine:
    found = re.fullmatch(r"(.*):(\d+)(?: \(discriminator \d+\))?", place)
    path, line = (os.path.normpath(found[1]), int(found[2])) if found else ("", 0)
    return SourceLine("" if function == "??" else function, path, line)


def _in_first_file(module: str, addresses: list[int]) -> dict[int, str]:
    """Those that are in file 1 of a DWARF 5 line table, with its path. binutils 2.40 names file 0 in its place."""
    if not addresses:
        return {}
    from elftools.elf.elffile import ELFFile

    paths: dict[int, str] = {}
    with contextlib.suppress(Exception), Path(module).open("rb") as file:  # addr2line's answers stand, then
        dwarf = ELFFile(file).get_dwarf_info(relocate_dwarf_sections=False)
        ranges, by_unit = dwarf.get_aranges(), defaultdict(list)
        for address in addresses:
            if ranges and (offset := ranges.cu_offset_at_addr(address)) is not None:
                by_unit[offset].append(address)
        for offset, within in by_unit.items():
            unit = dwarf.get_CU_at(offset)
            program = dwarf.line_program_for_CU(unit) if unit["version"] >= 5 else None
            if program and program["version"] >= 5:
                paths.update(_in_first_file_of(program, within))
    return paths


def _in_first_file_of(program: LineProgram, addresses: list[int]) -> Iterator[tuple[int, str]]:
    main, first = program["file_entry"][:2]
    if main == first:
        return
    directories = program["include_directory"]
    path = os.path.normpath(Path(*map(os.fsdecode, (directories[0], directories[first.dir_index], first.name))))
    for state, following in itertools.pairwise(entry.state for entry in program.get_entries() if entry.state):
        if state.file == 1 and not state.end_sequence:
            yield from ((address, path) for address in addresses if state.address <= address < following.address)
