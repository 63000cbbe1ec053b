// The registers in which reductions, GatherMask and MrgSort leave results for the scalar unit.
#pragma once

#include "foothill/abi/shuffles.h"
#include "foothill/builtins.h"

namespace foothill {

using ResultRegister = abi::ReadResult::Register;

FOOTHILL_INLINE uint64_t read_result(const char* name, ResultRegister which) {
  return issue(name, abi::ReadResult{which, 0}).bits;
}

}  // namespace foothill
