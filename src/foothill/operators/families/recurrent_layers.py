"""Stacks of LSTM and GRU layers. A sweep is one layer in one direction.

The vendor documents that `dropout` has no effect, and so it has none here.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from foothill.operators.datatype import DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import present, require_alike, store
from foothill.operators.families.recurrent_cells import DTYPES, GRU, LSTM, Cell
from foothill.operators.operands import Input, Operand, Output, Shape, require
from foothill.operators.operator import Bools, Compute, operator

_SIZES = {DataType.INT64}


def _require_count(name: str, operands: Sequence[Operand], count: int) -> None:
    require(len(operands) == count, f"`{name}` has {len(operands)} tensors, but must have {count}")


class _Stack:
    """Its sequences have the axes time, sample and feature.

    With `sizes`, the input is still padded, but has its first two axes merged. A sample that is not among the first
    `sizes[t]` keeps its states at that step, and gives zeros.
    """

    def __init__(
        self,
        cell: Cell,
        x: Input,
        params: list[Input],
        sizes: Input | None,
        biased: bool,
        layers: int,
        bidirectional: bool,
        batch_first: bool,
    ) -> None:
        self._cell, self._x, self._params, self._sizes = cell, x, params, sizes if sizes and sizes.size else None
        self._directions, self._batch_first = 1 + bidirectional, batch_first and not self._sizes
        x.require_rank(2 if self._sizes else 3)
        require(x.size, f"{x} is empty")
        self._steps = self._sizes.size if self._sizes else x.shape[self._batch_first]
        self._batch = x.size // x.shape[-1] // self._steps
        if self._sizes:
            self._sizes.require_rank(1)
            x.require_shape((self._steps * self._batch, x.shape[1]))
        require(layers > 0, f"`numLayers` is {layers}, but must be positive")
        self._sweeps, self._per_sweep = layers * self._directions, 4 if biased else 2
        _require_count("params", params, self._sweeps * self._per_sweep)
        params[1].require_rank(2)
        self._hidden = hidden = params[1].shape[1]
        for at, each in enumerate(params):
            width = x.shape[-1] if at < self._directions * self._per_sweep else self._directions * hidden
            self._require((cell.gates * hidden, *[(width,), (hidden,), (), ()][at % self._per_sweep]), each)
        self._state_shape = self._sweeps, self._batch, hidden
        self._output_shape = (*((self._steps, self._batch) if self._sizes else x.shape[:2]), self._directions * hidden)

    def forward(
        self,
        firsts: Sequence[Input | None],
        out: Output,
        lasts: Sequence[Output],
        train: bool,
        saved: Mapping[str, list[Output] | None],
    ) -> Compute:
        self._require(self._state_shape, *firsts, *lasts)
        self._require(self._output_shape, out)
        kept = self._saved({name: present(name, each, "`train` is true") for name, each in saved.items() if train})
        for unused in [] if train else filter(None, saved.values()):
            for each in unused:
                each.leave_alone()

        def compute() -> None:
            y, states = self._to_sequence(self._x), self._states(firsts)
            for layer in range(0, self._sweeps, self._directions):
                traces = [self._sweep(sweep, y, states[:, sweep]) for sweep in range(layer, layer + self._directions)]
                y = self._joined(traces)
                for sweep, trace in enumerate(traces, layer):
                    store(*((outputs[sweep], trace[:, at]) for at, outputs in enumerate(kept)))
            store((out, self._from_sequence(y)), *zip(lasts, states, strict=True))

        return compute

    def backward(
        self,
        firsts: Sequence[Input | None],
        saved: Mapping[str, list[Input]],
        dy: Input | None,
        d_lasts: Sequence[Input | None],
        dx: Output,
        d_firsts: Sequence[Output],
        d_params: list[Output],
    ) -> Compute:
        kept = self._saved(saved)
        self._require(self._state_shape, *firsts, *d_lasts, *d_firsts)
        merged = self._sizes and dy and dy.rank == 2
        self._require((self._x.shape[0], self._output_shape[2]) if merged else self._output_shape, dy)
        _require_count("dparamsOut", d_params, len(self._params))
        for pair in (self._x, dx), *zip(self._params, d_params, strict=True):
            require_alike(*pair)

        def compute() -> None:
            traces = [np.stack([each.values for each in sweep], 1) for sweep in zip(*kept, strict=True)]
            states, d_states = self._states(firsts), self._states(d_lasts)
            g: Any = self._to_sequence(dy) if dy else np.zeros_like(self._joined(traces[: self._directions]))
            for layer in reversed(range(0, self._sweeps, self._directions)):
                x = self._joined(traces[layer - self._directions : layer]) if layer else self._to_sequence(self._x)
                parts, g = np.split(g, self._directions, 2), 0
                for sweep, part in enumerate(parts, layer):
                    to_x, *rest = self._sweep_back(sweep, x, traces[sweep], states[:, sweep], part, d_states[:, sweep])
                    store(*zip(d_params[sweep * self._per_sweep :][: self._per_sweep], rest, strict=False))
                    g = g + to_x
            store((dx, self._from_sequence(g)), *zip(d_firsts, d_states, strict=True))

        return compute

    def _sweep(self, sweep: int, x: Array, states: Array) -> Array:
        """Advances `states`. Its trace has the axes time, saved value, sample and feature."""
        w_input, w_hidden, b_input, b_hidden, *_ = *self._weights(sweep), 0, 0
        from_input, running, trace = x @ w_input.T + b_input, self._running(), {}
        for t in self._order(sweep):
            trace[t] = step = np.stack(self._cell.forward(from_input[t], states[0] @ w_hidden.T + b_hidden, states))
            states[...] = step[self._cell.states] = np.where(running[t], step[self._cell.states], states)
        return np.stack([trace[t] for t in range(self._steps)])

    def _sweep_back(self, sweep: int, x: Array, trace: Array, firsts: Array, dy: Array, d_states: Array) -> list[Any]:
        """Takes `d_states` back to the start, and gives the gradients of `x`, of both weights and of both biases."""
        (w_input, w_hidden, *_), order, running = self._weights(sweep), self._order(sweep), self._running()
        before = np.roll(trace[:, self._cell.states], order.step, 0)
        before[order[0]] = firsts
        d_input, d_hidden = np.zeros((2, self._steps, self._batch, len(w_hidden)), np.float32)
        for t in reversed(order):
            incoming = d_states[0] + dy[t], *d_states[1:]
            *products, (dh, *others) = self._cell.backward(trace[t], before[t], incoming)
            d_input[t], d_hidden[t] = np.where(running[t], products, 0)
            d_states[...] = np.where(running[t], [dh + d_hidden[t] @ w_hidden, *others], d_states)
        both = (0, 1)
        to_weights = np.tensordot(d_input, x, (both, both)), np.tensordot(d_hidden, before[:, 0], (both, both))
        return [d_input @ w_input, *to_weights, d_input.sum(both), d_hidden.sum(both)]

    def _weights(self, sweep: int) -> list[Any]:
        return [each.values for each in self._params[sweep * self._per_sweep :][: self._per_sweep]]

    def _order(self, sweep: int) -> range:
        return range(self._steps)[:: -1 if sweep % self._directions else 1]

    def _running(self) -> Any:
        sizes = self._sizes.array if self._sizes else np.full(self._steps, self._batch)
        return (np.arange(self._batch) < sizes[:, None])[..., None]

    def _joined(self, traces: list[Array]) -> Array:
        """A layer's output."""
        return np.where(self._running(), np.concatenate([each[:, self._cell.states.start] for each in traces], 2), 0)

    def _states(self, operands: Sequence[Input | None]) -> Array:
        return np.stack([each.values if each else np.zeros(self._state_shape, np.float32) for each in operands])

    def _to_sequence(self, operand: Input) -> Array:
        values = operand.values.swapaxes(0, 1) if self._batch_first else operand.values
        return values.reshape(self._steps, self._batch, operand.shape[-1])

    def _from_sequence(self, values: Array) -> Array:
        return values.swapaxes(0, 1) if self._batch_first else values

    def _saved(self, lists: Mapping[str, list[Any]]) -> list[list[Any]]:
        for name, operands in lists.items():
            _require_count(name, operands, self._sweeps)
            self._require((self._steps, self._batch, self._hidden), *operands)
        return list(lists.values())

    def _require(self, shape: Shape, *operands: Operand | None) -> None:
        for each in filter(None, operands):
            each.require_shape(shape)
            each.require_dtype(self._x.dtype)


@operator("LSTM", "lstm", DTYPES, other_dtypes={"batchSizes": _SIZES}, scratch=True)
def lstm(
    input: Input,
    params: list[Input],
    hx: list[Input] | None,
    batch_sizes: Input | None,
    has_bias: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
    output: Output,
    hy: Output,
    cy: Output,
    i_out: list[Output] | None,
    j_out: list[Output] | None,
    f_out: list[Output] | None,
    o_out: list[Output] | None,
    h_out: list[Output] | None,
    c_out: list[Output] | None,
    tanh_c_out: list[Output] | None,
) -> Compute:
    stack = _Stack(LSTM, input, params, batch_sizes, has_bias, num_layers, bidirectional, batch_first)
    if hx:
        _require_count("hx", hx, 2)
    gates = {"iOut": i_out, "jOut": j_out, "fOut": f_out, "oOut": o_out}
    saved = gates | {"hOut": h_out, "cOut": c_out, "tanhCOut": tanh_c_out}
    return stack.forward(hx or [None, None], output, [hy, cy], train, saved)


@operator("LstmBackward", "lstm_backward", DTYPES, other_dtypes={"batchSizesOptional": _SIZES}, scratch=True)
def lstm_backward(
    input: Input,
    hx: list[Input],
    params: list[Input],
    dy: Input | None,
    dh: Input | None,
    dc: Input | None,
    i: list[Input],
    g: list[Input],
    f: list[Input],
    o: list[Input],
    h: list[Input],
    c: list[Input],
    tanhc: list[Input],
    batch_sizes_optional: Input | None,
    has_bias: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
    output_mask: Bools | None,
    dx_out: Output,
    dh_prev_out: Output,
    dc_prev_out: Output,
    dparams_out: list[Output],
) -> Compute:
    """A card computes all gradients, whatever `outputMask` says."""
    stack = _Stack(LSTM, input, params, batch_sizes_optional, has_bias, num_layers, bidirectional, batch_first)
    _require_count("hx", hx, 2)
    saved = {"i": i, "g": g, "f": f, "o": o, "h": h, "c": c, "tanhc": tanhc}
    return stack.backward(hx, saved, dy, [dh, dc], dx_out, [dh_prev_out, dc_prev_out], dparams_out)


@operator("GRU", "gru", DTYPES, other_dtypes={"batchSizes": _SIZES}, scratch=True)
def gru(
    input: Input,
    params: list[Input],
    hx: Input | None,
    batch_sizes: Input | None,
    has_bias: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirection: bool,
    batch_first: bool,
    output: Output,
    hy: Output,
    r_out: list[Output] | None,
    z_out: list[Output] | None,
    n_out: list[Output] | None,
    hn_out: list[Output] | None,
    h_out: list[Output] | None,
) -> Compute:
    require(batch_sizes is None, "`batchSizes` is reserved, and must be NULL")
    stack = _Stack(GRU, input, params, None, has_bias, num_layers, bidirection, batch_first)
    saved = {"rOut": r_out, "zOut": z_out, "nOut": n_out, "hnOut": hn_out, "hOut": h_out}
    return stack.forward([hx], output, [hy], train, saved)


@operator("GRUBackward", "gru_backward", DTYPES, other_dtypes={"batchSizes": _SIZES}, scratch=True)
def gru_backward(
    input: Input,
    params: list[Input],
    hx: Input | None,
    dy: Input,
    dh: Input,
    r: list[Input],
    z: list[Input],
    n: list[Input],
    hn: list[Input],
    h: list[Input],
    batch_sizes: Input | None,
    has_bias: bool,
    num_layers: int,
    bidirection: bool,
    batch_first: bool,
    dx_out: Output,
    dh_prev_out: Output,
    dparams_out: list[Output],
) -> Compute:
    require(not (batch_sizes and batch_sizes.size), "`batchSizes` is reserved, and must be NULL or empty")
    stack = _Stack(GRU, input, params, None, has_bias, num_layers, bidirection, batch_first)
    saved = {"r": r, "z": z, "n": n, "hn": hn, "h": h}
    return stack.backward([hx], saved, dy, [dh], dx_out, [dh_prev_out], dparams_out)
