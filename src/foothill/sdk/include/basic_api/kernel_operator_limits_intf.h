// The extreme and special values of a type, as scalars or in a tensor.
#pragma once

#include "basic_api/kernel_operator_vec_duplicate_intf.h"

namespace AscendC {

template <class T>
class NumericLimits {
 public:
  static constexpr T Max() {
    if constexpr (std::is_integral_v<T>) {
      static_assert(sizeof(T) <= 4, "this chip has limits for integers of up to 32 bits");
      return static_cast<T>(~uint32_t{0} >> (32 - 8 * sizeof(T) + std::is_signed_v<T>));
    } else {
      return real(65504, __FLT_MAX__);
    }
  }
  static constexpr T Lowest() {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(~Max());
    } else {
      return -Max();
    }
  }
  static constexpr T Min() {
    if constexpr (std::is_integral_v<T>) {
      return Lowest();
    } else {
      return real(0x1p-14f, __FLT_MIN__);
    }
  }
  static constexpr T Infinity() { return real(__builtin_inff(), __builtin_inff()); }
  static constexpr T NegativeInfinity() { return -Infinity(); }
  static constexpr T QuietNaN() { return real(__builtin_nanf(""), __builtin_nanf("")); }
  static constexpr T DeNormMin() { return real(0x1p-24f, __FLT_DENORM_MIN__); }
  static T SignalingNaN() {
    return foothill::from_bits<T>(foothill::bits_of(Infinity()) | (sizeof(T) == 2 ? 1 << 8 : 1 << 21));
  }

  FOOTHILL_INLINE static void Max(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Max(), count); }
  FOOTHILL_INLINE static void Lowest(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Lowest(), count); }
  FOOTHILL_INLINE static void Min(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Min(), count); }
  FOOTHILL_INLINE static void Infinity(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Infinity(), count); }
  FOOTHILL_INLINE static void NegativeInfinity(const LocalTensor<T>& dst, uint32_t count) {
    Duplicate(dst, NegativeInfinity(), count);
  }
  FOOTHILL_INLINE static void QuietNaN(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, QuietNaN(), count); }
  FOOTHILL_INLINE static void SignalingNaN(const LocalTensor<T>& dst, uint32_t count) {
    Duplicate(dst, SignalingNaN(), count);
  }
  FOOTHILL_INLINE static void DeNormMin(const LocalTensor<T>& dst, uint32_t count) {
    Duplicate(dst, DeNormMin(), count);
  }

 private:
  static constexpr T real(float as_half, float as_float) {
    static_assert(std::is_same_v<T, half> || std::is_same_v<T, float>, "this chip has this limit for half and float");
    return std::is_same_v<T, half> ? as_half : as_float;
  }
};

}  // namespace AscendC
