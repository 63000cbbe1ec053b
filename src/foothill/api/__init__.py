"""The C functions, by topic. Each validates its arguments and calls the runtime."""

import importlib
import pkgutil

from foothill.abi.function import Function
from foothill.abi.header import FUNCTIONS

_FIRST = ("base", "lifecycle", "devices", "streams", "events", "memory", "graphs", "kernels")
# These need NumPy, and so load only when one of their functions is called.
_OPERATORS = ("descriptors", "posted_descriptors", "executors", "dumps", "operators", "layouts")


def load(*, operators: bool = True) -> None:
    """Imports the modules, whose order is that of their declarations in the headers."""
    rest = {module.name for module in pkgutil.iter_modules(__path__)} - {*_FIRST, *_OPERATORS, "not_built"}
    for module in (*_FIRST, *sorted(rest), "not_built", *_OPERATORS * operators):
        importlib.import_module(f"{__name__}.{module}")


def function(id: int) -> Function | None:
    return FUNCTIONS.get(id) or _after_loading(id)


def _after_loading(id: int) -> Function | None:
    load()
    return FUNCTIONS.get(id)
