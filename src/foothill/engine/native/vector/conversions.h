// Between the types that tensors hold and those that lanes are computed in: float, int32_t and int64_t.
#pragma once

#include <cstdint>

#include "foothill/abi.h"

namespace foothill::engine {

constexpr uint32_t kChunkLanes = 512;  // the most that one call converts

enum class Rounding : uint8_t { kNone, kEven, kFloor, kCeiling, kAway, kTruncate, kOdd };  // as RoundMode

struct Narrowing {
  Rounding rounding = Rounding::kNone;
  bool saturates_reals = false, saturates_integers = true;
  // From int32_t to half, the hardware always dequantizes.
  float scale = 1;
  bool rectifies = false;
  bool flushes = false;  // subnormal sources and results count as zeros
};

constexpr uint32_t bits_in(abi::Type type) {
  using T = abi::Type;
  if (type == T::kInt4) return 4;
  if (type == T::kInt16 || type == T::kUint16 || type == T::kHalf || type == T::kBfloat16) return 16;
  if (type == T::kInt32 || type == T::kUint32 || type == T::kFloat) return 32;
  return type == T::kInt64 || type == T::kUint64 || type == T::kDouble ? 64 : 8;
}

// Returns the lanes: `from` itself if they need no conversion, or else `buffer`.
const float* load(abi::Type type, const void* from, float* buffer, uint32_t lanes);
const int32_t* load(abi::Type type, const void* from, int32_t* buffer, uint32_t lanes);
const int64_t* load(abi::Type type, const void* from, int64_t* buffer, uint32_t lanes);

// From float to float, any rounding but kNone gives whole numbers.
void store(abi::Type type, void* to, const float* from, uint32_t lanes, const Narrowing& how);
void store(abi::Type type, void* to, const int32_t* from, uint32_t lanes, const Narrowing& how);
void store(abi::Type type, void* to, const int64_t* from, uint32_t lanes, const Narrowing& how);

}  // namespace foothill::engine
