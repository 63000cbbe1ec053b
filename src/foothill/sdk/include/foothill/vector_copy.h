// The vector unit's copy within UB, which obeys a mask.
#pragma once

#include "foothill/vector.h"

namespace AscendC {

// Strides count blocks of 32 bytes. The first two are between blocks, and the others between repeats.
struct CopyRepeatParams {
  constexpr CopyRepeatParams() {}
  constexpr CopyRepeatParams(uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat)
      : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}

  uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void Copy(foothill::Local<T> dst, foothill::Local<T> src, Mask mask, uint8_t repeatTime,
                          const CopyRepeatParams& repeatParams) {
  foothill::abi::Extent extent{
      foothill::mask_of<T, isSetMask>(mask),
      repeatTime,
      {{repeatParams.dstStride, repeatParams.dstRepeatSize}, {repeatParams.srcStride, repeatParams.srcRepeatSize}}};
  foothill::issue("Copy", foothill::abi::CopyLanes{foothill::element_of<T>, {dst.operand(), src.operand()}, extent});
}

}  // namespace AscendC
