"""Windows that slide over the last axes of a tensor, as convolutions and pools have them."""

from dataclasses import dataclass

from foothill.operators.operands import Shape, require
from foothill.operators.operator import Ints
from foothill.rounding import pieces


@dataclass(frozen=True)
class Slide:
    """A window's way along one axis."""

    length: int
    kernel: int
    stride: int
    before: int  # padding
    after: int
    dilation: int = 1
    ceil: bool = False  # whether a last window may hang over the padded end

    @property
    def reach(self) -> int:
        return self.dilation * (self.kernel - 1) + 1

    @property
    def count(self) -> int:
        room = self.before + self.length + self.after - self.reach
        if not self.ceil:
            return room // self.stride + 1
        steps = pieces(room, self.stride)
        return steps + (steps * self.stride < self.before + self.length)  # none starts behind the data


def counts(slides: list[Slide]) -> Shape:
    for slide in slides:
        padded = slide.before + slide.length + slide.after
        require(slide.count > 0, f"the kernel spans {slide.reach} elements, and the padded input has only {padded}")
    return tuple(slide.count for slide in slides)


def per_axis(name: str, values: Ints, rank: int, *, least: int = 1, default: Ints = ()) -> Ints:
    """An attribute that has one value for all axes, or one for each."""
    values = values or default
    require(len(values) in (1, rank), f"`{name}` has {len(values)} items, but the window has {rank} axes")
    require(min(values) >= least, f"`{name}` is {list(values)}, but none may be less than {least}")
    return values * (rank // len(values))


def require_cube_math_type(value: int) -> None:
    require(0 <= value <= 4, f"`cubeMathType` is {value}, but must be from 0 to 4")
