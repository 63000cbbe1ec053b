"""`foothill run`."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from foothill import chips
from foothill.card import options, settings_file
from foothill.card import process as card_process
from foothill.card.settings import SOCKET_VARIABLE, Choices, Settings
from foothill.cli import debugger, supervisor, user_python, values
from foothill.errors import UsageError
from foothill.findings.finding import Finding
from foothill.findings.reporter import JournalReader
from foothill.findings.rules import Level
from foothill.sdk import tree
from foothill.toolchain import programs
from foothill.toolchain.gnu import CompileError

COMPILE_STATUS = 1


def main(arguments: argparse.Namespace) -> int:
    target, *rest = arguments.program[arguments.program[:1] == ["--"] :] or [None]
    if not target:
        raise UsageError("nothing to run: give a source file, a Python script or a command")
    settings = replace(_settings(arguments), expects_kernels=target.lower().endswith(".asc"))
    gdb = debugger.find() if arguments.gdb else None
    flags = [word for option in "IDl" for value in getattr(arguments, option) for word in (f"-{option}", value)]
    flags += ["--enable-simt"] * arguments.enable_simt
    is_source = programs.is_source(target)
    if flags and not is_source:
        raise UsageError(f"-I, -D, -l and --enable-simt apply to a source file, and {target} is none")
    if (is_source or target.endswith(".py")) and not Path(target).is_file():
        raise UsageError(f"{target}: no such file")
    sarif, trace, html = (values.report_path(name) for name in (arguments.sarif, arguments.trace, arguments.html))
    timelines = bool(trace or html)
    settings = replace(settings, records=arguments.profile or timelines, keeps_timelines=timelines)
    if settings.chip.arch in chips.ARCHITECTURES:
        flags.append(f"--npu-arch=dav-{settings.chip.arch}")

    sdk = tree.ensure()
    with card_process.running(sdk, settings) as card:  # it starts up while the program compiles
        environment = sdk.environment(os.environ) | settings.environment()
        environment |= {SOCKET_VARIABLE: str(card.socket), "SOC_VERSION": settings.chip.name}
        if arguments.warnings_as_errors is not None:  # for the cards that the program starts, as pytest's fixture does
            environment[options.WARNINGS_AS_ERRORS.variable] = options.spelled(arguments.warnings_as_errors)
        if trace:  # by this torch-npu knows that a profiler wants its mstx ranges
            environment.setdefault("PROFILER_SAMPLECONFIG", '{"msproftx": "on"}')
        if gdb:
            environment[programs.DEBUG_VARIABLE], flags = "1", [*flags, "-O0"]
        try:
            command = [str(programs.executable(sdk, target, flags))] if is_source else _command(target)
        except CompileError as error:
            sys.stderr.write(str(error))
            status, completed = COMPILE_STATUS, False
        else:
            run = partial(debugger.run, gdb, card) if gdb else partial(supervisor.run, spared=card.pid)
            status, completed = run([*command, *rest], environment), True
        if not card.stop():
            print("foothill: the card ended early, so findings may be missing", file=sys.stderr)
            status, completed = status or 1, False
        supervisor.end_descendants()
        findings = JournalReader(card.journal).news()
        if settings.records:
            from foothill.cli import reports

            wanted = arguments.profile, trace, html
            reports.make(card.records, settings.chip, [target, *rest], findings, *wanted, status, completed)

    if any(finding.level is Level.ERROR and not finding.suppression for finding in findings):
        status = arguments.error_exitcode or status
    _conclude(findings, sarif, status if status >= 0 else 128 - status, completed)
    return supervisor.pass_on(status)


def _settings(arguments: argparse.Namespace) -> Settings:
    file = settings_file.find()
    settings = Settings.resolve(os.environ, arguments.chip, arguments.devices, leaks=arguments.leaks, file=file)
    cap = "0" if arguments.gdb else arguments.max_findings  # gdb stops at each error, which must be there to read
    policy = Choices(os.environ.get, file).policy(arguments.suppressions, arguments.warnings_as_errors, cap)
    return replace(settings, policy=policy, timeout_seconds=arguments.timeout, under_gdb=arguments.gdb)


def _command(target: str) -> list[str]:
    return [user_python.find(), "--", target] if target.endswith(".py") else [target]


def _conclude(findings: Sequence[Finding], sarif_path: Path | None, exit_code: int, completed: bool) -> None:
    if shown := [finding for finding in findings if not finding.suppression]:
        from foothill.findings import terminal

        print(terminal.summary(shown, color=terminal.wants_color(2)), file=sys.stderr)
    if sarif_path:
        from foothill.findings import sarif

        sarif_path.write_text(sarif.render(findings, root=Path.cwd(), exit_code=exit_code, completed=completed))
