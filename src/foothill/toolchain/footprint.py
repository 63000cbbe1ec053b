"""Adds up the arrays in UB that each kernel can reach, without running it.

Each function and each array's record has a section of its own, so relocations give the call graph.
"""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from foothill.engine.hardware import ALIGNMENT_BYTES, Memory
from foothill.rounding import round_up
from foothill.toolchain.arrays import RECORD

_ARRAY = struct.Struct("<QIB")  # the start of foothill::abi::Array
_ENTRY = "_ZN8foothill5enterI"
_Node = tuple[int, int] | str  # an object and one of its sections, or a symbol that objects share


def static_ub(objects: Sequence[Path], image: Path) -> dict[int, int]:
    """The bytes, by the address of each kernel's entry in the `image` that was linked from `objects`."""
    graph = _Graph(objects, RECORD)
    return {entry: graph.total(reached) for entry, reached in graph.reached_by_kernels(image)}


def reaching(objects: Sequence[Path], image: Path, name: str) -> set[int]:
    """The entries of the kernels that can reach a symbol with `name` in its own. It must never be inlined."""
    graph = _Graph(objects, name)
    return {entry for entry, reached in graph.reached_by_kernels(image) if reached & graph.named}


def _sections(content: bytes) -> list[Any]:
    from elftools.elf.elffile import ELFFile  # most compiles never need it

    return list(ELFFile(io.BytesIO(content)).iter_sections())


def _symbols(sections: list[Any]) -> list[Any]:
    return [symbol for each in sections if each["sh_type"] == "SHT_SYMTAB" for symbol in each.iter_symbols()]


class _Graph:
    """It stays empty, and so costs nothing, unless some object mentions `name`."""

    def __init__(self, objects: Sequence[Path], name: str) -> None:
        self.named: set[_Node] = set()
        self._edges: dict[_Node, set[_Node]] = defaultdict(set)
        self._arrays: dict[_Node, tuple[int, int, int]] = {}  # each one's place in its source, size and alignment
        contents = [path.read_bytes() for path in objects]
        for number, content in enumerate(contents if any(name.encode() in each for each in contents) else []):
            self._add(number, content, name)

    def _add(self, number: int, content: bytes, name: str) -> None:
        sections = _sections(content)
        targets: list[_Node] = []
        for symbol in _symbols(sections):
            section, is_local = (number, symbol["st_shndx"]), symbol["st_info"]["bind"] == "STB_LOCAL"
            targets.append(section if is_local else symbol.name)
            if name in symbol.name:
                self.named |= {targets[-1], section} - {(number, "SHN_UNDEF")}
            if isinstance(section[1], int) and (not is_local or symbol.name.startswith(_ENTRY)):
                self._edges.setdefault(symbol.name, {section})  # the first of several, as the linker chooses
            if isinstance(section[1], int) and (place := re.search(rf"{RECORD}(\d+)_", symbol.name)):
                size, alignment, memory = _ARRAY.unpack_from(sections[section[1]].data(), symbol["st_value"])
                if memory == Memory.UB and size:
                    self._arrays[section] = int(place[1]), size, max(alignment, ALIGNMENT_BYTES[Memory.UB])
        for each in sections:
            if each["sh_type"] == "SHT_RELA" and not each.name.startswith(".rela.debug"):
                indices = {index for (index,) in struct.iter_unpack("<12xI8x", each.data())}
                self._edges[number, each["sh_info"]] |= {targets[index] for index in indices}

    def reached_by_kernels(self, image: Path) -> Iterator[tuple[int, set[_Node]]]:
        symbols = _symbols(_sections(image.read_bytes())) if self.named else []
        for entry in (symbol for symbol in symbols if symbol.name.startswith(_ENTRY)):
            reached, due = {entry.name}, [entry.name]
            while due:
                new = self._edges[due.pop()] - reached
                reached |= new
                due += new
            yield entry["st_value"], reached

    def total(self, reached: set[_Node]) -> int:
        end = 0
        for _, size, alignment in sorted(self._arrays[node] for node in reached & self._arrays.keys()):
            end = round_up(end, alignment) + size
        return round_up(end, ALIGNMENT_BYTES[Memory.UB])
