"""The operators, with one module for each family. Each is found by itself."""

import importlib
import pkgutil


def load() -> None:
    for family in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{family.name}")
