// The vector instructions that work lane by lane. Their opcodes, with those of mask.h, start at 0x200.
#pragma once

#include "foothill/abi/mask.h"

namespace foothill::abi {

// The lanes that an instruction works on, and where they lie. With a count, they all adjoin.
struct Extent {
  Mask mask;
  uint32_t repeats;
  Strides strides[3];  // of the destination, then of the sources
};

// A row of engine/instructions.py.
struct Lanewise {
  static constexpr uint32_t kOpcode = 0x210;

  uint32_t operation;
  Type destination_type, source_type;
  uint8_t mode;         // a RoundMode, roundEn, whether the scalar comes first, or whether subnormals stay
  Operand operands[3];  // the destination, then the sources
  uint64_t scalar;
  Extent extent;
};

struct SetScale {
  static constexpr uint32_t kOpcode = 0x211;

  // A half; or a float with an offset at bit 37 and a sign mode at bit 46; or the block of UB that starts 16 such
  // words.
  uint64_t bits;
};

// From int16_t to bytes, which fill one half of each block.
struct Quantize {
  static constexpr uint32_t kOpcode = 0x212;

  Type destination_type, source_type;
  bool per_lane, upper_half;
  Operand destination, source;
  Extent extent;
};

struct Compare {
  static constexpr uint32_t kOpcode = 0x213;

  Type type;
  uint8_t mode;  // a CMPMODE
  bool with_scalar, to_register;
  Operand operands[3];
  uint64_t scalar;
  Extent extent;
};

struct MoveCompareMask {
  static constexpr uint32_t kOpcode = 0x214;

  Operand operand;
  bool stores;
};

struct Select {
  static constexpr uint32_t kOpcode = 0x215;

  Type type;
  uint8_t mode;  // a SELMODE
  bool with_scalar;
  bool loads_register;  // or else SetCmpMask has put there what the mode needs: the bits, their address or the scalar
  Operand operands[3], bits;
  uint64_t scalar;
  Extent extent;
  alignas(8) bool scalar_first = false;
};

struct Duplicate {
  static constexpr uint32_t kOpcode = 0x216;

  Type type;
  Operand destination;
  uint64_t scalar;
  Extent extent;
};

struct CopyLanes {
  static constexpr uint32_t kOpcode = 0x217;

  Type type;
  Operand operands[2];
  Extent extent;
};

}  // namespace foothill::abi
