"""Puts the page together: one file, which may load nothing else."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import jinja2
from markupsafe import Markup

from foothill import __version__
from foothill.findings import terminal
from foothill.findings.finding import Finding
from foothill.findings.rules import Level
from foothill.profiling import summary
from foothill.profiling.page import buffers, columns, graphs, kernels, snippets, wording
from foothill.profiling.records import Run

_FOLDER = Path(__file__).parent
_STYLES = ("theme", "layout", "findings", "kernels", "timeline", "graphs")
_SCRIPTS = ("schedule", "units", "viewport", "painter", "tooltip", "controls", "timeline", "arrows", "page")
_MAX_FINDINGS = 500
_SURROGATE = re.compile("[\ud800-\udfff]")  # stands for a byte of a file name that is not UTF-8


def render(run: Run, findings: Sequence[Finding], failure: str = "") -> str:
    """`failure` says how the run went wrong, if it did."""
    active = sorted((each for each in findings if not each.suppression), key=lambda each: each.level is not Level.ERROR)
    groups = kernels.grouped(run.launches)
    script = _joined("scripts", _SCRIPTS, ".js")
    page = _environment().get_template("page.html")
    text = page.render(
        run=run,
        failure=failure,
        version=__version__,
        findings=active,
        suppressed=[each for each in findings if each.suppression],
        max_findings=_MAX_FINDINGS,
        kernels=groups,
        race_link=kernels.RaceLinks(groups).find,
        style=_joined("styles", _STYLES, ".css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return _SURROGATE.sub("\ufffd", text)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        snippets=snippets.of, notes=terminal.notes, memories=buffers.memories, pack=columns.pack, graphs=graphs
    )
    environment.filters.update(
        place=partial(terminal.position, column=False),
        printable=terminal.printable,
        prose=wording.prose,
        counted=summary.counted,
        duration=summary.duration,
        size=summary.size,
        percent=wording.percent,
    )
    return environment


def _joined(folder: str, names: Sequence[str], suffix: str) -> Markup:
    return Markup("\n".join((_FOLDER / folder / f"{name}{suffix}").read_text(encoding="utf-8") for name in names))
