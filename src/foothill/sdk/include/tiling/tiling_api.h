// The host's half of the high-level API.
#pragma once

#error "unsupported: Foothill lacks tiling/tiling_api.h, the tilings of Matmul and the rest of the high-level API"
// Unlike #error, a missing file stops the compiler before it buries that line.
#include "tiling/not_built.h"
