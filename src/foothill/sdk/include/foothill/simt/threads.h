// What the vendor's compiler knows of SIMT without any header, and how threads are started.
#pragma once

#include "foothill/abi/simt.h"
#include "foothill/builtins.h"
#include "foothill/dim3.h"
#include "foothill/simt/short_vectors.h"

namespace foothill::simt {

inline namespace variables {
#ifdef __NPU_ARCH__
extern const __thread dim3 threadIdx, blockIdx, blockDim, gridDim;  // const spares each use a hook
#else
inline dim3 threadIdx, blockIdx, blockDim, gridDim;
#endif
constexpr int32_t warpSize = 32;
}  // namespace variables

// The driver finds the kernels that have threads by this name.
template <class Body>
void run_thread(const void* body) {
  (*static_cast<const Body*>(body))();
}

template <class Body>
FOOTHILL_INLINE void run_threads(const char* name, bool whole_kernel, dim3 threads, const Body& body) {
  auto place = [](const dim3& variable) { return reinterpret_cast<abi::Dimensions*>(const_cast<dim3*>(&variable)); };
  issue(name, abi::RunThreads{run_thread<Body>,
                              &body,
                              whole_kernel,
                              {threads.x, threads.y, threads.z},
                              place(threadIdx),
                              place(blockIdx),
                              place(blockDim),
                              place(gridDim)});
}

template <class Body>
void run_kernel(const Body& body) {
  run_threads("", true, {}, body);
}

template <int64_t threads>
constexpr uint16_t kBound = [] {
  static_assert(threads >= 1 && threads <= 2048, "__launch_bounds__ takes 1 to 2048 threads");
  return threads;
}();

// The driver makes this the first statement of each __simt_vf__ function.
FOOTHILL_INLINE void check_bounds(uint32_t most) {
  if (uint32_t count = blockDim.x * blockDim.y * blockDim.z; count > most) issue("", abi::ExceedBounds{count, most});
}

}  // namespace foothill::simt

using namespace foothill::simt::variables;

namespace cce {
using ::dim3;
}
