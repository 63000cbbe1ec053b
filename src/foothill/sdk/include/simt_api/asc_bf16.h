#pragma once

#include "simt_api/device_functions.h"
#include "simt_api/math_functions.h"
// It needs those above.
#include "foothill/simt/bfloat16_functions.h"
