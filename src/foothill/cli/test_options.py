"""The options of `foothill test`, apart from the command, since every other command parses them too."""

import argparse

from foothill.cli import values

_MAX_JOBS = 1000


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.description = "Runs many programs on several chips, each on a card of its own."
    parser.epilog = "The exit status is 0 if every program passed on every chip, and otherwise 1."
    parser.allow_abbrev = False
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="a source file, a Python script, an executable, a folder or a glob")
    add("--chip", metavar="NAME[,NAME]", action="append", default=[], help="the chips (default: as for `foothill run`)")
    add(
        "-j",
        "--jobs",
        metavar="N",
        type=values.whole_number(1, _MAX_JOBS),
        help="how many to run at once (default: one for each CPU)",
    )
    add(
        "--time-limit",
        metavar="SECONDS",
        type=values.seconds,
        default=300,
        help="for compiling and running one program on one chip (default: %(default)s)",
    )
    add("--junit", metavar="FILE", help="write the verdicts to FILE, as JUnit XML")
    add("--sarif", metavar="FILE", help="write all findings to FILE, as SARIF 2.1.0")
    add("--ray", metavar="ADDRESS", help="run on the Ray cluster whose head is at HOST:PORT")
    add("-I", metavar="DIR", action="append", default=[], type=_word, help="search DIR for the headers of source files")
    add("-D", metavar="NAME[=VALUE]", action="append", default=[], type=_word, help="define a macro in source files")


def _word(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("must not be empty")
    return text
