// Threads for a SIMD kernel, and printing.
#pragma once

#include <ctime>
#include <type_traits>

#include "simt_api/device_types.h"
#include "utils/debug/asc_assert.h"
#include "utils/debug/asc_time.h"

// The core reads the arguments once, and each thread gets its own copies.
template <auto funcPtr, class... Args>
FOOTHILL_INLINE void asc_vf_call(dim3 threadNums, Args... args) {
  foothill::simt::run_threads("asc_vf_call", false, threadNums, [&] { funcPtr(args...); });
}

// Without a number of threads, the function is a `__simd_vf__`.
template <auto funcPtr, class... Args, std::enable_if_t<std::is_invocable_v<decltype(funcPtr), Args...>, int> = 0>
void asc_vf_call(Args...) {
  static_assert(sizeof(funcPtr) == 0, "unsupported: Foothill lacks the register API, and so __simd_vf__ functions");
}
