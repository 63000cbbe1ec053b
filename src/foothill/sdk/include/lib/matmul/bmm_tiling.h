// The older path of this header.
#pragma once

#include "adv_api/matmul/bmm_tiling.h"
