// Stands in for PyTorch's headers, which take a minute to compile.
#pragma once

#include <cstdint>

#if defined(__NPU_ARCH__) && !defined(KERNEL_NEEDS_TORCH)
static_assert(false, "a device pass should have left this header out");
#endif

namespace at {
struct Tensor {
  void* data;
  int64_t count;
};
constexpr int kOne = 1;
}  // namespace at
