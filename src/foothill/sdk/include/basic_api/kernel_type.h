// Element types, and the traits that stand for one.
#pragma once

#include <cstdint>
#include <type_traits>

namespace AscendC {

// In a tensor, two of these share a byte, with the first in its low half.
class int4b_t {
 public:
  int4b_t() = default;
  constexpr int4b_t(int value) : bits_(value & 0xf) {}
  constexpr operator int() const { return ((bits_ & 0xf) ^ 8) - 8; }

 private:
  uint8_t bits_;
};

}  // namespace AscendC

namespace foothill {

template <class T, class = void>
struct Element {
  using type = T;
};

template <class Trait>
struct Element<Trait, std::void_t<typename Trait::LiteType>> {
  using type = typename Trait::LiteType;
};

}  // namespace foothill

namespace AscendC {

template <class T>
using PrimT = typename foothill::Element<T>::type;

}  // namespace AscendC
