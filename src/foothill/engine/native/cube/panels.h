// The arithmetic of Mmad. Both operands become panels of floats, so that one kernel serves all types.
#pragma once

#include <cstdint>

#include "foothill/hardware.h"

namespace foothill::engine::cube {

// A panel is 16 rows of the left operand or 16 columns of the right one. It has one of these for each k.
struct alignas(64) Slice {
  float lanes[16];
};

struct Panels {
  Slice* at(uint64_t panel) const { return slices + panel * pitch; }

  Slice* slices;
  uint64_t count, pitch;
};

// Each of these fills as many slices as the fractal covers of k.
using Unpack = void (*)(Slice* to, const char* fractal);
Unpack unpacker(abi::Type type);
void unpack_sparse(Slice* to, const char* fractal, const uint8_t* indices);

void round_to_hf32(const Panels& panels, bool ties_away, uint32_t fraction_bits);

// Adds the product over the first `depth` slices to the fractals of `sums`, which lie column by column.
void multiply_add(float* sums, const Panels& left, const Panels& right, uint64_t depth);
void multiply_add(int32_t* sums, const Panels& left, const Panels& right, uint64_t depth);

}  // namespace foothill::engine::cube
