// How the arguments of a high-level function describe themselves, in kernels and on the host.
#pragma once

#include "foothill/abi/routine.h"
#include "foothill/float16.h"

namespace foothill {

template <class T>
constexpr char format_of() {
  if constexpr (std::is_enum_v<T>) {
    return format_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return '?';
  } else if constexpr (std::is_integral_v<T>) {
    return (std::is_signed_v<T> ? " bh i   q" : " BH I   Q")[sizeof(T)];
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == sizeof(float) ? 'f' : 'd';
  } else {
    return std::is_same_v<T, Float16<5>> ? 'e' : std::is_same_v<T, Float16<8>> ? 'E' : '\0';
  }
}

// Each of these points at its argument, and so holds until the end of the expression.
template <class T>
__attribute__((always_inline)) inline abi::Value value_of(const T& given) {
  constexpr char format = format_of<T>();
  return {&given, sizeof(T), format != '\0' ? abi::Value::Kind::kNumber : abi::Value::Kind::kRecord, format};
}

__attribute__((always_inline)) inline abi::Value value_of(const abi::TensorValue& tensor) {
  return {&tensor, sizeof tensor, abi::Value::Kind::kTensor, '\0'};
}

template <class T>
__attribute__((always_inline)) inline abi::Value value_of(const T* items, uint32_t count) {
  constexpr char format = format_of<T>();
  return {items, static_cast<uint32_t>(count * sizeof(T)), abi::Value::Kind::kNumbers, format};
}

}  // namespace foothill
