// The operations of atomics and reductions, and rounding in each mode.
#pragma once

#include <limits>

#include "foothill/simt/threads.h"

namespace foothill::simt {

// A number wins against NaN, and 0 against -0.
template <class T>
constexpr T larger(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return x < y ? y : x;
  } else {
    return x != x || x < y || (x == y && __builtin_signbit(float(x))) ? y : x;
  }
}

template <class T>
constexpr T smaller(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return y < x ? y : x;
  } else {
    return x != x || y < x || (x == y && __builtin_signbit(float(y))) ? y : x;
  }
}

template <class T>
constexpr Pair<T> larger(Pair<T> x, Pair<T> y) {
  return {larger(x.x, y.x), larger(x.y, y.y)};
}

template <class T>
constexpr Pair<T> smaller(Pair<T> x, Pair<T> y) {
  return {smaller(x.x, y.x), smaller(x.y, y.y)};
}

#define FOOTHILL_OPERATION(Name, result)            \
  struct Name {                                     \
    template <class T>                              \
    T operator()([[maybe_unused]] T x, T y) const { \
      return result;                                \
    }                                               \
  }
FOOTHILL_OPERATION(Add, x + y);
FOOTHILL_OPERATION(Sub, x - y);
FOOTHILL_OPERATION(Exch, y);
FOOTHILL_OPERATION(Max, larger(x, y));
FOOTHILL_OPERATION(Min, smaller(x, y));
FOOTHILL_OPERATION(Inc, x >= y ? 0 : x + 1);
FOOTHILL_OPERATION(Dec, x == 0 || x > y ? y : x - 1);
FOOTHILL_OPERATION(And, (x & y));
FOOTHILL_OPERATION(Or, x | y);
FOOTHILL_OPERATION(Xor, x ^ y);
#undef FOOTHILL_OPERATION

// As the suffixes of the conversions: to even, toward zero, down, up, away from zero at a tie, and to odd.
enum class Rounding { rn, rz, rd, ru, rna, ro };

inline long double to_whole(long double value, Rounding mode) {
  switch (mode) {
    case Rounding::rn: return __builtin_rintl(value);
    case Rounding::rz: return __builtin_truncl(value);
    case Rounding::rd: return __builtin_floorl(value);
    case Rounding::ru: return __builtin_ceill(value);
    case Rounding::rna: return __builtin_roundl(value);
    case Rounding::ro: break;
  }
  long double below = __builtin_floorl(value);
  return below == value || __builtin_fmodl(below, 2) != 0 ? below : below + 1;
}

// A long double holds every value of every source exactly. Integers saturate, with 0 for NaN.
template <class To>
To rounded(long double value, Rounding mode) {
  if constexpr (std::is_integral_v<To>) {
    constexpr To kLeast = std::numeric_limits<To>::min(), kMost = std::numeric_limits<To>::max();
    long double whole = to_whole(value, mode);
    return whole != whole ? 0 : whole <= kLeast ? kLeast : whole >= kMost ? kMost : static_cast<To>(whole);
  } else {
    constexpr int kFractionBits = std::is_same_v<To, float> ? 23 : std::is_same_v<To, half> ? 10 : 7;
    constexpr int kMostExponent = std::is_same_v<To, half> ? 15 : 127;
    if (value == 0 || !__builtin_isfinite(value)) return static_cast<double>(value);
    long double unit = __builtin_ldexpl(1, larger(__builtin_ilogbl(value), 1 - kMostExponent) - kFractionBits);
    long double result = to_whole(value / unit, mode) * unit;
    long double most = __builtin_ldexpl((2 << kFractionBits) - 1, kMostExponent - kFractionBits);
    bool stays_finite =
        mode == Rounding::rz || mode == Rounding::ro || mode == (value > 0 ? Rounding::rd : Rounding::ru);
    if (__builtin_fabsl(result) > most) result = __builtin_copysignl(stays_finite ? most : __builtin_infl(), value);
    return static_cast<double>(result);
  }
}

// Rounds once: to odd in double, which keeps what the last rounding needs to know.
template <class T>
T fused(T x, T y, T z) {
  double product = double{x} * double{y}, sum = product + z, part = sum - product;
  double error = (product - (sum - part)) + (z - part);
  bool is_even = (bits_of(sum) & 1) == 0;
  return (error < 0 || error > 0) && is_even ? __builtin_nextafter(sum, error * __builtin_inf()) : sum;
}

}  // namespace foothill::simt
