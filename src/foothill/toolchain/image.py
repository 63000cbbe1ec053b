"""Reads the list of kernels out of a linked image. foothill/abi.h defines these structures."""

import ctypes
import re
from pathlib import Path

from foothill.engine.binary import Kernel


class _Kernel(ctypes.Structure):
    _fields_ = (
        ("signature", ctypes.c_char_p),
        ("entry", ctypes.c_void_p),
        ("cube_cores", ctypes.c_uint32),
        ("vector_cores", ctypes.c_uint32),
        ("parameter_count", ctypes.c_uint32),
        ("parameters", ctypes.POINTER(ctypes.c_uint32 * 2)),
    )


class _Image(ctypes.Structure):
    _fields_ = (("engine_size", ctypes.c_uint64), ("begin", ctypes.c_size_t), ("end", ctypes.c_size_t))


def kernels_of(path: Path) -> list[Kernel]:
    """Loading an image runs none of its code, since it has no constructors."""
    image = _Image.in_dll(ctypes.CDLL(str(path)), "foothill_image")
    kernels = []
    for slot in range(image.begin, image.end, ctypes.sizeof(ctypes.c_void_p)):
        entry = ctypes.POINTER(_Kernel).from_address(slot).contents
        signature = entry.signature.decode()
        name = re.sub(r"^.*\bkernel\)?(\(.*?\))? = &?|\]$", "", signature)
        parameters = tuple((offset, size) for offset, size in entry.parameters[: entry.parameter_count])
        kernels.append(Kernel(name, signature, entry.cube_cores, entry.vector_cores, parameters))
    return kernels
