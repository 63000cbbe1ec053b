#include "vector/conversions.h"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "core/numbers.h"

namespace foothill::engine {
namespace {

using abi::Type;

// A narrower result may replace its source, but no lane reads what another has written.
template <class To, class From, class Function>
void map(void* to, const From* from, uint64_t lanes, Function function) {
#pragma GCC ivdep
  for (uint64_t lane = 0; lane < lanes; ++lane) static_cast<To*>(to)[lane] = function(from[lane]);
}

template <class T, class W>
const W* load_as(const void* from, W* buffer, uint32_t lanes) {
  if constexpr (std::is_same_v<T, W>) return static_cast<const W*>(from);
  map<W>(buffer, static_cast<const T*>(from), lanes, [](T value) { return static_cast<W>(Lane<T>::widen(value)); });
  return buffer;
}

template <class W>
const W* load_integers(Type type, const void* from, W* buffer, uint32_t lanes) {
  switch (type) {
    case Type::kInt8: return load_as<int8_t>(from, buffer, lanes);
    case Type::kUint8: return load_as<uint8_t>(from, buffer, lanes);
    case Type::kInt16: return load_as<int16_t>(from, buffer, lanes);
    case Type::kUint16: return load_as<uint16_t>(from, buffer, lanes);
    case Type::kInt32: return load_as<int32_t>(from, buffer, lanes);
    case Type::kUint32: return load_as<uint32_t>(from, buffer, lanes);
    default: return static_cast<const W*>(from);
  }
}

// Gives the bits of the `T` for `value` in any rounding, from those of the `nearest` one. `Exact` holds both types.
template <class T, class Exact>
__attribute__((always_inline)) inline uint32_t redirect(Exact value, uint32_t nearest, Rounding rounding) {
  auto size_of = [](uint32_t bits) -> Exact {
    if constexpr (sizeof(T) == 2) return __builtin_fabsf(Lane<T>::widen({static_cast<uint16_t>(bits)}));
    return __builtin_fabsf(bit_cast<float>(bits));
  };
  uint32_t negative = value < 0;
  Exact size = negative ? -value : value;
  uint32_t went_outwards = size_of(nearest) > size, below = nearest - went_outwards;  // the neighbour towards 0
  Exact excess = size - size_of(below);
  uint32_t tie = excess == size_of(below + 1) - size, inexact = excess > 0;
  auto when = [&](Rounding mode, uint32_t outwards) { return static_cast<uint32_t>(rounding == mode) & outwards; };
  return below + (inexact & (when(Rounding::kFloor, negative) | when(Rounding::kCeiling, ~negative) |
                             when(Rounding::kOdd, ~below) | when(Rounding::kAway, went_outwards | tie)));
}

bool is_nearest_even(Rounding rounding) { return rounding == Rounding::kNone || rounding == Rounding::kEven; }

template <class T>
void store_reals(void* to, const float* from, uint32_t lanes, const Narrowing& how) {
  if (Rounding rounding = how.rounding; !is_nearest_even(rounding)) {
    map<uint16_t>(to, from, lanes,
                  [=](float value) { return redirect<T>(value, Lane<T>::narrow(value).bits, rounding); });
  } else if constexpr (std::is_same_v<T, half>) {
    narrow(static_cast<half*>(to), from, lanes);
  } else {
    map<uint16_t>(to, from, lanes, [](float value) { return Lane<T>::narrow(value).bits; });
  }
  if (!how.saturates_reals) return;
  constexpr uint16_t kInfinity = std::is_same_v<T, half> ? 0x7c00 : 0x7f80;
  map<uint16_t>(to, static_cast<const uint16_t*>(to), lanes,
                [](uint16_t bits) { return (bits & 0x7fff) > kInfinity ? 0 : bits - ((bits & 0x7fff) == kInfinity); });
}

void round_to_whole(float* to, const float* from, uint32_t lanes, Rounding rounding) {
  auto each = [&](auto function) { map<float>(to, from, lanes, function); };
  switch (rounding) {
    case Rounding::kFloor: return each([](float x) { return __builtin_floorf(x); });
    case Rounding::kCeiling: return each([](float x) { return __builtin_ceilf(x); });
    case Rounding::kTruncate: return each([](float x) { return __builtin_truncf(x); });
    // The float below 0.5, since adding 0.5 itself would carry that float up to 1.
    case Rounding::kAway:
      return each([](float x) { return __builtin_truncf(x + __builtin_copysignf(0.49999997f, x)); });
    default: return each([](float x) { return __builtin_rintf(x); });
  }
}

// NaN gives 0, and an infinity saturates in either mode.
template <class T, int kValueBits = std::numeric_limits<T>::digits>
void store_whole(void* to, const float* from, uint32_t lanes, bool saturates) {
  using Wide = std::conditional_t<sizeof(T) == 8, int64_t, int32_t>;
  constexpr Wide kMost = (uint64_t{1} << kValueBits) - 1, kLeast = std::is_signed_v<T> ? -kMost - 1 : 0;
  auto saturate = [](float x) -> Wide {
    constexpr float kLimit = uint64_t{1} << kValueBits;
    Wide inside = static_cast<Wide>(((x < kLimit) & (x > kLeast)) ? x : 0);
    return x >= kLimit ? kMost : x <= kLeast ? kLeast : inside;
  };
  if (saturates) return map<T>(to, from, lanes, saturate);
  map<T>(to, from, lanes, [&](float x) -> uint64_t {
    if (!__builtin_isfinite(x)) return saturate(x);
    uint64_t low_bits = static_cast<uint64_t>(__builtin_fmod(__builtin_fabsf(x), 0x1p64));
    return x < 0 ? -low_bits : low_bits;
  });
}

template <class T, class W>
void store_as(void* to, const W* from, uint32_t lanes, bool saturates) {
  constexpr W kLeast = std::numeric_limits<T>::min(),
              kMost = std::min<int64_t>(std::numeric_limits<T>::max(), std::numeric_limits<W>::max());
  if (!saturates) return map<T>(to, from, lanes, [](W value) { return value; });
  map<T>(to, from, lanes, [](W value) { return value < kLeast ? kLeast : value > kMost ? kMost : value; });
}

template <class Exact, class W>
void store_integers(Type type, void* to, const W* from, uint32_t lanes, const Narrowing& how) {
  Rounding rounding = how.rounding;
  switch (type) {
    case Type::kInt8: return store_as<int8_t>(to, from, lanes, how.saturates_integers);
    case Type::kUint8: return store_as<uint8_t>(to, from, lanes, how.saturates_integers);
    case Type::kInt16: return store_as<int16_t>(to, from, lanes, how.saturates_integers);
    case Type::kUint16: return store_as<uint16_t>(to, from, lanes, how.saturates_integers);
    case Type::kInt32: return store_as<int32_t>(to, from, lanes, how.saturates_integers);
    case Type::kUint32: return store_as<uint32_t>(to, from, lanes, how.saturates_integers);
    case Type::kFloat:
      if (is_nearest_even(rounding)) return map<float>(to, from, lanes, [](W value) { return value; });
      return map<uint32_t>(to, from, lanes, [=](W value) {
        return redirect<float, Exact>(value, bit_cast<uint32_t>(static_cast<float>(value)), rounding);
      });
    default: std::memmove(to, from, lanes * sizeof(W));
  }
}

#ifdef __F16C__
// The builtins spare every user's first run the compiling of <immintrin.h>.
using Floats = float __attribute__((vector_size(32)));
using Halves = short __attribute__((vector_size(16)));
#endif

}  // namespace

void widen(float* to, const half* from, uint64_t count) {
#ifdef __F16C__
  for (Halves halves; count >= 8; count -= 8, from += 8, to += 8) {
    std::memcpy(&halves, from, sizeof halves);
    Floats floats = __builtin_ia32_vcvtph2ps256(halves);
    std::memcpy(to, &floats, sizeof floats);
  }
#endif
  map<float>(to, from, count, [](half value) { return Lane<half>::widen(value); });
}

void narrow(half* to, const float* from, uint64_t count) {
#ifdef __F16C__
  for (Floats floats; count >= 8; count -= 8, from += 8, to += 8) {
    std::memcpy(&floats, from, sizeof floats);
    Halves halves = __builtin_ia32_vcvtps2ph256(floats, 0);  // to nearest, with ties to even
    std::memcpy(to, &halves, sizeof halves);
  }
#endif
  map<uint16_t>(to, from, count, [](float value) { return Lane<half>::narrow(value).bits; });
}

const float* load(Type type, const void* from, float* buffer, uint32_t lanes) {
  switch (type) {
    case Type::kInt4:
      for (uint32_t pair = 0; pair < lanes / 2; ++pair) {
        int8_t byte = static_cast<const int8_t*>(from)[pair];
        buffer[2 * pair] = ((byte & 0xf) ^ 8) - 8, buffer[2 * pair + 1] = byte >> 4;
      }
      return buffer;
    case Type::kInt8: return load_as<int8_t>(from, buffer, lanes);
    case Type::kUint8: return load_as<uint8_t>(from, buffer, lanes);
    case Type::kInt16: return load_as<int16_t>(from, buffer, lanes);
    case Type::kHalf: return widen(buffer, static_cast<const half*>(from), lanes), buffer;
    case Type::kBfloat16: return load_as<bfloat16_t>(from, buffer, lanes);
    default: return static_cast<const float*>(from);
  }
}

const int32_t* load(Type type, const void* from, int32_t* buffer, uint32_t lanes) {
  return load_integers(type, from, buffer, lanes);
}

const int64_t* load(Type type, const void* from, int64_t* buffer, uint32_t lanes) {
  return load_integers(type, from, buffer, lanes);
}

void store(Type type, void* to, const float* from, uint32_t lanes, const Narrowing& how) {
  if (type == Type::kHalf) return store_reals<half>(to, from, lanes, how);
  if (type == Type::kBfloat16) return store_reals<bfloat16_t>(to, from, lanes, how);
  if (type == Type::kFloat && how.rounding == Rounding::kNone) return void(std::memmove(to, from, lanes * 4));

  float whole[kChunkLanes];
  round_to_whole(whole, from, lanes, how.rounding);
  switch (type) {
    case Type::kInt4:
      uint8_t bytes[kChunkLanes];
      store_whole<int8_t, 3>(bytes, whole, lanes, how.saturates_integers);
      for (uint32_t pair = 0; pair < lanes / 2; ++pair) {
        static_cast<uint8_t*>(to)[pair] = (bytes[2 * pair] & 0xf) | bytes[2 * pair + 1] << 4;
      }
      return;
    case Type::kInt8: return store_whole<int8_t>(to, whole, lanes, how.saturates_integers);
    case Type::kUint8: return store_whole<uint8_t>(to, whole, lanes, how.saturates_integers);
    case Type::kInt16: return store_whole<int16_t>(to, whole, lanes, how.saturates_integers);
    case Type::kInt32: return store_whole<int32_t>(to, whole, lanes, how.saturates_integers);
    case Type::kInt64: return store_whole<int64_t>(to, whole, lanes, how.saturates_integers);
    default: return map<float>(to, whole, lanes, [](float x) { return x + 0.0f; });  // a card never gives -0 here
  }
}

void store(Type type, void* to, const int32_t* from, uint32_t lanes, const Narrowing& how) {
  if (type != Type::kHalf) return store_integers<double>(type, to, from, lanes, how);
  float scaled[kChunkLanes];
  map<float>(scaled, from, lanes, [scale = how.scale, rectifies = how.rectifies](int32_t value) {
    float product = static_cast<float>(value) * scale;
    return (rectifies & (product <= 0)) ? 0 : product;
  });
  store_reals<half>(to, scaled, lanes, {Rounding::kNone, how.saturates_reals});
}

void store(Type type, void* to, const int64_t* from, uint32_t lanes, const Narrowing& how) {
  store_integers<long double>(type, to, from, lanes, how);
}

}  // namespace foothill::engine
