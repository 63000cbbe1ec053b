"""RmsNorm and its fusions."""

import numpy as np

from foothill.formulas import moments
from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.families.channels import affine
from foothill.operators.families.layer_checks import present, require_alike, require_size, store
from foothill.operators.families.layer_norms import Rows
from foothill.operators.families.quantization import rounded
from foothill.operators.families.versions import declare_version
from foothill.operators.operands import InOut, Input, Operand, Output, cast, require
from foothill.operators.operator import Compute, operator


def _rms_rows(x: Input, gamma: Input, epsilon: float, rstd: Operand | None) -> Rows:
    rows = Rows(x, gamma.shape, str(gamma))
    rows.require_parameters(gamma)
    require(epsilon >= 0, f"`epsilon` is {epsilon}, but must not be negative")
    if rstd:
        rstd.require_dtype(DataType.FLOAT)
        rows.require_statistics(rstd)
    return rows


def _declare_rms_norm(name: str, header: str, added_to_gamma: int) -> None:
    @operator(name, header, FLOATS, generated=True)
    def rms_norm(x: Input, gamma: Input, epsilon: float, y_out: Output, rstd_out: Output) -> Compute:
        rows = _rms_rows(x, gamma, epsilon, rstd_out)
        require_alike(x, y_out)

        def compute() -> None:
            values = x.values
            rstd = moments.reciprocal_rms(values, rows.axes, epsilon)
            store((y_out, values * rstd * (gamma.values + added_to_gamma)), (rstd_out, rstd))

        return compute


_declare_rms_norm("RmsNorm", "rms_norm", 0)
_declare_rms_norm("GemmaRmsNorm", "gemma_rms_norm", 1)


@operator("AddRmsNorm", "add_rms_norm", FLOATS)
def add_rms_norm(
    x1: Input, x2: Input, gamma: Input, epsilon: float, y_out: Output, rstd_out: Output | None, x_out: Output | None
) -> Compute:
    require_alike(x1, x2, y_out, x_out)
    gamma.require_dtype(x1.dtype)
    if rstd_out:
        present("xOut", x_out, "`rstdOut` is not")
        rows = _rms_rows(x1, gamma, epsilon, rstd_out)
    else:  # the form for inference, whose `gamma` is a matrix of one row
        x1.require_dtype(DataType.FLOAT16, DataType.BF16)
        rows = Rows(x1, (gamma.size,), str(gamma))

    def compute() -> None:
        x = cast(x1.values + x2.values, x1.dtype).astype(np.float32, copy=False)
        rstd = moments.reciprocal_rms(x, rows.axes, epsilon)
        store((y_out, affine(x * rstd, gamma, None, rows.shape)), (rstd_out, rstd), (x_out, x))

    return compute


@operator("InplaceAddRmsNorm", "inplace_add_rms_norm", FLOATS, generated=True)
def add_rms_norm_in_place(x1_ref: InOut, x2_ref: InOut, gamma: Input, epsilon: float, rstd_out: Output) -> Compute:
    return add_rms_norm(x1_ref, x2_ref, gamma, epsilon, x1_ref, rstd_out, x2_ref)


@operator("RmsNormGrad", "rms_norm_grad", FLOATS, scratch=True, generated=True)
def rms_norm_grad(dy: Input, x: Input, rstd: Input, gamma: Input, dx_out: Output, dgamma_out: Output) -> Compute:
    rows = _rms_rows(x, gamma, 0, rstd)
    require_alike(x, dy, dx_out)
    dgamma_out.expect(gamma.shape, DataType.FLOAT)

    def compute() -> None:
        g, scale = dy.values, rows.statistic(rstd)
        scaled, weighted = x.values * scale, g * gamma.values
        store(
            (dgamma_out, (g * scaled).sum(rows.outer)),
            (dx_out, scale * (weighted - scaled * (weighted * scaled).mean(rows.axes, keepdims=True))),
        )

    return compute


def _add_rms_norm_quant(
    *,
    x1: Input,
    x2: Input,
    gamma: Input,
    scales1: Input,
    scales2_optional: Input | None,
    zero_points1_optional: Input | None,
    zero_points2_optional: Input | None,
    beta_optional: Input | None = None,
    axis: int,  # a card takes the last one, whatever this says
    epsilon: float,
    div_mode: bool,
    y1_out: Output,
    y2_out: Output | None,
    x_out: Output | None,
    rms_norm_out: Output | None = None,
) -> Compute:
    require_alike(x1, x2, x_out, rms_norm_out)
    rows = _rms_rows(x1, gamma, epsilon, None)
    rows.require_parameters(beta_optional)
    results = [(y1_out, scales1, zero_points1_optional)]
    if scales2_optional:
        results.append(
            (present("y2Out", y2_out, f"{scales2_optional} is not"), scales2_optional, zero_points2_optional)
        )
    elif y2_out:
        y2_out.leave_alone()
    for out, scales, zero_points in results:
        out.expect(x1.shape, DataType.INT8)
        require_size(1 if scales.size == 1 else gamma.size, scales, zero_points)

    def compute() -> None:
        x = x1.values + x2.values
        normal = x * moments.reciprocal_rms(x, rows.axes, epsilon) * gamma.values
        y = normal + beta_optional.values if beta_optional else normal
        for out, scales, zero_points in results:
            shape = rows.shape if scales.size > 1 else ()
            scaled = (np.divide if div_mode else np.multiply)(y, scales.values.reshape(shape))
            out.set(rounded(affine(scaled, None, zero_points, shape), out.dtype))
        store((x_out, x), (rms_norm_out, normal))

    return compute


_ZERO_POINTS = dict.fromkeys(("zero_points1_optional", "zero_points2_optional"), FLOATS | {DataType.INT32})
_INPUTS = "x1 x2 gamma scales1 scales2_optional zero_points1_optional zero_points2_optional"
for _name, _header, _parameters in (
    ("", "", f"{_INPUTS} axis epsilon div_mode y1_out y2_out x_out"),
    ("V2", "_v2", f"{_INPUTS} beta_optional axis epsilon div_mode y1_out y2_out x_out rms_norm_out"),
):
    declare_version(
        f"AddRmsNormQuant{_name}",
        f"add_rms_norm_quant{_header}",
        _add_rms_norm_quant,
        _parameters,
        FLOATS,
        _ZERO_POINTS,
    )
