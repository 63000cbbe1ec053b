"""HANS, a lossless compression of floats, in the byte format of the vendor's kernels.

`mantissa` gets all but the highest byte of each element. A highest byte is replaced by its rank in the histogram. Each
core codes its share of the ranks in tiles of 64 rows by 64, where a row takes as many bits as its greatest rank needs.
`fixed` gets a header and each core's stream. The highest bytes for which a core has no room go to `var` as they are.
"""

from typing import Any

import numpy as np

from foothill.operators.datatype import FLOATS, DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.layer_checks import require_size, store
from foothill.operators.operands import BadData, InOut, Input, Operand, Output, require
from foothill.operators.operator import Compute, operator
from foothill.rounding import pieces

_SIDE = 64
_TILE = _SIDE * _SIDE
_WORD_BITS = 16
_LEAST_SHARE = 32768  # elements for a core
_HEADER_BYTES = 512
_TAIL_BYTES = 2 * _TILE + 4 * _SIDE  # the bits that are still pending, and how many each row has
_MAGIC = 12138  # which each core adds to the header's first word
_SIZES, _RESTS = 8, 64  # where the header lists each core's bytes in `fixed` and in `var`
_WIDTHS = np.array([max(1, rank.bit_length()) for rank in range(256)])


def _encode(ranks: Array, room: int) -> tuple[bytes, int]:
    """A core's stream, and how many ranks it holds. A row emits its lowest word when it has more than one."""
    if room < _TAIL_BYTES:
        return b"", 0
    pending, bits, stream, done = np.zeros((_SIDE, _SIDE), np.int64), np.zeros(_SIDE, np.int64), bytearray(), 0
    while (tile := ranks[done : done + _TILE].reshape(-1, _SIDE)).size:
        widths = np.pad(_WIDTHS[tile.max(1)], (0, _SIDE - len(tile)))
        full = bits + widths > _WORD_BITS
        if len(stream) + min(_TAIL_BYTES, (4 + 2 * full.sum()) * _SIDE) > room - _TAIL_BYTES:
            break
        pending <<= widths[:, None]
        pending[: len(tile)] += tile
        stream += np.append(pending[full], widths).astype("u2").tobytes()
        pending[full] >>= _WORD_BITS
        bits += widths - _WORD_BITS * full
        done += tile.size
    return bytes(stream) + pending.astype("u2").tobytes() + bits.astype("i4").tobytes(), done


def _decode(stream: Array, count: int) -> Array:
    """Undoes the tiles, from the last to the first."""
    words, ranks = stream.view("u2").astype(np.int64), np.zeros((pieces(count, _TILE), _SIDE, _SIDE), np.uint8)

    def pop(rows: int) -> Array:
        nonlocal words
        if (end := len(words) - rows * _SIDE) < 0:
            raise BadData("a stream in `fixed` ends before all its elements are decoded")
        words, taken = words[:end], words[end:]
        return taken.reshape(rows, _SIDE)

    if count:
        bits, pending = pop(2).ravel()[::2], pop(_SIDE)
    for tile in reversed(range(len(ranks))):
        (widths,) = pop(1)
        full = (bits <= widths) & (tile > 0)
        pending[full] = pending[full] << _WORD_BITS | pop(full.sum())
        ranks[tile] = pending & (1 << widths[:, None]) - 1
        pending >>= widths[:, None]
        bits += _WORD_BITS * full - widths
    return ranks.ravel()[:count]


def _bytes(operand: Operand) -> Array:
    return operand.array.flatten().view(np.uint8)


def _size_bytes(operand: Operand) -> int:
    return operand.dtype.bytes_for(operand.size)


def _by_frequency(pdf: Input) -> Array:
    return np.argsort(-pdf.array.ravel(), kind="stable")


def _shares(elements: int, cores: int) -> Any:
    """Where each core's elements begin, and where the last end."""
    return np.append(np.arange(cores) * (elements // _SIDE // cores * _SIDE), elements)


def _require_parts(plain: Operand, pdf: Operand, mantissa: Operand, fixed: Operand, var: Operand) -> None:
    message = f"{plain} has {plain.size} elements, but must have a multiple of {_SIDE}, and at least {_LEAST_SHARE}"
    require(plain.size % _SIDE == 0 and plain.size >= _LEAST_SHARE, message)
    for each in mantissa, fixed, var:
        each.require_dtype(plain.dtype)
    require_size(256, pdf)
    require_size(plain.size - plain.size // plain.dtype.size_bytes, mantissa)
    require(_size_bytes(fixed) >= _HEADER_BYTES, f"{fixed} must have room for a header of {_HEADER_BYTES} bytes")


@operator("HansEncode", "hans_encode", FLOATS, other_dtypes={"pdfRef": {DataType.INT32}}, generated=True)
def encode(
    input_tensor: Input,
    pdf_ref: InOut,
    statistic: bool,
    reshuff: bool,
    mantissa_out: Output,
    fixed_out: Output,
    var_out: Output,
) -> Compute:
    """With `statistic` it makes the histogram. With `reshuff` there are no gaps between the cores' streams."""
    _require_parts(input_tensor, pdf_ref, mantissa_out, fixed_out, var_out)
    pdf_ref.is_read, pdf_ref.is_written = not statistic, statistic
    size = input_tensor.size
    cores = min(size // _LEAST_SHARE, _RESTS - _SIZES, max(1, input_tensor.chip.vector_cores))
    worst = _HEADER_BYTES + size + size // _SIDE + cores * _TAIL_BYTES
    given, names = _size_bytes(fixed_out) + (not reshuff) * _size_bytes(var_out), "" if reshuff else f" and {var_out}"
    require(given >= worst, f"there are {given} bytes in {fixed_out}{names}, and the result may take {worst}")
    room, spare = divmod((worst if reshuff else _size_bytes(fixed_out)) - _HEADER_BYTES, cores)

    def compute() -> None:
        elements, fixed, var = _bytes(input_tensor).reshape(size, -1), _bytes(fixed_out), _bytes(var_out)
        if statistic:
            store((pdf_ref, np.bincount(elements[:, -1], minlength=256)))
        ranks, header, rests = np.argsort(_by_frequency(pdf_ref)), np.zeros(_HEADER_BYTES // 4, np.int32), []
        for core, share in enumerate(np.split(elements[:, -1], _shares(size, cores)[1:-1])):
            stream, done = _encode(ranks[share], room + spare * (core == cores - 1))
            start = _HEADER_BYTES + (header[_SIZES:_RESTS].sum() if reshuff else core * room)
            fixed[start : start + len(stream)] = np.frombuffer(stream, np.uint8)
            header[[_SIZES + core, _RESTS + core]] = len(stream), len(share) - done
            rests.append(share[done:])
        rest = np.concatenate(rests)
        if rest.size > var.size:
            raise BadData(f"{rest.size} bytes do not fit into {fixed_out}, and {var_out} has room for {var.size}")
        header[:5] = _MAGIC * cores, cores, size // _SIDE, (size - rest.size) // _SIDE, rest.size // _SIDE
        fixed[:_HEADER_BYTES], var[: rest.size] = header.view(np.uint8), rest
        for output, data in (mantissa_out, elements[:, :-1].flatten()), (fixed_out, fixed), (var_out, var):
            store((output, data.view(output.array.dtype)))

    return compute


@operator("HansDecode", "hans_decode", FLOATS, other_dtypes={"pdf": {DataType.INT32}}, generated=True)
def decode(mantissa: Input, fixed: Input, var: Input, pdf: Input, reshuff: bool, out: Output) -> Compute:
    _require_parts(out, pdf, mantissa, fixed, var)

    def compute() -> None:
        header, body = _bytes(fixed)[:_HEADER_BYTES].view(np.int32).astype(int), _bytes(fixed)[_HEADER_BYTES:]
        cores, foreign = header[1], BadData(f"{fixed} does not begin with the header of {out.size} coded elements")
        if not 0 < cores <= _RESTS - _SIZES or header[0] != _MAGIC * cores or header[2] * _SIDE != out.size:
            raise foreign
        sizes, rests, shares = header[_SIZES:][:cores], header[_RESTS:][:cores], np.diff(_shares(out.size, cores))
        starts = sizes.cumsum() - sizes if reshuff else np.arange(cores) * (body.size // cores)
        if header.min() < 0 or (sizes % 2).any() or (rests > shares).any():
            raise foreign
        if (starts + sizes).max() > body.size or rests.sum() > _size_bytes(var):
            raise BadData(f"the header in {fixed} lists more bytes than {fixed} or {var} has")
        symbols, highest = _by_frequency(pdf).astype(np.uint8), []
        for start, size, share, rest in zip(starts, sizes, shares, np.split(_bytes(var), rests.cumsum()), strict=False):
            highest += [symbols[_decode(body[start : start + size], share - rest.size)], rest]
        elements = np.column_stack([_bytes(mantissa).reshape(out.size, -1), np.concatenate(highest)])
        store((out, elements.ravel().view(out.array.dtype)))

    return compute
