"""The C functions, by topic. Each validates its arguments and calls the runtime."""

import importlib
import pkgutil
from collections.abc import Sequence

from foothill.abi.function import Function
from foothill.abi.header import FUNCTIONS

# A card loads these in three stages, each when one of its functions is called. The last needs NumPy.
_FIRST = ("base", "lifecycle", "devices", "streams", "events", "memory", "graphs", "kernels")
_OPERATORS = ("descriptors", "posted_descriptors", "executors", "dumps", "operators", "layouts")


def load() -> None:
    """Imports the modules, whose order is that of their declarations in the headers."""
    for stage in _stages():
        _import(stage)


def function(id: int) -> Function | None:
    if id not in FUNCTIONS:
        for stage in _stages():
            if id not in FUNCTIONS:
                _import(stage)
    return FUNCTIONS.get(id)


def _stages() -> list[Sequence[str]]:
    rest = {module.name for module in pkgutil.iter_modules(__path__)} - {*_FIRST, *_OPERATORS, "not_built"}
    return [_FIRST, [*sorted(rest), "not_built"], _OPERATORS]


def _import(modules: Sequence[str]) -> None:
    for module in modules:
        importlib.import_module(f"{__name__}.{module}")
