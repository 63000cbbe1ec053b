// What the C API and the compiler's intrinsics are made of: instructions whose operands are pointers.
//
// Each function in this folder takes the name that the user called it by. engine/pointer_calls.py has those names.
#pragma once

#include "foothill/abi/library.h"
#include "foothill/abi/pointers.h"
#include "foothill/positions.h"

using AscendC::int4b_t;

namespace foothill::pointers {

using abi::Memory;
using Name = const char*;

// Keeps a parameter out of deduction, so that its argument converts.
template <class T>
using Exactly = std::common_type_t<T>;

template <class T>
inline constexpr int kBits = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);

// `argument` is the pointer's place in the user's call.
FOOTHILL_INLINE abi::Operand in(Memory memory, Name name, const void* pointer, int argument) {
  return issue(name, abi::Locate{reinterpret_cast<uint64_t>(pointer), memory, argument}).operand;
}

FOOTHILL_INLINE abi::Operand in_ub(Name name, const void* pointer, int argument) {
  return in(Memory::UB, name, pointer, argument);
}

FOOTHILL_INLINE void refuse(Name name, const char* what) { issue(name, abi::Refuse{what}); }

}  // namespace foothill::pointers
