// What toolchain/arrays.py turns the declarations and casts of a core's address spaces into.
#pragma once

#include <type_traits>

#include "foothill/abi/pointers.h"

namespace foothill {

#ifdef __NPU_ARCH__
extern const abi::Engine engine;

// It is `const`, so that an array which nothing uses takes no memory.
__attribute__((const, noipa)) inline void* place(const abi::Array* array) {
  abi::PlaceArray placing{array, __builtin_return_address(0)};
  engine.execute(placing.kOpcode, "", &placing, sizeof placing);
  return placing.address;
}
#else
inline void* place(const abi::Array*) { return nullptr; }
#endif

// A cast to a pointer into `memory` passes through this. A small number is an offset, as on a card.
// Another of 32 bits is the low half of a pointer, which on a card would have been all of it.
template <abi::Memory memory>
class Address {
 public:
  static constexpr uint64_t kOffsetLimit = 1 << 20;

  template <class T>
  __attribute__((always_inline)) Address(T value) : value_((uint64_t)value) {
#ifdef __NPU_ARCH__
    if (!std::is_integral_v<T> || value_ > UINT32_MAX) return;
    uint64_t base = engine.local_base(memory);
    value_ = base + static_cast<uint32_t>(value_ < kOffsetLimit ? value_ : value_ - base);
#endif
  }

  template <class T>
  __attribute__((always_inline)) operator T*() const {
    return reinterpret_cast<T*>(value_);
  }
  __attribute__((always_inline)) uint64_t value() const { return value_; }

 private:
  uint64_t value_;
};

}  // namespace foothill
