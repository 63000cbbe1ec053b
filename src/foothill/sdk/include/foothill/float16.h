// The two 16-bit floating-point types, for compilers that lack them.
#pragma once

#include <cstdint>
#include <type_traits>

namespace foothill {

template <int kExponentBits>
class Float16 {
 public:
  Float16() = default;

  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  constexpr Float16(T value) : bits_(encode(static_cast<double>(value))) {}

  constexpr operator float() const {
    uint32_t sign = (bits_ & kSign) << 16, magnitude = bits_ & ~kSign, shifted = magnitude << (23 - kFractionBits);
    if (kExponentBits == 8 || magnitude >= kInfinity) {
      return __builtin_bit_cast(float, sign | shifted | (magnitude >= kInfinity ? 0x7f800000 : 0));
    }
    float subnormal = magnitude * static_cast<float>(power(kLeastExponent));
    return __builtin_bit_cast(
        float, sign | (magnitude < kOne ? __builtin_bit_cast(uint32_t, subnormal) : shifted + ((127 - kBias) << 23)));
  }

  constexpr Float16 operator-() const { return -static_cast<float>(*this); }
  constexpr Float16& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  constexpr Float16& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  constexpr Float16& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  constexpr Float16& operator/=(float other) { return *this = static_cast<float>(*this) / other; }

 private:
  static constexpr int kFractionBits = 15 - kExponentBits, kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr uint32_t kOne = 1 << kFractionBits, kSign = 0x8000, kInfinity = kSign - kOne;
  static constexpr int kLeastExponent = 1 - kBias - kFractionBits;  // of a subnormal's unit

  static constexpr uint64_t bits_of(double value) { return __builtin_bit_cast(uint64_t, value); }
  static constexpr double power(int exponent) { return __builtin_bit_cast(double, uint64_t(1023 + exponent) << 52); }

  // Rounds to nearest, with ties to even.
  static constexpr uint16_t encode(double value) {
    constexpr int kDropped = 52 - kFractionBits;
    if (value != value) return kInfinity | kOne / 2;
    uint64_t sign = bits_of(value) >> 48 & kSign;
    double size = __builtin_fabs(value);
    if (size >= power(kBias + 1)) return sign | kInfinity;
    // Beside this number, a double's last place is a subnormal's unit, so the addition does the rounding.
    constexpr double kAnchor = power(kLeastExponent + 52);
    if (size < power(1 - kBias)) return sign | (bits_of(size + kAnchor) - bits_of(kAnchor));
    uint64_t rebased = bits_of(size) - bits_of(power(-kBias));
    return sign | (rebased + (uint64_t{1} << (kDropped - 1)) - 1 + (rebased >> kDropped & 1)) >> kDropped;
  }

  uint16_t bits_;
};

}  // namespace foothill
