// What the kernels of these tests share. Tests launch them through ctypes, with parameters in 64-bit words.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

#define LAUNCHER extern "C" __attribute__((visibility("default"))) int

constexpr uint32_t kRegionBytes = 16384;  // of UB, for each operand

struct Words {
  uint64_t at[32];
};

template <class T>
__aicore__ inline GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)address);
  return tensor;
}

template <class T>
__aicore__ inline LocalTensor<T> region(int index) {
  return LocalTensor<uint8_t>(TPosition::VECCALC, index * kRegionBytes, kRegionBytes).ReinterpretCast<T>();
}

// These move whole regions between GM and UB, so that a test sees every byte that an instruction left alone.
__aicore__ inline void load(GM_ADDR data, uint32_t regions = 3) {
  DataCopy(LocalTensor<uint8_t>(TPosition::VECCALC, 0, regions * kRegionBytes), global<uint8_t>(data),
           regions * kRegionBytes);
  PipeBarrier<PIPE_ALL>();
}

__aicore__ inline void store(GM_ADDR data, uint32_t regions = 3) {
  PipeBarrier<PIPE_ALL>();
  DataCopy(global<uint8_t>(data), LocalTensor<uint8_t>(TPosition::VECCALC, 0, regions * kRegionBytes),
           regions * kRegionBytes);
}
