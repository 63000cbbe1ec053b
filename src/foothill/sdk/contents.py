"""The text files of an SDK tree: copied from the package, or generated from its declarations."""

import shlex
from collections import defaultdict
from pathlib import Path

from foothill import __version__, api, chips, system
from foothill.abi import stubs
from foothill.abi.function import Function
from foothill.abi.header import FUNCTIONS, Header
from foothill.engine import generate
from foothill.engine.routines import generate as generate_routines
from foothill.findings.site import SDK_MARKER
from foothill.sdk import pyacl, tree
from foothill.sdk.tree import PACKAGE

SOURCES = "foothill/src"  # what the libraries are built from
RT_INCLUDES = "pkg_inc/runtime"  # where the headers of libruntime.so go
_TIKICPULIB = "lib/cmake/tikicpulib"
_PYACL = f"{tree.PYTHON_PACKAGES}/acl"
_COPIED = {
    "sdk/include": "include",
    "sdk/cmake/ASC": "lib/cmake/ASC",
    "sdk/cmake/AICPU": "lib/cmake/AICPU",
    "sdk/cmake/tikicpulib": _TIKICPULIB,
    "sdk/cmake/legacy": "tikcpp/ascendc_kernel_cmake",
    "sdk/acl": _PYACL,
    "sdk/client": f"{SOURCES}/client",
    "sdk/image": f"{SOURCES}/image",
    "engine/native": f"{SOURCES}/engine",
}


def stub_groups() -> dict[tuple[str, ...], list[Function]]:
    """The exported functions, by the libraries that export them."""
    api.load()
    exports, twins = defaultdict(list), defaultdict(list)
    for function in FUNCTIONS.values():
        for library in function.libraries:
            exports[library].append(function.id)
    for library, ids in exports.items():
        twins[tuple(ids)].append(library)
    return {tuple(libraries): [FUNCTIONS[id] for id in ids] for ids, libraries in twins.items()}


def files(compiler: str) -> dict[str, str]:
    """The content of each file, by its path in the tree."""
    content = {
        f"{target}/{path.relative_to(PACKAGE / origin)}": path.read_text(encoding="utf-8")
        for origin, target in _COPIED.items()
        for path in sorted((PACKAGE / origin).rglob("*"))
        if path.is_file() and path.suffix != ".pyc"
    }
    for libraries, functions in stub_groups().items():
        content[f"{SOURCES}/stubs/{libraries[0]}.cpp"] = stubs.render(functions, Header.all)
    for path, header in Header.all.items():
        content[f"{RT_INCLUDES if path.startswith(('runtime/', 'rt_external')) else 'include'}/{path}"] = (
            header.render()
        )
    content |= {f"include/{path}": text for path, text in generate.kernel_headers().items()}
    content |= {f"include/{path}": generate.BANNER + text for path, text in generate_routines.headers().items()}
    content |= {f"{SOURCES}/engine/{path}": text for path, text in generate.engine_headers().items()}
    return content | {
        SDK_MARKER: f"{__version__}\n",
        tree.COMPILER: compiler,
        tree.IMAGE_SCRIPT: content.pop(f"{SOURCES}/image/{Path(tree.IMAGE_SCRIPT).name}"),
        f"{_PYACL}/functions.json": pyacl.table(),
        "set_env.sh": _environment_script(""),
        "bin/setenv.bash": _environment_script("/.."),
        "bin/bisheng": _launcher("foothill.toolchain.bisheng"),
        "bin/ccec": _launcher("foothill.toolchain.bisheng"),  # its older name
        "bin/foothill-cpu-debug": _launcher("foothill.toolchain.cpu_debug", only_with="-DFOOTHILL_TIKICPULIB"),
        f"{_TIKICPULIB}/Chips.cmake": f"set(FOOTHILL_CHIPS {' '.join(_cpu_debug_chips())})\n",
        "tools/tikicpulib/lib/cmake/tikicpulibConfig.cmake": (
            f'include("${{CMAKE_CURRENT_LIST_DIR}}/../../../../{_TIKICPULIB}/tikicpulibConfig.cmake")\n'
        ),
        tree.VARIABLES["PYASC_COMPILER"]: _launcher("foothill.toolchain.pyasc"),
        tree.VARIABLES["PYASC_LINKER"]: _launcher("foothill.toolchain.linker"),
        "bin/npu-smi": _launcher("foothill.cli.npu_smi"),
        "bin/foothill-card": _launcher("foothill.card.shared"),
    }


def _cpu_debug_chips() -> list[str]:
    """In the three spellings that projects use."""
    names = [chip.name for chip in chips.catalog() if chip.arch == chips.find(chips.DEFAULT).arch]
    return sorted({spelling for name in names for spelling in (name, name.lower(), name[0].lower() + name[1:])})


def _launcher(module: str, only_with: str = "") -> str:
    """A script that runs a module with the Python that holds Foothill, and tells it where the tree is.

    Arguments that lack the word `only_with` are a command, which it runs in the module's place.
    """
    command = shlex.join(system.python_command(module))
    bypass = f'case " $* " in *" {only_with} "*) ;; *) exec "$@" ;; esac\n' if only_with else ""
    return f'#!/bin/sh\n{bypass}here=$(readlink -f -- "$0")\nexec {command} "${{here%/bin/*}}" "$@"\n'


def _environment_script(to_root: str) -> str:
    rows = [
        "# Source this in bash or zsh to build and run against Foothill.",
        f'_foothill=$(CDPATH= cd -- "$(dirname -- "${{BASH_SOURCE[0]:-$0}}"){to_root}" && pwd)',
    ]
    for name, part in tree.VARIABLES.items():
        rows.append(f'export {name}="$_foothill{part and "/"}{part}"')
    for name, part in tree.SEARCH_PATHS.items():
        entry = f"$_foothill{part and '/'}{part}"
        rows.append(f'case "${{{name}:-}}:" in "{entry}":*) ;; *) export {name}="{entry}${{{name}:+:${name}}}" ;; esac')
    rows += [f'export {name}="${{{name}-{value}}}"' for name, value in tree.DEFAULTS.items()]
    rows += [f'export {name}="${{{name}-$_foothill/{part}}}"' for name, part in tree.DEFAULT_PATHS.items()]
    return "\n".join([*rows, "unset _foothill", ""])
