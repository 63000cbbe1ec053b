// Threads for a SIMD kernel, and printing.
#pragma once

#include <ctime>

#include "simt_api/device_types.h"
#include "utils/debug/asc_assert.h"
#include "utils/debug/asc_time.h"

// The core reads the arguments once, and each thread gets its own copies.
template <auto funcPtr, class... Args>
FOOTHILL_INLINE void asc_vf_call(dim3 threadNums, Args... args) {
  foothill::simt::run_threads("asc_vf_call", false, threadNums, [&] { funcPtr(args...); });
}
