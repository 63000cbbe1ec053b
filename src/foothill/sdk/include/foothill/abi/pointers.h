// Arrays in a core's memories, and pointers as the operands of instructions. Their opcodes start at 0x900.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

// One declaration. toolchain/footprint.py reads the first three fields out of object files.
struct Array {
  uint64_t bytes;  // 0 for the dynamic part of UB, which the launch sizes
  uint32_t alignment;
  Memory memory;
  const char* name;
};

struct PlaceArray {
  static constexpr uint32_t kOpcode = 0x900;

  const Array* array;
  const void* pc;
  void* address = nullptr;  // the result
};

// Finds what an instruction's pointer means. It may also be an offset into `memory`, as all are on a card.
struct Locate {
  static constexpr uint32_t kOpcode = 0x901;

  uint64_t pointer;
  Memory memory;
  int32_t argument;
  Operand operand = {};  // the result
};

// A flag or a barrier of the C API. Without an action, it only says that such calls will follow.
struct OrderPipes {
  static constexpr uint32_t kOpcode = 0x902;
  enum class Action : uint8_t { kNone, kSet, kWait, kBarrier };

  Action action;
  Pipe source, destination;
  int32_t id;
};

// The whole control register. It also has the bits that ControlBit names.
struct SetControl {
  static constexpr uint32_t kOpcode = 0x903;
  static constexpr uint8_t kHf32 = 46, kHf32Rounding = 47, kMmadDirection = 51, kCounting = 56;

  uint64_t bits;
};

// All fields are results.
struct ReadRegisters {
  static constexpr uint32_t kOpcode = 0x904;

  bool counting() const { return control >> SetControl::kCounting & 1; }

  uint64_t control;
  uint64_t mask[2];  // with the low word first
  int64_t core;      // among those of its kind
};

// Stops the kernel at a mode that is not built.
struct Refuse {
  static constexpr uint32_t kOpcode = 0x905;

  const char* what;
};

}  // namespace foothill::abi
