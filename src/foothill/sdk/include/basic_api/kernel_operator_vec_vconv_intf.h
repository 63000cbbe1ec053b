// Conversions that scale their lanes. Cast, AddReluCast and SubReluCast come from the table of instructions.
#pragma once

#include "foothill/scale_word.h"
#include "foothill/vector_instructions.h"

namespace AscendC {

constexpr uint8_t VDEQ_TENSOR_SIZE = 16;

// One set of parameters for each lane of a block.
struct VdeqInfo {
  constexpr VdeqInfo() {}
  constexpr VdeqInfo(const float* scales, const int16_t* offsets, const bool* sign_modes) {
    for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
      vdeqScale[lane] = scales[lane], vdeqOffset[lane] = offsets[lane], vdeqSignMode[lane] = sign_modes[lane];
    }
  }

  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

}  // namespace AscendC

namespace foothill {

template <bool kPerLane, bool kUpperHalf, class T, class U>
FOOTHILL_INLINE void cast_dequant(const char* name, Local<T> dst, Local<U> src, const abi::Extent& extent) {
  if constexpr (element_of<U> == abi::Type::kInt32 && element_of<T> == abi::Type::kHalf) {  // which Cast does too
    issue(name,
          abi::Lanewise{kCastOperation, element_of<T>, element_of<U>, 0, {dst.operand(), src.operand()}, 0, extent});
  } else {
    issue(name,
          abi::Quantize{element_of<T>, element_of<U>, kPerLane, kUpperHalf, dst.operand(), src.operand(), extent});
  }
}

}  // namespace foothill

namespace AscendC {

FOOTHILL_INLINE void SetDeqScale(half scale) {
  foothill::issue("SetDeqScale", foothill::abi::SetScale{foothill::bits_of(scale)});
}

FOOTHILL_INLINE void SetDeqScale(float scale, int16_t offset, bool signMode) {
  foothill::issue("SetDeqScale", foothill::abi::SetScale{foothill::scale_word(scale, offset, signMode)});
}

template <class T>
FOOTHILL_INLINE void SetDeqScale(foothill::Local<T> vdeq, const VdeqInfo& vdeqInfo) {
  static_assert(sizeof(PrimT<T>) == 8, "vdeq must hold uint64_t");
  for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
    vdeq.SetValue(
        lane, foothill::scale_word(vdeqInfo.vdeqScale[lane], vdeqInfo.vdeqOffset[lane], vdeqInfo.vdeqSignMode[lane]));
  }
  foothill::issue("SetDeqScale", foothill::abi::SetScale{vdeq.operand().address / ONE_BLK_SIZE});
}

template <class T, class U, bool isVecDeq = true, bool halfBlock = true>
FOOTHILL_INLINE void CastDequant(foothill::Local<T> dst, foothill::Local<U> src, uint32_t count) {
  foothill::cast_dequant<isVecDeq, halfBlock>("CastDequant", dst, src, foothill::extent(count));
}

template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true, class Mask>
FOOTHILL_INLINE void CastDequant(foothill::Local<T> dst, foothill::Local<U> src, Mask mask, uint8_t repeatTime,
                                 const UnaryRepeatParams& repeatParams) {
  foothill::cast_dequant<isVecDeq, halfBlock>("CastDequant", dst, src,
                                              foothill::extent<U, isSetMask>(mask, repeatTime, repeatParams));
}

// The older name.
template <class T, class U, bool isVecDeq = true, bool halfBlock = true>
FOOTHILL_INLINE void CastDeq(foothill::Local<T> dst, foothill::Local<U> src, uint32_t count) {
  foothill::cast_dequant<isVecDeq, halfBlock>("CastDeq", dst, src, foothill::extent(count));
}

template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true, class Mask>
FOOTHILL_INLINE void CastDeq(foothill::Local<T> dst, foothill::Local<U> src, Mask mask, uint8_t repeatTime,
                             const UnaryRepeatParams& repeatParams) {
  foothill::cast_dequant<isVecDeq, halfBlock>("CastDeq", dst, src,
                                              foothill::extent<U, isSetMask>(mask, repeatTime, repeatParams));
}

}  // namespace AscendC
