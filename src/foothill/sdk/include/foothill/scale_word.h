// The parameters of one quantization, as the scale register holds them.
#pragma once

#include "foothill/builtins.h"

namespace foothill {

FOOTHILL_INLINE uint64_t scale_word(float scale, int16_t offset, bool is_signed) {
  return bits_of(scale) | uint64_t{offset & 0x1ffu} << 37 | uint64_t{is_signed} << 46;
}

}  // namespace foothill
