// The loops of the vector instructions, written so that the compiler vectorizes them.
#pragma once

#include <cstdint>
#include <cstring>

#include "foothill/abi.h"

namespace foothill::engine {

template <class To, class From>
To bit_cast(From value) {
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

struct half {
  uint16_t bits;
};

// How a type is computed in: most as they are, half in float.
template <class T>
struct Lane {
  static T widen(T value) { return value; }
  static T narrow(T value) { return value; }
};

template <>
struct Lane<half> {
  static float widen(half value) {
    uint32_t sign = (value.bits & 0x8000u) << 16, magnitude = (value.bits & 0x7fffu) << 13;
    uint32_t normal = magnitude + ((127 - 15) << 23);
    uint32_t subnormal = bit_cast<uint32_t>(static_cast<float>(value.bits & 0x3ff) * 0x1p-24f);
    uint32_t special = magnitude | 0x7f800000u;
    return bit_cast<float>(sign | (magnitude < 1u << 23 ? subnormal : magnitude < 31u << 23 ? normal : special));
  }

  // Rounds to nearest, with ties to even.
  static half narrow(float value) {
    uint32_t sign = bit_cast<uint32_t>(value) >> 16 & 0x8000u, magnitude = bit_cast<uint32_t>(value) & 0x7fffffffu;
    uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // Beside 0.5, a float's last place is a subnormal half's unit, so the addition does the rounding.
    uint32_t subnormal = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5f) - bit_cast<uint32_t>(0.5f);
    uint32_t special = magnitude > 0x7f800000u ? 0x7e00 : 0x7c00;
    return {static_cast<uint16_t>(sign | (magnitude < (127u - 14) << 23   ? subnormal
                                          : magnitude < (127u + 16) << 23 ? normal
                                                                          : special))};
  }
};

struct Arithmetic {
  // `b` is a tensor, or points to a scalar.
  void (*apply)(char* destination, const char* a, const char* b, uint64_t lanes) = nullptr;
  int tensor_count = 0;  // with the destination
  uint64_t lane_bytes = 0;
};

template <class Operation, class T, bool kScalar>
void apply(char* destination, const char* a, const char* b, uint64_t lanes) {
  T* results = reinterpret_cast<T*>(destination);
  const T *first = reinterpret_cast<const T*>(a), *second = reinterpret_cast<const T*>(b);
  const auto scalar = Lane<T>::widen(*second);
#pragma GCC ivdep  // on a card too, operands either coincide or are apart
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    results[lane] =
        Lane<T>::narrow(Operation::lane(Lane<T>::widen(first[lane]), kScalar ? scalar : Lane<T>::widen(second[lane])));
  }
}

template <class Operation, class T>
Arithmetic binary() {
  return {apply<Operation, T, false>, 3, sizeof(T)};
}

template <class Operation, class T>
Arithmetic scalar() {
  return {apply<Operation, T, true>, 2, sizeof(T)};
}

}  // namespace foothill::engine
