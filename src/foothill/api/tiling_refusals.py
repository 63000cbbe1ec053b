"""The host's tiling functions are C++ wrappers of a few C functions. Findings speak of the wrapper."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.runtime.thread import Thread


@contextlib.contextmanager
def reported_as(thread: Thread, name: str, outcome: str = "returns -1") -> Iterator[None]:
    try:
        yield
    except AclError as error:
        here = Label.at(replace(thread.site, callee=name), outcome)
        thread.process.report(Finding(error.rule or rules.API_ERROR, f"{name}: {error.message}", here, help=error.help))
        raise AclError(error.status, error.message, rule=None) from None
