"""aclrtc, which compiles a program's text into a kernel binary. toolchain/run_time.py does the work."""

import re
from typing import Annotated

from foothill.abi.ctype import Char, CType, Out, PointerType, Size, StringType
from foothill.abi.header import Header
from foothill.engine.compilation import Compiled, Request, compiled
from foothill.errors import AclError
from foothill.findings import rules
from foothill.runtime.environment import client_path
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

MAX_SOURCE_BYTES = 16 << 20
_FOR_AI_CPUS = "[ERROR] aclrtc cannot compile code for the AI CPUs\n"
_COMPILE_FIRST = "aclrtcCompileProg must succeed first"
_GAP = re.compile(r"unsupported\]?: (Foothill.*)")
_CAUSE = re.compile(r"^.*error: .*|undefined reference .*", re.MULTILINE)

Count = Annotated[int, CType("int", "i")]
Code = Annotated[str, StringType("const char*", max_bytes=MAX_SOURCE_BYTES)]
TextAddress = Annotated[int, PointerType("const char*")]

header = Header(
    "acl/acl_rt_compile.h",
    includes=["<stddef.h>"],
    libraries=["acl_rtc"],
    null_status=Status.RTC_INVALID_INPUT,
)
header.define("typedef int aclError;")


class Program(Resource):
    noun = "run-time program"
    stale_status = Status.RTC_INVALID_PROG

    def __init__(self, thread: Thread, name: str, source: str, headers: dict[str, str]) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.name = name
        self.source = source
        self.headers = headers
        self.expressions: list[str] = []
        self.result = Compiled()  # of the last compilation
        self.placed: dict[str, int] = {}  # the lowered names that are on the client's heap


header.handle(Program, "aclrtcProg")


def _given(prog: Program | None) -> Program:
    """It has a status of its own for NULL."""
    if prog is None:
        raise AclError(Status.RTC_INVALID_PROG, "`prog` is NULL")
    return prog


def _binary(prog: Program | None) -> bytes:
    if not (binary := _given(prog).result.binary):  # the status is a guess
        raise AclError(Status.RTC_INVALID_PROG, "the program has no binary", help=_COMPILE_FIRST)
    return binary


def _log(prog: Program | None) -> bytes:
    return _given(prog).result.log.encode(errors="replace") + b"\0"


def _texts(first: Out[str] | None, count: int, name: str) -> list[str]:
    if count < 0:
        raise AclError(Status.RTC_INVALID_INPUT, f"the number of `{name}` is {count}")
    if count and first is None:
        raise AclError(Status.RTC_INVALID_INPUT, f"`{name}` is NULL")
    return first.take(count) if first else []


@header.function("aclrtcCreateProg")
def create(
    thread: Thread,
    prog: Out[Program],
    src: Code,
    name: str,
    num_headers: Count,
    headers: Out[Code] | None,
    include_names: Out[str] | None,
) -> None:
    names = _texts(include_names, num_headers, "includeNames")
    for each in names:
        if {"", ".."} & set(each.split("/")):
            raise AclError(Status.RTC_INVALID_INPUT, f"the header's name `{each}` must be a relative path without `..`")
    texts = _texts(headers, num_headers, "headers")
    prog.set(Program(thread, name or "default_program", src, dict(zip(names, texts, strict=True))))


@header.function("aclrtcAddNameExpr")
def add_name(thread: Thread, prog: Program | None, name_expression: str) -> None:
    program = _given(prog)
    if program.result.binary:
        message, help = "the program is compiled already", "add every name before aclrtcCompileProg"
        raise AclError(Status.RTC_NO_NAME_EXPR_AFTER_COMPILATION, message, help=help)
    if not name_expression.strip() or ";" in name_expression:
        raise AclError(Status.RTC_NAME_EXPR_NOT_VALID, f"`{name_expression}` is not the name of a kernel")
    program.expressions.append(name_expression)


@header.function("aclrtcCompileProg")
def compile_program(thread: Thread, prog: Program | None, num_options: Count, options: Out[str] | None) -> None:
    program, words = _given(prog), _texts(options, num_options, "options")
    if "" in words:
        raise AclError(Status.RTC_INVALID_OPTION, f"option {words.index('')} is empty")
    if program.name.endswith(".aicpu") or "-xaicpu" in words:  # nor can the vendor's
        result = Compiled(Status.RTC_COMPILATION, _FOR_AI_CPUS)
    else:
        request = Request(program.name, program.source, program.headers, list(program.expressions), words)
        with thread.process.machine.scheduler.unlocked():
            result = compiled(request, client_path(thread, ""))
    program.result = result
    if gap := result.status and _GAP.search(result.log):
        raise AclError(result.status, gap[1], rule=rules.UNSUPPORTED)
    if result.status:
        cause = _CAUSE.search(result.log)
        message = cause[0] if cause else result.log.strip()
        raise AclError(result.status, message, help="aclrtcGetCompileLog gives all that the compiler said")


@header.function("aclrtcGetLoweredName")
def get_lowered_name(
    thread: Thread, prog: Program | None, name_expression: str, lowered_name: Out[TextAddress]
) -> None:
    """The name for aclrtBinaryGetFunction. It lasts as long as the program."""
    program = _given(prog)
    if not program.result.binary:
        raise AclError(Status.RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION, "the program has no binary", help=_COMPILE_FIRST)
    if name_expression not in program.result.names:
        message, help = f"`{name_expression}` was never added", "give aclrtcAddNameExpr the very same text"
        raise AclError(Status.RTC_NAME_EXPR_NOT_VALID, message, help=help)
    name = program.result.names[name_expression]
    if name not in program.placed:
        program.placed[name] = thread.place(name.encode())
    lowered_name.set(program.placed[name])


@header.function("aclrtcGetBinDataSize")
def get_binary_size(thread: Thread, prog: Program | None, bin_data_size_ret: Out[Size]) -> None:
    bin_data_size_ret.set(len(_binary(prog)))


@header.function("aclrtcGetBinData")
def get_binary(thread: Thread, prog: Program | None, bin_data: Out[Char]) -> None:
    thread.process.host.write(bin_data.address, _binary(prog))


@header.function("aclrtcGetCompileLogSize")
def get_log_size(thread: Thread, prog: Program | None, log_size_ret: Out[Size]) -> None:
    """It counts the terminator."""
    log_size_ret.set(len(_log(prog)))


@header.function("aclrtcGetCompileLog")
def get_log(thread: Thread, prog: Program | None, log: Out[Char]) -> None:
    thread.process.host.write(log.address, _log(prog))


@header.function("aclrtcDestroyProg")
def destroy(thread: Thread, prog: Out[Program | None]) -> None:
    program = _given(prog.get())
    program.destroy(thread.site)
    prog.set(None)
    for address in program.placed.values():
        thread.invoke(thread.process.services.free, address)
