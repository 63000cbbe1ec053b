// What the lane-wise vector instructions are made of.
#pragma once

#include "basic_api/kernel_struct_binary.h"
#include "basic_api/kernel_struct_unary.h"
#include "basic_api/kernel_tensor.h"
#include "foothill/abi/lanes.h"

#if FOOTHILL_3510
#include "basic_api/dav_3510/operands.h"
#endif

namespace foothill {

template <class T>
using Local = const AscendC::LocalTensor<T>&;

// Keeps a scalar out of deduction, so that it converts to the tensors' type.
template <class T>
using Scalar = AscendC::PrimT<T>;

template <class T>
inline constexpr abi::Type element_of = type_of<Scalar<T>>;

template <class T, class U>
using Wider = std::conditional_t<(sizeof(Scalar<T>) > sizeof(Scalar<U>)), T, U>;

// 16-bit lanes in place of 32-bit integers.
template <class T>
using Halves = std::conditional_t<std::is_integral_v<Scalar<T>> && sizeof(Scalar<T>) == 4, int16_t, T>;

// Without isSetMask, a count form is one repeat under the mask register.
template <bool kSetsMask = true>
FOOTHILL_INLINE abi::Extent extent(int64_t count) {
  return {kSetsMask ? count_mask(count) : register_mask(), 1, {{1, 8}, {1, 8}, {1, 8}}};
}

template <class T, bool kSetsMask, class Mask>
FOOTHILL_INLINE abi::Extent extent(Mask mask, uint8_t repeats, const AscendC::UnaryRepeatParams& params) {
  return {mask_of<T, kSetsMask>(mask),
          repeats,
          {{params.dstBlkStride, params.dstRepStride}, {params.srcBlkStride, params.srcRepStride}, {}}};
}

template <class T, bool kSetsMask, class Mask>
FOOTHILL_INLINE abi::Extent extent(Mask mask, uint8_t repeats, const AscendC::BinaryRepeatParams& params) {
  return {mask_of<T, kSetsMask>(mask),
          repeats,
          {{params.dstBlkStride, params.dstRepStride},
           {params.src0BlkStride, params.src0RepStride},
           {params.src1BlkStride, params.src1RepStride}}};
}

}  // namespace foothill
