// DumpTensor and its kin.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "utils/debug/asc_dump.h"
#include "utils/debug/asc_time.h"

namespace AscendC {

template <class T, template <class> class Tensor>
FOOTHILL_INLINE void DumpTensor(const Tensor<T>& tensor, uint32_t desc, uint32_t dumpSize,
                                const ShapeInfo& shapeInfo = {}) {
  foothill::dump<PrimT<T>>("DumpTensor", tensor.operand(), desc, dumpSize, shapeInfo.shapeDim, shapeInfo.shape);
}

template <class T, template <class> class Tensor>
FOOTHILL_INLINE void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize) {
  foothill::dump<PrimT<T>>("DumpAccChkPoint", tensor.operand(countOff), index, dumpSize);
}

FOOTHILL_INLINE void PrintTimeStamp(uint32_t descId) { asc_time_stamp(descId); }

}  // namespace AscendC
