"""Puts the engine's problems into words, with one module for each topic."""

import functools
import importlib
import pkgutil
from collections.abc import Callable

from foothill.engine.diagnoses import c_api
from foothill.engine.diagnoses.scene import DIAGNOSES, Scene
from foothill.engine.problem import SERVED, Origin, Problem
from foothill.findings.finding import Finding
from foothill.findings.site import Frame, Site, locate


def site_of(origin: Origin, on_cube: bool, image_of: Callable[[bool], str]) -> Site:
    image = image_of(on_cube and not origin.is_served)
    return Site((Frame(image, origin.address % SERVED - 1),) if origin.address else (), origin.name)


def diagnose(problem: Problem, image_of: Callable[[bool], str]) -> Finding:
    """`image_of` gives the kernel's image for cube cores, or for the others."""
    _load()
    here = locate(site_of(problem.origin, problem.on_cube, image_of))
    there = locate(site_of(problem.other, problem.facts.get("other_on_cube", problem.on_cube), image_of))
    scene, explain = Scene(problem.origin, problem.other, here, there), DIAGNOSES[problem.kind]
    if c_api.is_involved(scene):
        return c_api.with_its_advice(explain(scene, **c_api.with_its_fields(problem.facts)))
    return explain(scene, **problem.facts)


@functools.cache
def _load() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
