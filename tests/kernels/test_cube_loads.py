"""The loads into L1, L0A and L0B against models of the documented layouts."""

import numpy as np
import pytest
from cube_program import L0A, L0B, L1, SHOWN_BYTES, Program, at, ceil, elements, line_of, packed, tiles
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

pytestmark = pytest.mark.usefixtures("no_findings")

small, count = st.integers(0, 3), st.integers(1, 4)
any_type, l0 = st.sampled_from(["int4b_t", "int8_t", "half", "float"]), st.sampled_from([L0A, L0B])
SOURCE = at(L1, SHOWN_BYTES + 32)


@pytest.fixture
def start(acl, compiled):
    """Gives a program that has filled a memory and SOURCE with noise, and the bytes of those two."""

    def filled(memory):
        program, random = Program(compiled("cube.asc", "-O0")), np.random.default_rng(0)
        before, source = random.integers(0, 256, SHOWN_BYTES, "u1"), random.integers(0, 256, 65536, "u1")
        program.put(memory, before)
        program.put(SOURCE, source)
        return program, before, source

    return filled


@given(any_type, l0, small, count, small, small, st.booleans())
def test_fractals_from_l1(start, type, memory, first, repeats, stride, gap, transpose):
    program, expected, source = start(memory)
    transpose &= type == "half"
    program.load(type, memory, SOURCE, first, repeats, stride, gap, transpose)
    for repeat in range(repeats):
        fractal = source.reshape(-1, 512)[first + repeat * stride].view("u2").reshape(16, 16)
        expected.reshape(-1, 512)[repeat * (1 + gap)] = packed(fractal.T if transpose else fractal, "half")
    np.testing.assert_array_equal(program.contents(memory), expected)


@given(st.sampled_from([L1, L0A, L0B]), st.integers(9, 12), count, small, small, st.booleans())
def test_fractals_from_gm(start, memory, first, repeats, stride, gap, backwards):
    program, expected, source = start(memory)
    backwards &= memory == L1
    program.load("half", memory, at(program.upload(source), 2), first, repeats, stride, gap, False, backwards)
    for repeat in range(repeats):
        index = first + repeat * (-stride if backwards else stride)
        expected.reshape(-1, 512)[repeat * (1 + gap)] = source[2 + 512 * index :][:512]
    np.testing.assert_array_equal(program.contents(memory), expected)


@given(any_type, l0, small, count, small, small, st.booleans())
def test_transposed_squares(start, type, memory, first, repeats, stride, gap, interleaved):
    assume((type, memory) != ("int4b_t", L0A))
    program, expected, source = start(memory)
    line = line_of(type)
    side = max(16, line)
    fractals = side * side // (16 * line)
    gap, fractal_gap = (0, repeats - 1 + gap) if interleaved else (fractals * (gap + 1) - 1, gap)
    program.load_transposed(type, memory, SOURCE, first, repeats, stride, gap, fractal_gap)
    for repeat in range(repeats):
        parts = elements(source, type).reshape(-1, fractals, 16, line)[first + repeat * stride]
        square = np.hstack(parts) if type == "float" else np.vstack(parts)
        for index, part in enumerate(tiles(square.T, 16, line).reshape(-1, 16, line)):
            expected.reshape(-1, 512)[repeat * (1 + gap) + index * (1 + fractal_gap)] = packed(part, type)
    np.testing.assert_array_equal(program.contents(memory), expected)


@given(st.sampled_from(["half", "float"]), st.sampled_from([L1, L0A, L0B]), count, count, small)
def test_fill(start, type, memory, repeats, blocks, gap):
    program, expected, _ = start(memory)
    value = 0x3C01 if type == "half" else 0x40490FDB
    program.fill(type, memory, repeats, blocks, gap, value)
    rows = elements(expected, type).reshape(-1, line_of(type) * (1 if memory == L1 else 16))
    for repeat in range(repeats):
        rows[repeat * (blocks + gap) :][:blocks] = value
    np.testing.assert_array_equal(program.contents(memory), expected)


def unfolded(values, line, height, width, channels, pads, strides, filter, dilations, padding):
    """A row for each position of the filter. Pairs are (across, down), and pads (left, right, top, bottom)."""
    reach = [(size - 1) * dilation + 1 for size, dilation in zip(filter, dilations, strict=True)]
    columns = []
    for first in range(0, channels, line):
        depth = min(line, channels - first)
        plane = values[first * height * width :][: height * width * depth].reshape(height, width, depth)
        plane = np.pad(plane, (pads[2:], pads[:2], (0, 0)), constant_values=padding)
        windows = sliding_window_view(plane, reach[::-1], (0, 1))
        windows = windows[:: strides[1], :: strides[0], :, :: dilations[1], :: dilations[0]]
        columns.append(windows.transpose(0, 1, 3, 4, 2).reshape(windows.shape[0] * windows.shape[1], -1))
    return np.hstack(columns)


def place(expected, type, memory, transpose, matrix, padding):
    """Writes a matrix as L0A's Zz or L0B's Zn. Its own last fractals are padded, and no others are touched."""
    line, (rows, columns) = line_of(type), matrix.shape
    turned = transpose or memory == L0B
    filled = np.pad(matrix, ((0, -rows % (line if turned else 16)), (0, -columns % line)), constant_values=padding)
    values = elements(expected, type).copy()
    row, column = np.indices(filled.shape)
    if not turned:
        index = ((row // 16 * ceil(columns, line) + column // line) * 16 + row % 16) * line + column % line
    elif memory == L0A:
        index = ((column // 16 * (ceil(rows, 16) * 16 // line) + row // line) * 16 + column % 16) * line + row % line
    else:
        index = ((row // line * ceil(filled.shape[1], 16) + column // 16) * 16 + column % 16) * line + row % line
    values[index] = filled
    return packed(values, type)


pair = st.tuples(st.integers(1, 2), st.integers(1, 2))


@given(st.data(), any_type, l0, st.booleans(), st.tuples(small, small, small, small), pair, pair, st.booleans())
def test_windows_of_a_convolution(start, data, type, memory, transpose, pads, strides, dilations, pro):
    if type in ("int4b_t", "int8_t"):
        memory, transpose = L0A, False
    line, padding = line_of(type), 5
    height, width, *filter = (data.draw(st.integers(*limits)) for limits in [(5, 9), (5, 9), (1, 3), (1, 3)])
    rest = data.draw(st.sampled_from([0, *(size for size in (4, 8, 16, 32) if line / 8 <= size < line)]))
    channels = line * data.draw(st.integers(rest == 0, 2)) + rest
    program, expected, source = start(memory)
    matrix = unfolded(elements(source, type), line, height, width, channels, pads, strides, filter, dilations, padding)
    m_start, k_start = data.draw(st.integers(0, len(matrix) - 1)), data.draw(st.integers(0, matrix.shape[1] - 1))
    k_start -= k_start % line
    m, k = data.draw(count) * (8 if type == "float" else 16), data.draw(count) * line
    part = matrix[m_start : m_start + m, k_start : k_start + k]
    m, k = part.shape
    if pro:
        program.set_map(height, width, *pads, True)
        program.set_padding(padding)
        extents = k | m << 16 | k_start << 32 | m_start << 48
        filters = int.from_bytes(bytes([*strides, *filter, *dilations]), "little")
        program.load_3d_pro(type, memory, SOURCE, channels, transpose, True, extents, filters)
    else:
        shape = height, width, channels, k, m, k_start, m_start
        program.load_3d(type, memory, SOURCE, *shape, *strides, *filter, *dilations, *pads, transpose, padding)
    np.testing.assert_array_equal(program.contents(memory), place(expected, type, memory, transpose, part, padding))


def load_matrix(program, type, memory, source, shape, part, transpose=False):
    """With a filter of one pixel, the feature map is a matrix in Nz."""
    program.load_3d(type, memory, source, 1, *shape, *part[::-1], 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, transpose)


@given(st.sampled_from(["half", "float"]), l0, st.booleans(), st.booleans(), small, st.integers(1, 3))
def test_repeats_join_into_one_matrix(start, type, memory, transpose, along_k, stride, repeats):
    program, expected, source = start(memory)
    line = line_of(type)
    matrix = np.hstack(elements(source, type).reshape(-1, 128, line)[:8])
    program.set_repeats(stride, repeats, along_k)
    load_matrix(program, type, memory, SOURCE, matrix.shape, (32, 2 * line), transpose)
    if along_k:
        joined = np.hstack([matrix[:32, repeat * stride * line :][:, : 2 * line] for repeat in range(repeats)])
    else:
        joined = np.vstack([matrix[repeat * stride * 16 :][:32, : 2 * line] for repeat in range(repeats)])
    np.testing.assert_array_equal(program.contents(memory), place(expected, type, memory, transpose, joined, 0))


def test_addresses_wrap_at_the_boundary(start):
    program, expected, source = start(L0A)
    program.put(L1, source[:2048])
    program.set_boundary(1120)
    load_matrix(program, "half", L0A, at(L1, 96), (32, 32), (32, 32))
    matrix = np.hstack(source[(96 + np.arange(2048)) % 1120].view("u2").reshape(2, 32, 16))
    np.testing.assert_array_equal(program.contents(L0A), place(expected, "half", L0A, False, matrix, 0))
