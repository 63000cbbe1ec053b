// What the cube's instructions share: the fractal, and the checks of their operands.
#pragma once

#include <algorithm>
#include <bitset>

#include "core/chip.h"
#include "core/step.h"
#include "cube/transpose.h"
#include "foothill/abi/cube.h"

namespace foothill::engine::cube {

using abi::Type;

// In L1, L0A and L0B, a fractal is 16 lines of 32 bytes. In L0C it is 16 rows of 16 sums.
constexpr uint64_t kLines = 16, kFractalBytes = kLines * kBlockBytes;
constexpr uint64_t kSumBytes = 4, kSumRowBytes = kLines * kSumBytes, kSumFractalBytes = kLines * kSumRowBytes;
constexpr int64_t kMaxSide = 4095;  // of a matrix

constexpr uint64_t count_of(uint64_t total, uint64_t each) { return (total + each - 1) / each; }

constexpr uint64_t element_bits(Type type) {
  switch (type) {
    case Type::kInt4: return 4;
    case Type::kInt8:
    case Type::kUint8: return 8;
    case Type::kInt16:
    case Type::kUint16:
    case Type::kHalf:
    case Type::kBfloat16: return 16;
    default: return 32;
  }
}

// The elements in a line, which the vendor calls C0.
constexpr uint64_t line_elements(Type type) { return kBlockBytes * 8 / element_bits(type); }

// For the saturation mode: NaN becomes 0, and no float stays beyond `largest`.
inline void saturate(void* floats, uint64_t count, float largest) {
  for (float *value = static_cast<float*>(floats), *end = value + count; value < end; ++value) {
    *value = *value == *value ? std::clamp(*value, -largest, largest) : 0;
  }
}

struct Hf32 {
  bool enabled = false, ties_away = false;
};

// HF32 has the speed of the narrower types.
inline uint32_t product_bits(Core& core, Type type) {
  return type == Type::kFloat && core.unit<Hf32>().enabled ? 16 : element_bits(type);
}

// A line full of one value.
struct Line {
  Line(uint32_t value, Type type) {
    uint64_t bits = element_bits(type), mask = (uint64_t{1} << bits) - 1;
    for (uint32_t& word : words) word = (value & mask) * (0xffffffff / mask);
  }

  uint32_t words[kBlockBytes / 4];
};

// Beside each fractal of L0B, LoadDataWithSparse leaves two bits for each weight.
struct SparseIndices {
  static constexpr uint64_t kFractals = 128, kBytes = kFractalBytes / 4;

  uint8_t bytes[kFractals][kBytes];
  std::bitset<kFractals> written;
};

inline void require_memory(Core& core, Origin origin, const abi::Operand& operand,
                           std::initializer_list<Memory> allowed) {
  if (operand.memory >= Memory::MAX) core.fail("no_memory", origin, {});
  uint64_t bits = 0;
  for (Memory each : allowed) bits |= 1 << static_cast<int>(each);
  if ((bits >> static_cast<int>(operand.memory) & 1) == 0) {
    core.fail("misplaced_matrix", origin, {{"memory", operand.memory}, {"allowed", bits}});
  }
}

inline void require_multiple(Core& core, Origin origin, const char* field, uint64_t value, uint64_t divisor) {
  if (value % divisor == 0) return;
  core.fail("partial_fractal", origin, {{"field", field}, {"value", value}, {"divisor", divisor}});
}

// Whether one of the counts is zero, which makes an instruction do nothing.
inline bool is_empty(Core& core, Origin origin, Facts counts) {
  for (const Fact& count : counts) {
    if (count.number != 0) continue;
    core.report("nothing_to_do", origin, {{"field", count.key}});
    return true;
  }
  return false;
}

inline void report_ignored(Core& core, Origin origin, const char* field, const char* reason) {
  core.report("ignored_parameter", origin, {{"field", field}, {"reason", reason}});
}

// The loads from L1 share one path, so they land in order. (A guess: only MTE2 and MTE3 are said to need barriers.)
inline void keep_order(Step& step, Pipe pipe) {
  if (pipe == Pipe::MTE1) step.interlock(pipe);
}

}  // namespace foothill::engine::cube
