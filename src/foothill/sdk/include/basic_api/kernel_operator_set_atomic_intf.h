// The atomic mode of copies to GM.
#pragma once

#include "foothill/abi/cores.h"
#include "foothill/positions.h"

namespace foothill {

template <class T>
FOOTHILL_INLINE void set_atomic(const char* name, abi::SetAtomic::Operation operation) {
  issue(name, abi::SetAtomic{true, true, operation, type_of<T>});
}

}  // namespace foothill

namespace AscendC {

template <class T>
FOOTHILL_INLINE void SetAtomicAdd() {
  foothill::set_atomic<T>("SetAtomicAdd", foothill::abi::SetAtomic::Operation::kAdd);
}
template <class T>
FOOTHILL_INLINE void SetAtomicMax() {
  foothill::set_atomic<T>("SetAtomicMax", foothill::abi::SetAtomic::Operation::kMax);
}
template <class T>
FOOTHILL_INLINE void SetAtomicMin() {
  foothill::set_atomic<T>("SetAtomicMin", foothill::abi::SetAtomic::Operation::kMin);
}
template <class T>
FOOTHILL_INLINE void SetAtomicType() {
  foothill::issue("SetAtomicType", foothill::abi::SetAtomic{false, true, {}, foothill::type_of<T>});
}

FOOTHILL_INLINE void DisableDmaAtomic() {
  foothill::issue("DisableDmaAtomic", foothill::abi::SetAtomic{true, false, {}, {}});
}
FOOTHILL_INLINE void SetAtomicNone() { DisableDmaAtomic(); }

}  // namespace AscendC
