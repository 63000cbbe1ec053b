// TCubeTiling as a field of an operator's tiling class.
#pragma once

#include "foothill/cube_tiling_fields.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(TCubeTiling)
#define FOOTHILL_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name)
FOOTHILL_CUBE_TILING_FIELDS(FOOTHILL_FIELD)
#undef FOOTHILL_FIELD
END_TILING_DATA_DEF;

}  // namespace optiling
