"""Gives a kernel without a mark the cores that its code needs.

The vendor's compiler looks at the instructions in the kernel's object code. Here the names that the kernel reaches in
the user's files decide: no vector instruction works without UB, and the cube unit has few instructions.
"""

from collections.abc import Iterator
from typing import NamedTuple

from foothill.toolchain import definitions
from foothill.toolchain.task_types import CUBE, MIXED, VECTOR, Cores
from foothill.toolchain.tokens import Source, is_name

_CUBE_INSTRUCTIONS = {"Mmad", "MmadWithSparse", "Fixpipe", "LoadData", "LoadDataWithSparse", "LoadDataWithTranspose"}
_CUBE_INSTRUCTIONS |= {"LoadDataWithStride", "DataCopyL1ToUB"}
_SERVER = "MatmulSession"  # what REGIST_MATMUL_OBJ makes, except with ASCENDC_CUBE_ONLY
_CUBE_INSTRUCTIONS |= {"Matmul", "MatmulImpl", _SERVER}
_CUBE_PLACES = {"A1", "A2", "B1", "B2", "C1", "C2", "CO1", "TSCM", "C2PIPE2GM", "L1", "L0A", "L0B", "L0C"}
_VECTOR_PLACES = {"VECIN", "VECOUT", "VECCALC", "LCM", "UB"}
_PLACE_ENUMS = ("TPosition", "QuePosition", "Hardware")
_IN_UB_BY_DEFAULT = ("TBuf", "LocalMemAllocator")


class _Item(NamedTuple):
    """A declaration, which is reached when all of its names are: its own, and those of its classes."""

    names: frozenset[str]
    tokens: range


def infer(cube_pass: Source, vector_pass: Source) -> dict[str, Cores]:
    """Each pass is asked about its own kind of core, since the preprocessor may hide the other's code from it."""
    on_cube = _reached(cube_pass)
    on_vector = _reached(vector_pass) if any(on_cube.values()) else {}
    cores = {}
    for name, used in on_cube.items():
        if _SERVER in used:
            cores[name] = MIXED
        elif on_vector.get(name, set()) & _VECTOR_PLACES:
            cores[name] = MIXED if used & _CUBE_INSTRUCTIONS else VECTOR
        else:
            cores[name] = CUBE if used & (_CUBE_INSTRUCTIONS | _CUBE_PLACES) else VECTOR
    return cores


def _reached(source: Source) -> dict[str, set[str]]:
    """The instructions and places that each kernel reaches."""
    items = list(_items(source, range(len(source.tokens)), frozenset()))
    by_name: dict[str, list[_Item]] = {}
    for item in items:
        for name in item.names:
            by_name.setdefault(name, []).append(item)
    nameless = [item.tokens for item in items if not item.names]
    users_own = by_name.keys() & _CUBE_INSTRUCTIONS - _qualified(source)
    reached: dict[str, set[str]] = {}
    for kernel in definitions.kernels(source):
        used, names = reached.setdefault(kernel.name, set()), set[str]()
        due = [kernel.tokens, *nameless]
        while due:
            for at in due.pop():
                used.update(_use_at(source, at))
                if source[at] not in names:
                    names.add(source[at])
                    due += [item.tokens for item in by_name.get(source[at], ()) if item.names <= names]
        used -= users_own
    return reached


def _qualified(source: Source) -> set[str]:
    """The instructions that are Ascend C's for sure, even if the user has a function of the same name."""
    return {source[at] for at in source.find(*_CUBE_INSTRUCTIONS) if source[at - 2] == "AscendC"}


def _use_at(source: Source, at: int) -> list[str]:
    name = source[at]
    if name in _IN_UB_BY_DEFAULT:
        return ["UB"] * (source[at + 1] != "<" or source[at + 2] == ">")
    if name.startswith(("asc_copy_", "asc_mmad")):
        return ["UB" if "ub" in name else "Mmad"]
    is_place = source[at - 1] == "::" and source[at - 2] in _PLACE_ENUMS
    return [name] * (is_place or name in _CUBE_INSTRUCTIONS)


def _items(source: Source, scope: range, classes: frozenset[str]) -> Iterator[_Item]:
    """The declarations in a file, a namespace or a class."""
    start = at = scope.start
    while at < scope.stop:
        if source[at] in ("(", "["):
            at = source.partner(at)
        elif source[at] in (";", "{"):
            head, end = outline(source, range(start, at)), source.partner(at) if source[at] == "{" else at
            words = [source[each] for each in head]
            names = frozenset(word for word in words if is_name(word))
            if source[at] == "{" and "(" not in words and ("namespace" in words or words[:1] == ["extern"]):
                yield from _items(source, range(at + 1, end), classes)
            elif source[at] == "{" and "(" not in words and names & {"class", "struct", "union"}:
                own = classes | _last_name(words[: [*words, ":"].index(":")])
                yield _Item(own, range(start, at))
                yield from _items(source, range(at + 1, end), own)
            elif "(" in words and source[at] == "{" and "__global__" not in names:
                yield _Item(classes | _function_names(words[: words.index("(")]), range(start, end))
            elif "(" not in words or classes:
                yield _Item(classes or _last_name(words), range(start, end))
            start, at = end + 1, end
        at += 1


def outline(source: Source, head: range) -> list[int]:
    """A declaration's tokens up to its `=` or its parameters, without attributes and the arguments of templates."""
    kept: list[int] = []
    at, angles = head.start, 0
    while at < head.stop and (angles or source[at] != "="):
        if source[at] == "operator":
            return [*kept, at, *[each for each in range(at, head.stop) if source[each] == "("][:1]]
        if source[at] == "(" and not angles and source[at - 1] not in definitions.NOT_PARAMETER_LISTS:
            return [*kept, at]
        if source[at] in ("(", "["):
            at = source.partner(at)
        elif source[at] in ("<", ">"):
            angles = max(0, angles + (1 if source[at] == "<" else -1))
        elif source[at] == ":" and source[at - 1] in ("public", "protected", "private"):
            kept = []
        elif not angles and source[at] not in (*definitions.NOT_PARAMETER_LISTS, "final"):
            kept.append(at)
        at += 1
    return kept


def _last_name(words: list[str]) -> frozenset[str]:
    return frozenset([word for word in words if is_name(word)][-1:])


def _function_names(words: list[str]) -> frozenset[str]:
    """Its own name and the one before its `::`. An operator is called without a name."""
    owner = words[-3:-2] if words[-2:-1] == ["::"] else []
    return frozenset([*owner, *words[-1:]]) - {"operator"}
