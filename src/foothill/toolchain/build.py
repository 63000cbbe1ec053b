"""Compiles and links as bisheng does."""

import contextlib
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from foothill import chips
from foothill.engine.binary import KINDS, BadBinary, KernelBinary, read_file
from foothill.errors import UsageError
from foothill.sdk.tree import Sdk
from foothill.toolchain import definitions, gaps, gnu, image, inference, separate, task_types, variables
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
_WRAPPED = ("memcpy", "memmove", "memset", "__assert_fail")
_CPU_DEBUG_MACROS = ["ASCENDC_CPU_DEBUG=1", "__CCE_KT_TEST__=1"]
_TILING_READERS = [f"GET_TILING_DATA{form}" for form in ("", "_WITH_STRUCT", "_MEMBER", "_PTR_WITH_STRUCT")]
_DEVICE_FLAGS = [
    *("-w", "-O2", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off"),
    *("-ffunction-sections", "-fdata-sections"),  # to drop the host's code
    *("-fno-threadsafe-statics", "-fno-gnu-unique", "-fstack-clash-protection", "-U_FORTIFY_SOURCE"),
    *("-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"),  # for its hooks; see sdk/image
    "--param=tsan-distinguish-volatile=1",
    *(f"-fno-builtin-{name}" for name in _WRAPPED),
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
            _link(sdk, options, objects, Path(scratch))
        return dependencies


def _link(sdk: Sdk, options: Options, objects: dict[str, Path], scratch: Path) -> None:
    output = Path(options.output or "a.out")
    files = [Path(objects.get(each, each)) for each in options.files]
    if options.device_only:
        _link_kernels(files, output)
    elif options.static_library:
        output.unlink(missing_ok=True)
        gnu.run("ar", "qcs", output.absolute(), *files)
    else:
        inputs = [str(objects.get(each, each)) for each in options.inputs]
        if parts := separate.gather(inputs):
            inputs.append(str(_link_device_code(sdk, parts, scratch)))
        libraries = [f"-L{sdk.libraries}", "-Xlinker", f"-rpath={sdk.libraries}", "-lascendcl", "-lruntime"]
        sys.stderr.write(gnu.run(sdk.compiler, *options.host, *inputs, *libraries, "-pthread", "-o", output))


def _link_device_code(sdk: Sdk, parts: list[DeviceCode], scratch: Path) -> Path:
    """Makes one kernel binary of all that -dc compiled, and returns an object file that holds it."""
    if len({(part.arch, part.automatic_sync) for part in parts}) > 1:
        raise UsageError("the objects were compiled for different chips or with different --cce-auto-sync")
    names = [name for part in parts for name in part.variables]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"two files define the device variable {twice[0]}")
    table = scratch / "variables.cpp"
    table.write_text(f'#include "foothill/prelude.h"\n{variables.table(names)}', errors="surrogateescape")
    gnu.run(sdk.compiler, "-std=gnu++17", "-fPIC", "-I", sdk.includes, "-c", table, "-o", table.with_suffix(".o"))
    images = {}
    for kind in KINDS:
        objects = [scratch / f"{kind}.{number}.o" for number in range(len(parts))]
        for part, path in zip(parts, objects, strict=True):
            path.write_bytes(part.objects[kind])
        images[kind] = _link_image(sdk, [*objects, table.with_suffix(".o")], scratch / f"{kind}.so")
    (scratch / "kernels").write_bytes(_binary(parts[0].arch, parts[0].automatic_sync, images, names))
    symbol, assembly = separate.BINARY_SYMBOL, scratch / "kernels.s"
    rows = [f".globl {symbol}", f".hidden {symbol}", *_binary_rows(symbol), '.section .note.GNU-stack, "", %progbits']
    assembly.write_text(_lines(rows))
    gnu.run(sdk.compiler, "-c", assembly, "-I", scratch, "-o", assembly.with_suffix(".o"))
    return assembly.with_suffix(".o")


def _link_image(sdk: Sdk, objects: list[Path], library: Path) -> Path:
    linker = ["--gc-sections", "--no-undefined", "--as-needed", *(f"--wrap={name}" for name in _WRAPPED)]
    flags = ["-shared", "-nostartfiles", f"-Wl,{','.join(linker)}", "-T", str(sdk.image_script)]
    gnu.run(sdk.compiler, *flags, *objects, sdk.image_support, "-o", library)
    return library


def _binary(arch: int, automatic_sync: bool, images: dict[str, Path], names: list[str]) -> bytes:
    kernels = image.kernels_of(images)
    used = {kind for kernel in kernels for kind in kernel.compiled_kinds}
    content = {kind: path.read_bytes() for kind, path in images.items() if kind in used}
    return KernelBinary(arch, automatic_sync, kernels, content, variables=image.variables_of(images, names)).to_bytes()


def _link_kernels(paths: list[Path], output: Path) -> None:
    parts = []
    for path in paths:
        try:
            parts.append(KernelBinary.from_bytes(read_file(path)))
        except BadBinary as error:
            raise UsageError(f"{path} is no kernel binary from `bisheng --aicore-only -c`: {error}") from None
    if not any(part.kernels for part in parts):
        raise UsageError(f"{output} would hold no kernel: the sources define no __global__ function")
    try:
        output.write_bytes(KernelBinary.linked(parts).to_bytes())
    except BadBinary as error:
        raise UsageError(f"cannot link {output}: {error}") from None


def _chip_macros(arch: int, current: Pass) -> list[str]:
    target, kind = chips.ARCHITECTURES[arch], "CUBE" if current is Pass.CUBE else "VEC"
    cores = [f"__DAV_{target.core}_{kind}__", f"__DAV_{kind}__"] if target.split_cores else [f"__DAV_{target.core}__"]
    device = [*cores, f"__NPU_ARCH__={arch}", "__NPU_DEVICE__"]
    return [f"__CCE_AICORE__={target.generation}", *device * (current is not Pass.HOST)]


def _binary_rows(symbol: str) -> list[str]:
    """Assembly for the binary in the file `kernels`."""
    return [".section .rodata", ".balign 16", f"{symbol}:", '.incbin "kernels"']


def _note_rows(assembly: str) -> list[str]:
    """Assembly for the note that lists the `Symbol`s of the host's assembly."""
    symbols = re.findall(r"^(_ZN8foothillL?\d+symbol[I_]\S*):", assembly, re.MULTILINE)
    rows = ['.section .note.foothill, "a", %note', ".balign 4", f".long 9, {4 * len(symbols)}, 1"]
    return [*rows, '.asciz "FOOTHILL"', ".balign 4", *(f".long {symbol} - ." for symbol in symbols)]


def _lines(rows: list[str]) -> str:
    return "".join(f"\t{row}\n" for row in rows)


class _Unit:
    """One source file on its way to an object file."""

    def __init__(self, sdk: Sdk, options: Options, source: str, scratch: Path) -> None:
        if not Path(source).is_file():
            raise UsageError(f"{source}: no such file")
        scratch.mkdir()
        self.scratch = scratch
        self._sdk, self._options, self._source = sdk, options, source
        self._preprocessed: dict[Pass, Source] = {}
        self._supplies_tiling_readers = False
        self._plan = Plan()
        self._is_c = source.endswith(".c") and not (options.all_ascend_c or options.device_only)
        self._is_ascend_c = options.all_ascend_c or source.endswith((".asc", ".cce"))
        self._colors = ["-fdiagnostics-color"] * (sys.stderr.isatty() and not os.environ.get("NO_COLOR"))

    @property
    def dependencies(self) -> list[Path]:
        words = re.findall(r"(?:\\.|[^\s\\])+", self._prerequisites())
        return [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")).absolute() for word in words]

    def compile(self, output: Path) -> None:
        try:
            if self._is_c:
                command = [*self._flags(Pass.HOST), *self._preprocessing(Pass.HOST), "-x", "c", self._source]
                sys.stderr.write(gnu.run(*command, "-c", "-o", output))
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
            pending = {each.value: threads.submit(self._compile_device, each, host) for each in self._passes(host)}
            silenced = [f"-Wno-{name}" for name in _HOST_WARNINGS] if host.passes else []
            flags = [*self._flags(Pass.HOST), *silenced]
            warnings = threads.submit(gnu.run, *flags, "-S", self.scratch / "host.ii", "-o", assembly)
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
                content, rows = self._binary(objects, host), _binary_rows("foothill_binary")
            (self.scratch / "kernels").write_bytes(content)
            assembly.write_text(text + _lines([*rows, *_note_rows(text)]), "latin-1")
        gnu.run(self._sdk.compiler, "-c", assembly, "-I", self.scratch, "-o", output)
        for launcher in host.launchers:
            launcher.write_header(Path(self._options.launch_headers or ""))

    def _passes(self, host: Rewritten) -> list[Pass]:
        """Each kind of core gets an image of its own, or the two would share the instances of templates."""
        serves_others = self._options.separate and self._is_ascend_c
        return [each for each in (Pass.CUBE, Pass.VECTOR) if each in host.passes or serves_others]

    def _binary(self, objects: dict[str, Path], host: Rewritten) -> bytes:
        images = {kind: _link_image(self._sdk, [path], path.with_suffix(".so")) for kind, path in objects.items()}
        return _binary(self._options.arch, self._options.automatic_sync, images, host.variables)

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

    def _preprocess(self, current: Pass) -> Source:
        """It comes before any rewriting, since macros and includes can hide kernels and launches."""
        if current in self._preprocessed:
            return self._preprocessed[current]
        path = self.scratch / f"{current.value}.ii"
        headers = ["prelude.h", *["print.h"] * (self._is_ascend_c or current is not Pass.HOST)]
        headers += ["tiling_data.h"] * self._supplies_tiling_readers
        macros = ["FOOTHILL_BISHENG", *_CPU_DEBUG_MACROS * self._options.cpu_debug]
        if current is not Pass.HOST or self._options.cpu_debug:
            macros += _chip_macros(self._options.arch, current)
        forced = [word for name in headers for word in ("-include", f"foothill/{name}")]
        command = [*self._flags(current), *self._preprocessing(current), *forced, *(f"-D{each}" for each in macros)]
        warnings = gnu.run(*command, "-ftrack-macro-expansion=0", "-E", "-x", "c++", self._source, "-o", path)
        source = Source(path.read_bytes().decode(errors="surrogateescape"))
        if source.find(*_TILING_READERS) and not self._supplies_tiling_readers:  # many projects bring their own
            self._supplies_tiling_readers = True
            return self._preprocess(current)
        sys.stderr.write(warnings)
        return self._preprocessed.setdefault(current, source)

    def _prepare_host(self) -> Rewritten:
        options = self._options
        split = chips.ARCHITECTURES[options.arch].split_cores
        inferred = self._inferred() if split else {}
        self._plan = Plan(inferred, options.launch_headers is not None, options.separate, options.cpu_debug, split)
        return self._rewrite(Pass.HOST, [])

    def _inferred(self) -> dict[str, Cores]:
        host = self._preprocess(Pass.HOST)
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
        gnu.run(*self._flags(current), "-c", source, "-o", code)
        gnu.run("objcopy", "--remove-section=.init_array*", code)  # constructors would keep the host's code alive
        return code

    def _prerequisites(self) -> str:
        """Of all passes together, since a header may be included by just one of them."""
        rules = [path.read_text(errors="surrogateescape") for path in sorted(self.scratch.glob("*.d"))]
        return " ".join(rule.partition(": ")[2].replace("\\\n", " ").strip() for rule in rules)
