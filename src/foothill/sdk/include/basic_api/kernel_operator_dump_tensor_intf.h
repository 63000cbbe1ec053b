// DumpTensor and its kin.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "utils/debug/asc_dump.h"
#include "utils/debug/asc_time.h"

// Generated kernels print this before their own output, and take a time stamp of 0 for a broken installation.
FOOTHILL_INLINE void GetCannVersion(char*& versionStr, uint64_t& version, uint64_t& timeStamp) {
  versionStr = const_cast<char*>("Foothill"), version = 0, timeStamp = 1;
}

namespace AscendC {

// Printing needs no buffer, as in CANN 9.
FOOTHILL_INLINE void InitDump(bool /*mixFlag*/, uint32_t /*gmLen*/) {}
FOOTHILL_INLINE void InitDump(bool /*mixFlag*/, uint8_t* /*dumpStartAddr*/, uint32_t /*gmLen*/) {}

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
