"""Programs and kernel binaries that are built from one source file, kept until a file that they depend on changes."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from foothill import cache
from foothill.errors import UsageError
from foothill.sdk.tree import Sdk
from foothill.toolchain import gnu

_SUFFIXES = (".asc", ".cpp", ".cc", ".cxx", ".c")
DEBUG_VARIABLE = "FOOTHILL_DEBUG_KERNELS"  # set by `foothill run --gdb`, for the builds that its program starts
_IMPLICIT_LIBRARIES = ("-lopapi", "-lnnopbase", "-lhccl", "-lacl_rtc", "-lmsprofiler", "-ldl")
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")
_PLACELESS = re.compile(r"-[DOl].+|--npu-arch=.+")  # flags that mean the same in any directory


def is_source(path: str | Path) -> bool:
    return str(path).lower().endswith(_SUFFIXES)


def executable(sdk: Sdk, source: str, flags: Sequence[str]) -> Path:
    gnu.check_source(source)
    return _built(sdk, source, [*flags, *_IMPLICIT_LIBRARIES])


def kernel_binary(sdk: Sdk, source: str, flags: Sequence[str]) -> Path:
    gnu.check_source(source)
    if not (is_source(source) or source.endswith(".cce")):
        raise UsageError(f"{source} is no Ascend C source: its name must end in .asc or .cpp")
    return _built(sdk, source, [*flags, "--aicore-only", "-xasc"])


def _built(sdk: Sdk, source: str, flags: Sequence[str]) -> Path:
    search = [os.environ.get(name, "") for name in _SEARCH_VARIABLES]
    placeless = Path(source).is_absolute() and not any(search) and all(map(_PLACELESS.fullmatch, flags))
    place = "" if placeless else str(Path.cwd())
    entry = cache.directory("programs") / cache.digest(str(sdk.root), place, source, *flags, *search)
    program, manifest = entry / Path(source).stem, entry / ".dependencies"
    with cache.locked(entry):
        if not (program.exists() and _is_current(manifest)):
            from foothill.toolchain import build, options

            entry.mkdir(exist_ok=True)
            manifest.unlink(missing_ok=True)
            draft, before = entry / ".draft", _digests([Path(source).absolute()])
            arguments = [f"./{source}" if source[0] in "-@" else source, *flags, "-o", str(draft)]
            dependencies = build.build(sdk, options.parse(arguments))
            draft.replace(program)  # a run that has the old one open keeps it
            cache.write_atomically(manifest, json.dumps(_digests(dependencies) | before))
    return program


def _digests(paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): cache.digest(path.read_bytes()) for path in paths}


def _is_current(manifest: Path) -> bool:
    try:
        recorded = json.loads(manifest.read_bytes())
        return bool(recorded == _digests(map(Path, recorded)))
    except (OSError, ValueError):
        return False
