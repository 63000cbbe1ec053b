#pragma once

#include <cstdint>

#include "utils/std/type_traits.h"

namespace AscendC::Std {

template <class T>
T abs(T src) {
  static_assert(is_one_of_v<T, int8_t, int16_t, int32_t, int64_t, float>, "abs takes a signed integer or a float");
  if constexpr (is_same_v<T, float>) return __builtin_fabsf(src);
  return src < 0 ? -src : src;
}

template <class T>
T sqrt(T src) {
  static_assert(is_one_of_v<T, int64_t, float>, "sqrt takes an int64_t or a float");
  return static_cast<T>(__builtin_sqrtl(src));
}

template <class T, class U>
constexpr auto ceil_division(const T& num1, const U& num2) {
  return (num1 + num2 - 1) / num2;
}

template <class T, class U>
constexpr auto ceil_align(const T& num1, const U& num2) {
  return ceil_division(num1, num2) * num2;
}

}  // namespace AscendC::Std
