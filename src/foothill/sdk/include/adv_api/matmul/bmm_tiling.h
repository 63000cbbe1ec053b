// Matmul's planners for several cores, and for batches.
#pragma once

#include "adv_api/matmul/matmul_tiling.h"

namespace matmul_tiling {

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t dim) { return set(request_.cores, dim); }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return update(request_.singleAlignment, {m, n, k}); }
  void EnableMultiCoreSplitK(bool flag) { set(request_.splitK, flag); }
  void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }

  virtual int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return update(request_.single, {m, n, k});
  }
  virtual int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1,
                                 int32_t minN = -1, int32_t minK = -1) {
    set(request_.mostSingle, {maxM, maxN, maxK});
    return set(request_.leastSingle, {minM, minN, minK});
  }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
    m = plan_.singleCoreM, n = plan_.singleCoreN, k = plan_.singleCoreK;
    return 0;
  }
  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) { return count_cores(dim, mDim, nDim); }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  // One core takes all the batches.
  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM, int32_t& batchCoreN) {
    batchCoreM = batchCoreN = 1;
    return count_cores(dim, mDim, nDim);
  }
};

}  // namespace matmul_tiling

// The room that a plan takes does not depend on who made it.
inline int32_t MultiCoreMatmulGetTmpBufSize(optiling::TCubeTiling& tiling,
                                            matmul_tiling::SysTilingTempBufSize& bufSize) {
  return MatmulGetTmpBufSize(tiling, bufSize);
}
inline int32_t MultiCoreMatmulGetTmpBufSizeV2(AscendC::tiling::TCubeTiling& tiling,
                                              matmul_tiling::SysTilingTempBufSize& bufSize) {
  return MatmulGetTmpBufSizeV2(tiling, bufSize);
}
inline int32_t BatchMatmulGetTmpBufSize(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& bufSize) {
  return MatmulGetTmpBufSize(tiling, bufSize);
}
inline int32_t BatchMatmulGetTmpBufSizeV2(AscendC::tiling::TCubeTiling& tiling,
                                          matmul_tiling::SysTilingTempBufSize& bufSize) {
  return MatmulGetTmpBufSizeV2(tiling, bufSize);
}
