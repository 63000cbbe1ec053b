"""Graphs, under the names that start with `ri_`. The rest of this module is about offline models."""

from __future__ import annotations

from . import _binding

globals().update(_binding.functions(__name__))


def __getattr__(name: str) -> _binding.Function:
    if name.startswith(("_", "ri_")):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _binding.refusal(f"offline models (.om files), and so not {__name__}.{name}")
