// What the scalar unit computes: counts of bits, and conversions.
#pragma once

#include "basic_api/kernel_operator_data_cache_intf.h"
#include "basic_api/kernel_operator_vec_vconv_intf.h"

namespace AscendC {

template <int countValue>
constexpr int64_t GetBitCount(uint64_t valueIn) {
  static_assert(countValue == 0 || countValue == 1, "countValue must be 0 or 1");
  return __builtin_popcountll(countValue ? valueIn : ~valueIn);
}

// The place of the lowest such bit, or -1.
template <int countValue>
constexpr int64_t GetSFFValue(uint64_t valueIn) {
  static_assert(countValue == 0 || countValue == 1, "countValue must be 0 or 1");
  return __builtin_ffsll(countValue ? valueIn : ~valueIn) - 1;
}

constexpr int64_t CountLeadingZero(uint64_t valueIn) { return valueIn == 0 ? 64 : __builtin_clzll(valueIn); }

constexpr int64_t CountBitsCntSameAsSignBit(int64_t valueIn) {
  return valueIn == 0 || valueIn == -1 ? -1 : __builtin_clrsbll(valueIn);
}

// The same bits as another type, extended with zeros.
template <class T, class U = uint64_t>
FOOTHILL_INLINE U GetScalarBitcodeValue(T value) {
  return foothill::from_bits<U>(foothill::bits_of(value));
}

}  // namespace AscendC

namespace foothill {

// Of the two neighbours of an inexact value, takes the one whose last bit is 1.
inline half round_to_odd(float value) {
  half nearest = value;
  uint64_t bits = bits_of(nearest);
  if (value != value || static_cast<float>(nearest) == value || bits % 2 == 1) return nearest;
  return from_bits<half>(__builtin_fabsf(nearest) < __builtin_fabsf(value) ? bits + 1 : bits - 1);
}

// That this saturates, and gives 0 for NaN, is a guess from the vector unit's Cast.
template <AscendC::RoundMode kMode>
constexpr int32_t round_to_integer(float value) {
  using Mode = AscendC::RoundMode;
  static_assert(
      kMode == Mode::CAST_ROUND || kMode == Mode::CAST_CEIL || kMode == Mode::CAST_FLOOR || kMode == Mode::CAST_RINT,
      "a scalar becomes int32_t with CAST_ROUND, CAST_CEIL, CAST_FLOOR or CAST_RINT only");
  if (value != value) return 0;
  if (value >= 0x1p31f || value <= -0x1p31f) return value > 0 ? INT32_MAX : INT32_MIN;
  int32_t whole = static_cast<int32_t>(value);
  float rest = value - static_cast<float>(whole);
  if (kMode == Mode::CAST_CEIL) return whole + (rest > 0);
  if (kMode == Mode::CAST_FLOOR) return whole - (rest < 0);
  float distance = rest < 0 ? -rest : rest;
  bool away = distance > 0.5f || (distance == 0.5f && (kMode == Mode::CAST_ROUND || whole % 2 != 0));
  return !away ? whole : rest < 0 ? whole - 1 : whole + 1;
}

}  // namespace foothill

namespace AscendC {

template <class T, class U, RoundMode roundMode>
inline U Cast(T valueIn) {
  if constexpr (std::is_same_v<U, half>) {
    static_assert(roundMode == RoundMode::CAST_ODD, "a scalar becomes half with CAST_ODD only");
    return foothill::round_to_odd(valueIn);
  } else {
    static_assert(std::is_same_v<U, int32_t>, "a scalar is cast to half or int32_t");
    return foothill::round_to_integer<roundMode>(valueIn);
  }
}

inline bfloat16_t Cast(const float& fVal) {
  return fVal != fVal ? foothill::from_bits<bfloat16_t>(0x7fff) : bfloat16_t(fVal);
}
inline float Cast(const bfloat16_t& bVal) { return foothill::from_bits<float>(foothill::bits_of(bVal) << 16); }

// The older spellings.

template <int countValue>
constexpr int64_t ScalarGetCountOfValue(uint64_t valueIn) {
  return GetBitCount<countValue>(valueIn);
}

template <int countValue>
constexpr int64_t ScalarGetSFFValue(uint64_t valueIn) {
  return GetSFFValue<countValue>(valueIn);
}

constexpr int64_t ScalarCountLeadingZero(uint64_t valueIn) { return CountLeadingZero(valueIn); }

template <class T, class U, RoundMode roundMode>
inline U ScalarCast(T valueIn) {
  return Cast<T, U, roundMode>(valueIn);
}

inline bfloat16_t ToBfloat16(const float& fVal) { return Cast(fVal); }
inline float ToFloat(const bfloat16_t& bVal) { return Cast(bVal); }

}  // namespace AscendC

// The vendor's compiler knows this without a header. Rounded to float, its result is that of a float's root.
extern "C" double sqrt(double) noexcept;

// The vendor's compiler knows min and max without a namespace. The empty pack lets any other such function win.
inline namespace foothill_builtins {

template <class T, class U, class... None>
using foothill_extremum = std::enable_if_t<std::is_arithmetic_v<T> && std::is_arithmetic_v<U> && sizeof...(None) == 0,
                                           std::common_type_t<T, U>>;

template <class T, class U, class... None>
constexpr foothill_extremum<T, U, None...> min(T first, U second, None...) {
  std::common_type_t<T, U> a = first, b = second;
  return b < a ? b : a;
}

template <class T, class U, class... None>
constexpr foothill_extremum<T, U, None...> max(T first, U second, None...) {
  std::common_type_t<T, U> a = first, b = second;
  return a < b ? b : a;
}

}  // namespace foothill_builtins
