"""`foothill inspect`."""

import argparse
from pathlib import Path

from foothill.engine.binary import BadBinary, Kernel, KernelBinary, embedded_in, read_file
from foothill.errors import UsageError


def main(arguments: argparse.Namespace) -> int:
    try:
        data = read_file(Path(arguments.file))
        binaries = embedded_in(data) or [KernelBinary.from_bytes(data)]
    except BadBinary as error:
        raise UsageError(f"{arguments.file} is no kernel binary that Foothill can use: {error}") from None
    for binary in binaries:
        sync = "on" if binary.automatic_sync else "off"
        print(f"{arguments.file}: dav-{binary.arch}, built on {binary.machine}, automatic synchronization {sync}")
        for kernel in sorted(binary.kernels, key=lambda kernel: kernel.name):
            print(
                f"  {_printable(kernel.name)}", *(f"    {key:<14} {value}" for key, value in _facts(kernel)), sep="\n"
            )
        for variable in binary.variables:
            print(f"  {_printable(variable.name)}", f"    {'variable':<14} {variable.size} bytes", sep="\n")
    return 0


def _cores(kernel: Kernel) -> str:
    return f"mix {kernel.cube_cores}:{kernel.vector_cores}" if kernel.mixed else " and ".join(kernel.kinds)


def _facts(kernel: Kernel) -> list[tuple[str, str]]:
    cores = _cores(kernel) + "".join(f"; {_cores(kernel.for_key(key))} for key {key}" for key, *_ in kernel.keyed_cores)
    parameters = ", ".join(f"{offset}..{offset + size}" for offset, size in kernel.parameters)
    facts = [
        ("cores", cores),
        ("parameters", f"bytes {parameters}" if parameters else "none"),
        ("tiling keys", ", ".join(map(str, kernel.tiling_keys))),
        ("SIMT threads", f"at most {kernel.max_threads}" if kernel.max_threads else ""),
        ("static UB", f"{kernel.static_bytes} bytes" if kernel.static_bytes else ""),
        ("schedule mode", str(kernel.schedule_mode or "")),
    ]
    return [(key, value) for key, value in facts if value]


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)
