// What the high-level functions of kernels are made of.
#pragma once

#include "basic_api/kernel_tpipe.h"
#include "foothill/values.h"

namespace foothill {

template <class T>
FOOTHILL_INLINE abi::TensorValue described(const AscendC::LocalTensor<T>& tensor) {
  return {tensor.operand(), tensor.GetLength(), type_of<AscendC::PrimT<T>>};
}

// The temporary buffer of a call that names none.
FOOTHILL_INLINE AscendC::LocalTensor<uint8_t> rest_of_ub() {
  AscendC::LocalTensor<uint8_t> rest;
  if (g_coreType != AscendC::AIC) AscendC::PopStackBuffer<uint8_t, TPosition::LCM>(rest);
  return rest;
}

template <uint32_t count>
FOOTHILL_INLINE void call_engine(const char* name, const char* layout, const abi::Value (&values)[count]) {
  issue(name, abi::Routine{layout, values, count});
}

}  // namespace foothill
