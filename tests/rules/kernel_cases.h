// Cases whose body is a kernel of one block.
#pragma once

#include "cases.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kCount = 64, kGlobalCount = 1024;

// Two tensors in GM, and three in UB, all of them zeros. The rest of UB was never written.
struct Operands {
  __aicore__ Operands(__gm__ float* first, __gm__ float* second) {
    in.SetGlobalBuffer(first), out.SetGlobalBuffer(second);
    if ASCEND_IS_AIV {
      DataCopy(LocalTensor<float>(TPosition::VECCALC, 0, 3 * 256), in, 3 * 256);
      PipeBarrier<PIPE_ALL>();
    }
  }

  GlobalTensor<float> in, out;
  LocalTensor<float> x{TPosition::VECCALC, 0, 256}, y{TPosition::VECCALC, 1024, 256}, z{TPosition::VECCALC, 2048, 256};
};

#define KERNEL_CASE(name, ...)                                                                      \
  __aicore__ inline void name##_body(bool, Operands);                                               \
  __global__ __VA_ARGS__ void name##_kernel(bool fixed, __gm__ float* in, __gm__ float* out) {      \
    name##_body(fixed, {in, out});                                                                  \
  }                                                                                                 \
  CASE(name) { name##_kernel<<<1, 0, nullptr>>>(fixed, zeros(kGlobalCount), zeros(kGlobalCount)); } \
  __aicore__ inline void name##_body(bool fixed, Operands t)

template <HardEvent event>
__aicore__ inline void order() {
  SetFlag<event>(EVENT_ID0);
  WaitFlag<event>(EVENT_ID0);
}
