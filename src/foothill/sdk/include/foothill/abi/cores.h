// Instructions through which cores work together. Their opcodes start at 0x600.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

struct SetAtomic {
  static constexpr uint32_t kOpcode = 0x600;
  enum class Operation : uint8_t { kNone, kAdd, kMax, kMin };

  bool sets_operation, sets_type;
  Operation operation;
  Type type;
};

}  // namespace foothill::abi
