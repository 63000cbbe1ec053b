// The older path of this header.
#pragma once

#include "adv_api/matmul/matmul_tiling.h"
