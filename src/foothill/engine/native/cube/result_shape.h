// Where Fixpipe finds each sum in L0C, and where it puts the result.
//
// The source lies in strips of 16 columns. So does a result in NZ, except that 8-bit strips merge into 32 columns and
// float ones may split into 8. A result in ND is a single strip, and so is one in DN, whose columns are apart.
#pragma once

#include <optional>

#include "cube/fractals.h"

namespace foothill::engine::cube {

struct ResultShape {
  uint64_t width(uint64_t column) const { return std::min(strip_columns, n - column); }
  uint64_t source(uint64_t matrix, uint64_t row, uint64_t column) const {
    return matrix * source_matrix_pitch + column / kLines * source_strip_pitch + row * source_row_pitch +
           column % kLines * kSumBytes;
  }
  // `column` is the first of its strip.
  uint64_t destination(uint64_t matrix, uint64_t row, uint64_t column) const {
    uint64_t in_strip = row * (row_pitch != 0 ? row_pitch : width(column) * element_bytes);
    return matrix * matrix_pitch + column / strip_columns * strip_pitch + in_strip;
  }

  template <class Visit>
  void for_each_row(Visit visit) const {
    for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
      for (uint64_t column = 0; column < n; column += strip_columns) {
        for (uint64_t row = 0; row < m; ++row) visit(matrix, row, column);
      }
    }
  }

  const Spans& cover_results(Spans& spans) const;

  uint64_t m, n, element_bytes, source_strip_pitch;
  uint64_t strip_columns = 0, strip_pitch = 0, row_pitch = 0;
  uint64_t matrices = 1, source_matrix_pitch = 0, matrix_pitch = 0;
  uint64_t source_row_pitch = kSumRowBytes, column_pitch = element_bytes;
};

enum Halving : uint8_t { kWhole, kByRows, kByColumns };  // as dualDstCtl

// Checks the copy's parameters. `matrices` is the register of SetFixpipeNz2ndFlag.
ResultShape shape_of(Core& core, Origin origin, const abi::Fixpipe& copy,
                     const std::optional<abi::SetFixpipeMatrices>& matrices);

// What each vector core gets, if both get some.
ResultShape half_of(ResultShape shape, uint8_t halving);

template <class T>
const T& require_set(Core& core, Origin origin, const std::optional<T>& value, const char* setter) {
  if (!value) core.fail("register_not_set", origin, {{"setter", setter}});
  return *value;
}

}  // namespace foothill::engine::cube
