"""Reads a binary's debug information: from an address to the source lines behind it."""

import contextlib
import functools
import itertools
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple


class SourceLine(NamedTuple):
    function: str
    path: str
    line: int  # 0 if it is not known


@functools.lru_cache(maxsize=4096)
def lines_at(module: str, address: int) -> list[SourceLine]:
    """The line of an instruction, and then that of each call which was inlined on the way there."""
    command = ["addr2line", "--inlines", "--functions", "--demangle", "-e", module, hex(address)]
    try:
        output = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        output = b""
    rows = os.fsdecode(output).split("\n")
    lines = []
    for function, place in zip(rows[::2], rows[1::2], strict=False):
        found = re.fullmatch(r"(.*):(\d+)(?: \(discriminator \d+\))?", place)
        path, line = (os.path.normpath(found[1]), int(found[2])) if found else ("", 0)
        lines.append(SourceLine("" if function == "??" else function, path, line))
    if lines and lines[0].line and (first := _first_file_if_current(module, address)):
        lines[0] = lines[0]._replace(path=first)
    return lines or [SourceLine("", "", 0)]


def _first_file_if_current(module: str, address: int) -> str | None:
    """File 1 of a DWARF 5 line table, if the address is in it. binutils 2.40 names file 0 in its place."""
    from elftools.elf.elffile import ELFFile

    with contextlib.suppress(Exception), Path(module).open("rb") as file:  # addr2line's answer stands, then
        dwarf = ELFFile(file).get_dwarf_info(relocate_dwarf_sections=False)
        ranges = dwarf.get_aranges()
        offset = ranges.cu_offset_at_addr(address) if ranges else None
        unit = dwarf.get_CU_at(offset) if offset is not None else None
        program = dwarf.line_program_for_CU(unit) if unit and unit["version"] >= 5 else None
        if program is None or program["version"] < 5:
            return None
        main, first = program["file_entry"][:2]
        states = (entry.state for entry in program.get_entries() if entry.state) if main != first else ()
        for state, following in itertools.pairwise(states):
            if not state.end_sequence and state.address <= address < following.address and state.file == 1:
                directories = program["include_directory"]
                parts = map(os.fsdecode, (directories[0], directories[first.dir_index], first.name))
                return os.path.normpath(Path(*parts))
    return None
