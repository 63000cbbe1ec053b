// make_float4 and its like come with their types.
#pragma once

#include "simt_api/device_types.h"
