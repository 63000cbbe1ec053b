// The transposition of whole fractals.
#pragma once

#include "cube/fractals.h"

namespace foothill::engine::cube {

template <class T, int kSide>
void transpose_as(void* to, const void* from) {
  transpose<T, kSide, kSide>(static_cast<T*>(to), static_cast<const T*>(from));
}

inline void transpose_nibbles(void* to, const void* from) {
  constexpr int kSide = 64, kBytes = kSide * kSide / 2;
  const auto* pairs = static_cast<const uint8_t*>(from);
  uint8_t before[2 * kBytes], after[2 * kBytes];
  for (int at = 0; at < kBytes; ++at) before[2 * at] = pairs[at] & 0xf, before[2 * at + 1] = pairs[at] >> 4;
  transpose<uint8_t, kSide, kSide>(after, before);
  for (int at = 0; at < kBytes; ++at) static_cast<uint8_t*>(to)[at] = after[2 * at] | after[2 * at + 1] << 4;
}

// The smallest square that whole fractals make. Narrow types stack them, and 32-bit ones lie side by side.
class Square {
 public:
  explicit Square(Type type) : bits_(element_bits(type)), side_(std::max(kLines, line_elements(type))) {}

  uint64_t bytes() const { return side_ * side_ * bits_ / 8; }
  uint64_t fractals() const { return bytes() / kFractalBytes; }

  // The fractals of the result are `pitch` bytes apart, and those of the source `source_pitch`.
  void move_transposed(Step& step, char* to, int64_t pitch, const char* source,
                       int64_t source_pitch = kFractalBytes) const {
    alignas(64) char from[4 * kFractalBytes], result[4 * kFractalBytes];
    bool written = true;
    for (int64_t fractal = 0, count = fractals(); fractal < count; ++fractal) {
      std::memcpy(from + fractal * kFractalBytes, source + fractal * source_pitch, kFractalBytes);
      written &= step.written(source + fractal * source_pitch, kFractalBytes);
    }
    if (bits_ == 4) transpose_nibbles(result, from);
    if (bits_ == 8) transpose_as<uint8_t, 32>(result, from);
    if (bits_ == 16) transpose_as<uint16_t, 16>(result, from);
    if (bits_ == 32) {
      constexpr uint64_t kQuarter = kFractalBytes / 2;
      for (int quarter : {0, 1, 2, 3}) {
        transpose_as<uint32_t, 8>(result + (quarter % 2 * 2 + quarter / 2) * kQuarter, from + quarter * kQuarter);
      }
    }
    for (uint64_t fractal = 0; fractal < fractals(); ++fractal) {
      step.put(to + fractal * pitch, result + fractal * kFractalBytes, kFractalBytes);
    }
    if (written) return;
    uint64_t element_bytes = count_of(bits_, 8);
    for (uint64_t row = 0; row < side_; ++row) {
      for (uint64_t column = 0; column < side_; ++column) {
        if (step.written(source + offset(row, column, source_pitch), element_bytes)) continue;
        step.mark(to + offset(column, row, pitch), element_bytes, false);
      }
    }
  }

 private:
  int64_t offset(uint64_t row, uint64_t column, int64_t pitch) const {
    uint64_t byte = column * bits_ / 8;
    return (row / kLines + byte / kBlockBytes) * pitch + row % kLines * kBlockBytes + byte % kBlockBytes;
  }

  uint64_t bits_, side_;
};

}  // namespace foothill::engine::cube
