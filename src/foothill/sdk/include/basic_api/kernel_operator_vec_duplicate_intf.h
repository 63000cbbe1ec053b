// Filling lanes with a scalar.
#pragma once

#include "foothill/vector.h"

namespace AscendC {

template <class T>
FOOTHILL_INLINE void Duplicate(foothill::Local<T> dst, foothill::Scalar<T> scalarValue, int32_t count) {
  foothill::issue("Duplicate", foothill::abi::Duplicate{foothill::element_of<T>, dst.operand(),
                                                        foothill::bits_of(scalarValue), foothill::extent(count)});
}

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void Duplicate(foothill::Local<T> dst, foothill::Scalar<T> scalarValue, Mask mask, uint8_t repeatTime,
                               uint16_t dstBlockStride, uint8_t dstRepeatStride) {
  foothill::abi::Extent extent{foothill::mask_of<T, isSetMask>(mask), repeatTime, {{dstBlockStride, dstRepeatStride}}};
  foothill::issue("Duplicate", foothill::abi::Duplicate{foothill::element_of<T>, dst.operand(),
                                                        foothill::bits_of(scalarValue), extent});
}

}  // namespace AscendC
