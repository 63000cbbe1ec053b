// Matmul's planner for one core, and the room that a plan takes.
#pragma once

#include "adv_api/matmul/matmul_tiling_base.h"

namespace matmul_tiling {

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

}  // namespace matmul_tiling

// It only raises the sizes, so that one `bufSize` can collect the needs of several plans.
inline int32_t MatmulGetTmpBufSizeV2(AscendC::tiling::TCubeTiling& tiling,
                                     matmul_tiling::SysTilingTempBufSize& bufSize) {
  bufSize.l1Size = std::max(bufSize.l1Size, tiling.shareL1Size);
  bufSize.l0cSize = std::max(bufSize.l0cSize, tiling.shareL0CSize);
  bufSize.ubSize = std::max({bufSize.ubSize, tiling.shareUbSize, 2 * tiling.transLength});
  return 0;
}

inline int32_t MatmulGetTmpBufSize(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& bufSize) {
  AscendC::tiling::TCubeTiling plain;
#define FOOTHILL_FIELD(name) plain.name = tiling.get_##name();
  FOOTHILL_CUBE_TILING_FIELDS(FOOTHILL_FIELD)
#undef FOOTHILL_FIELD
  return MatmulGetTmpBufSizeV2(plain, bufSize);
}
