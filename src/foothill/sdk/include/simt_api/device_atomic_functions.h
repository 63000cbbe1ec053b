// Atomics in GM and UB. The overloads of each type are generated.
#pragma once

#include "foothill/simt/arithmetic.h"

namespace foothill::simt {

template <class Function, class T>
FOOTHILL_INLINE T update(const char* name, T* address, T operand) {
  auto next = [](uint64_t old, uint64_t given, uint64_t) {
    return bits_of<T>(Function{}(from_bits<T>(old), from_bits<T>(given)));
  };
  bool replaces = std::is_same_v<Function, Exch>;
  abi::ThreadAtomic atomic{reinterpret_cast<uint64_t>(address), sizeof(T), replaces, next, bits_of(operand), 0, 0};
  return from_bits<T>(issue(name, atomic).old);
}

// That it compares the bits of floats is a guess.
template <class T>
FOOTHILL_INLINE T compare_and_swap(T* address, T expected, T operand) {
  auto next = [](uint64_t old, uint64_t given, uint64_t wanted) { return old == wanted ? given : old; };
  abi::ThreadAtomic atomic{
      reinterpret_cast<uint64_t>(address), sizeof(T), true, next, bits_of(operand), bits_of(expected), 0};
  return from_bits<T>(issue("asc_atomic_cas", atomic).old);
}

}  // namespace foothill::simt

#include "foothill/simt/atomic_overloads.h"
