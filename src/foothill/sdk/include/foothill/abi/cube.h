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
  alignas(8) bool in_fractals = false;  // start_index and source_stride too
  uint32_t source_fractal_gap = 0;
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
  alignas(8) bool keeps_stride = false;  // on dav-3510, or else it derives the destination's from the extents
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
  uint32_t with_stride = false, destination_stride = 0;  // in fractals, along k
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
  alignas(8) bool keeps_fractals = false;  // of a left operand with one row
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
  // The rest is for dav-3510.
  alignas(8) bool counts_elements = false;  // in the destination_stride of NZ, and not blocks of 32 bytes
  bool to_columns = false;
  uint8_t halving = 0, sub_block = 0;  // as dualDstCtl and subBlockId
  Memory aimed_at = Memory::GM;        // where the configuration sends a local result, if it says so
  uint32_t source_row_stride = 0;      // with to_columns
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
