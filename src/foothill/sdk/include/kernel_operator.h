// Ascend C's basic API.
#pragma once

#include "basic_api/kernel_common.h"
#include "basic_api/kernel_operator_block_sync_intf.h"
#include "basic_api/kernel_operator_cross_core_intf.h"
#include "basic_api/kernel_operator_data_cache_intf.h"
#include "basic_api/kernel_operator_data_copy_intf.h"
#include "basic_api/kernel_operator_determine_compute_sync_intf.h"
#include "basic_api/kernel_operator_dump_tensor_intf.h"
#include "basic_api/kernel_operator_fixpipe_intf.h"
#include "basic_api/kernel_operator_list_tensor_intf.h"
#include "basic_api/kernel_operator_mm_intf.h"
#include "basic_api/kernel_operator_utils_intf.h"
#include "basic_api/kernel_tensor.h"
#include "basic_api/kernel_tpipe.h"
#include "foothill/tiling.h"
#include "foothill/vector_instructions.h"
