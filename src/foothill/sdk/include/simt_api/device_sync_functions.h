// Barriers and fences. No caller gives the `line`; see abi/simt.h.
#pragma once

#include "simt_api/device_types.h"

#define FOOTHILL_LINE uint32_t line = __builtin_LINE()

namespace foothill::simt {

using Operation = abi::WarpCall::Operation;

FOOTHILL_INLINE uint64_t with_warp(const char* name, Operation operation, uint32_t line, uint64_t value = 0,
                                   uint32_t argument = 0, int32_t width = warpSize,
                                   uint64_t (*combine)(uint64_t, uint64_t) = nullptr) {
  return issue(name, abi::WarpCall{operation, line, value, argument, width, combine}).value;
}

}  // namespace foothill::simt

FOOTHILL_INLINE void asc_syncthreads(FOOTHILL_LINE) {
  foothill::issue("asc_syncthreads", foothill::abi::SyncThreads{line});
}
FOOTHILL_INLINE void __syncthreads(FOOTHILL_LINE) { asc_syncthreads(line); }
FOOTHILL_INLINE void asc_threadfence(FOOTHILL_LINE) {
  foothill::simt::with_warp("asc_threadfence", foothill::simt::Operation::kFence, line);
}
FOOTHILL_INLINE void asc_threadfence_block(FOOTHILL_LINE) {
  foothill::simt::with_warp("asc_threadfence_block", foothill::simt::Operation::kBlockFence, line);
}
