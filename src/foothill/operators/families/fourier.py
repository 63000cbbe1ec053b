"""Fourier transforms. The vendor names these two without the `nn`."""

from typing import Literal

import numpy as np

from foothill.operators.datatype import COMPLEXES, DOUBLE, DataType
from foothill.operators.descriptors import Array
from foothill.operators.operands import Input, Output, require
from foothill.operators.operator import Compute, operator

_MAX_POINTS = 262144
_NORMS: dict[int, Literal["backward", "forward", "ortho"]] = {1: "backward", 2: "forward", 3: "ortho"}


def _as_pairs(spectrum: Array) -> Array:
    return np.stack([spectrum.real, spectrum.imag], -1)


@operator("aclRfft1D", "acl_rfft1d", {DataType.FLOAT}, scratch=True)
def real_transform(self: Input, n: int, dim: int, norm: int, out: Output) -> Compute:
    self.require_rank(*range(1, 8))
    axis = self.axis(dim)
    points = self.shape[axis] if n == -1 else n
    require(0 < points <= _MAX_POINTS, f"`n` gives {points} points, but must give from 1 to {_MAX_POINTS}")
    require(norm in _NORMS, f"`norm` is {norm}, but must be 1 (none), 2 (by n) or 3 (by the root of n)")
    out.expect((*self.shape[:axis], points // 2 + 1, *self.shape[axis + 1 :], 2), self.dtype)
    return lambda: out.set(_as_pairs(np.fft.rfft(self.values, points, axis, _NORMS[norm])))


@operator("aclStft", "acl_stft", COMPLEXES | DOUBLE | {DataType.FLOAT}, scratch=True)
def short_time_transform(
    self: Input,
    window_optional: Input | None,
    out: Output,
    n_fft: int,
    hop_length: int,
    win_length: int,
    normalized: bool,
    onesided: bool,
    return_complex: bool,
) -> Compute:
    """The caller has padded the signal already. A shorter window lies in the middle of its frame."""
    self.require_rank(1, 2)
    *batch, length = self.shape
    require(0 < n_fft <= length, f"`nFft` is {n_fft}, but must be from 1 to the {length} samples of {self}")
    require(0 < win_length <= n_fft, f"`winLength` is {win_length}, but must be from 1 to `nFft`")
    require(hop_length > 0, f"`hopLength` is {hop_length}, but must be positive")
    require(not onesided or self.dtype not in COMPLEXES, f"`onesided` must be false, since {self} is complex")
    if window_optional:
        window_optional.require_dtype(self.dtype)
        window_optional.require_shape((win_length,))
    precise = self.dtype in (DataType.DOUBLE, DataType.COMPLEX128)
    shape = (*batch, n_fft // 2 + 1 if onesided else n_fft, (length - n_fft) // hop_length + 1)
    if return_complex:
        out.expect(shape, DataType.COMPLEX128 if precise else DataType.COMPLEX64)
    else:
        out.expect((*shape, 2), DataType.DOUBLE if precise else DataType.FLOAT)

    def compute() -> None:
        window, margin = window_optional.values if window_optional else np.ones(win_length), n_fft - win_length
        frames = np.lib.stride_tricks.sliding_window_view(self.values, n_fft, -1)[..., ::hop_length, :]
        frames = frames * np.pad(window, (margin // 2, margin - margin // 2))
        transform = np.fft.rfft if onesided else np.fft.fft
        spectrum = transform(frames, norm="ortho" if normalized else "backward").swapaxes(-1, -2)
        out.set(spectrum if return_complex else _as_pairs(spectrum))

    return compute
