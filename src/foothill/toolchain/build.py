"""Compiles and links as bisheng does."""

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from foothill import chips
from foothill.sdk.tree import Sdk
from foothill.toolchain import (
    cpu_library,
    definitions,
    frameworks,
    gaps,
    gnu,
    inference,
    intrinsics,
    link,
    preprocessor,
    separate,
    task_types,
)
from foothill.toolchain.gnu import CompileError
from foothill.toolchain.options import Options
from foothill.toolchain.rewrite import Plan, Rewritten, rewrite
from foothill.toolchain.separate import DeviceCode
from foothill.toolchain.task_types import Cores, Pass
from foothill.toolchain.tokens import Source

# Findings need each call to keep an address, a frame and a line of its own.
_DISTINCT_CALLS = [
    "-gdwarf-4",
    "-fno-optimize-sibling-calls",
    "-fno-crossjumping",
    "-fno-tree-tail-merge",
    "-fno-ipa-icf",
]
# What the host's pass would wrongly say, now that the kernels' bodies are gone from it.
_HOST_WARNINGS = ["format", "unknown-pragmas"]
_HOST_WARNINGS += [f"unused-{what}" for what in ("function", "variable", "const-variable", "parameter")]
_CPU_DEBUG_MACROS = ["ASCENDC_CPU_DEBUG=1", "__CCE_KT_TEST__=1"]
_TILING_READERS = [f"GET_TILING_DATA{form}" for form in ("", "_WITH_STRUCT", "_MEMBER", "_PTR_WITH_STRUCT")]
_DEVICE_FLAGS = [
    *("-w", "-O2", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off"),
    *("-ffunction-sections", "-fdata-sections"),  # to drop the host's code
    *("-fno-threadsafe-statics", "-fno-gnu-unique", "-fstack-clash-protection", "-U_FORTIFY_SOURCE"),
    *link.HOOK_FLAGS,
]


def build(sdk: Sdk, options: Options) -> list[Path]:
    """Returns the files that the result depends on. Warnings go to standard error."""
    with tempfile.TemporaryDirectory(prefix="foothill-bisheng-") as scratch:
        objects, dependencies = {}, []
        for number, source in enumerate(options.sources):
            unit = _Unit(sdk, options, source, Path(scratch, str(number)))
            objects[source] = unit.scratch / Path(source).with_suffix(".o").name
            if options.compile_only:
                objects[source] = Path(options.output or Path(source).with_suffix(".o").name)
            unit.compile(objects[source])
            dependencies += unit.dependencies
        if not options.compile_only:
            try:
                link.link(sdk, options, objects, Path(scratch))
            except CompileError as error:
                raise CompileError(f"{error}{gaps.explain(str(error))}") from None
        return dependencies


def _chip_macros(arch: int, current: Pass) -> list[str]:
    target, kind = chips.ARCHITECTURES[arch], "CUBE" if current is Pass.CUBE else "VEC"
    cores = [f"__DAV_{target.core}_{kind}__", f"__DAV_{kind}__"] if target.split_cores else [f"__DAV_{target.core}__"]
    device = [*cores, f"__NPU_ARCH__={arch}", "__NPU_DEVICE__"]
    return [f"__CCE_AICORE__={target.generation}", *device * (current is not Pass.HOST)]


def _compile_for_gdb(flags: list[str], source: Path, code: Path) -> None:
    """A line that only calls an inlined function has no instruction of its own, so no breakpoint could stop there."""
    assembly = source.with_suffix(".s")
    gnu.run(*flags, "-gstatement-frontiers", "-S", source, "-o", assembly)
    assembly.write_bytes(re.sub(rb"(?m)^\t\.loc .*\n(?=\.LBB)", rb"\g<0>\tnop\n", assembly.read_bytes()))
    gnu.run(flags[0], "-c", assembly, "-o", code)


class _Unit:
    """One source file on its way to an object file."""

    def __init__(self, sdk: Sdk, options: Options, source: str, scratch: Path) -> None:
        gnu.check_source(source)
        scratch.mkdir()
        self.scratch = scratch
        self._sdk, self._options, self._source = sdk, options, source
        self._preprocessed: dict[Pass, Source] = {}
        self._supplies_tiling_readers = False
        self._warnings = ""
        self._plan = Plan()
        self._is_c = source.endswith(".c") and not (options.all_ascend_c or options.device_only)
        self._is_ascend_c = options.all_ascend_c or source.lower().endswith((".asc", ".cce"))
        self._colors = ["-fdiagnostics-color"] * (sys.stderr.isatty() and not os.environ.get("NO_COLOR"))

    @property
    def dependencies(self) -> list[Path]:
        words = re.findall(r"(?:\\.|[^\s\\])+", self._prerequisites())
        return [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")).absolute() for word in words]

    def compile(self, output: Path) -> None:
        try:
            if self._is_c:
                command = [*self._flags(Pass.HOST), *self._preprocessing(Pass.HOST), "-x", "c", self._source]
                _, warnings = preprocessor.run(command, path := self.scratch / "host.i")
                as_c = "-x", "cpp-output"  # to g++, even a .i file is C++
                sys.stderr.write(warnings + gnu.run(*self._flags(Pass.HOST), *as_c, "-c", path, "-o", output))
            elif self._options.all_for_ai_cpus or self._source.lower().endswith(".aicpu"):
                command = [*self._flags(Pass.HOST), *self._preprocessing(Pass.HOST)]
                library = cpu_library.build(self._sdk, command, self._source, self._options.cpu_libraries, self.scratch)
                cpu_library.embed(self._sdk, library, output)
            elif self._options.device_only:
                host = self._prepare_host()
                objects = {each.value: self._compile_device(each, host) for each in self._passes(host)}
                output.write_bytes(self._binary(objects, host))
            else:
                self._compile_ascend_c(output)
        except CompileError as error:
            raise CompileError(f"{error}{gaps.explain(str(error))}") from None
        if self._options.wants_dependencies:
            target = (self.scratch / "host.d").read_text(errors="surrogateescape").partition(": ")[0]
            path = Path(self._options.dependency_file or output.with_suffix(".d"))
            if not self._options.dependency_targets:
                target = str(output).replace(" ", "\\ ")
            path.write_text(f"{target}: {self._prerequisites()}\n", errors="surrogateescape")

    def _compile_ascend_c(self, output: Path) -> None:
        assembly, host = self.scratch / "host.s", self._prepare_host()
        with ThreadPoolExecutor() as threads:
            silenced = [f"-Wno-{name}" for name in _HOST_WARNINGS] if host.passes else []
            flags = [*self._flags(Pass.HOST), *silenced]
            warnings = threads.submit(gnu.run, *flags, "-S", self.scratch / "host.ii", "-o", assembly)
            compile_device = self._compile_device
            if frameworks.are_in(self._preprocess(Pass.HOST)) and not self._options.separate:
                warnings.result()
                compile_device = self._compile_device_without_frameworks
            pending = {each.value: threads.submit(compile_device, each, host) for each in self._passes(host)}
            objects = {kind: future.result() for kind, future in pending.items()}
            sys.stderr.write(warnings.result())
        if objects:
            text = assembly.read_text("latin-1")
            if self._options.separate:
                code = {kind: path.read_bytes() for kind, path in objects.items()}
                content = DeviceCode(self._options.arch, self._options.automatic_sync, host.variables, code).to_bytes()
                text = re.sub(r"\bfoothill_binary\b", separate.BINARY_SYMBOL, text)
                rows = ['.section .foothill.device, "e"', '.incbin "kernels"']
            else:
                content, rows = self._binary(objects, host), link.binary_rows("foothill_binary")
            (self.scratch / "kernels").write_bytes(content)
            assembly.write_text(text + link.lines([*rows, *link.note_rows(text)]), "latin-1")
        gnu.run(self._sdk.compiler, "-c", assembly, "-I", self.scratch, "-o", output)
        for launcher in host.launchers:
            launcher.write_header(Path(self._options.launch_headers or ""))

    def _passes(self, host: Rewritten) -> list[Pass]:
        """Each kind of core gets an image of its own, or the two would share the instances of templates."""
        serves_others = self._options.separate and self._is_ascend_c
        return [each for each in (Pass.CUBE, Pass.VECTOR) if each in host.passes or serves_others]

    def _binary(self, objects: dict[str, Path], host: Rewritten) -> bytes:
        images = {kind: link.link_image(self._sdk, [path], path.with_suffix(".so")) for kind, path in objects.items()}
        vector = [path for kind, path in objects.items() if kind == Pass.VECTOR.value]
        return link.kernel_binary(self._options.arch, self._options.automatic_sync, images, vector, host.variables)

    def _flags(self, current: Pass) -> list[str]:
        options = self._options
        standard = [] if self._is_c else ["-std=gnu++17"]
        base = [self._sdk.compiler, *self._colors, *standard, *_DISTINCT_CALLS]
        if current is Pass.HOST:
            return [*base, "-fPIC", *options.common, *options.host]
        return [*base, *_DEVICE_FLAGS, *["-fwhole-program"] * (not options.separate), *options.common, *options.device]

    def _preprocessing(self, current: Pass) -> list[str]:
        parts = "", "basic_api", "aclnnop", "../pkg_inc", "../pkg_inc/runtime"
        paths = [f"-isystem{self._sdk.includes / part}" for part in parts]
        return [*paths, "-MMD", f"-MF{self.scratch}/{current.value}.d", *self._options.dependency_targets]

    def _preprocess(self, current: Pass, for_intrinsics: Sequence[str] = ()) -> Source:
        """It comes before any rewriting, since macros and includes can hide kernels and launches."""
        if current in self._preprocessed:
            return self._preprocessed[current]
        path = self.scratch / f"{current.value}.ii"
        headers = ["prelude.h", "cpu_launch.h", *["print.h"] * (self._is_ascend_c or current is not Pass.HOST)]
        headers += ["tiling_data.h"] * self._supplies_tiling_readers
        macros = ["FOOTHILL_BISHENG", *_CPU_DEBUG_MACROS * self._options.cpu_debug, *self._options.unreserved]
        if self._options.simt:
            headers.append("simt/threads.h")
            macros.append("__NPU_COMPILER_INTERNAL_PURE_SIMT__")
        if current is not Pass.HOST or self._options.cpu_debug:
            macros += _chip_macros(self._options.arch, current)
        forced = [word for name in headers for word in ("-include", f"foothill/{name}")]
        forced += for_intrinsics
        command = [*self._flags(current), *self._preprocessing(current), *forced, *(f"-D{each}" for each in macros)]
        text, warnings = preprocessor.run([*command, "-ftrack-macro-expansion=0", "-x", "c++", self._source], path)
        source = Source(text)
        if source.find(*_TILING_READERS) and not self._supplies_tiling_readers:  # many projects bring their own
            self._supplies_tiling_readers = True
            return self._preprocess(current)
        if not for_intrinsics and (needed := intrinsics.options_for(source)):
            return self._preprocess(current, needed)
        if warnings not in self._warnings:  # the passes read much the same files
            self._warnings += warnings
            sys.stderr.write(warnings)
        return self._preprocessed.setdefault(current, source)

    def _prepare_host(self) -> Rewritten:
        options = self._options
        split = chips.ARCHITECTURES[options.arch].split_cores
        self._plan = Plan(
            inferred=self._inferred() if split and not options.simt else {},
            with_launchers=options.launch_headers is not None,
            workspace=options.workspace_parameter,
            separate=options.separate,
            cpu_debug=options.cpu_debug,
            split_cores=split,
            simt=options.simt,
            unreserved_bytes=sum(options.unreserved.values()),
        )
        return self._rewrite(Pass.HOST, [])

    def _inferred(self) -> dict[str, Cores]:
        host = self._preprocess(Pass.HOST)
        if cores := self._options.cores:
            return {kernel.name: cores for kernel in definitions.kernels(host)}
        if not all(task_types.marked(host, kernel) for kernel in definitions.kernels(host)):
            vector = self._preprocess(Pass.VECTOR)
            with contextlib.suppress(CompileError):  # a file may refuse to be compiled for cube cores
                return inference.infer(self._preprocess(Pass.CUBE), vector)
        return {}

    def _rewrite(self, current: Pass, names: list[str]) -> Rewritten:
        rewritten = rewrite(self._preprocess(current), current, self._plan, names)
        (self.scratch / f"{current.value}.ii").write_bytes(rewritten.text.encode(errors="surrogateescape"))
        return rewritten

    def _compile_device(self, current: Pass, host: Rewritten) -> Path:
        self._rewrite(current, host.visible_variables)
        source, code = (self.scratch / f"{current.value}{suffix}" for suffix in (".ii", ".device.o"))
        flags = self._flags(current)
        if [flag for flag in flags if flag.startswith("-O")][-1] == "-O0":
            _compile_for_gdb(flags, source, code)
        else:
            gnu.run(*flags, "-c", source, "-o", code)
        gnu.run("objcopy", "--remove-section=.init_array*", code)  # constructors would keep the host's code alive
        return code

    def _compile_device_without_frameworks(self, current: Pass, host: Rewritten) -> Path:
        """It needs the host's assembly."""
        whole = self._preprocess(current)
        try:
            self._preprocessed[current] = frameworks.left_out(whole, (self.scratch / "host.s").read_text("latin-1"))
            code = self._compile_device(current, host)
            link.link_image(self._sdk, [code], code.with_suffix(".trial"))
        except CompileError:
            self._preprocessed[current] = whole
            return self._compile_device(current, host)
        return code

    def _prerequisites(self) -> str:
        """Of all passes together, since a header may be included by just one of them."""
        rules = [path.read_text(errors="surrogateescape") for path in sorted(self.scratch.glob("*.d"))]
        return " ".join(rule.partition(": ")[2].replace("\\\n", " ").strip() for rule in rules)
