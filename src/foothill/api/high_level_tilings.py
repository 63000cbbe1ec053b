"""The host's side of Ascend C's high-level functions: tilings, and the sizes of temporary buffers."""

from dataclasses import replace

from foothill.abi.ctype import U32, Address, Const
from foothill.abi.header import Header
from foothill.api.headers import TILING_LIBRARIES
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.runtime.thread import Thread

header = Header("foothill/tiling_call.h", includes=["acl/acl_base.h"], libraries=TILING_LIBRARIES)


@header.function("foothillCallTiling")
def call_tiling(thread: Thread, name: str, layout: str, values: Const[Address], count: U32) -> None:
    """foothill/abi/routine.h describes the arguments."""
    from foothill.engine.routines import arguments, declarations

    memory = thread.process.host
    try:
        call = arguments.layout_of(declarations.host, layout)
        given = arguments.values_at(memory, values, count)
        arguments.store(call, given, memory, call.routine.function(**arguments.decode(call, given, memory)))
    except AclError as error:
        here = Label.at(replace(thread.site, callee=name), "leaves its results as they were")
        thread.process.report(Finding(error.rule or rules.API_ERROR, f"{name}: {error.message}", here, help=error.help))
        raise AclError(error.status, error.message, rule=None) from None
