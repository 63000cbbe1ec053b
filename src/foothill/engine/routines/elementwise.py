"""What the high-level functions that work element by element have in common."""

from collections.abc import Callable
from typing import Any

from foothill.engine.routines.declarations import kernel
from foothill.engine.routines.refusals import nothing_to_do
from foothill.engine.routines.temporaries import Copies, NeedOf
from foothill.engine.routines.tensors import HALVES, Tensor

REALS = ("half", "float")
TEMPLATE = "template <typename T, bool reuse = false>"
UNARY = "LocalTensor<T> dst, LocalTensor<T> src"
BINARY = "LocalTensor<T> dst, LocalTensor<T> src0, LocalTensor<T> src1"
TMP = "LocalTensor<uint8_t> tmp"
NOTHING = Copies(0, 0)


def apply(
    formula: Callable[..., Any],
    dst: Tensor,
    *sources: Tensor | float,
    count: int | None,
    tmp: Tensor | None = None,
    need: NeedOf = NOTHING,
    reuse: bool = False,
    types: tuple[str, ...] = REALS,
    in_place: bool = False,
) -> None:
    """Halves are computed as floats. Without a `count`, it takes all elements of the first tensor among the sources."""
    tensors = [source for source in sources if isinstance(source, Tensor)]
    first, element_bytes = tensors[0], tensors[0].dtype.itemsize
    first.require(*types)
    count = first.size if count is None else count
    if count == 0:
        dst.report(nothing_to_do())
        return
    dst.keep_apart(*(each for each in tensors if each is not dst), may_coincide=in_place)
    read = Tensor.reals if first.type in HALVES else Tensor.read
    dst.write(formula(*(read(source, count) if isinstance(source, Tensor) else source for source in sources)))
    if tmp:
        need(element_bytes, reuse).take(tmp, count, element_bytes)
    if reuse and need(element_bytes, True) != need(element_bytes, False):
        first.undefine(count)


def declare_unary(
    name: str, formula: Callable[..., Any], need: NeedOf, *, counted: bool = False, in_place: bool = False
) -> None:
    """One that is `counted` has no overloads for a whole tensor."""

    @kernel(f"{TEMPLATE} void {name}({UNARY}, {TMP}, uint32_t count)", optional=["tmp"] + ["count"] * (not counted))
    def call(dst: Tensor, src: Tensor, tmp: Tensor, count: int | None, reuse: bool) -> None:
        apply(formula, dst, src, count=count, tmp=tmp, need=need, reuse=reuse, in_place=in_place)
