// The tiling structs of the high-level API, as kernels and hosts share them.
#pragma once

#include <cstdint>

#include "foothill/cube_tiling_fields.h"
#include "foothill/records.h"

namespace AscendC::tiling {

struct TCubeTiling {
#define FOOTHILL_FIELD(name) int32_t name = 0;
  FOOTHILL_CUBE_TILING_FIELDS(FOOTHILL_FIELD)
#undef FOOTHILL_FIELD
};

}  // namespace AscendC::tiling

using AscendC::tiling::TCubeTiling;
