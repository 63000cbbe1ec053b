"""The compiler behind aclrtc. A program's texts become files in the cache, where findings can read their lines."""

import contextlib
import io
import pickle
import re
import sys
from pathlib import Path

from foothill import cache
from foothill.engine.binary import KernelBinary
from foothill.engine.compilation import Compiled, Request
from foothill.errors import UsageError
from foothill.sdk import tree
from foothill.status import Status
from foothill.toolchain import options, programs
from foothill.toolchain.gnu import CompileError

_EXPRESSION = "name expression"  # the file that the compiler's messages about one name
_NAMED = re.compile(rb"FOOTHILL NAMED (\d+)\0+([^\0]+)")  # `Named` of foothill/named.h


def main() -> None:
    pickle.dump(_compile(tree.ensure(), pickle.load(sys.stdin.buffer)), sys.stdout.buffer)


def _compile(sdk: tree.Sdk, request: Request) -> Compiled:
    try:
        _check(request.options)
    except UsageError as error:
        return Compiled(Status.RTC_INVALID_OPTION, f"error: {error}\n")
    try:
        source = _written(request)
        with contextlib.redirect_stderr(io.StringIO()) as said:
            path = programs.kernel_binary(sdk, str(source), [f"-I{source.parent}", *request.options])
        warnings = path.with_name(".warnings")  # for when the binary comes from the cache
        if said.getvalue():
            cache.write_atomically(warnings, said.getvalue())
        log = warnings.read_text(errors="replace") if warnings.exists() else ""
        return _with_names(request.expressions, path.read_bytes(), log)
    except CompileError as error:
        return Compiled(_status_of(str(error)), str(error))
    except UsageError as error:
        return Compiled(Status.RTC_LINKING, f"error: {error}\n")
    except OSError as error:
        return Compiled(Status.RTC_FAILURE, f"error: {error}\n")


def _check(words: list[str]) -> None:
    parsed = options.parse(["source.asc", *words])
    if parsed.files[1:]:
        raise UsageError(f"{parsed.files[1]} is no option")
    if parsed.output or parsed.separate or parsed.static_library or parsed.wants_dependencies:
        raise UsageError("the options ask for a file, and aclrtc makes only a kernel binary in memory")


def _written(request: Request) -> Path:
    stem = re.sub(r"[^\w.+-]", "_", request.name.removesuffix(".asc").rpartition("/")[2])[:60]
    name = f"{stem or 'program'}.asc"
    while name in request.headers:
        name = f"_{name}"
    texts = request.headers | {name: request.source + _naming(request.expressions)}
    folder = cache.directory("run-time") / cache.digest(*texts, *texts.values())
    with cache.locked(folder):
        if not folder.exists():
            with cache.published(folder) as staging:
                for path, text in texts.items():
                    (staging / path).parent.mkdir(parents=True, exist_ok=True)
                    (staging / path).write_text(text, "utf-8", "surrogateescape")
    return folder / name


def _naming(expressions: list[str]) -> str:
    """For the end of a source: code that instantiates each kernel, and leaves its signature in the images."""
    rows = ["\n", '#include "foothill/named.h"'] * bool(expressions)
    for number, expression in enumerate(expressions):
        rows += [f'#line 1 "{_EXPRESSION} {number + 1}"', f"FOOTHILL_NAMED({number}, {' '.join(expression.split())})"]
    return "".join(f"{row}\n" for row in rows)


def _with_names(expressions: list[str], data: bytes, log: str) -> Compiled:
    signatures = {int(number): text.decode(errors="replace") for number, text in _NAMED.findall(data)}
    kernels = {kernel.signature: kernel.name for kernel in KernelBinary.from_bytes(data).kernels}
    names = {}
    for number, expression in enumerate(expressions):
        if (signature := signatures.get(number, "")) not in kernels:
            return Compiled(Status.RTC_NAME_EXPR_NOT_VALID, f"{log}error: `{expression}` is no __global__ function\n")
        is_overloaded = list(kernels.values()).count(kernels[signature]) > 1
        names[expression] = signature if is_overloaded else kernels[signature]
    return Compiled(Status.NONE, log, data, names)


def _status_of(diagnostics: str) -> Status:
    first = next((row for row in diagnostics.splitlines() if "error: " in row), "")
    if re.match(r"[^:]*: (fatal )?error: (unrecognized|missing|argument to|invalid|bad value)", first):
        return Status.RTC_INVALID_OPTION  # the message has no line
    if first.startswith(_EXPRESSION):
        return Status.RTC_NAME_EXPR_NOT_VALID
    return Status.RTC_LINKING if "ld returned" in first else Status.RTC_COMPILATION
