// Brcb: each element of the source fills one block.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/abi/shuffles.h"
#include "foothill/mask.h"

namespace AscendC {

// Strides count blocks of 32 bytes. Only those of dst have an effect.
struct BrcbRepeatParams {
  constexpr BrcbRepeatParams() {}
  constexpr BrcbRepeatParams(uint16_t block, uint16_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}

  uint32_t blockNumber = 8;
  uint16_t dstRepStride = 8, dstBlkStride = 1;
  uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

template <class T>
FOOTHILL_INLINE void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeatTime,
                          const BrcbRepeatParams& repeatParams) {
  foothill::abi::Strides strides{repeatParams.dstBlkStride, repeatParams.dstRepStride};
  foothill::issue("Brcb", foothill::abi::BroadcastBlocks{foothill::type_of<PrimT<T>>, dst.operand(), src.operand(),
                                                         repeatTime, strides});
}

}  // namespace AscendC
