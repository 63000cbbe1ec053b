// A double-buffered add, as the vendor's tutorial has it. Each core takes an equal share of whole tiles.
#pragma once

#include "kernel_operator.h"

constexpr uint32_t kAddTile = 4096;

__global__ __vector__ void TiledAdd(__gm__ float* x, __gm__ float* y, __gm__ float* sum, uint32_t length) {
  using namespace AscendC;
  GlobalTensor<float> xs, ys, sums;
  xs.SetGlobalBuffer(x), ys.SetGlobalBuffer(y), sums.SetGlobalBuffer(sum);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> x_queue, y_queue;
  TQue<TPosition::VECOUT, 2> sum_queue;
  pipe.InitBuffer(x_queue, 2, kAddTile * sizeof(float));
  pipe.InitBuffer(y_queue, 2, kAddTile * sizeof(float));
  pipe.InitBuffer(sum_queue, 2, kAddTile * sizeof(float));

  const uint32_t share = length / GetBlockNum(), first = GetBlockIdx() * share;
  for (uint32_t start = first; start < first + share; start += kAddTile) {
    LocalTensor<float> a = x_queue.AllocTensor<float>(), b = y_queue.AllocTensor<float>();
    DataCopy(a, xs[start], kAddTile);
    DataCopy(b, ys[start], kAddTile);
    x_queue.EnQue(a), y_queue.EnQue(b);

    a = x_queue.DeQue<float>(), b = y_queue.DeQue<float>();
    LocalTensor<float> c = sum_queue.AllocTensor<float>();
    Add(c, a, b, kAddTile);
    sum_queue.EnQue(c);
    x_queue.FreeTensor(a), y_queue.FreeTensor(b);

    c = sum_queue.DeQue<float>();
    DataCopy(sums[start], c, kAddTile);
    sum_queue.FreeTensor(c);
  }
}
