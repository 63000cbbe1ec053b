"""The Linux calls that Python's standard library lacks."""

import contextlib
import ctypes
import mmap
import os
import struct
import sys
from pathlib import Path

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_void_p
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64]
_libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
for _call in _libc.process_vm_readv, _libc.process_vm_writev:
    _call.restype = ctypes.c_ssize_t
    _call.argtypes = [ctypes.c_int, ctypes.c_void_p, ctypes.c_ulong, ctypes.c_void_p, ctypes.c_ulong, ctypes.c_ulong]

_MAP_FIXED = 0x10
_MAP_NORESERVE = 0x4000
_MAP_FIXED_NOREPLACE = 0x100000
_MFD_CLOEXEC = 1
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_IO_VECTOR = struct.Struct("2N")


def _last_error() -> OSError:
    code = ctypes.get_errno()
    return OSError(code, os.strerror(code))


def memory_file(name: str) -> int:
    """Python has `os.memfd_create` only if it was built against a recent C library, which conda's is not."""
    fd: int = _libc.memfd_create(name.encode(), _MFD_CLOEXEC)
    if fd < 0:
        raise _last_error()
    return fd


def map_shared(address: int, size: int, fd: int) -> None:
    """Maps the start of a file at exactly `address`, which must be free."""
    _map(address, size, fd, 0, _MAP_FIXED_NOREPLACE)


def remap_shared(address: int, size: int, fd: int, offset: int) -> None:
    """Replaces what is mapped at `address` with a part of a file."""
    _map(address, size, fd, offset, _MAP_FIXED)


def _map(address: int, size: int, fd: int, offset: int, placement: int) -> None:
    flags = mmap.MAP_SHARED | _MAP_NORESERVE | placement
    if _libc.mmap(address, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, fd, offset) != address:
        raise _last_error()
    _libc.madvise(address, size, mmap.MADV_DONTDUMP)


def discard_pages(address: int, size: int) -> None:
    """Returns shared pages to the system. They read as zeros afterwards."""
    if _libc.madvise(address, size, mmap.MADV_REMOVE):
        raise _last_error()


def copy_with_process(pid: int, local: int, remote: int, size: int, *, to_remote: bool) -> int:
    """Copies between this process and another. Returns the number of bytes, which may fall short."""
    call = _libc.process_vm_writev if to_remote else _libc.process_vm_readv
    done: int = call(pid, _IO_VECTOR.pack(local, size), 1, _IO_VECTOR.pack(remote % (1 << 64), size), 1, 0)
    if done < 0:
        raise _last_error()
    return done


def view(address: int, size: int) -> memoryview:
    """The bytes at an address of this process, without a copy."""
    return _ADDRESS_SPACE[address - 1 : address - 1 + size]


# A buffer cannot start at NULL, so the view of everything starts at address 1.
_ADDRESS_SPACE = memoryview((ctypes.c_char * (1 << 56)).from_address(1)).cast("B")


def die_with_parent(signal_number: int) -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal_number))


def adopt_orphans() -> None:
    """Makes this process the parent of every descendant that loses its own."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def lineage(pid: int) -> list[int]:
    """A process, its parent, and so on, as far as they can be seen."""
    pids = []
    with contextlib.suppress(OSError):
        while pid:
            pids.append(pid)
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return pids


def interpreter() -> str:
    """One path for this Python, under whichever of its names it was started. It stays inside a virtual environment."""
    versioned = Path(sys.executable).with_name("python{}.{}".format(*sys.version_info))
    return str(versioned) if versioned.exists() and versioned.samefile(sys.executable) else sys.executable


def python_command(module: str) -> list[str]:
    """The command that runs `main()` of one of our modules, whatever PYTHONPATH and the directory hold."""
    home = str(Path(__file__).resolve().parent.parent)
    code = f"import sys; sys.path.insert(0, {home!r}); from {module} import main; sys.exit(main())"
    return [interpreter(), "-E", "-P", "-c", code]
