"""Operators that do one thing to each tensor of a list, as PyTorch's optimizers ask for."""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from foothill.errors import AclError, unsupported
from foothill.formulas import numbers, special
from foothill.operators.datatype import EVERYTHING, FLOATS, Category, DataType, spelled, widened
from foothill.operators.descriptors import Array, row_major_strides
from foothill.operators.families.elementwise import Function, require_alike
from foothill.operators.operands import InOut, Input, Number, Operand, Output, cast, require
from foothill.operators.operator import Compute, DataTypes, operator
from foothill.status import Status

_D = DataType
_MAX_TENSORS = 256  # in a list of a generated operator
_SMALL = frozenset({_D.INT16, _D.INT8, _D.UINT8})
_USUAL = FLOATS | {_D.INT32}
_WIDE = _USUAL | _SMALL
_ONE, _TWO, _THREE = ("x",), ("x1", "x2"), ("x1", "x2", "x3")
# Those and the V2 variants; the vendor generates the others.
_HAND_WRITTEN = {"AddList", "AddcdivScalar", "AddcdivScalarList", "Copy", "DivList", "DivScalar"}
_HAND_WRITTEN |= {"LerpList", "LerpScalar", "MulList", "Sqrt"}

_Values = Callable[[int], Array]  # the factor for the tensors at a position


class _Factor(NamedTuple):
    """How an operator takes the number that goes with each tensor."""

    kind: Any
    bind: Callable[[Any, DataType, int], _Values]  # validates it against the tensors' type and their count
    dtypes: DataTypes | None = None  # of a tensor whose type does not follow theirs


def _carrier(dtype: DataType) -> DataType:
    """The type in which a card's kernel gets one number for tensors of a type."""
    return _D.INT32 if dtype in _SMALL else _D.FLOAT if dtype is _D.BF16 else dtype


def _sole(scalar: Input) -> _Values:
    require(scalar.size == 1, f"{scalar} has {scalar.size} elements, but must have one")
    return lambda at: scalar.values.reshape(())


def _in_tensor(scalar: Input, dtype: DataType, count: int) -> _Values:
    if count:
        scalar.require_dtype(_carrier(dtype))
    return _sole(scalar)


def _each_in_tensor(scalars: Input, dtype: DataType, count: int) -> _Values:
    require(scalars.size == count, f"{scalars} has {scalars.size} elements, but must have one for each of {count}")
    if count:
        scalars.require_dtype(dtype)
    return lambda at: scalars.values.reshape(-1)[at, ...]


def _in_scalar(scalar: Number, dtype: DataType, count: int) -> _Values:
    message = f"{scalar} is {spelled(scalar.dtype)}, which does not go with tensors of {spelled(dtype)}"
    require(not count or scalar.dtype.category is dtype.category, message, f"create it as {spelled(_carrier(dtype))}")
    value = cast(cast(scalar.to(_carrier(dtype)), _carrier(dtype)), widened(_carrier(dtype)))
    return lambda at: value


def _in_scalars(scalars: list[Number], dtype: DataType, count: int) -> _Values:
    require(len(scalars) == count, f"`scalars` has {len(scalars)} items, but must have one for each of {count}")
    for scalar in scalars:
        require(scalar.dtype.category is not Category.COMPLEX, f"{scalar} is {spelled(scalar.dtype)}")
    return lambda at: scalars[at].to(dtype)


_TENSOR, _TENSOR_OF_EACH = _Factor(Input, _in_tensor), _Factor(Input, _each_in_tensor)
_SCALAR, _SCALARS = _Factor(Number, _in_scalar), _Factor(list[Number], _in_scalars)
_UNROUNDED = _Factor(Number, lambda scalar, dtype, count: _in_scalars([scalar] * count, dtype, count))
_MODE_TENSOR = _Factor(Input, lambda mode, dtype, count: _sole(mode), {_D.INT8})
_MODE = _Factor(Number, lambda mode, dtype, count: _in_scalar(mode, _D.INT8, count))


def require_lists_alike(lists: dict[str, Sequence[Operand]], *, generated: bool = False) -> None:
    """They have one length and one type, and their tensors at each position one shape."""
    (first_name, first), *_ = lists.items()
    for name, tensors in lists.items():
        require(len(tensors) == len(first), f"`{name}` has {len(tensors)} tensors, and `{first_name}` has {len(first)}")
        for model, tensor in zip(first, tensors, strict=True):
            tensor.require_dtype(first[0].dtype)
            if tensor.shape != model.shape:
                message = f"{tensor} has the shape {list(tensor.shape)}, and {model} has {list(model.shape)}"
                raise AclError(Status.NN_INNER_TILING_ERROR if generated else Status.NN_PARAM_INVALID, message)


def _fit(outputs: list[Output], inputs: list[Input]) -> None:
    """A generated operator takes any dense output that has room, and fills its start."""
    for output, model in zip(outputs, inputs, strict=False):
        if output.size >= model.size and output.view.is_contiguous:
            output.view = output.view.changed(shape=model.shape, strides=row_major_strides(model.shape))


def _declare(
    name: str,
    function: Function,
    dtypes: DataTypes,
    lists: tuple[str, ...] = _ONE,
    *,
    unbuilt: DataTypes = (),
    **factors: _Factor,
) -> None:
    """`function` takes an array of each list, and then the factor. One named `...Inplace` updates its first list."""
    in_place, generated = name.endswith("Inplace"), not (name.endswith("V2") or name in _HAND_WRITTEN)
    kinds: dict[str, Any] = dict.fromkeys(lists, list[Input]) | {key: each.kind for key, each in factors.items()}
    kinds |= {lists[0]: list[InOut]} if in_place else {"out": list[Output]}
    if name == "PowScalarAndTensor":
        kinds = {"scalar": Number} | kinds

    def plan(*operands: Any) -> Compute:
        given = dict(zip(kinds, operands, strict=True))
        first, out = given[lists[0]], given[lists[0] if in_place else "out"]
        if generated:
            require(len(first) <= _MAX_TENSORS, f"`{lists[0]}` has {len(first)} tensors, more than {_MAX_TENSORS}")
            _fit(out, first)
        require_lists_alike({key: given[key] for key in kinds if key not in factors}, generated=generated)
        dtype = first[0].dtype if first else _D.FLOAT
        if dtype in unbuilt:
            raise unsupported(f"aclnnForeach{name} on {spelled(dtype)}")
        bound = [factor.bind(given[key], dtype, len(first)) for key, factor in factors.items()]

        def compute() -> None:
            for at, output in enumerate(out):
                output.set(function(*(given[key][at].values for key in lists), *(each(at) for each in bound)))

        return compute

    by_position = inspect.Parameter.POSITIONAL_ONLY
    signature = inspect.Signature([inspect.Parameter(key, by_position, annotation=each) for key, each in kinds.items()])
    vars(plan)["__signature__"] = signature
    header = re.sub("(?=[A-Z])", "_", name).lower()
    own_types = {key: each.dtypes for key, each in factors.items() if each.dtypes}
    operator(f"Foreach{name}", f"foreach{header}", dtypes, other_dtypes=own_types, generated=generated)(plan)


def _round(x: Array, mode: Array) -> Any:
    whole = np.trunc(x)
    match int(mode):
        case 1:
            return np.rint(x)
        case 2:
            return np.floor(x)
        case 3:
            return np.ceil(x)
        case 4:  # a half goes away from zero
            return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)
        case 5:
            return whole
        case 6:  # to the odd neighbour
            return np.where((x != whole) & (whole % 2 == 0), whole + np.sign(x), whole)
        case 7:  # undocumented, and how PyTorch's adapter asks for the fraction
            return x - whole
    return x


def _add(x1: Array, x2: Array, alpha: Array) -> Any:
    return x1 + alpha * x2


def _subtract(x1: Array, x2: Array, alpha: Array) -> Any:
    return x1 - alpha * x2


def _lerp(x1: Array, x2: Array, weight: Array) -> Any:
    return np.where(np.abs(weight) < 0.5, x1 + weight * (x2 - x1), x2 - (1 - weight) * (x2 - x1))


_OF_FLOATS: dict[str, Function] = {
    **{name: getattr(np, name.lower()) for name in ("Abs", "Sqrt", "Reciprocal", "Log", "Log2", "Log10", "Log1p")},
    **{name: getattr(np, name.lower()) for name in ("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh")},
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "ACosInplace": np.arccos,
    "LogInplace": np.log,
    "Erf": special("erf"),
    "Erfc": special("erfc"),
    "Sigmoid": special("expit"),
}
for _name, _function in _OF_FLOATS.items():
    _declare(_name, _function, FLOATS)
_declare("Exp", np.exp, FLOATS | _SMALL, unbuilt=_SMALL)
_declare("Expm1", np.expm1, FLOATS | _SMALL, unbuilt=_SMALL)
_declare("Neg", np.negative, _WIDE)
_declare("Sign", lambda x: (x > 0).astype(np.int8) - (x < 0), _USUAL | {_D.INT8, _D.INT64})
_declare("RoundOffNumber", _round, FLOATS | {_D.INT16}, roundMode=_MODE_TENSOR)
_declare("RoundOffNumberV2", _round, FLOATS | {_D.INT16}, roundMode=_MODE)

# The types of the variants Scalar, ScalarV2, ScalarList and List.
for _name, _function, _scalar, _v2, _scalars, _list in (
    ("Add", np.add, _WIDE, _WIDE, _USUAL, None),
    ("Sub", np.subtract, _USUAL, _USUAL, _USUAL, None),
    ("Mul", np.multiply, _USUAL, _USUAL, _USUAL, _WIDE),
    ("Div", np.divide, FLOATS, FLOATS, FLOATS, FLOATS),
    ("Maximum", np.maximum, _USUAL, _USUAL, _USUAL, _USUAL),
    ("Minimum", np.minimum, _USUAL, _USUAL, _USUAL, _USUAL),
    ("Pow", numbers.power, _USUAL, FLOATS, _USUAL, _USUAL),
):
    _declare(f"{_name}Scalar", _function, _scalar, scalar=_TENSOR)
    _declare(f"{_name}ScalarV2", _function, _v2, scalar=_SCALAR)
    _declare(f"{_name}ScalarList", _function, _scalars, scalars=_SCALARS)
    if _list:
        _declare(f"{_name}List", _function, _list, _TWO)
for _name, _function in ("Add", _add), ("Sub", _subtract):
    _declare(f"{_name}List", _function, _WIDE, _TWO, alpha=_TENSOR)
    _declare(f"{_name}ListV2", _function, _WIDE, _TWO, alpha=_SCALAR)
    _declare(f"{_name}ListInplace", _function, _USUAL, _TWO, alpha=_TENSOR)
for _name, _function, _scalar in (
    ("Addcmul", lambda x1, x2, x3, scalar: x1 + scalar * x2 * x3, _USUAL),
    ("Addcdiv", lambda x1, x2, x3, scalar: x1 + scalar * (x2 / x3), FLOATS),
):
    _declare(f"{_name}Scalar", _function, _scalar, _THREE, scalar=_TENSOR)
    _declare(f"{_name}ScalarV2", _function, _scalar, _THREE, scalar=_SCALAR)
    _declare(f"{_name}ScalarList", _function, _scalar, _THREE, scalars=_TENSOR_OF_EACH)
    _declare(f"{_name}List", _function, _scalar, _THREE, scalars=_TENSOR_OF_EACH)
_declare("MulListInplace", np.multiply, _USUAL, _TWO)
_declare("DivListInplace", np.divide, FLOATS, _TWO)
_declare("MulScalarInplace", np.multiply, _USUAL, scalar=_TENSOR)
_declare("SubScalarInplace", np.subtract, _USUAL, scalar=_TENSOR)
_declare("LerpList", _lerp, FLOATS, (*_TWO, "weight"))
_declare("LerpScalar", _lerp, FLOATS, _TWO, weight=_UNROUNDED)
_declare("PowScalarAndTensor", lambda x, scalar: numbers.power(scalar, x), _USUAL, scalar=_UNROUNDED)


@operator("ForeachZeroInplace", "foreach_zero_inplace", (), other_dtypes={"x": _USUAL | {_D.INT16}}, generated=True)
def zero(x: list[Output]) -> Compute:
    require_lists_alike({"x": x})

    def compute() -> None:
        for each in x:
            each.set(0)

    return compute


_COPYABLE = EVERYTHING - {_D.UINT64, _D.COMPLEX64, _D.COMPLEX128}


@operator("ForeachCopy", "foreach_copy", _COPYABLE, moves=["x"])
def copy(x: list[Input], out: list[Output]) -> Compute:
    """It also converts between float32 and either half type."""
    require(len(out) == len(x), f"`out` has {len(out)} tensors, and `x` has {len(x)}")
    _fit(out, x)
    for source, target in zip(x, out, strict=True):
        require_alike(x[0], source)
        converts = {source.dtype, out[0].dtype} in ({_D.FLOAT, _D.FLOAT16}, {_D.FLOAT, _D.BF16})
        target.expect(source.shape, out[0].dtype if converts else source.dtype)

    def compute() -> None:
        for source, target in zip(x, out, strict=True):
            target.set(source.array)

    return compute


@operator("ForeachNorm", "foreach_norm", FLOATS, scratch=True, generated=True)
def norm(x: list[Input], scalar: Number, out: list[Output]) -> Compute:
    require(len(out) == len(x), f"`out` has {len(out)} tensors, and `x` has {len(x)}")
    for source, target in zip(x, out, strict=True):
        require_alike(x[0], source, target)
        require(target.size == 1, f"{target} has {target.size} elements, but must have one")
    if (order := scalar.value) not in (1, 2, np.inf):  # a card then computes the 2-norm, against its documentation
        raise unsupported(f"aclnnForeachNorm of order {order}")

    def compute() -> None:
        for source, target in zip(x, out, strict=True):
            target.set(np.linalg.norm(source.values.ravel(), order) if source.size else 0)

    return compute


@operator(
    "ForeachNonFiniteCheckAndUnscale",
    "foreach_non_finite_check_and_unscale",
    FLOATS,
    other_dtypes={"foundInf": {_D.FLOAT}, "invScale": {_D.FLOAT}},
    generated=True,
)
def unscale(scaled_grads: list[InOut], found_inf: InOut, inv_scale: Input) -> Compute:
    require_lists_alike({"scaledGrads": scaled_grads})
    require(found_inf.size == inv_scale.size == 1, f"{found_inf} and {inv_scale} must have one element each")

    def compute() -> None:
        for grad in scaled_grads:
            if not np.isfinite(values := grad.values).all():
                found_inf.set(1)
            grad.set(values * inv_scale.values.reshape(()))

    return compute
