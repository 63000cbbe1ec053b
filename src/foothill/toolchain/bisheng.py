"""The `bisheng` command of the SDK."""

import os
import sys
from pathlib import Path

from foothill import __version__
from foothill.errors import UsageError
from foothill.sdk.tree import Sdk
from foothill.toolchain import options, programs
from foothill.toolchain.build import build
from foothill.toolchain.gnu import CompileError


def main() -> int:
    return run(sys.argv[1], sys.argv[2:])


def run(sdk_root: str, arguments: list[str]) -> int:
    sdk = Sdk(Path(sdk_root))
    if arguments in (["--version"], ["-v"]):
        print(f"bisheng of Foothill {__version__}, built on {sdk.compiler}")
        return 0
    try:
        parsed = options.parse(arguments)
        parsed.device += ["-O0"] * bool(os.environ.get(programs.DEBUG_VARIABLE))
        build(sdk, parsed)
    except CompileError as error:
        sys.stderr.write(str(error))
    except (UsageError, OSError) as error:
        print(f"bisheng: error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    return 1
