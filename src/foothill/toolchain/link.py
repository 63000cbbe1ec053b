"""Links objects into programs, libraries, images and kernel binaries."""

import re
import sys
from dataclasses import replace
from pathlib import Path

from foothill.engine.binary import KINDS, BadBinary, KernelBinary, read_file
from foothill.errors import UsageError
from foothill.sdk.tree import Sdk
from foothill.toolchain import footprint, gnu, image, separate, threads, variables
from foothill.toolchain.options import Options
from foothill.toolchain.separate import DeviceCode

_MAX_STATIC_BYTES = 1 << 31
WRAPPED = ("memcpy", "memmove", "memset", "__assert_fail")  # routed through sdk/image/support.cpp
HOOK_FLAGS = [  # the sanitizer is there only for its hooks; see sdk/image
    *("-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "--param=tsan-distinguish-volatile=1"),
    *(f"-fno-builtin-{name}" for name in WRAPPED),
]
NO_EXECUTABLE_STACK = '.section .note.GNU-stack, "", %progbits'


def link(sdk: Sdk, options: Options, objects: dict[str, Path], scratch: Path) -> None:
    output = Path(options.output or "a.out")
    files = [Path(objects.get(each, each)) for each in options.files]
    if options.device_only:
        link_kernels(files, output)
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
        images[kind] = link_image(sdk, [*objects, table.with_suffix(".o")], scratch / f"{kind}.so")
    (scratch / "kernels").write_bytes(kernel_binary(parts[0].arch, parts[0].automatic_sync, images, objects, names))
    symbol, assembly = separate.BINARY_SYMBOL, scratch / "kernels.s"
    rows = [f".globl {symbol}", f".hidden {symbol}", *binary_rows(symbol), NO_EXECUTABLE_STACK]
    assembly.write_text(lines(rows))
    gnu.run(sdk.compiler, "-c", assembly, "-I", scratch, "-o", assembly.with_suffix(".o"))
    return assembly.with_suffix(".o")


def link_image(sdk: Sdk, objects: list[Path], library: Path) -> Path:
    linker = ["--gc-sections", "--no-undefined", "--as-needed", *(f"--wrap={name}" for name in WRAPPED)]
    flags = ["-shared", "-nostartfiles", f"-Wl,{','.join(linker)}", "-T", str(sdk.image_script)]
    gnu.run(sdk.compiler, *flags, *objects, sdk.image_support, "-o", library)
    return library


def kernel_binary(
    arch: int, automatic_sync: bool, images: dict[str, Path], objects: list[Path], names: list[str]
) -> bytes:
    """The vector image was linked from `objects`."""
    kernels = image.kernels_of(images)
    if "vector" in images:
        sizes = footprint.static_ub(objects, images["vector"])
        threaded = footprint.reaching(objects, images["vector"], threads.THREAD_FUNCTION)
        kernels = tuple(
            replace(each, static_bytes=min(sizes.get(entry, 0), _MAX_STATIC_BYTES), has_threads=entry in threaded)
            for each in kernels
            for entry in each.entries[1:]
        )
    used = {kind for kernel in kernels for kind in kernel.compiled_kinds}
    content = {kind: path.read_bytes() for kind, path in images.items() if kind in used}
    return KernelBinary(arch, automatic_sync, kernels, content, variables=image.variables_of(images, names)).to_bytes()


def link_kernels(paths: list[Path], output: Path) -> None:
    parts: list[KernelBinary] = []
    for path in paths:
        try:
            part = KernelBinary.from_bytes(read_file(path))
        except BadBinary as error:
            raise UsageError(f"{path} is no kernel binary from `bisheng --aicore-only -c`: {error}") from None
        other = next((each for each in parts if _are_halves(each, part)), None)
        parts = [_joined(each, part) if each is other else each for each in parts] if other else [*parts, part]
    if not any(part.kernels for part in parts):
        raise UsageError("the binary would hold no kernel: the sources define no __global__ function")
    try:
        output.write_bytes(KernelBinary.linked(parts).to_bytes())
    except BadBinary as error:
        raise UsageError(f"cannot link {output}: {error}") from None


def _are_halves(one: KernelBinary, other: KernelBinary) -> bool:
    """Whether one source was compiled twice with -cce-enable-mix, once for each kind of core."""
    signatures = [{kernel.signature for kernel in part.kernels} for part in (one, other)]
    return (
        sorted([*one.images, *other.images]) == list(KINDS)
        and signatures[0] == signatures[1]
        and all(kernel.mixed for kernel in one.kernels + other.kernels)
    )


def _joined(one: KernelBinary, other: KernelBinary) -> KernelBinary:
    cube, vector = (one, other) if "cube" in one.images else (other, one)
    halves = {kernel.signature: kernel for kernel in vector.kernels}
    kernels = tuple(
        replace(
            kernel,
            vector_cores=half.vector_cores,
            entries=(kernel.entries[0], half.entries[1]),
            has_threads=half.has_threads,
            static_bytes=half.static_bytes,
        )
        for kernel in cube.kernels
        for half in [halves[kernel.signature]]
    )
    pairs = zip(cube.variables, vector.variables, strict=False)  # an image lists those that it never uses as empty
    shared = tuple(max(pair, key=lambda variable: variable.size) for pair in pairs)
    return replace(vector, kernels=kernels, images=cube.images | vector.images, variables=shared)


def binary_rows(symbol: str) -> list[str]:
    """Assembly for the binary in the file `kernels`."""
    return [".section .rodata", ".balign 16", f"{symbol}:", '.incbin "kernels"']


def note_rows(assembly: str) -> list[str]:
    """Assembly for the note that lists the `Symbol`s of the host's assembly."""
    symbols = re.findall(r"^(_ZN8foothillL?\d+symbol[I_]\S*):", assembly, re.MULTILINE)
    rows = ['.section .note.foothill, "a", %note', ".balign 4", f".long 9, {4 * len(symbols)}, 1"]
    return [*rows, '.asciz "FOOTHILL"', ".balign 4", *(f".long {symbol} - ." for symbol in symbols)]


def lines(rows: list[str]) -> str:
    return "".join(f"\t{row}\n" for row in rows)
