"""Builds an SDK tree in the cache."""

import os
import platform
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from foothill import cache, chips
from foothill.errors import UsageError
from foothill.sdk import contents, tree
from foothill.sdk.contents import SOURCES
from foothill.toolchain import gnu

Step = Callable[[], object]

FLAGS = ("-std=gnu++17", "-O2", "-fPIC", "-fvisibility=hidden", "-pthread")
_ENGINE_FLAGS = ("-O3", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno")
_INCLUDES = ("include", f"{SOURCES}/client", f"{SOURCES}/engine", contents.RT_INCLUDES)
_CLIENT = "foothill_client"
# A program finds these through the libraries above them too. Each is linked against those before it.
_BASE_LIBRARIES = ("profapi", "runtime", "acl_rt", "nnopbase")
# Build scripts link these by habit. One that no header names is empty, so a call into it fails at the link, by name.
_EMPTY_LIBRARIES = (
    "acl_rt_impl ascendalog ascendc_runtime c_sec error_manager ge_common_base ge_runner graph graph_base mmpa "
    "register tiling_api unified_dlog"
).split()


def ensure(compiler: str, own_compiler: list[str], toolchain: str) -> Path:
    """The first compiler is for all that goes into kernels, and the second for the libraries."""
    files = contents.files(compiler)
    recipe = Path(__file__).read_bytes()
    root = cache.directory("sdk") / cache.digest(toolchain, recipe, *files, *files.values())
    try:
        with cache.locked(root):
            if not root.exists():
                with cache.published(root) as staging:
                    _build(staging, files, _Plan(staging, compiler, own_compiler, toolchain))
    except (gnu.CompileError, OSError) as error:
        raise UsageError(f"cannot build the SDK in {root.parent}; try `foothill doctor`.\n{error}") from None
    return root


def _build(root: Path, files: dict[str, str], plan: "_Plan") -> None:
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(text))
        path.chmod(0o755 if text.startswith("#!") else 0o644)
    for name in "lib64", "opp", "runtime", "compiler", f"{platform.machine()}-linux", "objects":
        (root / name).mkdir()
    for name in "include", "lib64", "pkg_inc", "tikcpp":
        (root / f"{platform.machine()}-linux" / name).symlink_to(f"../{name}")
    (root / "compiler/tikcpp").symlink_to("../tikcpp")
    (root / "pkg_inc/profiling").symlink_to("../include/profiling")
    for chip in chips.catalog():  # the vendor's simulator is another libruntime.so
        (folder := root / "tools/simulator" / chip.name / "lib").mkdir(parents=True)
        (folder / "libruntime_camodel.so").symlink_to("../../../../lib64/libruntime.so")

    stages = plan.stages()
    console = Console(stderr=True)
    if not console.is_terminal:
        console.print("foothill: building the SDK, which happens once", highlight=False)
    with (
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads,
    ):
        bar = progress.add_task("Building the SDK, which happens once", total=sum(map(len, stages)))
        try:
            for stage in stages:
                for done in as_completed([threads.submit(step) for step in stage]):
                    done.result()
                    progress.advance(bar)
        finally:
            threads.shutdown(cancel_futures=True)
    shutil.rmtree(root / "objects")


class _Plan:
    def __init__(self, root: Path, compiler: str, own_compiler: list[str], toolchain: str) -> None:
        self._root = root
        self._toolchain = toolchain
        self._compiler = compiler
        self._own_compiler = own_compiler

    def stages(self) -> list[list[Step]]:
        """Steps that may run side by side, stage after stage."""
        root = self._root
        engine, client, stubs = (
            sorted((root / SOURCES / name).rglob("*.cpp")) for name in ("engine", "client", "stubs")
        )
        native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
        compiles = [self._compile(source, *_ENGINE_FLAGS, native) for source in engine]
        compiles += [self._compile(source, "-O3") for source in client] + [self._compile(source) for source in stubs]
        for name, output in ("support.cpp", tree.IMAGE_SUPPORT), ("cpu_support.cpp", tree.CPU_SUPPORT):
            command = [self._compiler, *FLAGS, "-fno-builtin"]
            compiles.append(partial(self._compile_once, command, root / SOURCES / "image" / name, root / output))

        groups = contents.stub_groups()
        first_links: list[Step] = [
            self._link(root / tree.ENGINE, *map(self._object, engine), "-pthread", "-ldl"),
            # It stays loaded for good, since threads and fork handlers refer to it.
            self._library(_CLIENT, *map(self._object, client), "-pthread", "-ldl", "-Wl,-z,nodelete"),
            *(
                self._library(name, "-nostdlib", "-x", "assembler", os.devnull, "-Wl,-z,noexecstack")
                for name in _EMPTY_LIBRARIES
                if not any(name in libraries for libraries in groups)
            ),
        ]
        stages = [compiles, first_links]
        needed = [_CLIENT]
        for libraries in sorted(groups, key=_depth):
            stub = self._object(root / SOURCES / f"stubs/{libraries[0]}.cpp")
            uses = ["-Wl,--no-as-needed", *(f"-l{name}" for name in needed)]
            stages.append([self._library(name, stub, *uses) for name in libraries])
            needed += [name for name in libraries if name in _BASE_LIBRARIES]
        return stages

    def _object(self, source: Path) -> Path:
        return self._root / "objects" / f"{source.parent.name}-{source.stem}.o"

    def _compile(self, source: Path, *flags: str) -> Step:
        name, *overrides = self._own_compiler
        return partial(self._compile_once, [name, *FLAGS, *flags, *overrides], source, self._object(source))

    def _compile_once(self, command: list[str], source: Path, output: Path) -> None:
        """Compiling takes most of the time, so trees share the objects whose sources they share."""
        folders = [source.parent, *(self._root / name for name in _INCLUDES)]
        kept = cache.directory("objects") / cache.digest(self._toolchain, *command, *_with_headers(source, folders))
        with cache.locked(kept):
            if not kept.exists():
                command = [*command, *(f"-I{folder}" for folder in folders)]
                shared = ["-include", self._engine_header(command)] if source.parent.parent.name == "engine" else []
                gnu.run(*command, *shared, "-c", source, "-o", output)
                output.replace(kept)
        shutil.copy(kept, output)

    def _engine_header(self, command: list[str]) -> str:
        """What nearly every file of the engine includes, precompiled when the first of them needs it."""
        header = self._root / "objects/engine.h"
        with cache.locked(header):
            if not header.exists():
                header.write_text('#include "core/step.h"\n')
                gnu.run(*command, "-x", "c++-header", header, "-o", f"{header}.gch")
        return str(header)

    def _library(self, name: str, *inputs: str | Path) -> Step:
        directory, file = self._root / "lib64", f"lib{name}.so"
        linking = [f"-Wl,-soname,{file}", "-Wl,-rpath,$ORIGIN", f"-L{directory}"]
        return self._link(directory / file, *linking, *inputs)

    def _link(self, library: Path, *inputs: str | Path) -> Step:
        return partial(gnu.run, *self._own_compiler, "-shared", *inputs, "-o", library)


def _depth(libraries: tuple[str, ...]) -> int:
    return (*_BASE_LIBRARIES, libraries[0]).index(libraries[0])


def _with_headers(source: Path, folders: list[Path]) -> list[bytes]:
    """The text of a source, and of each file of the tree that it may include."""
    paths, texts, tried = [source], [], set()
    for path in paths:
        texts.append(path.read_bytes())
        for name in re.findall(rb'^#include ["<](.+)[">]', texts[-1], re.MULTILINE):
            for folder in path.parent, *folders:
                if (candidate := f"{folder}/{name.decode()}") not in tried:
                    tried.add(candidate)
                    paths += filter(Path.is_file, [Path(candidate)])
    return texts
