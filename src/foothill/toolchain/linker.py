"""The SDK's stand-in for `ld.lld -m aicorelinux`. It has a name of its own, so that it hides no real ld.lld."""

import argparse
import sys
from pathlib import Path

from foothill.errors import UsageError
from foothill.toolchain import link


def main() -> int:
    parser = argparse.ArgumentParser(prog="foothill-ld", description="Links objects of `bisheng --cce-aicore-only -c`.")
    parser.add_argument("-m", choices=["aicorelinux"], required=True)
    parser.add_argument("-Ttext", metavar="ADDRESS", help="ignored, since an image runs at any address")
    parser.add_argument("-static", action="store_true", help="ignored, since a kernel binary is always whole")
    parser.add_argument("-o", dest="output", type=Path, required=True)
    parser.add_argument("objects", type=Path, nargs="+")
    arguments = parser.parse_intermixed_args(sys.argv[2:])
    try:
        link.link_kernels(arguments.objects, arguments.output)
    except (UsageError, OSError) as error:
        print(f"{parser.prog}: error: {error}", file=sys.stderr)
        return 1
    return 0
