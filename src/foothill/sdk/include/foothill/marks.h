// The words that Ascend C adds to C++.
#pragma once

#ifdef FOOTHILL_BISHENG
// These stay in the text, for the driver to find after preprocessing.
#define __global__ __global__
#define __aicpu__ __aicpu__
#define __vector__ __vector__
#define __cube__ __cube__
#define __mix__ __mix__
#define __gm__ __foothill_gm__
#define __schedmode__ __schedmode__
#define __kfc_workspace__ __kfc_workspace__
#define __aicore__ __foothill_aicore__
#define __host__ __foothill_host__
#define __ubuf__ __foothill_ubuf__
#define __cbuf__ __foothill_cbuf__
#define __ca__ __foothill_ca__
#define __cb__ __foothill_cb__
#define __cc__ __foothill_cc__
#define __fbuf__ __foothill_fbuf__
#define __biasbuf__ __foothill_biasbuf__
#define __launch_bounds__(...) __attribute__((foothill_launch_bounds(__VA_ARGS__)))
#define __simt_vf__ __aicore__ __attribute__((foothill_simt_vf))
#else
// Any other compiler sees only declarations of kernels.
#define __global__
#define __aicpu__
#define __vector__
#define __cube__
#define __mix__(...)
#define __gm__
#define __schedmode__(mode)
#define __kfc_workspace__
#define __aicore__
#define __host__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __launch_bounds__(...)
#define __simt_vf__
#endif

// A source for several chips may leave functions with these marks where only the host's pass sees them.
#define __simd_vf__ __aicore__
#define __simd_callee__ __aicore__
#define __simt_callee__ __aicore__
#define __callee__ __aicore__
#define LAUNCH_BOUND __launch_bounds__

#define __align__(bytes) __attribute__((aligned(bytes)))
