"""What a launch of SIMT threads may ask for."""

import math

from foothill.engine.binary import Kernel
from foothill.errors import AclError
from foothill.runtime.launch import Shape
from foothill.status import Status

MAX_THREADS = 2048
_UB_BYTES = (256 - 32) << 10  # threads need the rest as their data cache
_RESERVED_BYTES = 8 << 10  # by the compiler, which counts them as static


def dynamic_room(kernel: Kernel) -> int:
    """The bytes of UB that a launch may add to the static ones."""
    if not kernel.has_threads:
        return 0
    if (room := _UB_BYTES - _RESERVED_BYTES + kernel.unreserved_bytes - kernel.static_bytes) < 0:
        message = f"the arrays of {kernel.name} take {kernel.static_bytes} bytes of UB, which is {-room} too many"
        raise AclError(Status.RT_PARAM_INVALID, message)
    return room


def check(kernel: Kernel, shape: Shape) -> None:
    """The statuses for a wrong number of threads are guesses."""
    if bool(shape.block) != bool(kernel.max_threads):
        form = "grid, block" if kernel.max_threads else "numBlocks"
        message = f"{kernel.name} was compiled {'with' if kernel.max_threads else 'without'} --enable-simt"
        help = f"launch it as {kernel.name}<<<{form}, dynUbufSize, stream>>>(...)"
        raise AclError(Status.RT_PARAM_INVALID, f"{message}, and this is the other kind of launch", help=help)
    count, most = math.prod(shape.block), min(kernel.max_threads, MAX_THREADS)
    if kernel.max_threads and not 1 <= count <= most:
        help = f"mark it __launch_bounds__({count})" * (most < count <= MAX_THREADS)
        message = f"a block has {count} threads, and {kernel.name} takes 1 to {most}"
        raise AclError(Status.RT_PARAM_INVALID, message, help=help)
    if shape.dynamic_bytes >> 32:
        raise AclError(Status.RT_PARAM_INVALID, f"the size of the dynamic UB is {shape.dynamic_bytes}, beyond 32 bits")
    if kernel.has_threads and shape.dynamic_bytes > dynamic_room(kernel):
        message = f"the launch asks for {shape.dynamic_bytes} bytes of dynamic UB"
        left = f"the {kernel.static_bytes} static ones of {kernel.name} leave {dynamic_room(kernel)}"
        raise AclError(Status.RT_PARAM_INVALID, f"{message}, and {left}")
