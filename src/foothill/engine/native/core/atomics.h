// The atomic mode: while it is on, a core's copies to GM combine with what is there.
#pragma once

#include "foothill/abi/cores.h"

namespace foothill::engine {

struct Atomics {
  using Operation = abi::SetAtomic::Operation;

  bool enabled() const { return operation != Operation::kNone; }
  void combine(void* global, const void* values, uint64_t bytes) const;

  Operation operation = Operation::kNone;
  abi::Type type = abi::Type::kFloat;
};

}  // namespace foothill::engine
