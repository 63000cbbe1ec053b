"""The `foothill` command. Each subcommand is a module that is imported only when it is used."""

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence

from foothill import __version__
from foothill.cli import output, test_options, values
from foothill.errors import UsageError

USAGE_STATUS = 2
FINDINGS_STATUS = 66


def main(argv: Sequence[str] | None = None) -> int:
    output.outlast_readers()
    arguments = _parser().parse_args(argv)
    try:
        status: int = importlib.import_module(f"{__name__}.{arguments.command}").main(arguments)
    except (UsageError, OSError) as error:
        print(f"foothill: {error}", file=sys.stderr)
        return USAGE_STATUS
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="foothill", description="A virtual Huawei Ascend NPU with a sanitizer.")
    parser.add_argument("--version", action="version", version=f"foothill {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run a program on a virtual card",
        usage="foothill run [OPTIONS] TARGET [ARGS...]",
        description="Runs a program on a virtual card, and reports its misuse of the card on standard error.",
        epilog="Defaults come from the nearest foothill.toml, or [tool.foothill] in pyproject.toml. "
        "The exit status is that of --error-exitcode after an error finding, and otherwise the program's.",
        allow_abbrev=False,
    )
    run.add_argument("--chip", help="the chip to model (default: Ascend910B1); `foothill chips` lists them")
    run.add_argument("--devices", metavar="N", help="how many devices the card has (default: 1)")
    switch = argparse.BooleanOptionalAction
    run.add_argument("--leaks", action=switch, help="also report memory and handles that are left at exit")
    run.add_argument("--warnings-as-errors", action=switch, help="count each warning as an error")
    run.add_argument("--max-findings", metavar="N", help="print only the first N findings; 0, the default, prints all")
    run.add_argument("--sarif", metavar="FILE", help="also write the findings to FILE, as SARIF 2.1.0")
    run.add_argument("--suppressions", metavar="FILE", help="accept the findings that this TOML file describes")
    run.add_argument(
        "--error-exitcode",
        metavar="N",
        type=values.whole_number(0, 255),
        default=FINDINGS_STATUS,
        help="the exit status after an error finding (default: %(default)s); 0 keeps the program's",
    )
    shown = run.add_argument_group("to see what the card did; the times of kernels are estimates")
    shown.add_argument("--profile", action="store_true", help="print each kernel's time, busy pipes and memory")
    shown.add_argument("--trace", metavar="FILE", help="write a timeline to FILE, as Trace Event JSON for Perfetto")
    shown.add_argument("--html", metavar="FILE", help="write the findings, timelines, buffers and graphs as one page")
    debugging = run.add_mutually_exclusive_group()
    debugging.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=values.seconds,
        help="end a kernel that runs for longer, and say where it was",
    )
    debugging.add_argument(
        "--gdb", action="store_true", help="debug the program and its kernels in gdb, which stops at each error finding"
    )
    sources = run.add_argument_group("when TARGET is a source file")
    sources.add_argument("-I", metavar="DIR", action="append", default=[], help="search DIR for headers")
    sources.add_argument("-D", metavar="NAME[=VALUE]", action="append", default=[], help="define a macro")
    sources.add_argument("-l", metavar="LIBRARY", action="append", default=[], help="link a library")
    sources.add_argument("--enable-simt", action="store_true", help="its kernels are SIMT kernels")
    run.add_argument(
        "program",
        metavar="TARGET [ARGS...]",
        nargs=argparse.REMAINDER,
        help="a .asc, .cpp or .c file, a Python script, or any command; all that follows it is its own",
    )

    test_options.add_to(commands.add_parser("test", help="run a suite of programs, on one machine or many"))
    explain = commands.add_parser("explain", help="say what a rule or a status code means, and how to fix it")
    explain.add_argument("topic", metavar="RULE_OR_CODE", help="such as pipe-race, 507035 or ACL_ERROR_RT_CONTEXT_NULL")
    commands.add_parser("chips", help="list the chips that --chip accepts")
    functions = commands.add_parser("functions", help="list the C functions, and say which are built")
    functions.add_argument("text", nargs="?", default="", help="a part of a function's or a header's name")
    inspect = commands.add_parser("inspect", help="list the kernels of a kernel binary, a program or a library")
    inspect.add_argument("file", metavar="FILE")
    commands.add_parser("sdk", help="print the path of the SDK tree, building it if need be")
    cache = commands.add_parser("cache", help="show what the cache holds, or clear it")
    cache.add_argument("action", nargs="?", choices=["clear"], help="remove what no running program or build uses")
    cache.add_argument("--sdk", action="store_true", help="also clear SDK trees, which your builds may link against")
    commands.add_parser("doctor", help="check that this machine has what Foothill needs")
    return parser
