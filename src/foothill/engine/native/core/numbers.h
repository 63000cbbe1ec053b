// The 16-bit floating-point types, and how each type is computed in.
#pragma once

#include <cstdint>
#include <cstring>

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

struct bfloat16_t {
  uint16_t bits;
};

// Most types are computed as they are, and the 16-bit floating-point ones in float.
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

template <>
struct Lane<bfloat16_t> {
  static float widen(bfloat16_t value) { return bit_cast<float>(uint32_t{value.bits} << 16); }

  // Rounds to nearest, with ties to even.
  static bfloat16_t narrow(float value) {
    uint32_t bits = bit_cast<uint32_t>(value);
    return {static_cast<uint16_t>(value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
  }
};

// As Lane<half> does, but for many values, and with the CPU's own instructions if it has them.
void widen(float* to, const half* from, uint64_t count);
void narrow(half* to, const float* from, uint64_t count);

}  // namespace foothill::engine
