"""Operators that read or update a tensor through masks, or through indices for several of its axes."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from foothill.operators.datatype import BOOLEAN, COMPLEXES, EVERYTHING, FLOATS, INDICES, DataType
from foothill.operators.families.positions import CORE_TYPES, NON_COMPLEX, Key, update
from foothill.operators.inference import broadcast, require_broadcasts_to
from foothill.operators.operands import BadData, InOut, Input, Number, Output, Shape, cast, require
from foothill.operators.operator import Compute, operator

_MASK = {"mask": BOOLEAN}
_BYTE_MASK = {"mask": BOOLEAN | {DataType.UINT8}}
_FILLED = CORE_TYPES - {DataType.UINT8}
_COORDINATES = {"indices": INDICES}
_ITEMS = {"indices": EVERYTHING}  # an empty one may be of any type


@operator("InplaceMaskedFillScalar", "masked_fill_scalar", _FILLED, other_dtypes=_MASK, moves=["selfRef"])
def masked_fill_scalar(self_ref: InOut, mask: Input, value: Number) -> Compute:
    require_broadcasts_to(mask, self_ref.shape)
    return lambda: np.copyto(self_ref.array, cast(value.to(self_ref.dtype), self_ref.dtype), where=mask.array)


@operator("InplaceMaskedFillTensor", "masked_fill_tensor", _FILLED, other_dtypes=_MASK, moves=["selfRef", "value"])
def masked_fill_tensor(self_ref: InOut, mask: Input, value: Input) -> Compute:
    require_broadcasts_to(mask, self_ref.shape)
    value.require_rank(0)
    return lambda: np.copyto(self_ref.array, cast(value.array, self_ref.dtype), where=mask.array)


@operator("InplaceMaskedScatter", "masked_scatter", NON_COMPLEX, other_dtypes=_BYTE_MASK, moves=["selfRef", "source"])
def masked_scatter(self_ref: InOut, mask: Input, source: Input) -> Compute:
    require_broadcasts_to(mask, self_ref.shape)
    source.require_dtype(self_ref.dtype)

    def compute() -> None:
        chosen = np.broadcast_to(mask.array != 0, self_ref.shape)
        if (count := np.count_nonzero(chosen)) > source.size:
            raise BadData(f"{mask} selects {count} elements, and {source} has {source.size}")
        self_ref.array[chosen] = source.array.flat[:count]

    return compute


@operator("MaskedSelect", "masked_select", NON_COMPLEX, other_dtypes=_BYTE_MASK, moves=["self"])
def masked_select(self: Input, mask: Input, out: Output) -> Compute:
    shape = broadcast(self, mask)
    out.require_shape([math.prod(shape)])
    out.expect_room(out.size, out.dtype)  # the elements are cast to it
    return lambda: out.set(np.broadcast_to(self.array, shape)[np.broadcast_to(mask.array != 0, shape)])


@operator("Nonzero", "nonzero", NON_COMPLEX, scratch=True)
def nonzero(self: Input, out: Output) -> Compute:
    out.expect_room(0, DataType.INT64)  # a card does not check the room, and less is enough if the data allows
    return lambda: out.set(np.argwhere(self.values))


@operator("NonzeroV2", "nonzero_v2", EVERYTHING - COMPLEXES, scratch=True)
def nonzero_transposed(self: Input, out: Output) -> Compute:
    out.expect_room(0, DataType.INT64)
    return lambda: out.set(np.argwhere(self.values).T)


class _Subscript:
    """PyTorch's advanced indexing, by indices and masks. An empty tensor stands for a whole axis."""

    def __init__(self, tensor: Input, indices: list[Input]) -> None:
        self._items: list[tuple[Input, Shape]] = []  # each with the axes that it takes
        self._rest = tensor.shape or (1,)
        for index in indices:
            count = index.rank if self._is_mask(index) else 1
            require(count <= len(self._rest), f"{index} is for more axes than the {tensor.rank} of {tensor}")
            if self._is_mask(index):
                index.require_shape(self._rest[:count])
            elif index.size:
                index.require_dtype(DataType.INT32, DataType.INT64, DataType.BOOL)
            self._items.append((index, self._rest[:count]))
            self._rest = self._rest[count:]

    @staticmethod
    def _is_mask(index: Input) -> bool:
        return index.dtype is DataType.BOOL and index.size > 0

    @property
    def shape(self) -> Shape | None:
        """Of what it selects, unless that depends on a mask."""
        if any(self._is_mask(index) for index, _ in self._items):
            return None
        given = {at: index for at, (index, _) in enumerate(self._items) if index.size}
        whole = [axes[0] for index, axes in self._items if not index.size]
        adjacent = given and max(given) - min(given) < len(given)
        at = min(given) if adjacent else 0
        return (*whole[:at], *broadcast(*given.values()), *whole[at:], *self._rest)

    @contextlib.contextmanager
    def key(self) -> Iterator[Key]:
        try:
            yield tuple(self._item(*each) for each in self._items)
        except (IndexError, TypeError, ValueError) as error:
            raise BadData(f"the masks in `indices` select the wrong number of elements: {error}") from None

    def _item(self, index: Input, axes: Shape) -> object:
        if not index.size:
            return slice(None)
        return index.array if self._is_mask(index) else index.indices(axes[0], negative=True)


@operator("Index", "index", NON_COMPLEX, other_dtypes=_ITEMS, moves=["self"])
def index(self: Input, indices: list[Input], out: Output) -> Compute:
    subscript = _Subscript(self, indices)
    out.require_dtype(self.dtype)
    if not out.size:  # so an empty tensor may really be an empty index
        return lambda: None
    if (shape := subscript.shape) is not None:
        out.expect(shape)

    def compute() -> None:
        with subscript.key() as key:
            result = np.atleast_1d(self.array)[key]
        if result.shape != out.shape:
            raise BadData(f"`indices` select the shape {list(result.shape)}, but {out} has {list(out.shape)}")
        out.set(result)

    return compute


@operator("IndexPutImpl", "index_put_impl", NON_COMPLEX, other_dtypes=_ITEMS, moves=["selfRef", "values"])
def index_put(self_ref: InOut, indices: list[Input], values: Input, accumulate: bool, unsafe: bool) -> Compute:
    """Indices are checked whatever `unsafe` says."""
    subscript = _Subscript(self_ref, indices)
    values.require_dtype(self_ref.dtype)
    if not (self_ref.size and values.size and any(each.size for each in indices)):  # so they select nothing
        return lambda: None
    if (shape := subscript.shape) is not None:
        require_broadcasts_to(values, shape)

    def compute() -> None:
        with subscript.key() as key:
            update(self_ref, self_ref, key, values.array, np.add if accumulate else None)

    return compute


@operator("GatherNd", "gather_nd", CORE_TYPES, other_dtypes=_COORDINATES, moves=["self"])
def gather_nd(self: Input, indices: Input, negative_index_support: bool, out: Output) -> Compute:
    out.expect(_addressed_shape(self, indices), self.dtype)
    return lambda: out.set(self.array[_coordinates(self, indices, negative=negative_index_support)])


@operator("ScatterNd", "scatter_nd", FLOATS | BOOLEAN, other_dtypes=_COORDINATES, moves=["data", "updates"])
def scatter_nd(data: Input, indices: Input, updates: Input, out: Output) -> Compute:
    updates.require_dtype(data.dtype)
    updates.require_shape(_addressed_shape(data, indices))
    out.expect(data.shape, data.dtype)
    return lambda: update(data, out, _coordinates(data, indices), updates.array)


@operator(
    "ScatterNdUpdate",
    "scatter_nd_update",
    _FILLED | {DataType.INT16},
    other_dtypes=_COORDINATES,
    moves=["varRef", "updates"],
)
def scatter_nd_update(var_ref: InOut, indices: Input, updates: Input) -> Compute:
    return scatter_nd(var_ref, indices, updates, var_ref)


def _addressed_shape(tensor: Input, indices: Input) -> Shape:
    """The last axis of `indices` holds coordinates along the first axes of the tensor."""
    message = f"{indices} has the shape {list(indices.shape)}, but its last axis must be 1 to {tensor.rank} long"
    require(indices.rank and 1 <= indices.shape[-1] <= tensor.rank, message)
    return (*indices.shape[:-1], *tensor.shape[indices.shape[-1] :])


def _coordinates(tensor: Input, indices: Input, *, negative: bool = False) -> Key:
    lengths, coordinates = np.array(tensor.shape[: indices.shape[-1]]), indices.array
    wild = (coordinates >= lengths) | (coordinates < (-lengths if negative else 0))
    if wild.any():
        *place, _ = np.argwhere(wild)[0].tolist()
        found = coordinates[tuple(place)].tolist()
        raise BadData(f"{indices} holds {found} at {place}, and {tensor} has the shape {list(tensor.shape)}")
    return tuple(np.moveaxis(coordinates, -1, 0).astype(np.int64))
