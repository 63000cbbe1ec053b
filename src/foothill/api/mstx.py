"""mstx: marks and ranges in named domains. As on a card, a call that cannot be recorded does nothing."""

import itertools

from foothill.abi.ctype import U64
from foothill.abi.header import Header
from foothill.api.headers import ACL_LIBRARIES
from foothill.api.profiler import Profiler
from foothill.runtime import ranges
from foothill.runtime.process import Process
from foothill.runtime.ranges import Span
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread

_MAX_DOMAIN_BYTES = 1023

# The vendor's header needs no library, so its users link none beyond the runtime's.
mstx = Header("mstx/ms_tools_ext.h", includes=["acl/acl_base_rt.h"], libraries=[*ACL_LIBRARIES, "ms_tools_ext"])
mstx.define("typedef uint64_t mstxRangeId;")
mstx.macros("MSTX_", {"INVALID_ID": 0}, "{}")


class Domain(Resource):
    noun = "domain"

    def __init__(self, thread: Thread, name: str) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.name = name


mstx.handle(Domain, "mstxDomainHandle_t")


class _Ranges:
    """A part of a process. The default domain has no name."""

    def __init__(self, process: Process) -> None:
        self.domains: dict[str, Domain] = {}
        self._profiler = process.part(Profiler)
        self._ids = itertools.count(1)
        self._open: dict[tuple[str, int], Span] = {}

    def mark(self, thread: Thread, domain: str, text: str | None, stream: Stream | None) -> None:
        if self._profiler.takes_marks and (text := _acceptable(text)):
            ranges.mark(thread, text, stream and thread.stream(stream), domain)

    def start(self, thread: Thread, domain: str, text: str | None, stream: Stream | None) -> int:
        if not (self._profiler.takes_marks and (text := _acceptable(text))):
            return 0
        id = next(self._ids)
        self._open[domain, id] = Span(thread, text, stream and thread.stream(stream), domain)
        return id

    def end(self, thread: Thread, domain: str, id: int) -> None:
        if span := self._open.pop((domain, id), None):
            span.end(thread)


def _acceptable(text: str | None) -> str:
    """The vendor's profiler drops what a spreadsheet would take for a formula."""
    return "" if text is None or text.startswith(("=", "+", "-", "@")) else text


@mstx.function("mstxMarkA", void=True)
def mark(thread: Thread, message: str | None, stream: Stream | None) -> None:
    thread.process.part(_Ranges).mark(thread, "", message, stream)


@mstx.function("mstxRangeStartA")
def range_start(thread: Thread, message: str | None, stream: Stream | None) -> U64:
    return thread.process.part(_Ranges).start(thread, "", message, stream)


@mstx.function("mstxRangeEnd", void=True)
def range_end(thread: Thread, id: U64) -> None:
    thread.process.part(_Ranges).end(thread, "", id)


@mstx.function("mstxDomainCreateA")
def create_domain(thread: Thread, name: str | None) -> Domain | None:
    name, domains = _acceptable(name), thread.process.part(_Ranges).domains
    if name in ("", "default") or len(name.encode(errors="surrogateescape")) > _MAX_DOMAIN_BYTES:
        return None
    if name not in domains:
        domains[name] = Domain(thread, name)
    return domains[name]


@mstx.function("mstxDomainDestroy", void=True)
def destroy_domain(thread: Thread, domain: Domain | None) -> None:
    if domain:
        del thread.process.part(_Ranges).domains[domain.name]
        domain.destroy(thread.site)


@mstx.function("mstxDomainMarkA", void=True)
def domain_mark(thread: Thread, domain: Domain | None, message: str | None, stream: Stream | None) -> None:
    if domain:
        thread.process.part(_Ranges).mark(thread, domain.name, message, stream)


@mstx.function("mstxDomainRangeStartA")
def domain_range_start(thread: Thread, domain: Domain | None, message: str | None, stream: Stream | None) -> U64:
    return thread.process.part(_Ranges).start(thread, domain.name, message, stream) if domain else 0


@mstx.function("mstxDomainRangeEnd", void=True)
def domain_range_end(thread: Thread, domain: Domain | None, id: U64) -> None:
    if domain:
        thread.process.part(_Ranges).end(thread, domain.name, id)


mstx.not_built("*mstxMemHeapRegister *mstxMemHeapUnregister *mstxMemRegionsRegister *mstxMemRegionsUnregister")
