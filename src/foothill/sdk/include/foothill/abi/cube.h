// The instructions of a cube core's MTE1, M and FIX pipes. Their opcodes start at 0x400.
//
// Counts and strides are in the units of the Ascend C parameters that they come from. A fractal has 512 bytes.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

inline constexpr Operand kNoOperand{0, 0, Memory::MAX};

struct LoadFractals {
  static constexpr uint32_t kOpcode = 0x400;

  Operand destination, source;
  Type type;
  uint32_t start_index, repeats, source_stride, destination_gap;  // in fractals
  bool transpose, backwards;
};

// Transposes squares of one, two or four fractals.
struct LoadSquares {
  static constexpr uint32_t kOpcode = 0x401;

  Operand destination, source;
  Type type;
  uint32_t start_index, repeats, source_stride;  // in squares
  uint32_t destination_gap, fractal_gap;         // in fractals
  bool backwards;
};

struct LoadSparse {
  static constexpr uint32_t kOpcode = 0x402;

  Operand destination, source, indices;
  uint32_t start_index, repeats;  // in fractals
};

struct FillMatrix {
  static constexpr uint32_t kOpcode = 0x403;

  Operand destination;
  Type type;
  uint32_t repeats, block_count, gap;  // a block has 32 bytes in L1, and is a fractal in L0
  uint32_t value;
};

// Unfolds the windows of a convolution into a matrix, and loads a part of that.
struct LoadWindows {
  static constexpr uint32_t kOpcode = 0x410;
  struct Axis {
    uint32_t stride, filter, dilation;
  };

  Operand destination, source;
  Type type;
  uint32_t channels, m_start, m_extent, k_start, k_extent;
  Axis down, across;
  bool transpose, small_k, right_map;
};

struct SetFeatureMap {
  static constexpr uint32_t kOpcode = 0x411;

  uint32_t height, width;
  uint8_t left, right, top, bottom;  // padding
  bool right_map;                    // which of the two registers
  bool may_be_empty;
};

struct SetWindowPadding {
  static constexpr uint32_t kOpcode = 0x412;

  uint32_t value;
};

struct SetWindowRepeats {
  static constexpr uint32_t kOpcode = 0x413;

  uint32_t stride, repeats, along_k;
};

struct SetWindowBoundary {
  static constexpr uint32_t kOpcode = 0x414;

  uint32_t bytes;
};

struct Mmad {
  static constexpr uint32_t kOpcode = 0x420;

  Operand destination, left, right, bias;
  Type destination_type, left_type, right_type, bias_type;
  uint32_t m, n, k, unit_flag;
  bool from_zero, from_bias;  // with neither, the product is added to the destination
  bool bias_given;            // as an argument of the call
  bool align_k, sparse;
};

struct SetHf32 {
  static constexpr uint32_t kOpcode = 0x421;

  bool enabled;
};

struct SetHf32Rounding {
  static constexpr uint32_t kOpcode = 0x422;

  bool ties_away;
};

struct Fixpipe {
  static constexpr uint32_t kOpcode = 0x430;

  Operand destination, source;
  Operand scales;  // in L1, for each column. Without them, those of SetFixpipeScales apply.
  Type destination_type, source_type;
  uint32_t n, m, source_stride, destination_stride;
  uint32_t mode;  // a QuantMode_t
  uint32_t relu, unit_flag;
  bool split_channels, to_rows;
};

struct SetFixpipeMatrices {
  static constexpr uint32_t kOpcode = 0x431;

  uint32_t count, source_stride, destination_stride;
};

struct SetFixpipeScale {
  static constexpr uint32_t kOpcode = 0x432;

  uint64_t bits;
};

struct SetFixpipeScales {
  static constexpr uint32_t kOpcode = 0x433;

  Operand scales;
  bool clear_unit_flags;
};

}  // namespace foothill::abi
