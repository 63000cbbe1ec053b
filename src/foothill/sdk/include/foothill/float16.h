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
    int exponent = (bits_ & kInfinity) >> kFractionBits, fraction = bits_ & (kOne - 1);
    double magnitude = fraction ? __builtin_nan("") : __builtin_inf();
    if ((bits_ & kInfinity) != kInfinity) {
      magnitude =
          exponent ? (kOne + fraction) * power(exponent - 1 + kLeastExponent) : fraction * power(kLeastExponent);
    }
    return static_cast<float>(bits_ & kSign ? -magnitude : magnitude);
  }

  constexpr Float16 operator-() const { return -static_cast<float>(*this); }
  constexpr Float16& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  constexpr Float16& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  constexpr Float16& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  constexpr Float16& operator/=(float other) { return *this = static_cast<float>(*this) / other; }

 private:
  static constexpr int kFractionBits = 15 - kExponentBits;
  static constexpr int kOne = 1 << kFractionBits, kSign = 0x8000, kInfinity = kSign - kOne;
  static constexpr int kLeastExponent = 2 - (1 << (kExponentBits - 1)) - kFractionBits;  // of a subnormal's unit

  static constexpr double power(int exponent) {
    double result = 1, base = exponent < 0 ? 0.5 : 2.0;
    for (int rest = exponent < 0 ? -exponent : exponent; rest; rest >>= 1, base *= base) result *= rest & 1 ? base : 1;
    return result;
  }

  // Plain arithmetic, so that it is a constant expression on every compiler. Ties go to even.
  static constexpr uint16_t encode(double value) {
    if (value != value) return kInfinity | kOne / 2;
    int sign = __builtin_copysign(1.0, value) < 0 ? kSign : 0, bits = 0;
    double units = sign ? -value : value;
    if (units >= power(1 << (kExponentBits - 1))) return sign | kInfinity;
    for (units *= power(-kLeastExponent); units >= 2 * kOne; units /= 2) bits += kOne;
    int whole = static_cast<int>(units);
    return sign | (bits + whole + (units - whole > 0.5 || (units - whole == 0.5 && whole % 2)));
  }

  uint16_t bits_;
};

}  // namespace foothill
