"""The C functions, by topic. Each validates its arguments and calls the runtime."""

import importlib

from foothill.abi.function import Function
from foothill.abi.header import FUNCTIONS

# In the order of their declarations in the headers. The operators come last and load only when one is
# called, since they need NumPy.
_RUNTIME = ("base", "lifecycle", "devices", "streams", "events", "memory", "graphs", "kernels", "not_built")
_OPERATORS = ("descriptors", "operators")


def load(*, operators: bool = True) -> None:
    for module in _RUNTIME + _OPERATORS * operators:
        importlib.import_module(f"{__name__}.{module}")


def function(id: int) -> Function | None:
    if id not in FUNCTIONS:
        load()
    return FUNCTIONS.get(id)
