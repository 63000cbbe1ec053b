"""bisheng as pyasc calls it. pyasc deletes the source that it generates, so a copy in the cache is compiled.

pyasc's IR has the Python line of each operation, and its Ascend C does not. Where the IR was dumped, the two are
matched up here, and the copy gets the lines as comments.
"""

import ast
import contextlib
import functools
import itertools
import os
import re
import sys
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from foothill import cache
from foothill.errors import UsageError
from foothill.findings import generated
from foothill.toolchain import bisheng

Place = tuple[str, int]  # a path and a line

_KERNEL = re.compile(r"__global__ __aicore__ void (\w+)\(")
_CALL = re.compile(r"(?:AscendC::|\w\.(?:template )?)([A-Z]\w*)(?:<[^;=]*?>)?\(")
_OPERATION = re.compile(r"^\s*(?:%.*? = )?\"?ascendc\.(?:\w+\.)*(\w+).* loc\((#loc\d*)\)$", re.MULTILINE)
_LOCATION = re.compile(r'^(#loc\d*) = loc\((?:"(.*)":(\d+):\d+|callsite\((#loc\d*) )', re.MULTILINE)
# How the names of some operations start, and those of their functions.
_RENAMED = {"init_queue": "init_buffer", "tensor_desc_get": "get", "data_cache_clean": "data_cache_clean_and"}
# Changes to what pyasc adds around a Matmul. Neither moves a line.
_ADAPTED = {
    # The cube core signals that the workspace is ready, for the vendor's REGIST_MATMUL_OBJ. Ours does not wait for it.
    r"ffts_cross_core_sync\(PIPE_MTE3, c3873_i64\);": r"// \g<0>",
    # pyasc 1.1.1 passes a TCubeTiling without its last field, which Atlas A2 does not use, and copies it with that.
    r"(\bTCubeTiling (\w+);\s+for \(size_t i = 0; i < )sizeof\(\2\)": r"\1offsetof(TCubeTiling, mxTypePara)",
}


def main() -> int:
    sdk_root, *arguments = sys.argv[1:]
    try:
        arguments = [str(_kept(Path(each))) if each.endswith(".cce") else each for each in arguments]
    except (UsageError, OSError) as error:
        print(f"bisheng: error: {error}", file=sys.stderr)
        return 1
    return bisheng.run(sdk_root, ["--cce-auto-sync=off", *arguments])  # pyasc says only when it wants it on


def _kept(source: Path) -> Path:
    code = os.fsdecode(source.read_bytes())
    rows = _adapted(code).split("\n")
    for index, place in _origins(rows, _dumped_ir(code)):
        with contextlib.suppress(OSError, SyntaxError, ValueError):  # such as a notebook's cell, which has no file
            rows[index] += generated.comment(*_statement_at(*place))
    text, kernel = "\n".join(rows), _KERNEL.search(code)
    path = cache.directory(f"pyasc/{cache.digest(text)}") / f"{kernel[1] if kernel else source.stem}.cce"
    cache.write_atomically(path, text)
    return path


def _adapted(code: str) -> str:
    for pattern, replacement in _ADAPTED.items():
        code = re.sub(pattern, replacement, code)
    return code


def _dumped_ir(code: str) -> str:
    """Nothing if the dump is of other code: processes that compile side by side share its folder."""
    with contextlib.suppress(KeyError, OSError):
        folder = Path(os.environ["PYASC_DUMP_PATH"])
        ir, its_code = (os.fsdecode((folder / name).read_bytes()) for name in ("ascir.mlir", "ascendc.cpp"))
        if its_code == code and all(f"func.func @{name}(" in ir for name in _KERNEL.findall(code)):
            return ir
    return ""


def _origins(rows: list[str], ir: str) -> Iterator[tuple[int, Place]]:
    """Operations become calls in order. A function whose calls and operations differ in number gets no lines."""
    calls = defaultdict(list)
    for index, row in enumerate(rows):
        if call := _CALL.search(row):
            calls[call[1].lower()].append(index)
    places, operations = _places(ir), defaultdict(list)
    for name, alias in _OPERATION.findall(ir):  # `data_copy_pad_l2` is a DataCopyPad, and `data_copy_l2` a DataCopy
        words = re.sub("|".join(_RENAMED), lambda start: _RENAMED[start[0]], name).lower().split("_")
        if function := max(calls.keys() & itertools.accumulate(words), key=len, default=None):
            operations[function].append(places.get(alias))
    for function, indices in calls.items():
        if len(indices) == len(operations[function]):
            yield from ((index, place) for index, place in zip(indices, operations[function], strict=True) if place)


def _places(ir: str) -> dict[str, Place]:
    """By the IR's names for them. An operation that was inlined has its own line, not that of the call."""
    places: dict[str, Place] = {}
    for alias, path, line, callee in _LOCATION.findall(ir):
        if line:
            unescaped = re.sub(rb"\\([\dA-F]{2})|\\(\\)", _unescape, os.fsencode(path))
            places[alias] = os.fsdecode(unescaped), int(line)
        elif callee in places:
            places[alias] = places[callee]
    return places


def _unescape(escape: re.Match[bytes]) -> bytes:
    return escape[2] or bytes([int(escape[1], 16)])


def _statement_at(path: str, line: int) -> tuple[str, int, str]:
    """The IR names the line of a call's last argument, and a finding should show the call's first."""
    starts = _statements(path)
    first = max(start for start in starts if start <= line)
    return str(Path(path).absolute()), first, starts[first]


@functools.cache
def _statements(path: str) -> dict[int, str]:
    """The lines of a Python file on which one starts, by their numbers."""
    with tokenize.open(path) as file:
        rows = file.readlines()
    nodes = ast.walk(ast.parse("".join(rows)))
    return {node.lineno: rows[node.lineno - 1] for node in nodes if isinstance(node, ast.stmt)}
