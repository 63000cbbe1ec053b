"""What all objects of one card share: the calls, their findings, and the release of what is no longer used."""

import contextlib
import operator
import weakref
from collections import deque
from collections.abc import Iterator

from foothill.card.link import Argument, Link, new_word, word_at
from foothill.card.wire import Disconnected
from foothill.findings import rules
from foothill.python_api import findings
from foothill.python_api.errors import Error, Finding, FindingError
from foothill.status import Status

__tracebackhide__ = operator.methodcaller("errisinstance", Error)  # for pytest


class Session:
    def __init__(self, link: Link, *, strict: bool) -> None:
        self.link = link
        self.findings: list[Finding] = []
        self._strict = strict
        self._unused: deque[tuple[str, int]] = deque()
        findings.collect(link)
        self.call("aclrtSetDevice", 0)

    def result(self, name: str, *arguments: Argument) -> int:
        """Calls a C function."""
        with self._talking():
            return self.link.call(name, *arguments)

    def call(self, name: str, *arguments: Argument) -> None:
        """For a function that returns a status."""
        if status := self.result(name, *arguments):
            self.report(name, status)

    def get(self, name: str, *arguments: Argument | None) -> int:
        """For a function with one output, whose place is marked by None."""
        output = new_word()
        self.call(name, *(output if each is None else each for each in arguments))
        return word_at(output)

    def wait(self, name: str, *arguments: Argument) -> None:
        """For a function that waits for the card. Findings raise here, not at whichever call they happen to meet."""
        self.report(name, self.result(name, *arguments))

    def report(self, name: str = "", status: int = 0) -> None:
        """Raises for the status of a call, and for what was found since the last time."""
        with self._talking():
            self.judge(findings.take(self.link), name, status)

    def settle(self, *, start_over: bool) -> list[Finding]:
        """Waits for all work that can end by itself."""
        if self.link.closed:
            return []
        with self._talking():
            findings.settle(self.link, start_over=start_over)
            return findings.take(self.link)

    def judge(self, found: list[Finding], name: str = "", status: int = 0) -> None:
        self.findings += found
        errors = [each for each in found if each.level == "error" and (self._strict or status)]
        refusals = [each for each in found if each.rule == rules.API_ERROR.id and status and each not in errors]
        for finding in found:
            if finding not in errors + refusals:
                findings.warn(finding)
        if errors or status:
            message = "\n\n".join(map(str, errors + refusals)) or f"{name} returned {status}"
            raise (FindingError if errors else Error)(message, status, errors or refusals)

    def own(self, holder: object, handle: int, destroyer: str) -> int:
        """The garbage collector may strike in the middle of a call, so it only notes what `sweep` may release."""
        weakref.finalize(holder, self._unused.append, (destroyer, handle))
        return handle

    def sweep(self) -> None:
        while self._unused:
            self.call(*self._unused.popleft())

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        """An interrupt, such as Ctrl-C in a notebook, ends the queued work and leaves the card usable."""
        before = self.link.interruptions
        try:
            yield
        except Disconnected:
            message = "the card is closed, has died, or belongs to the parent process"
            raise Error(message, Status.RT_DRV_INTERNAL_ERROR.value) from None
        finally:
            if self.link.interruptions != before:
                self.link.call("aclrtSetDevice", 0)
                self.link.call("aclrtDeviceTaskAbort", 0, 0)
