// Instructions with two source tensors. All but the forms here come from the table of instructions.
#pragma once

#include "foothill/vector_instructions.h"

namespace AscendC {

// Its types are fixed, so a caller may leave them out.
template <bool isSetMask, class Mask>
FOOTHILL_INLINE void AddDeqRelu(foothill::Local<half> dst, foothill::Local<int32_t> src0, foothill::Local<int32_t> src1,
                                Mask mask, uint8_t repeatTime, const BinaryRepeatParams& repeatParams) {
  AddDeqRelu<half, int32_t, isSetMask>(dst, src0, src1, mask, repeatTime, repeatParams);
}

}  // namespace AscendC
