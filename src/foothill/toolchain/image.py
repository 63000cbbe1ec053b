"""Reads the list of kernels out of a linked image. foothill/abi.h and prelude.h define these structures."""

import ctypes
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from foothill.engine.binary import KINDS, Kernel, Variable
from foothill.errors import UsageError
from foothill.toolchain.task_types import Cores


class _Initial(ctypes.Structure):
    _fields_ = (("value", ctypes.c_void_p), ("size", ctypes.c_uint64))


class _Kernel(ctypes.Structure):
    _fields_ = (
        ("signature", ctypes.c_char_p),
        ("entry", ctypes.c_void_p),
        ("cube_cores", ctypes.c_uint32),
        ("vector_cores", ctypes.c_uint32),
        ("parameter_count", ctypes.c_uint32),
        ("parameters", ctypes.POINTER(ctypes.c_uint32 * 2)),
        ("cores", ctypes.c_uint32),
        ("schedule_mode", ctypes.c_uint32),
        ("tiling_key_count", ctypes.c_uint32),
        ("max_threads", ctypes.c_uint16),
        ("unreserved_bytes", ctypes.c_uint16),
        ("tiling_keys", ctypes.POINTER(ctypes.c_uint64 * 2)),
        ("initials", ctypes.POINTER(ctypes.POINTER(_Initial))),
    )


class _Image(ctypes.Structure):
    _fields_ = (("engine_size", ctypes.c_uint64), ("begin", ctypes.c_size_t), ("end", ctypes.c_size_t))


def kernels_of(images: Mapping[str, Path]) -> tuple[Kernel, ...]:
    """The kernels of one source file or device link, from its image for each kind of core."""
    kernels: dict[str, Kernel] = {}
    entries: dict[tuple[str, str], int] = {}
    for kind, path in images.items():
        for kernel, entry in _enrolled(path):
            if (kernel.signature, kind) in entries:
                raise UsageError(f"two files define the kernel {kernel.name}")
            kernels[kernel.signature], entries[kernel.signature, kind] = kernel, entry
    return tuple(
        replace(kernel, entries=tuple(entries.get((signature, kind), 0) for kind in KINDS))
        for signature, kernel in kernels.items()
    )


def variables_of(images: Mapping[str, Path], names: Sequence[str]) -> tuple[Variable, ...]:
    """One that no image holds keeps its place, with a size of 0."""
    variables = [Variable(name, 0, "") for name in names]
    for path in images.values():
        image = _Image.in_dll(ctypes.CDLL(str(path)), "foothill_image")
        if image.begin < image.end:
            initials = ctypes.POINTER(_Kernel).from_address(image.begin).contents.initials
            for slot, initial in enumerate(initials[: len(names)]):
                if initial:
                    value = ctypes.string_at(initial.contents.value, initial.contents.size)
                    variables[slot] = Variable(names[slot], len(value), value.rstrip(b"\0").hex())
    return tuple(variables)


def _enrolled(path: Path) -> list[tuple[Kernel, int]]:
    """Loading an image runs none of its code, since it has no constructors."""
    library = ctypes.CDLL(str(path))
    image = _Image.in_dll(library, "foothill_image")
    base = ctypes.c_size_t.from_address(library._handle).value  # the handle is a link_map, which starts with it
    kernels = []
    for slot in range(image.begin, image.end, ctypes.sizeof(ctypes.c_void_p)):
        entry = ctypes.POINTER(_Kernel).from_address(slot).contents
        signature = entry.signature.decode()
        name = re.sub(r"^.*\bkernel\)?(\(.*?\))? = &?|\]$", "", signature)
        parameters = tuple((offset, size) for offset, size in entry.parameters[: entry.parameter_count])
        cores = Cores.unpacked(entry.cores)
        keys = {key: Cores.unpacked(packed) for key, packed in entry.tiling_keys[: entry.tiling_key_count]}
        kernel = Kernel(
            name,
            signature,
            cores.cube,
            cores.vector,
            parameters,
            mixed=cores.mixed,
            schedule_mode=entry.schedule_mode,
            tiling_keys=tuple(keys),
            keyed_cores=tuple((key, *each) for key, each in keys.items() if each != cores),
            max_threads=entry.max_threads,
            unreserved_bytes=entry.unreserved_bytes,
        )
        kernels.append((kernel, entry.entry - base))
    return kernels
