"""What the normalizations have in common: a tiling that splits rows into passes, each with some copies as floats."""

import dataclasses
from dataclasses import dataclass
from typing import TypeVar

from foothill.engine.routines.elementwise import REALS
from foothill.engine.routines.families.row_limits import (
    BASIC_ROWS,
    require_basic_width,
    require_real_size,
    require_room,
)
from foothill.engine.routines.records import Tiling
from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.engine.routines.temporaries import Shape, elements_of
from foothill.engine.routines.tensors import BLOCK_BYTES, Tensor
from foothill.formulas import Array
from foothill.rounding import round_up

T = TypeVar("T", bound=Tiling)
STATISTICS = "LocalTensor<T> dst, LocalTensor<T> means, LocalTensor<T> variances, LocalTensor<T> src"
AFFINE = "LocalTensor<T> gamma, LocalTensor<T> beta"


def padded(count: int, type_size: int = 4) -> int:
    """To whole blocks."""
    return round_up(count, BLOCK_BYTES // type_size)


def leading(shape: Shape, rank: int, type_size: int) -> Shape:
    """The dimensions that a host's function looks at."""
    require_range("the shape's rank", len(shape), rank)
    elements_of(shape[:rank])
    require_real_size(type_size)
    return shape[:rank]


def copies_of(type_size: int, reuse: bool) -> int:
    """A source of floats can serve as one of the three."""
    return 2 if reuse and type_size == 4 else 3


@dataclass(frozen=True)
class Passes:
    rows: int
    width: int
    copies: int
    statistics: int  # the floats that precede the copies in the temporary buffer

    @classmethod
    def of(cls, rows: int, width: int, type_size: int, reuse: bool) -> "Passes":
        """The means and variances of halves are kept as floats."""
        return cls(rows, width, copies_of(type_size, reuse), 2 * padded(rows) if type_size == 2 else 0)

    def limits(self) -> tuple[int, int]:
        """As the host tells them: with room for the statistics, whether they need it or not."""
        most, least = (self.copies * padded(count) for count in (self.rows * self.width, self.width))
        return 4 * (most + 2 * padded(self.rows)), 4 * (least + 2 * padded(self.rows))

    def step(self, room: int) -> int:
        """The rows of a pass."""
        require_room(room, 4 * (self.statistics + self.copies * self.width))
        return min((room // 4 - self.statistics) // self.copies // self.width, self.rows)

    def tiling(self, kind: type[T], room: int, step: int, **own: float) -> T:
        """Fills in those of the usual fields that this `kind` has, and its `own`."""
        size, (passes, tail) = step * self.width, divmod(self.rows, step)
        usual = {
            "inputXSize": self.rows * self.width,
            "meanVarSize": self.rows,
            "numberOfTmpBuf": self.copies,
            "tmpBufSize": room // 4,
            "firstTmpStartPos": self.statistics,
            "secondTmpStartPos": self.statistics + size,
            "thirdTmpStartPos": self.statistics + 2 * size,
            "loopRound": passes,
            "inputTailSize": tail * self.width,
            "inputTailPos": passes * size,
            "meanVarTailSize": tail,
            "meanVarTailPos": passes * step,
        }
        usual |= dict.fromkeys(("oneTmpSize", "inputRoundSize", "bshCurLength"), size)
        usual |= dict.fromkeys(("meanVarRoundSize", "bsCurLength"), step)
        usual |= dict.fromkeys(
            ("meanTmpTensorSize", "varianceTmpTensorPos", "varianceTmpTensorSize"), padded(self.rows)
        )
        names = [field.name for field in dataclasses.fields(kind)]
        return kind(**{name: usual[name] for name in names if name in usual} | own)


def read_rows(src: Tensor, rows: int, width: int, covered: int, basic: bool = False) -> Array:
    """The source as floats. The tiling's passes have `covered` so many elements."""
    src.require(*REALS)
    if not covered or covered != rows * width:
        help = "fill it in with its function on the host, and check that this succeeds"
        raise refusal(f"the passes of `tiling` cover {covered} elements of {rows} x {width}", help)
    require_multiple("the length of a row", width, src.block)
    if basic:
        require_multiple("the number of a basic block's rows", rows, BASIC_ROWS)
        require_basic_width("row length", width)
    return src.reals(rows, width)


def borrow_copies(tmp: Tensor, start: int, size: int, src: Tensor, count: int, reuse: bool) -> None:
    """They have `size` floats each, from the `start` on. The source, of `count` elements, may be one of them."""
    copies = copies_of(src.dtype.itemsize, reuse)
    tmp.borrow(4 * (start + copies * size))
    if copies == 2:
        src.undefine(count)


def store_statistics(dst: Tensor, *pairs: tuple[Tensor, Array]) -> None:
    """Each into bytes of its own."""
    for at, (tensor, values) in enumerate(pairs):
        tensor.write(values.ravel())
        tensor.keep_apart(dst, *(other for other, _ in pairs[:at]))
