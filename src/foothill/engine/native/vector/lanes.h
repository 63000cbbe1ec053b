// What a row of the table of instructions becomes, and the functions that its arithmetic may call.
// None has a branch or a library call, so the compiler turns their loops into the CPU's vector instructions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <tuple>

#include "core/numbers.h"
#include "foothill/abi.h"

namespace foothill::engine {

template <class W>
struct Inputs {
  const W *a, *b, *d, *r;
  bool rounds;
};

template <class W>
using Loop = void (*)(W* results, Inputs<W> inputs, uint32_t lanes);

template <class Formula, class W>
void loop(W* results, Inputs<W> in, uint32_t lanes) {
#pragma GCC ivdep  // on a card too, no lane may read another's result
  for (uint64_t i = 0; i < lanes; ++i) results[i] = Formula::lane(in.a[i], in.b[i], in.d[i], in.r[i], in.rounds);
}

template <class W>
struct Loops {
  Loop<W> first = nullptr, second = nullptr;
};

// engine/instructions.py explains these.
enum class Family : uint8_t { kUnary, kBinary, kScalar, kShift, kCast };
enum class Overflow : uint8_t { kNever, kIntegerMode, kCastMode };

struct Operation {
  Family family;
  Overflow overflow;
  bool accumulates, forwards, rectifies, rounds, flexible, has_algorithms;
  std::tuple<Loops<float>, Loops<int32_t>, Loops<int64_t>> loops;
};

enum class Width : uint8_t { kFloat, kInt32, kInt64 };  // what lanes are computed in

// An operation on one pair of types.
struct Arithmetic {
  const Operation* operation = nullptr;
  Width width = {};
  uint32_t round_modes = 0;  // one bit each
  bool newer = false, needs_count = false, built = false;
};

inline bool has_sign(float a) { return bit_cast<int32_t>(a) < 0; }
inline float magnitude(float a) { return __builtin_fabsf(a); }
inline float square_root(float a) { return __builtin_sqrtf(a); }

template <class W>
W relu(W a) {
  return a <= 0 ? 0 : a;  // NaN stays
}

template <class W>
W magnitude(W a) {
  return a < 0 ? -a : a;
}

inline float quotient(float a, float b) { return a / b; }

// That a division by zero sets all bits is a guess.
template <class W>
W quotient(W a, W b) {
  return b == 0 ? -1 : b == -1 ? -a : a / b;
}

inline int64_t shift_left(uint64_t a, uint64_t bits) { return bits < 64 ? a << bits : 0; }

inline int64_t shift_right(int64_t a, uint64_t bits, bool rounds) {
  int64_t but_one = a >> (bits - 1 < 63 ? bits - 1 : 63);
  return bits == 0 ? a : (but_one >> 1) + (but_one & rounds);
}

template <class W>
W larger(W a, W b) {
  return a > b ? a : b;
}

template <class W>
W smaller(W a, W b) {
  return a < b ? a : b;
}

// NaN wins, and -0 is below 0.
inline float larger(float a, float b) {
  float tie = bit_cast<float>(bit_cast<uint32_t>(a) & bit_cast<uint32_t>(b));
  return a == b ? tie : ((a > b) | (a != a)) ? a : b;
}

inline float smaller(float a, float b) { return -larger(-a, -b); }

// These two work in double, so that nearly every result is the nearest float.
inline float exponential(float a) {
  constexpr double kLn2 = 0.6931471805599453, kRounder = 0x1.8p52;  // adding it leaves a whole number in the low bits
  double x = a < -110 ? -110 : a > 90 ? 90 : a;
  double shifted = x * (1 / kLn2) + kRounder, rest = x - (shifted - kRounder) * kLn2;
  double sum = 1.0 / 362880;
#pragma GCC unroll 9
  for (double factorial : {40320, 5040, 720, 120, 24, 6, 2, 1, 1}) sum = sum * rest + 1 / factorial;
  return static_cast<float>(sum * bit_cast<double>((bit_cast<uint64_t>(shifted) + 1023) << 52));
}

inline float logarithm(float a) {
  constexpr double kLn2 = 0.6931471805599453;
  constexpr int32_t kRootOfHalf = 0x3f3504f3;
  bool subnormal = a < 0x1p-126f;
  int32_t bits = bit_cast<int32_t>(subnormal ? a * 0x1p23f : a), exponent = (bits - kRootOfHalf) >> 23;
  double near_one = bit_cast<float>(bits - exponent * (1 << 23));
  double ratio = (near_one - 1) / (near_one + 1), square = ratio * ratio, sum = 1.0 / 13;
#pragma GCC unroll 6
  for (double odd : {11, 9, 7, 5, 3, 1}) sum = sum * square + 1 / odd;
  float result = static_cast<float>(2 * ratio * sum + (exponent - (subnormal ? 23 : 0)) * kLn2);
  float special = a == 0 ? -__builtin_inff() : a < 0 ? __builtin_nanf("") : a;
  return ((a > 0) & (a < __builtin_inff())) ? result : special;
}

}  // namespace foothill::engine
