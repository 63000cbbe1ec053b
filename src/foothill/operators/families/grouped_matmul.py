"""Matrix products in groups, as the experts of a mixture need them."""

import itertools

import numpy as np

from foothill.errors import unsupported
from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.operands import BadData, Input, Output, Shape, invalid, require
from foothill.operators.operator import Compute, operator

_UNGROUPED, _BY_ROWS, _BY_DEPTH = -1, 0, 2
_QUANTIZATION = ("scaleOptional", "offsetOptional", "antiquantScaleOptional", "antiquantOffsetOptional")


def _shapes(tensors: list[Input], rank: int) -> list[Shape]:
    """Of each group's tensor of `rank` axes. They come as a list, or stacked in one tensor."""
    if len(tensors) == 1 and tensors[0].rank == rank + 1:
        return [tensors[0].shape[1:]] * tensors[0].shape[0]
    for each in tensors:
        each.require_rank(rank)
    return [each.shape for each in tensors]


def _of_group(tensors: list[Input], rank: int, group: int) -> Array:
    array: Array = tensors[0].array[group] if tensors[0].rank > rank else tensors[group].array
    return array.astype(np.float32, copy=False)


def _spans(group_list: Input, length: int) -> list[slice]:
    """The list holds where each group ends."""
    bounds = [0, *group_list.array.tolist()]
    if bounds != sorted(bounds) or bounds[-1] > length:
        raise BadData(f"{group_list} must ascend from 0 to at most {length}, but holds {bounds[1:]}")
    return list(itertools.starmap(slice, itertools.pairwise(bounds)))


def _needed(group_list: Input | None) -> Input:
    if group_list is None:
        raise invalid("`groupListOptional` is needed to split a single `x`")
    group_list.require_rank(1)
    return group_list


def _by_rows(
    x: list[Input], weight: list[Input], bias: list[Input], group_list: Input | None, y: list[Output]
) -> Compute:
    matrices = _shapes(weight, 2)
    groups = len(matrices)
    for name, tensors in ("x", x), ("y", y):
        require(len(tensors) in (1, groups), f"`{name}` has {len(tensors)} tensors, and `weight` has {groups} groups")
    fits = not bias or _shapes(bias, 1) == [shape[1:] for shape in matrices]
    require(fits, "`biasOptional` must have an element for each column of each group of `weight`")
    for group, (depth, columns) in enumerate(matrices):
        source, out = x[group % len(x)], y[group % len(y)]
        source.require_rank(*range(2, 7) if len(x) == len(y) == groups else [2])
        source.require_shape((*source.shape[:-1], depth))
        rows = source.shape[:-1] if len(x) == len(y) else (sum(each.shape[0] for each in x),)
        out.expect((*rows, columns), source.dtype)
    splitter = _needed(group_list) if len(x) < groups or (len(x) == 1 and group_list) else None
    if splitter:
        splitter.require_shape([groups])

    def compute() -> None:
        if splitter:
            spans = _spans(splitter, x[0].shape[0])
        else:
            ends = itertools.accumulate((each.shape[0] for each in x), initial=0)
            spans = list(itertools.starmap(slice, itertools.pairwise(ends)))
        for group, span in enumerate(spans):
            if span.start < span.stop:  # most experts get no token, and widening their weights would be the main cost
                source = x[0].array[span] if len(x) == 1 else x[group].array
                result = source.astype(np.float32) @ _of_group(weight, 2, group)
                target = y[0].array[span] if len(y) == 1 else y[group].array
                target[...] = result + _of_group(bias, 1, group) if bias else result

    return compute


def _by_depth(x: Input, weight: Input, group_list: Input, y: Output) -> Compute:
    x.require_rank(2)
    weight.require_rank(2)
    weight.require_shape((x.shape[1], weight.shape[1]))
    y.expect((group_list.size, x.shape[0], weight.shape[1]), x.dtype)

    def compute() -> None:
        first, second = x.values, weight.values
        for group, span in enumerate(_spans(group_list, x.shape[1])):
            y.array[group] = first[:, span] @ second[span]

    return compute


@operator(
    "GroupedMatmulV3",
    "grouped_matmul_v3",
    FLOATS,
    other_dtypes={
        **dict.fromkeys(("x", "weight"), FLOATS | {DataType.INT8, DataType.INT4}),
        **dict.fromkeys(_QUANTIZATION, EVERYTHING),
        "biasOptional": FLOATS | {DataType.INT32},
        "groupListOptional": [DataType.INT64],
    },
    scratch=True,
)
def grouped_matmul(
    x: list[Input],
    weight: list[Input],
    bias_optional: list[Input | None] | None,
    scale_optional: list[Input | None] | None,
    offset_optional: list[Input | None] | None,
    antiquant_scale_optional: list[Input | None] | None,
    antiquant_offset_optional: list[Input | None] | None,
    group_list_optional: Input | None,
    split_item: int,
    group_type: int,
    y: list[Output],
) -> Compute:
    quantization = scale_optional, offset_optional, antiquant_scale_optional, antiquant_offset_optional
    scaled = any(each and each.size for tensors in quantization for each in tensors or ())
    if scaled or any(each.dtype not in FLOATS for each in x + weight):
        raise unsupported("quantized grouped products")
    require(x and weight and y, "`x`, `weight` and `y` each need a tensor")
    for each in x + weight:
        each.require_dtype(x[0].dtype)
    bias = [each for each in bias_optional or () if each and each.size]
    require(0 <= split_item <= 3, f"`splitItem` is {split_item}, but must be from 0 to 3")
    require(split_item < 2 or len(y) == 1, f"`y` must be one tensor when `splitItem` is {split_item}")
    require(group_type in (_UNGROUPED, _BY_ROWS, _BY_DEPTH), f"`groupType` is {group_type}, but must be -1, 0 or 2")
    if group_type == _BY_DEPTH:
        if bias or max(len(x), len(weight), len(y)) > 1:
            raise unsupported("groups along the inner axis with a bias, or with several tensors in a list")
        return _by_depth(x[0], weight[0], _needed(group_list_optional), y[0])
    if len(x) < len(y):
        raise unsupported("splitting one `x` into several `y`")
    return _by_rows(x, weight, bias, group_list_optional if group_type == _BY_ROWS else None, y)
