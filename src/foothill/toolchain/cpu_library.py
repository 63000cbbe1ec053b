"""Compiles a source for the AI CPUs: into a shared library, and that into an object file of the host."""

import sys
from pathlib import Path

from foothill.engine import cpu_binary
from foothill.sdk.tree import Sdk
from foothill.toolchain import cpu_kernels, gnu, link, preprocessor
from foothill.toolchain.tokens import Source

_FLAGS = [
    *("-fvisibility=default", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE", "-fasynchronous-unwind-tables"),
    *link.HOOK_FLAGS,
]


def build(sdk: Sdk, command: list[str], source: str, libraries: list[str], scratch: Path) -> Path:
    """`command` is the compiler with the options for the host, and `libraries` are the linker's."""
    text, code, library = (scratch / f"cpu{suffix}" for suffix in (".ii", ".o", ".so"))
    compiler = [command[0], "-O2", *command[1:], *_FLAGS]
    headers = [f"-isystem{sdk.includes}/aicpu_api", "-include", "foothill/cpu_kernel.h", "-DFOOTHILL_BISHENG"]
    preprocessed, warnings = preprocessor.run([*compiler, *headers, "-x", "c++", source], text)
    sys.stderr.write(warnings)
    rewritten = cpu_kernels.rewrite_definitions(Source(preprocessed))
    text.write_bytes(rewritten.encode(errors="surrogateescape"))
    sys.stderr.write(gnu.run(*compiler, "-Wno-tsan", "-c", text, "-o", code))
    linker = ["--no-undefined", "-Bsymbolic", *(f"--wrap={name}" for name in link.WRAPPED)]
    inputs = [str(code), str(sdk.cpu_support), *libraries, "-pthread", "-ldl"]
    gnu.run(sdk.compiler, "-shared", f"-Wl,{','.join(linker)}", *inputs, "-o", library)
    return library


def embed(sdk: Sdk, library: Path, output: Path) -> None:
    bindings = _kernels_of(library)
    names = gnu.run("c++filt", "--no-params", *bindings).splitlines() if bindings else []
    data, offsets = cpu_binary.packed(library.read_bytes(), dict(zip(bindings, names, strict=True)))
    (library.parent / "kernels").write_bytes(data)
    rows = link.binary_rows(".Lkernels")
    for symbol, offset in offsets.items():
        rows += [f".{bindings[symbol]} {symbol}", f".type {symbol}, %function", f"{symbol} = .Lkernels + {offset}"]
    assembly = library.with_suffix(".s")
    assembly.write_text(link.lines([*rows, link.NO_EXECUTABLE_STACK]))
    gnu.run(sdk.compiler, "-c", assembly, "-I", library.parent, "-o", output)


def _kernels_of(library: Path) -> dict[str, str]:
    """Each symbol, and the directive that defines it on the host. Several files may hold an instance of a template."""
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    with library.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        assert isinstance(table, SymbolTableSection)
        return {
            each.name: "weak" if each["st_info"]["bind"] == "STB_WEAK" else "globl"
            for each in table.iter_symbols()
            if each["st_other"]["visibility"] == f"STV_{cpu_kernels.VISIBILITY.upper()}"
            and each["st_info"]["type"] == "STT_FUNC"
            and not each.name.startswith(("_ZZ", "_ZN8foothill"))  # what inherits a kernel's visibility
        }
