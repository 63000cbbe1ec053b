// The constants and small helpers that kernels borrow from Ascend C. Each has the type that it has there.
#pragma once

#include <cstddef>
#include <cstdint>

#include "basic_api/memory_sizes.h"
#include "foothill/positions.h"
#include "utils/std/algorithm.h"
#include "utils/std/cmath.h"
#include "utils/std/tuple.h"

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

namespace AscendC {

// Memory, in bytes.
constexpr uint32_t CACHE_LINE_SIZE = 64;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;

// Elements.
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8, HALF_FACTOR = 2, DOUBLE_FACTOR = 2, K_MAX_DIM = 8;
constexpr uint32_t INT4_TWO = 2, INT4_BIT_NUM = 4;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;

// Blocks and repeats.
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_BLOCK_SIZE = 256, MAX_REPEAT_TIMES = 255;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, HALF_REPEAT_SIZE = 128, MAX_REPEAT_HALF_SIZE = 128 * MAX_REPEAT_TIMES;
constexpr uint32_t ONE_REPEAT_FLOAT_SIZE = 64, FLOAT_REPEAT_SIZE = 64, MAX_REPEAT_FLOAT_SIZE = 64 * MAX_REPEAT_TIMES;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, FULL_MASK_LEN = 128, HALF_MASK_LEN = 64;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint64_t FULL_MASK = ~uint64_t{0};

// Fractals.
constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, DEFAULT_C0_SIZE = 32, BYTE_PER_FRACTAL = 512;

FOOTHILL_INLINE constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return Std::ceil_division(a, b); }
FOOTHILL_INLINE constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
FOOTHILL_INLINE constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
FOOTHILL_INLINE constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return Std::ceil_align(a, b); }
FOOTHILL_INLINE constexpr int32_t CeilDivision(int32_t num1, int32_t num2) {
  return num2 == 0 ? 0 : Std::ceil_division(num1, num2);
}

using TrueType = Std::true_type;
using FalseType = Std::false_type;

template <class T, class U>
struct IsSameType : Std::bool_constant<Std::is_same_v<T, U>> {};

template <bool condition, class T, class U>
struct Conditional : Std::conditional<condition, T, U> {};

template <class T, class... Choices>
constexpr bool SupportType() {
  return Std::is_one_of_v<T, Choices...>;
}

template <class T, int... sizes>
constexpr bool SupportBytes() {
  return ((sizeof(T) == sizes) || ...);
}

template <class T>
struct SizeOfBits : Std::integral_constant<uint32_t, Std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T)> {};

constexpr Hardware GetPhyType(TPosition pos) { return foothill::memory_of(pos); }

}  // namespace AscendC
