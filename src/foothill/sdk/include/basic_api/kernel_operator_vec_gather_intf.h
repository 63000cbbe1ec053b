// Gathers of elements and of blocks. All offsets count bytes.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/abi/shuffles.h"
#include "foothill/mask.h"

namespace AscendC {

// Strides count blocks of 32 bytes. Only those of dst have an effect.
struct GatherRepeatParams {
  constexpr GatherRepeatParams() {}
  constexpr GatherRepeatParams(uint8_t block, uint8_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}

  uint32_t blockNumber = 8;
  uint16_t dstRepStride = 8;
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

template <class T>
FOOTHILL_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseAddr, uint32_t count) {
  foothill::issue("Gather", foothill::abi::Gather{foothill::type_of<PrimT<T>>, dst.operand(), src.operand(),
                                                  srcOffset.operand(), srcBaseAddr, foothill::count_mask(count), 1, 8});
}

// `mask` is a number of leading lanes, or an array of bits.
template <class T, class Mask>
FOOTHILL_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseAddr, Mask mask, uint8_t repeatTime,
                            uint16_t dstRepStride) {
  foothill::issue("Gather",
                  foothill::abi::Gather{foothill::type_of<PrimT<T>>, dst.operand(), src.operand(), srcOffset.operand(),
                                        srcBaseAddr, foothill::mask_of<T>(mask), repeatTime, dstRepStride});
}

template <class T>
FOOTHILL_INLINE void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
                             uint8_t repeatTime, const GatherRepeatParams& repeatParams) {
  foothill::abi::Strides strides{repeatParams.dstBlkStride, repeatParams.dstRepStride};
  foothill::issue("Gatherb", foothill::abi::GatherBlocks{foothill::type_of<PrimT<T>>, dst.operand(), src.operand(),
                                                         offset.operand(), repeatTime, strides});
}

}  // namespace AscendC
