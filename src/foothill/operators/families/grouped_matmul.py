"""Matrix products in groups, as the experts of a mixture need them."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from foothill.errors import unsupported
from foothill.formulas import curves
from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.descriptors import FORMAT_NZ, Array
from foothill.operators.families.layer_checks import chosen
from foothill.operators.families.layouts import matrices
from foothill.operators.families.quantization import PACKED_SCALES
from foothill.operators.families.quantized_products import integer_product
from foothill.operators.families.versions import declare_version
from foothill.operators.operands import BadData, Input, Output, Shape, require
from foothill.operators.operator import Ints

_UNGROUPED, _BY_ROWS, _BY_DEPTH = -1, 0, 2
_ENDS, _COUNTS, _GROUPS_AND_COUNTS = range(3)  # what the list of groups holds
RELU = curves.Curve(lambda x: np.maximum(x, 0), lambda x: x > 0)
_ACTIVATIONS = {0: None, 1: RELU, 2: curves.TANH_GELU, 4: curves.FAST_GELU, 5: curves.SILU}


def _given(tensors: list[Input | None] | None) -> list[Input]:
    return [each for each in tensors or () if each and each.size]


def _shapes(tensors: list[Input], rank: int) -> list[Shape]:
    """Of each group's tensor of `rank` axes. They come as a list, or stacked in one tensor."""
    if len(tensors) == 1 and tensors[0].rank == rank + 1:
        return [tensors[0].shape[1:]] * tensors[0].shape[0]
    for each in tensors:
        each.require_rank(rank)
    return [each.shape for each in tensors]


def _of_group(vectors: list[Input], group: int) -> Array:
    vector: Array = vectors[0].array[group] if vectors[0].rank == 2 else vectors[group].array
    return vector


def spans(counts: Iterable[int]) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise(itertools.accumulate(counts, initial=0))))


@dataclass(kw_only=True)
class _GroupedProduct:
    """The fields are the parameters of all versions. Making one is the first phase, and calling it computes."""

    x: list[Input]
    weight: list[Input]
    bias_optional: list[Input | None] | None
    scale_optional: list[Input | None] | None
    offset_optional: list[Input | None] | None
    antiquant_scale_optional: list[Input | None] | None
    antiquant_offset_optional: list[Input | None] | None
    per_token_scale_optional: list[Input | None] | None = None
    group_list_optional: Input | None = None
    group_list: Ints | None = None  # the first versions take it from the host
    activation_input_optional: list[Input | None] | None = None
    activation_quant_scale_optional: list[Input | None] | None = None
    activation_quant_offset_optional: list[Input | None] | None = None
    split_item: int
    group_type: int = _BY_ROWS
    group_list_type: int = _ENDS
    act_type: int = 0
    tuning_config_optional: Ints | None = None  # only a hint
    quant_group_size: int = 0  # only for 4-bit weights
    y: list[Output]
    activation_feature_out_optional: list[Output] | None = None  # reserved
    dyn_quant_scale_out_optional: list[Output] | None = None  # reserved
    tiled: bool = False  # the entry point is that for weights in FRACTAL_NZ

    def __post_init__(self) -> None:
        self._check_attributes()
        self._bias, self._scale = _given(self.bias_optional), _given(self.scale_optional)
        self._row_scale = _given(self.per_token_scale_optional)
        self._weight_scale = _given(self.antiquant_scale_optional)
        self._weight_offset = _given(self.antiquant_offset_optional)
        self._check_dtypes()
        if self.group_type == _BY_DEPTH:
            self._plan_by_depth()
        else:
            self._plan_by_rows()

    def _check_attributes(self) -> None:
        require(self.x and self.weight and self.y, "`x`, `weight` and `y` each need a tensor")
        for each in self.weight * self.tiled:
            require(each.view.format == FORMAT_NZ, f"{each} must be in ACL_FORMAT_FRACTAL_NZ")
        split, kind = self.split_item, self.group_type
        require(0 <= split <= 3, f"`splitItem` is {split}, but must be from 0 to 3")
        require(split < 2 or len(self.y) == 1, f"`y` must be one tensor when `splitItem` is {split}")
        require(kind in (_UNGROUPED, _BY_ROWS, _BY_DEPTH), f"`groupType` is {kind}, but must be -1, 0 or 2")
        require(kind != _UNGROUPED or split < 2, f"`groupType` cannot be -1 when `splitItem` is {split}")
        require(0 <= self.group_list_type <= 2, f"`groupListType` is {self.group_list_type}, but must be from 0 to 2")
        self._activation = chosen("actType", self.act_type, _ACTIVATIONS)
        reserved = self.activation_quant_scale_optional, self.activation_quant_offset_optional
        for tensors in self.offset_optional, self.activation_input_optional, *reserved:
            for each in _given(tensors):
                raise unsupported(f"grouped products with {each}")
        for out in *(self.activation_feature_out_optional or ()), *(self.dyn_quant_scale_out_optional or ()):
            out.leave_alone()

    def _check_dtypes(self) -> None:
        source, weight = self.x[0].dtype, self.weight[0].dtype
        if weight in (DataType.INT4, DataType.INT32):
            raise unsupported("grouped products with 4-bit weights")
        self._integers = source is DataType.INT8
        results = (*sorted(FLOATS), DataType.INT8, DataType.INT32) if self._integers else [source]
        self.weight[0].require_dtype(*dict.fromkeys((source, DataType.INT8)))
        for tensors, dtypes in (self.x, [source]), (self.weight, [weight]), (self.y, results):
            for each in tensors:
                each.require_dtype(*dtypes)
        scaled, dequantizes = self._integers and self.y[0].dtype is not DataType.INT32, weight is not source
        require(self._scale or not scaled, "`scaleOptional` is needed, since `x` is quantized")
        require(
            self._weight_scale or not dequantizes, "`antiquantScaleOptional` is needed, since `weight` is quantized"
        )
        for each in self._scale + self._row_scale:
            require(self._integers, f"{each} is only for a quantized `x`")
        for each in self._weight_scale + self._weight_offset:
            require(dequantizes, f"{each} is only for a quantized `weight` with an `x` that is not")
        floating = self._integers and self.y[0].dtype in FLOATS
        require(floating or not self._activation, "`actType` is only for a quantized `x` with a `y` that is not")

    def _check_group_list(self, groups: int, length: int) -> None:
        self._groups, self._length = groups, length
        if tensor := self.group_list_optional:
            tensor.require_shape((groups, 2) if self.group_list_type == _GROUPS_AND_COUNTS else [groups])
            return
        ends = list(self.group_list or ())
        require(ends, "`groupListOptional` is needed to split a single `x`")
        fits = len(ends) == groups and [0, *ends] == sorted([0, *ends]) and ends[-1] == length
        require(fits, f"`groupListOptional` is {ends}, but must ascend from 0 to {length} in {groups} steps")

    def _plan_by_rows(self) -> None:
        x, y, shapes = self.x, self.y, _shapes(self.weight, 2)
        groups = len(shapes)
        for name, tensors in ("x", x), ("y", y):
            require(
                len(tensors) in (1, groups), f"`{name}` has {len(tensors)} tensors, and `weight` has {groups} groups"
            )
        for vectors in filter(None, (self._bias, self._scale, self._weight_scale, self._weight_offset)):
            fits = _shapes(vectors, 1) == [shape[1:] for shape in shapes]
            require(fits, f"{vectors[0]} must have an element for each column of each group of `weight`")
        self._splits = len(x) < groups or (len(x) == 1 and self.group_type == _BY_ROWS and self.group_list_optional)
        for group, (depth, columns) in enumerate(shapes):
            source, out = x[group % len(x)], y[group % len(y)]
            source.require_rank(*range(2, 7) if len(x) == len(y) == groups and not self._splits else [2])
            source.require_shape((*source.shape[:-1], depth))
            rows = source.shape[:-1] if len(x) == len(y) else (sum(each.shape[0] for each in x),)
            out.expect((*(out.shape[:1] if len(x) < len(y) else rows), columns))
        if self._splits:
            self._check_group_list(groups, x[0].shape[0])
        if self._row_scale:
            require(len(x) == len(self._row_scale) == 1, f"with {self._row_scale[0]}, `x` must be one tensor")
            self._row_scale[0].require_shape(x[0].shape[:-1])
        self._readers = [matrices(each) for each in self.weight]

    def _plan_by_depth(self) -> None:
        x, weight, y = self.x[0], self.weight[0], self.y[0]
        if self._bias or weight.dtype not in FLOATS or max(len(self.x), len(self.weight), len(self.y)) > 1:
            raise unsupported("groups along the inner axis with a bias, quantized, or with several tensors in a list")
        x.require_rank(2)
        weight.require_shape((x.shape[1], *weight.shape[-1:]))
        y.require_rank(3)
        y.expect((y.shape[0], x.shape[0], weight.shape[1]))
        self._check_group_list(y.shape[0], x.shape[1])

    def _listed(self) -> Iterable[tuple[int, slice]]:
        """Each group, and its part of the axis that is split."""
        tensor = self.group_list_optional
        listed = tensor.array if tensor else np.array(self.group_list)
        groups, counts = listed.T if listed.ndim == 2 else (np.arange(self._groups), listed)
        counts = np.diff(counts, prepend=0) if self.group_list_type == _ENDS else counts
        if (counts < 0).any() or sum(counts.tolist()) > self._length:
            raise BadData(f"{tensor} gives groups of {counts.tolist()}, and the axis has {self._length} elements")
        if ((groups < 0) | (groups >= self._groups)).any():
            raise BadData(f"{tensor} names the groups {groups.tolist()}, and there are {self._groups}")
        return zip(groups.tolist(), spans(counts.tolist()), strict=True)

    def __call__(self) -> None:
        x, y = self.x, self.y
        if self.group_type == _BY_DEPTH:
            first, second = x[0].values, self.weight[0].values
            for group, span in self._listed():
                y[0].array[group] = first[:, span] @ second[span]
            return
        arrays = [read() for read in self._readers]
        weights = arrays[0] if arrays[0].ndim == 3 else arrays
        for group, span in self._listed() if self._splits else enumerate(spans(each.shape[0] for each in x)):
            source = x[0].array[span] if len(x) == 1 else x[group].array
            target = y[0].array[span] if len(y) == 1 else y[group].array
            if len(source) != len(target):
                raise BadData(f"the group {group} has {len(source)} rows, and {y[group]} has {len(target)}")
            if len(source):  # most experts get no token, and widening their weights would be the main cost
                target[...] = self._product(source, weights[group], group, span)

    def _product(self, source: Array, weight: Array, group: int, span: slice) -> Array:
        bias = _of_group(self._bias, group) if self._bias else None
        if self._integers:
            scale = _of_group(self._scale, group) if self._scale else np.ones(1)
            row_scale = self._row_scale[0].array[span] if self._row_scale else None
            result = integer_product(source, weight, scale, row_scale, bias, self.y[0].dtype)
            return self._activation.value(result) if self._activation else result
        weight = weight.astype(np.float32, copy=False)
        if self._weight_offset:
            weight += _of_group(self._weight_offset, group).astype(np.float32)
        if self._weight_scale:
            weight *= _of_group(self._weight_scale, group).astype(np.float32)
        result = source.astype(np.float32, copy=False) @ weight
        return result if bias is None else result + bias.astype(np.float32)


_ACTIVATION = "activation_input_optional activation_quant_scale_optional activation_quant_offset_optional"
_DTYPES = {
    **dict.fromkeys(("offset_optional", *_ACTIVATION.split()), EVERYTHING),
    "x": FLOATS | {DataType.INT8},
    "weight": FLOATS | {DataType.INT8, DataType.INT4, DataType.INT32},
    "bias_optional": FLOATS | {DataType.INT32},
    "scale_optional": {*PACKED_SCALES, DataType.FLOAT, DataType.BF16},
    "per_token_scale_optional": {DataType.FLOAT},
    "group_list_optional": {DataType.INT64},
}
_INPUTS = "x weight bias_optional scale_optional offset_optional antiquant_scale_optional antiquant_offset_optional"
_SINCE_V4 = f"per_token_scale_optional group_list_optional {_ACTIVATION} split_item group_type group_list_type act_type"
_OUTPUTS = "y activation_feature_out_optional dyn_quant_scale_out_optional"
for _name, _suffix, _parameters in (
    ("", "", "group_list split_item y"),
    ("V2", "_v2", "group_list split_item group_type y"),
    ("V3", "_v3", "group_list_optional split_item group_type y"),
    ("V4", "_v4", f"{_SINCE_V4} {_OUTPUTS}"),
    ("V5", "_v5", f"{_SINCE_V4} tuning_config_optional {_OUTPUTS}"),
    ("WeightNz", "_weight_nz", f"{_SINCE_V4} tuning_config_optional quant_group_size {_OUTPUTS}"),
):
    declare_version(
        f"GroupedMatmul{_name}",
        f"grouped_matmul{_suffix}",
        partial(_GroupedProduct, tiled=_name == "WeightNz"),
        f"{_INPUTS} {_parameters}",
        FLOATS,
        _DTYPES,
        moves=["x"],  # the groups need not fill it, so its never-written rows matter only if they are in one
    )
