"""Foothill: a virtual Huawei Ascend NPU with a sanitizer.

The public interface is the names below, the `foothill` command, the SDK that it builds, and the pytest plugin. The
submodules are internal. Of the classes, you make only a `Card`; it makes the others.
"""

import importlib

__version__ = "0.1.0"

TYPE_CHECKING = False  # typing is slow to import, and every command and every pytest run comes through here
if TYPE_CHECKING:
    from foothill.python_api.public import *  # noqa: F403

__all__ = [  # noqa: F405
    "Advice",
    "Array",
    "Card",
    "CompileError",
    "Error",
    "Estimate",
    "Event",
    "Finding",
    "FindingError",
    "FindingWarning",
    "Graph",
    "Kernel",
    "Module",
    "Parameter",
    "Place",
    "Profile",
    "Stream",
    "__version__",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'foothill' has no attribute {name!r}")
        return getattr(importlib.import_module("foothill.python_api.public"), name)

    def __dir__():
        return __all__
