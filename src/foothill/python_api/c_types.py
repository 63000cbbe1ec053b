"""Reads the types of a kernel's parameters from the debug information of its image."""

import functools
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

DType = np.dtype[Any]
POINTER = np.dtype(np.uint64, metadata={"pointer": True})

_KINDS = {2: "b", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u", 16: "u"}  # by DW_AT_encoding
_HALVES: dict[str, DType] = {"Float16<5>": np.dtype(np.float16), "Float16<8>": np.dtype(ml_dtypes.bfloat16)}
_QUALIFIERS = {"DW_TAG_const_type": "const ", "DW_TAG_volatile_type": "volatile ", "DW_TAG_restrict_type": ""}
_ALIASES = {*_QUALIFIERS, "DW_TAG_typedef"}
_USUAL_NAMES = {
    "Float16<5>": "half",
    "Float16<8>": "bfloat16_t",
    "signed char": "int8_t",
    "unsigned char": "uint8_t",
    "short int": "int16_t",
    "short unsigned int": "uint16_t",
    "int": "int32_t",
    "unsigned int": "uint32_t",
    "long int": "int64_t",
    "long unsigned int": "uint64_t",
}
_COMPILER_NAME = re.compile(rf"(?<![\w:])(?:foothill::)?(long long (?:unsigned )?int|{'|'.join(_USUAL_NAMES)})(?!\w)")
_STRUCTS = {"DW_TAG_structure_type", "DW_TAG_class_type"}


@dataclass(frozen=True)
class Parameter:
    """For a pointer, `dtype` is that of the elements. It is None where any will do, as for `GM_ADDR`."""

    name: str
    type: str  # as C++ spells it
    is_pointer: bool
    dtype: DType | None


def as_written(name: str) -> str:
    """A type or a template's instance as Ascend C spells it, and not as the compiler does."""
    usual = _COMPILER_NAME.sub(lambda found: _USUAL_NAMES.get(found[1], found[1]), name)
    return re.sub(r" *, *", ", ", usual).replace(" >", ">")


class Types:
    def __init__(self, image: bytes) -> None:
        dwarf = ELFFile(io.BytesIO(image)).get_dwarf_info(relocate_dwarf_sections=False)
        self._entries = [entry for unit in dwarf.iter_CUs() for entry in _declarations(unit.get_top_DIE())]

    def parameters(self, kernel: str) -> list[Parameter] | None:
        """None if the image does not describe the kernel."""
        functions = [each for each in self._entries if each.tag == "DW_TAG_subprogram"]
        functions = [each for each in functions if _names(as_written(_path(each)), kernel)]
        # The definition has the names, and a copy that is made from it has neither names nor types.
        defined = (
            each for each in functions if not {"DW_AT_declaration", "DW_AT_abstract_origin"} & {*each.attributes}
        )
        if (function := next(defined, None)) is None:
            return None
        return [_parameter(each, index) for index, each in enumerate(_formal_parameters(function))]

    @functools.cached_property
    def structs(self) -> dict[str, DType]:
        """Those that the code uses, outside classes and functions."""
        named = (each for each in self._entries if each.tag in {*_STRUCTS, "DW_TAG_typedef"} and _name(each))
        return {_path(each): dtype for each in named if (dtype := _dtype(each)).names}


def _names(described: str, kernel: str) -> bool:
    """Debug information has `(Mode)1` for an enumerator among a template's arguments."""
    parts = re.split(r"\([\w:]+\)-?\d+", described)
    return kernel.startswith(parts[0]) and re.fullmatch("[^,<>]+".join(map(re.escape, parts)), kernel) is not None


def _declarations(scope: DIE) -> Iterator[DIE]:
    for entry in scope.iter_children():
        if entry.tag != "DW_TAG_namespace":
            yield entry
        elif _name(entry) not in ("std", "__gnu_cxx", "foothill"):
            yield from _declarations(entry)


def _formal_parameters(function: DIE) -> Iterator[DIE]:
    for entry in function.iter_children():
        if entry.tag == "DW_TAG_formal_parameter":
            yield entry
        elif entry.tag == "DW_TAG_GNU_formal_parameter_pack":
            yield from _formal_parameters(entry)


def _parameter(entry: DIE, index: int) -> Parameter:
    declared = _type_of(entry)
    name, plain = re.sub(r"^(foothill_\d+)?$", f"arg{index}", _name(entry)), _plain(declared)  # if it has none
    if plain is None or plain.tag != "DW_TAG_pointer_type":
        return Parameter(name, _spelling(declared), False, _dtype(declared))
    target = _dtype(_type_of(plain))
    return Parameter(name, _spelling(declared), True, None if target in (np.dtype("u1"), np.dtype("V0")) else target)


def _value(entry: DIE, attribute: str, default: Any = 0) -> Any:
    return entry.attributes[attribute].value if attribute in entry.attributes else default


def _name(entry: DIE) -> str:
    return bytes(_value(entry, "DW_AT_name", b"")).decode(errors="replace")


def _path(entry: DIE) -> str:
    """With its namespaces."""
    if "DW_AT_specification" in entry.attributes:
        return _path(entry.get_DIE_from_attribute("DW_AT_specification"))
    parent = entry.get_parent()
    scope = f"{_path(parent)}::" if parent and parent.tag == "DW_TAG_namespace" else ""
    return scope + (_name(entry) or "{anonymous}")


def _type_of(entry: DIE) -> DIE | None:
    """None stands for void."""
    return entry.get_DIE_from_attribute("DW_AT_type") if "DW_AT_type" in entry.attributes else None


def _plain(entry: DIE | None) -> DIE | None:
    return _plain(_type_of(entry)) if entry and entry.tag in _ALIASES else entry


def _spelling(entry: DIE | None) -> str:
    if entry is None:
        return "void"
    if entry.tag == "DW_TAG_pointer_type":
        return f"{_spelling(_type_of(entry))}*"
    return (
        _QUALIFIERS[str(entry.tag)] + _spelling(_type_of(entry))
        if entry.tag in _QUALIFIERS
        else as_written(_name(entry))
    )


def _dtype(declared: DIE | None) -> DType:
    """Bare bytes, for what NumPy cannot describe."""
    entry = _plain(declared)
    if entry is None:
        return np.dtype("V0")
    size = _value(entry, "DW_AT_byte_size")
    if entry.tag == "DW_TAG_pointer_type":
        return POINTER
    if entry.tag == "DW_TAG_array_type":
        shape = [_value(axis, "DW_AT_upper_bound", -1) + 1 for axis in entry.iter_children()]
        return np.dtype((_dtype(_type_of(entry)), tuple(shape)))
    if (kind := _KINDS.get(_value(entry, "DW_AT_encoding"))) and size <= 8:
        return np.dtype(f"{kind}{size}")
    if entry.tag in _STRUCTS and _name(entry) in _HALVES:
        return _HALVES[_name(entry)]
    if entry.tag in _STRUCTS and (fields := _fields(entry)):
        formats, offsets = zip(*fields.values(), strict=True)
        return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})
    return np.dtype(f"V{size}")


def _fields(struct: DIE) -> dict[str, tuple[DType, int]] | None:
    """With those of its bases. None if a field has no name or no bytes of its own."""
    fields: dict[str, tuple[DType, int]] = {}
    for member in struct.iter_children():
        offset, base = _value(member, "DW_AT_data_member_location"), member.tag == "DW_TAG_inheritance"
        if base and (parent := _plain(_type_of(member))):
            if (inherited := _fields(parent)) is None:
                return None
            fields |= {name: (dtype, offset + at) for name, (dtype, at) in inherited.items()}
        elif member.tag == "DW_TAG_member" and "DW_AT_declaration" not in member.attributes:
            if "DW_AT_bit_size" in member.attributes or not _name(member):
                return None
            fields[_name(member)] = _dtype(_type_of(member)), offset
    return fields
