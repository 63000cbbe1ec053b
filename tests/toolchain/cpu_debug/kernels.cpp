#include "kernel_operator.h"

using namespace AscendC;

// The kernel's own, as projects without an operator's host side have it.
#define GET_TILING_DATA(name, tiling) int32_t name = tiling

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, int32_t tiling) {
  GET_TILING_DATA(count, tiling);
  GlobalTensor<int32_t> input, output;
  input.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(x) + GetBlockIdx() * count);
  output.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(y) + GetBlockIdx() * count);
  LocalTensor<int32_t> tile(TPosition::VECCALC, 0, count);
  DataCopy(tile, input, count);  // reads
  if (!TILING_KEY_IS(1)) PipeBarrier<PIPE_ALL>();
  Add(tile, tile, tile, count);  // adds
  PipeBarrier<PIPE_ALL>();
  DataCopy(output, tile, count);  // stores
}

extern "C" __global__ __aicore__ void greet() { printf("here\n"); }
