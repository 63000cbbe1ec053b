// The SIMT API in its older spelling, which kernel_operator.h brings along.
#pragma once

#include "simt_api/asc_simt.h"

namespace AscendC::Simt {

using Dim3 = ::dim3;

template <auto funcPtr, class... Args>
FOOTHILL_INLINE void VF_CALL(Dim3 threadNums, Args... args) {
  foothill::simt::run_threads("VF_CALL", false, threadNums, [&] { funcPtr(args...); });
}

template <int32_t dim = 0>
FOOTHILL_INLINE uint32_t GetThreadNum() {
  return dim == 0 ? blockDim.x : dim == 1 ? blockDim.y : blockDim.z;
}
template <int32_t dim = 0>
FOOTHILL_INLINE uint32_t GetThreadIdx() {
  return dim == 0 ? threadIdx.x : dim == 1 ? threadIdx.y : threadIdx.z;
}
FOOTHILL_INLINE uint32_t GetBlockIdx() { return blockIdx.x; }
FOOTHILL_INLINE uint32_t GetBlockNum() { return gridDim.x; }
FOOTHILL_INLINE int32_t GetWarpSize() { return warpSize; }

template <class T>
FOOTHILL_INLINE T MulHi(T x, T y) {
  return std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>{x} * y >> 8 * sizeof(T);
}
template <class T>
FOOTHILL_INLINE T UintDiv(T dividend, T magic, T shift) {
  return (dividend + MulHi(dividend, magic)) >> shift;
}
template <class T>
FOOTHILL_INLINE T Abs(T x) {
  return x <= T{0} ? T(T{0} - x) : x;
}

}  // namespace AscendC::Simt

#include "foothill/simt/older_names.h"
