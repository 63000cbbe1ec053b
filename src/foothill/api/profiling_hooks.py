"""What frameworks call of the profiler while it is off, which in Foothill it always is."""

import time
import zlib
from typing import Annotated

from foothill.abi.ctype import U32, U64, Address, Const, Size
from foothill.abi.header import Header
from foothill.runtime.thread import Thread

header = Header(
    "profiling/aprof_pub.h", includes=["<stddef.h>", "<stdint.h>"], libraries=["profapi"], status_type="int32_t"
)
Command = Annotated[int, header.callback("ProfCommandHandle", "int32_t", "uint32_t type, void* data, uint32_t len")]


@header.function("MsprofRegisterCallback")
def register_callback(thread: Thread, module_id: U32, handle: Command) -> None:
    """It would be called when profiling starts or stops."""


@header.function("MsprofSysCycleTime")
def cycle_time(thread: Thread) -> U64:
    return time.monotonic_ns()


@header.function("MsprofGetHashId")
def hash_id(thread: Thread, hash_info: Const[Address], length: Size) -> U64:
    return zlib.crc32(thread.process.host.read(hash_info, length))


header.not_built("MsprofReportApi MsprofReportCompactInfo MsprofReportAdditionalInfo")
