// What Fixpipe can do to sums on their way out of L0C.
#pragma once

#include <algorithm>

#include "core/numbers.h"
#include "foothill/hardware.h"

namespace foothill::engine::cube {

constexpr float kLargestHalf = 65504;

// The 64 bits that steer the quantization of a column.
struct Scale {
  float factor() const { return bit_cast<float>(static_cast<uint32_t>(bits) & 0xffffe000); }  // 10 bits of fraction
  int shift() const { return (bits >> 32 & 0xf) + 1; }
  void drop_shift() { bits &= ~(uint64_t{1} << 36); }
  bool shifts() const { return bits >> 36 & 1; }
  int offset() const { return ((bits >> 37 & 0x1ff) ^ 0x100) - 0x100; }
  bool is_signed() const { return bits >> 46 & 1; }

  float times(float sum) const { return sum * factor(); }
  float times(int32_t sum) const { return (shifts() ? std::clamp(sum >> shift(), -32768, 32767) : sum) * factor(); }

  uint64_t bits;
};

template <class Sum>
Sum unchanged(Sum sum, Scale) {
  return sum;
}

template <class T>
T narrowed(float sum, Scale) {
  return Lane<T>::narrow(sum);
}

template <class Sum, class T>
T scaled(Sum sum, Scale scale) {
  return Lane<T>::narrow(scale.times(sum));
}

// For the saturation mode: NaN becomes 0, and an infinity the largest number.
inline void saturate_narrowed(void* results, uint64_t count, abi::Type type) {
  uint16_t infinity = type == abi::Type::kHalf ? 0x7c00 : 0x7f80;
  for (uint16_t *bits = static_cast<uint16_t*>(results), *end = bits + count; bits < end; ++bits) {
    *bits = (*bits & 0x7fff) > infinity ? 0 : *bits - ((*bits & 0x7fff) == infinity);
  }
}

// The vendor's reference model saturates here in either mode.
inline half to_half(int32_t sum, Scale scale) {
  return Lane<half>::narrow(std::clamp(scale.times(sum), -kLargestHalf, kLargestHalf));
}

// The scale's own bit, and not the tensor's type, says whether the byte has a sign.
template <class Sum>
uint8_t to_byte(Sum sum, Scale scale) {
  float scaled = scale.times(sum);
  int nine_bits = scaled == scaled ? __builtin_rintf(std::clamp(scaled, -256.0f, 255.0f)) : 0;
  int least = scale.is_signed() ? -128 : 0;
  return std::clamp(nine_bits + scale.offset(), least, least + 255);
}

template <class Sum, class T, T (*kConvert)(Sum, Scale)>
void convert_row(void* __restrict to, const void* __restrict from, const Scale* scales, uint64_t count, bool relu) {
  for (uint64_t at = 0; at < count; ++at) {
    Sum sum = static_cast<const Sum*>(from)[at];
    static_cast<T*>(to)[at] = kConvert(relu && sum < 0 ? 0 : sum, scales[at]);
  }
}

struct QuantMode {
  enum Scales { kNone, kOne, kEachColumn };

  uint32_t number;
  const char* name;
  abi::Type source, destination;  // int8_t stands for uint8_t too
  Scales scales;
  void (*convert)(void* to, const void* from, const Scale* scales, uint64_t count, bool relu);
  bool newer = false;  // only dav-3510 has it
};

inline constexpr QuantMode kQuantModes[] = {
    {0, "NoQuant", abi::Type::kFloat, abi::Type::kFloat, QuantMode::kNone, convert_row<float, float, unchanged>},
    {0, "NoQuant", abi::Type::kInt32, abi::Type::kInt32, QuantMode::kNone, convert_row<int32_t, int32_t, unchanged>},
    {1, "F322F16", abi::Type::kFloat, abi::Type::kHalf, QuantMode::kNone, convert_row<float, half, narrowed>},
    {16, "F322BF16", abi::Type::kFloat, abi::Type::kBfloat16, QuantMode::kNone,
     convert_row<float, bfloat16_t, narrowed>},
    {9, "REQ8", abi::Type::kInt32, abi::Type::kInt8, QuantMode::kOne, convert_row<int32_t, uint8_t, to_byte>},
    {8, "VREQ8", abi::Type::kInt32, abi::Type::kInt8, QuantMode::kEachColumn, convert_row<int32_t, uint8_t, to_byte>},
    {11, "DEQF16", abi::Type::kInt32, abi::Type::kHalf, QuantMode::kOne, convert_row<int32_t, half, to_half>},
    {10, "VDEQF16", abi::Type::kInt32, abi::Type::kHalf, QuantMode::kEachColumn, convert_row<int32_t, half, to_half>},
    {24, "QF322B8_PRE", abi::Type::kFloat, abi::Type::kInt8, QuantMode::kOne, convert_row<float, uint8_t, to_byte>},
    {23, "VQF322B8_PRE", abi::Type::kFloat, abi::Type::kInt8, QuantMode::kEachColumn,
     convert_row<float, uint8_t, to_byte>},
    {15, "QF322F32_PRE", abi::Type::kFloat, abi::Type::kFloat, QuantMode::kOne, convert_row<float, float, scaled>,
     true},
    {14, "VQF322F32_PRE", abi::Type::kFloat, abi::Type::kFloat, QuantMode::kEachColumn,
     convert_row<float, float, scaled>, true},
    {32, "QF322F16_PRE", abi::Type::kFloat, abi::Type::kHalf, QuantMode::kOne, convert_row<float, half, scaled>, true},
    {31, "VQF322F16_PRE", abi::Type::kFloat, abi::Type::kHalf, QuantMode::kEachColumn, convert_row<float, half, scaled>,
     true},
    {34, "QF322BF16_PRE", abi::Type::kFloat, abi::Type::kBfloat16, QuantMode::kOne,
     convert_row<float, bfloat16_t, scaled>, true},
    {33, "VQF322BF16_PRE", abi::Type::kFloat, abi::Type::kBfloat16, QuantMode::kEachColumn,
     convert_row<float, bfloat16_t, scaled>, true},
    {36, "QS322BF16_PRE", abi::Type::kInt32, abi::Type::kBfloat16, QuantMode::kOne,
     convert_row<int32_t, bfloat16_t, scaled>, true},
    {35, "VQS322BF16_PRE", abi::Type::kInt32, abi::Type::kBfloat16, QuantMode::kEachColumn,
     convert_row<int32_t, bfloat16_t, scaled>, true},
};

}  // namespace foothill::engine::cube
