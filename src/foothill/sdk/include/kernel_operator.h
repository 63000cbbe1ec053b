// Ascend C's basic API, and its high-level functions apart from Matmul.
#pragma once

#ifdef __NPU_COMPILER_INTERNAL_PURE_SIMT__
#error "kernel_operator.h is for SIMD kernels; with --enable-simt, include simt_api/asc_simt.h"
#endif

#include "adv_api/kernel_api.h"
#include "adv_api/utils/init_global_memory.h"
#include "basic_api/kernel_common.h"
#include "basic_api/kernel_operator_block_sync_intf.h"
#include "basic_api/kernel_operator_cross_core_intf.h"
#include "basic_api/kernel_operator_data_cache_intf.h"
#include "basic_api/kernel_operator_data_copy_intf.h"
#include "basic_api/kernel_operator_determine_compute_sync_intf.h"
#include "basic_api/kernel_operator_dump_tensor_intf.h"
#include "basic_api/kernel_operator_fixpipe_intf.h"
#include "basic_api/kernel_operator_limits_intf.h"
#include "basic_api/kernel_operator_list_tensor_intf.h"
#include "basic_api/kernel_operator_mm_intf.h"
#include "basic_api/kernel_operator_proposal_intf.h"
#include "basic_api/kernel_operator_scalar_intf.h"
#include "basic_api/kernel_operator_utils_intf.h"
#include "basic_api/kernel_operator_vec_bilinearinterpolation_intf.h"
#include "basic_api/kernel_operator_vec_binary_intf.h"
#include "basic_api/kernel_operator_vec_binary_scalar_intf.h"
#include "basic_api/kernel_operator_vec_brcb_intf.h"
#include "basic_api/kernel_operator_vec_cmpsel_intf.h"
#include "basic_api/kernel_operator_vec_createvecindex_intf.h"
#include "basic_api/kernel_operator_vec_duplicate_intf.h"
#include "basic_api/kernel_operator_vec_gather_intf.h"
#include "basic_api/kernel_operator_vec_gather_mask_intf.h"
#include "basic_api/kernel_operator_vec_mulcast_intf.h"
#include "basic_api/kernel_operator_vec_reduce_intf.h"
#include "basic_api/kernel_operator_vec_ternary_scalar_intf.h"
#include "basic_api/kernel_operator_vec_transpose_intf.h"
#include "basic_api/kernel_operator_vec_unary_intf.h"
#include "basic_api/kernel_operator_vec_vconv_intf.h"
#include "basic_api/kernel_tensor.h"
#include "basic_api/kernel_tpipe.h"
#include "basic_api/kernel_utils_base.h"
#include "foothill/tensor_operators.h"
#include "foothill/tiling.h"

#if FOOTHILL_3510
#include "basic_api/dav_3510/copies.h"
#include "basic_api/dav_3510/cube.h"
#include "basic_api/dav_3510/scalar.h"
#include "basic_api/dav_3510/vector.h"
#endif

#if __NPU_ARCH__ == 3510
#include "simt_api/cpp/kernel_simt_intf.h"
#endif
