// The host's half of the high-level API.
#pragma once

#include <iostream>  // programs count on the vendor's header for it

#include "adv_api/matmul/bmm_tiling.h"
#include "adv_api/matmul/matmul_tiling.h"
#include "adv_api/utils/types.h"
#include "foothill/tiling_functions.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"
