"""Ascend C's high-level functions, with their tilings and the sizes of their temporary buffers.

Each is one Python function in `families/`, under the C++ prototypes from which its headers are generated.
"""

import functools
import importlib
import pkgutil

from foothill.engine.routines import families


@functools.cache
def load() -> None:
    for module in pkgutil.iter_modules(families.__path__):
        importlib.import_module(f"{families.__name__}.{module.name}")
