// BilinearInterpolation: weighted sums of gathered blocks.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/abi/shuffles.h"
#include "foothill/mask.h"

namespace AscendC {

// `mask` is a number of leading lanes, or an array of bits.
template <class T, class Mask>
FOOTHILL_INLINE void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                           const LocalTensor<uint32_t>& src0Offset, const LocalTensor<T>& src1,
                                           Mask mask, uint8_t hRepeat, bool repeatMode, uint16_t dstBlkStride,
                                           uint16_t vROffset, uint8_t vRepeat,
                                           const LocalTensor<uint8_t>& sharedTmpBuffer) {
  foothill::issue(
      "BilinearInterpolation",
      foothill::abi::Interpolate{foothill::type_of<PrimT<T>>, dst.operand(), src0.operand(), src0Offset.operand(),
                                 src1.operand(), sharedTmpBuffer.operand(), src1.GetSize(), foothill::mask_of<T>(mask),
                                 hRepeat, vRepeat, repeatMode, dstBlkStride, vROffset});
}

}  // namespace AscendC
