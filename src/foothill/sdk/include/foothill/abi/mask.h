// How a vector instruction states its lanes, and the instructions that set the mask register.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

struct Mask {
  enum class Form : uint8_t {
    kCount,         // that many lanes in all; leaves the register in normal mode, with all bits set
    kLeadingLanes,  // first sets that many low bits of the register
    kLaneBits,      // first sets the register
    kRegister,      // takes the register as it is
  };

  Form form;
  uint64_t words[2];  // a count, or bits with the low word first
};

struct Strides {
  uint16_t block, repeat;  // in blocks of 32 bytes
};

struct SetMask {
  static constexpr uint32_t kOpcode = 0x200;

  Mask mask;
};

struct SetMaskMode {
  static constexpr uint32_t kOpcode = 0x201;

  bool counting;
};

// Reads or writes one bit of the control register.
struct ControlBit {
  static constexpr uint32_t kOpcode = 0x202;
  static constexpr uint8_t kKeepsInfinities = 48, kSaturatesIntegers = 53, kWrapsCasts = 59, kGovernsCasts = 60;

  uint8_t bit;
  bool writes, value;
};

}  // namespace foothill::abi
