"""One step of an LSTM or a GRU, after the matrix products with its input and with its hidden state."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from foothill.formulas.curves import sigmoid
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import present, require_alike, store
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

DTYPES = frozenset({DataType.FLOAT, DataType.FLOAT16})
Arrays = Sequence[Any]


class Cell(NamedTuple):
    gates: int
    states: slice  # their place among what a step saves. The hidden state comes first.
    forward: Callable[[Array, Array, Any], Arrays]  # from both products and the states, to what it saves
    backward: Callable[[Any, Any, Any], tuple[Any, Any, Arrays]]  # to the gradients of the three


def _lstm(from_input: Array, from_hidden: Array, states: Arrays) -> Arrays:
    i, f, g, o = np.split(from_input + from_hidden, 4, 1)
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    c = f * states[1] + i * g
    return i, g, f, o, o * np.tanh(c), c, np.tanh(c)


def _lstm_backward(saved: Arrays, states: Arrays, incoming: Arrays) -> tuple[Any, Any, Arrays]:
    (i, g, f, o, _, _, tanh_c), (dh, dc) = saved, incoming
    dc = dc + dh * o * (1 - tanh_c**2)
    di, df, dg, do = dc * g, dc * states[1], dc * i, dh * tanh_c
    gates = np.hstack([di * i * (1 - i), df * f * (1 - f), dg * (1 - g**2), do * o * (1 - o)])
    return gates, gates, (np.zeros_like(dh), dc * f)


def _gru(from_input: Array, from_hidden: Array, states: Arrays) -> Arrays:
    (xr, xz, xn), (hr, hz, hn) = np.split(from_input, 3, 1), np.split(from_hidden, 3, 1)
    r, z = sigmoid(xr + hr), sigmoid(xz + hz)
    n = np.tanh(xn + r * hn)
    return r, z, n, hn, (1 - z) * n + z * states[0]


def _gru_backward(saved: Arrays, states: Arrays, incoming: Arrays) -> tuple[Any, Any, Arrays]:
    (r, z, n, hn, _), (dh,) = saved, incoming
    dn = dh * (1 - z) * (1 - n**2)
    dr, dz = dn * hn * r * (1 - r), dh * (states[0] - n) * z * (1 - z)
    return np.hstack([dr, dz, dn]), np.hstack([dr, dz, dn * r]), (dh * z,)


LSTM = Cell(4, slice(4, 6), _lstm, _lstm_backward)
GRU = Cell(3, slice(4, 5), _gru, _gru_backward)


def _require_gates(cx: Input, gates: Input) -> None:
    cx.require_rank(2)
    gates.require_shape((cx.shape[0], LSTM.gates * cx.shape[1]))
    gates.require_dtype(cx.dtype)


@operator("ThnnFusedLstmCell", "thnn_fused_lstm_cell", DTYPES, scratch=True)
def lstm_cell(
    input_gates: Input,
    hidden_gates: Input,
    cx: Input,
    input_bias_optional: Input | None,
    hidden_bias_optional: Input | None,
    hy_out: Output,
    cy_out: Output,
    storage_out: Output,
) -> Compute:
    """The gates are in PyTorch's order, as in the vendor's kernel. Its manual swaps the second and the third."""
    _require_gates(cx, input_gates)
    require_alike(input_gates, hidden_gates, storage_out)
    require_alike(cx, hy_out, cy_out)
    biases = [each for each in (input_bias_optional, hidden_bias_optional) if each]
    require(len(biases) != 1, "`inputBiasOptional` and `hiddenBiasOptional` must both be given, or neither")
    for bias in biases:
        bias.require_shape(input_gates.shape[1:])
        bias.require_dtype(cx.dtype)

    def compute() -> None:
        from_input = input_gates.values + sum(each.values for each in biases)
        i, g, f, o, h, c, _ = _lstm(from_input, hidden_gates.values, (None, cx.values))
        store((hy_out, h), (cy_out, c), (storage_out, np.hstack([i, f, g, o])))

    return compute


@operator("ThnnFusedLstmCellBackward", "thnn_fused_lstm_cell_backward", DTYPES, scratch=True)
def lstm_cell_backward(
    grad_hy_optional: Input | None,
    grad_c_optional: Input | None,
    cx: Input,
    cy: Input,
    storage: Input,
    has_bias: bool,
    grad_gates_out: Output,
    grad_cx_out: Output,
    grad_bias_out: Output | None,
) -> Compute:
    _require_gates(cx, storage)
    require_alike(cx, cy, grad_hy_optional, grad_c_optional, grad_cx_out)
    require_alike(storage, grad_gates_out)
    if has_bias:
        present("gradBiasOut", grad_bias_out, "`hasBias` is true").expect(storage.shape[1:], cx.dtype)
    elif grad_bias_out:
        grad_bias_out.leave_alone()

    def compute() -> None:
        i, f, g, o = np.split(storage.values, 4, 1)
        incoming = [each.values if each else np.zeros_like(i) for each in (grad_hy_optional, grad_c_optional)]
        gates, _, (_, dc) = _lstm_backward((i, g, f, o, None, None, np.tanh(cy.values)), (None, cx.values), incoming)
        store((grad_gates_out, gates), (grad_cx_out, dc), (grad_bias_out if has_bias else None, gates.sum(0)))

    return compute
