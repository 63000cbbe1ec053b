"""The host's side of Ascend C's high-level functions: tilings, and the sizes of temporary buffers."""

from foothill.abi.ctype import U32, Address, Const
from foothill.abi.header import Header
from foothill.api.headers import TILING_LIBRARIES
from foothill.api.tiling_refusals import reported_as
from foothill.runtime.thread import Thread

header = Header("foothill/tiling_call.h", includes=["acl/acl_base.h"], libraries=TILING_LIBRARIES)


@header.function("foothillCallTiling")
def call_tiling(thread: Thread, name: str, layout: str, values: Const[Address], count: U32) -> None:
    """foothill/abi/routine.h describes the arguments."""
    from foothill.engine.routines import arguments, declarations

    memory = thread.process.host
    with reported_as(thread, name, "leaves its results as they were"):
        call = arguments.layout_of(declarations.host, layout)
        given = arguments.values_at(memory, values, count)
        arguments.store(call, given, memory, call.routine.function(**arguments.decode(call, given, memory)))
