"""Compiles and links as bisheng does."""

import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from foothill.engine.binary import BadBinary, KernelBinary, read_file
from foothill.errors import UsageError
from foothill.sdk.tree import Sdk
from foothill.toolchain import gaps, gnu, image
from foothill.toolchain.gnu import CompileError
from foothill.toolchain.options import KERNEL_ARCH, Options
from foothill.toolchain.rewrite import Pass, Rewritten, rewrite

# Findings need each call to keep an address, a frame and a line of its own.
_DISTINCT_CALLS = [
    "-gdwarf-4",
    "-fno-optimize-sibling-calls",
    "-fno-crossjumping",
    "-fno-tree-tail-merge",
    "-fno-ipa-icf",
]
# What the host's pass would wrongly say, now that the kernels' bodies are gone from it.
_HOST_WARNINGS = ["unused-function", "unused-variable", "unused-const-variable", "format", "unknown-pragmas"]
_WRAPPED = ("memcpy", "memmove", "memset", "__assert_fail")
_DEVICE_MACROS = {Pass.CUBE: ["__DAV_C220_CUBE__", "__DAV_CUBE__"], Pass.VECTOR: ["__DAV_C220_VEC__", "__DAV_VEC__"]}
_DEVICE_FLAGS = [
    *("-w", "-O2", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off"),
    *("-fwhole-program", "-ffunction-sections", "-fdata-sections"),  # to drop the host's code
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
            objects[source] = unit.scratch / "unit.o"
            if options.compile_only:
                objects[source] = Path(options.output or Path(source).with_suffix(".o").name)
            unit.compile(objects[source])
            dependencies += unit.dependencies
        if options.device_only and not options.compile_only:
            _link_kernels([Path(objects.get(each, each)) for each in options.files], Path(options.output or "a.out"))
        elif not options.compile_only:
            inputs = [objects.get(each, each) for each in options.inputs]
            libraries = [f"-L{sdk.libraries}", "-Xlinker", f"-rpath={sdk.libraries}", "-lascendcl", "-lruntime"]
            output = options.output or "a.out"
            sys.stderr.write(gnu.run(sdk.compiler, *options.host, *inputs, *libraries, "-pthread", "-o", output))
        return dependencies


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


def _embedding(assembly: str) -> str:
    """What the host's assembly lacks: the binary in the file `kernels`, and the note that lists its `Symbol`s."""
    symbols = re.findall(r"^(_ZN8foothillL?\d+symbol[I_]\S*):", assembly, re.MULTILINE)
    rows = [".section .rodata", ".balign 16", "foothill_binary:", '.incbin "kernels"']
    rows += ['.section .note.foothill, "a", %note', ".balign 4", f".long 9, {4 * len(symbols)}, 1"]
    rows += ['.asciz "FOOTHILL"', ".balign 4", *(f".long {symbol} - ." for symbol in symbols)]
    return "".join(f"\t{row}\n" for row in rows)


class _Unit:
    """One source file on its way to an object file."""

    def __init__(self, sdk: Sdk, options: Options, source: str, scratch: Path) -> None:
        if not Path(source).is_file():
            raise UsageError(f"{source}: no such file")
        scratch.mkdir()
        self.scratch = scratch
        self._sdk, self._options, self._source = sdk, options, source
        self._variables: list[str] = []  # as the host's pass found them
        self._is_c = source.endswith(".c") and not (options.all_ascend_c or options.device_only)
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
                passes = sorted(self._prepare(Pass.HOST).passes, key=lambda each: each.value)
                output.write_bytes(self._binary({each.value: self._build_image(each) for each in passes}))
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
        assembly = self.scratch / "host.s"
        rewritten = self._prepare(Pass.HOST)
        passes = sorted(rewritten.passes, key=lambda each: each.value)
        with ThreadPoolExecutor() as threads:
            pending = [threads.submit(self._build_image, each) for each in passes]
            silenced = [f"-Wno-{name}" for name in _HOST_WARNINGS] if passes else []
            flags = [*self._flags(Pass.HOST), *silenced]
            host = threads.submit(gnu.run, *flags, "-S", self.scratch / "host.ii", "-o", assembly)
            images = {each.value: future.result() for each, future in zip(passes, pending, strict=True)}
            sys.stderr.write(host.result())
        if images:
            (self.scratch / "kernels").write_bytes(self._binary(images))
            text = assembly.read_text("latin-1")
            assembly.write_text(text + _embedding(text), "latin-1")
        gnu.run(self._sdk.compiler, "-c", assembly, "-I", self.scratch, "-o", output)
        for launcher in rewritten.launchers:
            launcher.write_header(Path(self._options.launch_headers or ""))

    def _binary(self, images: dict[str, Path]) -> bytes:
        content = {kind: path.read_bytes() for kind, path in images.items()}
        kernels, variables = image.kernels_of(images), image.variables_of(images, self._variables)
        return KernelBinary(KERNEL_ARCH, self._options.automatic_sync, kernels, content, variables=variables).to_bytes()

    def _flags(self, current: Pass) -> list[str]:
        options = self._options
        standard = [] if self._is_c else ["-std=gnu++17"]
        base = [self._sdk.compiler, *self._colors, *standard, *_DISTINCT_CALLS]
        if current is Pass.HOST:
            return [*base, "-fPIC", *options.common, *options.host]
        return [*base, *_DEVICE_FLAGS, *options.common, *options.device]

    def _preprocessing(self, current: Pass) -> list[str]:
        paths = [f"-isystem{self._sdk.includes / part}" for part in ("", "aclnnop", "../pkg_inc", "../pkg_inc/runtime")]
        return [*paths, "-MMD", f"-MF{self.scratch}/{current.value}.d", *self._options.dependency_targets]

    def _prepare(self, current: Pass) -> Rewritten:
        """Preprocesses first, since macros and includes can hide kernels and launches, and then rewrites."""
        path = self.scratch / f"{current.value}.ii"
        forced = ["-include", "foothill/prelude.h"]
        if self._options.all_ascend_c or self._source.endswith((".asc", ".cce")) or current is not Pass.HOST:
            forced += ["-include", "foothill/print.h"]
        macros = _DEVICE_MACROS.get(current, [])
        if macros:
            macros = [*macros, f"__NPU_ARCH__={KERNEL_ARCH}", "__CCE_AICORE__=220", "__NPU_DEVICE__"]
            macros += [f"FOOTHILL_VARIABLE_COUNT={len(self._variables)}"] if self._variables else []
        command = [*self._flags(current), *self._preprocessing(current), *forced, *(f"-D{each}" for each in macros)]
        warnings = gnu.run(*command, "-ftrack-macro-expansion=0", "-E", "-x", "c++", self._source, "-o", path)
        sys.stderr.write(warnings)
        with_launchers = current is Pass.HOST and self._options.launch_headers is not None
        rewritten = rewrite(
            path.read_bytes().decode(errors="surrogateescape"),
            current,
            with_launchers=with_launchers,
            names=self._variables,
        )
        path.write_bytes(rewritten.text.encode(errors="surrogateescape"))
        self._variables = rewritten.variables
        return rewritten

    def _build_image(self, current: Pass) -> Path:
        """Each kind of core gets an image of its own, or the two would share the instances of templates."""
        self._prepare(current)
        source, code, library = (self.scratch / f"{current.value}{suffix}" for suffix in (".ii", ".o", ".so"))
        gnu.run(*self._flags(current), "-c", source, "-o", code)
        gnu.run("objcopy", "--remove-section=.init_array*", code)  # constructors would keep the host's code alive
        linker = ["--gc-sections", "--no-undefined", "--as-needed", *(f"--wrap={name}" for name in _WRAPPED)]
        flags = ["-shared", "-nostartfiles", f"-Wl,{','.join(linker)}", "-T", str(self._sdk.image_script)]
        gnu.run(self._sdk.compiler, *flags, code, self._sdk.image_support, "-o", library)
        return library

    def _prerequisites(self) -> str:
        """Of all passes together, since a header may be included by just one of them."""
        rules = [path.read_text(errors="surrogateescape") for path in sorted(self.scratch.glob("*.d"))]
        return " ".join(rule.partition(": ")[2].replace("\\\n", " ").strip() for rule in rules)
