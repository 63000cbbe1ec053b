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
  Memory memory;  // or MAX, if the instruction takes several
  int32_t argument;
  Operand operand = {};  // the result
};

}  // namespace foothill::abi
