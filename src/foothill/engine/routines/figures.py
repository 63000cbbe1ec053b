"""The small arithmetic of shapes and tilings."""

from foothill.engine.routines.refusals import refusal, require_range
from foothill.engine.routines.temporaries import Shape, elements_of
from foothill.errors import unsupported


def of_rank(shape: Shape, *ranks: int) -> Shape:
    """The shape, which must have elements and one of these consecutive ranks."""
    require_range("the shape's rank", len(shape), min(ranks), max(ranks))
    elements_of(shape)
    return shape


def require_type_size(type_size: int, *allowed: int) -> None:
    if type_size not in allowed:
        raise refusal(f"the type's size is {type_size}", f"use a type of {' or '.join(map(str, allowed))} bytes")


def require_2201(arch: int) -> None:
    """For figures that differ between architectures."""
    if arch != 2201:
        raise unsupported(f"this function for dav-{arch}")
