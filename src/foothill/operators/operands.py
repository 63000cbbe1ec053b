"""What an operator's declaration is given: tensors and scalars that know their parameter's name.

In the first phase only shapes and types exist, and a failed requirement is the call's refusal. Data comes later.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np

from foothill.chips import Chip
from foothill.errors import AclError
from foothill.operators import sharing_out
from foothill.operators.datatype import Category, DataType, can_cast, spelled, widened
from foothill.operators.descriptors import Array, Scalar, View, numpy_type, row_major_strides
from foothill.operators.descriptors import Shape as Shape
from foothill.status import Status


def invalid(message: str, help: str = "") -> AclError:
    return AclError(Status.NN_PARAM_INVALID, message, help=help)


def require(condition: object, message: str, help: str = "") -> None:
    """The message names the argument, in backticks."""
    if not condition:
        raise invalid(message, help)


class BadData(Exception):
    """Raised while computing, for an index or a length in a tensor that would take a card out of bounds."""


class Operand:
    chip: Chip  # set by the plan

    def __init__(self, name: str, view: View) -> None:
        self.name = name
        self.view = view
        self.stand_in: Array | None = None  # replaces the memory while never-written elements are traced
        self.is_read = isinstance(self, Input)
        self.is_written = isinstance(self, Output)

    def __str__(self) -> str:
        return f"`{self.name}`"

    @property
    def dtype(self) -> DataType:
        return self.view.dtype

    @property
    def shape(self) -> Shape:
        return self.view.shape

    @property
    def rank(self) -> int:
        return len(self.view.shape)

    @property
    def size(self) -> int:
        return self.view.size

    @property
    def array(self) -> Array:
        """The memory itself, in its own type."""
        return self.view.array() if self.stand_in is None else self.stand_in

    def leave_alone(self) -> None:
        """This call needs at most its shape, so its memory is neither checked nor marked as written."""
        self.is_read = self.is_written = False

    def axis(self, dim: int, name: str = "dim", *, extra: int = 0) -> int:
        """Counts from the front. As in PyTorch, a tensor of rank 0 has an axis 0."""
        count = max(1, self.rank + extra)
        if not -count <= dim < count:
            raise invalid(f"`{name}` is {dim}, but must be from {-count} to {count - 1} for {self}")
        return dim % count

    def axes(self, dims: Iterable[int], name: str = "dim") -> Shape:
        axes = tuple(self.axis(dim, name) for dim in dims)
        require(len(set(axes)) == len(axes), f"`{name}` names an axis of {self} twice")
        return axes

    def require_rank(self, *ranks: int) -> None:
        if self.rank not in ranks:
            raise invalid(f"{self} has {self.rank} axes, but must have {' or '.join(map(str, ranks))}")

    def require_shape(self, shape: Sequence[int]) -> None:
        if self.shape != tuple(shape):
            raise invalid(f"{self} has the shape {list(self.shape)}, but must have {list(shape)}")

    def require_dtype(self, *dtypes: DataType) -> None:
        if self.dtype not in dtypes:
            raise invalid(f"{self} is {spelled(self.dtype)}, but must be {' or '.join(map(spelled, dtypes))}")


class Input(Operand):
    """A tensor that is read. Never write to the arrays that it gives."""

    @property
    def values(self) -> Array:
        """For arithmetic: half types are widened to float32."""
        return self.to(self.dtype)

    def to(self, dtype: DataType) -> Array:
        """Cast as a card would, and only then widened."""
        return cast(cast(self.array, dtype), widened(dtype))

    def indices(self, length: int, *, negative: bool = False, ignored: int | None = None) -> Array:
        """Its values as positions along an axis. With `negative`, they may count from the end."""
        indices, least = self.array.astype(np.int64, copy=False), -length if negative else 0
        wild = ((indices < least) | (indices >= length)) & (ignored is None or indices != ignored)
        if wild.any():
            place = [int(each) for each in np.argwhere(wild)[0]] if wild.ndim else []
            raise BadData(f"{self} holds the index {indices[wild][0]} at {place}, and the axis has {length} elements")
        return np.where(indices < 0, indices + length, indices) if negative else indices


class Output(Operand):
    """A tensor that is written whole."""

    def __init__(self, name: str, view: View) -> None:
        super().__init__(name, view)
        self.result_dtype = view.dtype  # the result is rounded to this, and then cast
        self.resizes = False
        self.new_view: View | None = None  # what the first phase makes of its descriptor

    def expect(self, shape: Sequence[int], dtype: DataType | None = None, *, cast_from: DataType | None = None) -> None:
        """It must have the result's shape, and either its `dtype` or a type that the result can be cast to."""
        if dtype is not None:
            self.require_dtype(dtype)
        if cast_from is not None:
            if not can_cast(cast_from, self.dtype):
                own = spelled(self.dtype)
                raise invalid(f"a result of {spelled(cast_from)} cannot be cast to {self}, which is {own}")
            self.result_dtype = cast_from
        if self.shape != tuple(shape):
            raise invalid(f"{self} has the shape {list(self.shape)}, but the result has {list(shape)}")

    def expect_room(self, elements: int, dtype: DataType) -> None:
        """The result's shape depends on the data. The launch then waits for it, and gives it to the descriptor."""
        self.require_dtype(dtype)
        require(self.size >= elements, f"{self} has room for {self.size} elements, and the result may have {elements}")
        self.resizes = True

    def set(self, values: Any) -> None:
        """Stores the result, which broadcasts to the tensor."""
        values = cast(np.asarray(values), self.result_dtype)
        if self.resizes and self.stand_in is None:
            if values.size > self.size:
                raise BadData(f"the result has {values.size} elements, and {self} has room for {self.size}")
            self.view = self.view.changed(shape=values.shape, strides=row_major_strides(values.shape))
        np.copyto(self.array, cast(values, self.dtype))

    def apply(self, function: np.ufunc, *arguments: Any) -> None:
        """Stores what a ufunc gives, without a copy if that has the tensor's own type."""
        if self.dtype is self.result_dtype is widened(self.dtype):
            sharing_out.apply(function, arguments, self.array)
        else:
            self.set(function(*arguments))


NonConstOutput = Annotated[Output, "aclTensor*"]  # where callers repeat the vendor's prototype, so that it must match


class InOut(Input, Output):
    """A tensor that is updated: with `set`, or by writing to its `array`."""


class Number:
    """An aclScalar."""

    def __init__(self, name: str, scalar: Scalar) -> None:
        self.name = name
        self.dtype = scalar.dtype
        self._value = scalar.value

    def __str__(self) -> str:
        return f"`{self.name}`"

    @property
    def value(self) -> Any:
        """As a Python number."""
        return cast(self._value, widened(self.dtype)).item()

    def to(self, dtype: DataType) -> Array:
        """For arithmetic in `dtype`, as a C cast would give it, except that a float is true from FLT_EPSILON on."""
        if dtype is DataType.BOOL and self.dtype.category is Category.FLOAT:
            return np.array(abs(self.value) >= np.finfo(np.float32).eps)
        return cast(self._value, widened(dtype))

    def require_fits(self, dtype: DataType) -> None:
        """It is of no higher category than `dtype`. With booleans, it may be an integer."""
        if not (can_cast(self.dtype, dtype) or self.dtype.category is Category.INTEGER):
            message = f"{self} is {spelled(self.dtype)}, which cannot be cast to the result's {spelled(dtype)}"
            raise invalid(message, f"create the scalar as {spelled(dtype)}")


def cast(array: Array, dtype: DataType) -> Array:
    target = numpy_type(dtype)
    if array.dtype == target:
        return array
    drops_imaginary = array.dtype.kind == "c" and dtype.category in (Category.INTEGER, Category.FLOAT)
    return (array.real if drops_imaginary else array).astype(target)
