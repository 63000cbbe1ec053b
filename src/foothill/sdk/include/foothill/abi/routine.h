// A call of a high-level function, whose meaning is a Python function in engine/routines/.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

struct Value {
  enum class Kind : uint8_t { kNumber, kNumbers, kRecord, kTensor };

  const void* data;
  uint32_t size;
  Kind kind;
  char format;  // of numbers, as in Python's struct module; 'E' is a bfloat16_t
};

struct TensorValue {
  Operand operand;
  uint32_t bytes;
  Type type;
};

struct Routine {
  static constexpr uint32_t kOpcode = 0x700;

  // "KEY|arguments|others": which function is meant, and a name for each value. The arguments are those between the
  // parentheses of the user's call. Names that begin with & are results.
  const char* layout;
  const Value* values;
  uint32_t count;
};

}  // namespace foothill::abi
