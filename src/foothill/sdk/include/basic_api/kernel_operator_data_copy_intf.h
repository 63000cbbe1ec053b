// DataCopy and DataCopyPad. Tensors know their memories only at run time, so the engine checks the routes.
#pragma once

#include "basic_api/kernel_struct_data_copy.h"
#include "basic_api/kernel_tensor.h"
#include "foothill/abi/copy.h"
#include "foothill/vector_copy.h"

namespace foothill::copies {

// To a copy, `char` and `long long` are the integers of their sizes.
template <class T>
constexpr abi::Type element_type() {
  if constexpr (std::is_integral_v<T> && type_of<T> == abi::Type::kOther && sizeof(T) <= 8) {
    constexpr int kPairsBefore = __builtin_ctz(sizeof(T));
    return abi::Type(int(abi::Type::kInt8) + 2 * kPairsBefore + std::is_unsigned_v<T>);
  }
  return type_of<T>;
}

template <template <class> class Destination, template <class> class Source, class T, class U>
FOOTHILL_INLINE abi::CopyEnds ends(const Destination<T>& destination, const Source<U>& source) {
  constexpr abi::Type kTo = element_type<AscendC::PrimT<T>>(), kFrom = element_type<AscendC::PrimT<U>>();
  return {destination.operand(), source.operand(), kTo, kFrom, sizeof(AscendC::PrimT<U>)};
}

template <class Params>
FOOTHILL_INLINE abi::Blocks blocks(const Params& params) {
  return {params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

template <class T>
FOOTHILL_INLINE abi::Padding padding(const AscendC::DataCopyPadExtParams<T>& params, bool untyped) {
  return {params.isPad, untyped, params.leftPadding, params.rightPadding, bits_of(params.paddingValue)};
}

FOOTHILL_INLINE abi::Nd2Nz shape(const AscendC::Nd2NzParams& params) {
  return {params.ndNum,     params.nValue,        params.dValue,       params.srcNdMatrixStride,
          params.srcDValue, params.dstNzC0Stride, params.dstNzNStride, params.dstNzMatrixStride};
}

FOOTHILL_INLINE abi::Nz2Nd shape(const AscendC::Nz2NdParamsFull& params) {
  return {params.ndNum,      params.nValue,     params.dValue,           params.srcNdMatrixStride,
          params.srcNStride, params.dstDStride, params.dstNdMatrixStride};
}

FOOTHILL_INLINE abi::Slice slice(const AscendC::SliceInfo& info) {
  return {info.startIndex, info.endIndex, info.stride, info.burstLen, info.shapeValue};
}

template <class Destination, class Source>
FOOTHILL_INLINE void slices(const Destination& destination, const Source& source, const AscendC::SliceInfo to[],
                            const AscendC::SliceInfo from[], uint32_t dimensions) {
  abi::CopySlices copy{ends(destination, source), dimensions, {}, {}};
  for (uint32_t axis = 0; dimensions <= copy.kMaxDimensions && axis < dimensions; ++axis) {
    copy.destination[axis] = slice(to[axis]), copy.source[axis] = slice(from[axis]);
    if (from[0].shapeValue != 0) continue;
    copy.destination[axis].shapeValue = destination.GetShapeInfo().shape[axis];
    copy.source[axis].shapeValue = source.GetShapeInfo().shape[axis];
  }
  issue("DataCopy", copy);
}

template <class Destination, class Source>
FOOTHILL_INLINE void count(const Destination& destination, const Source& source, uint32_t count) {
  issue("DataCopy", abi::CopyCount{ends(destination, source), count});
}

template <class Destination, class Source>
FOOTHILL_INLINE void strided(const Destination& destination, const Source& source,
                             const AscendC::DataCopyParams& params, bool enhanced = false) {
  issue("DataCopy", abi::CopyBlocks{ends(destination, source), blocks(params), enhanced});
}

template <class Destination, class Source, class Params>
FOOTHILL_INLINE void padded(const Destination& destination, const Source& source, const Params& params,
                            abi::Padding pad = {}) {
  issue("DataCopyPad", abi::CopyPadded{ends(destination, source), blocks(params), pad});
}

}  // namespace foothill::copies

namespace AscendC {

template <class T>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count) {
  foothill::copies::count(dst, src, count);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  foothill::copies::count(dst, src, count);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  foothill::copies::count(dst, src, count);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params) {
  foothill::copies::strided(dst, src, params);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  foothill::copies::strided(dst, src, params);
}

// The two types may differ only into the bias table.
template <class T, class U>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params) {
  foothill::copies::strided(dst, src, params);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                              const DataCopyEnhancedParams&) {
  foothill::copies::strided(dst, src, params, true);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                              const DataCopyEnhancedParams&) {
  foothill::copies::strided(dst, src, params, true);
}

template <class T, class U>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
                              const DataCopyEnhancedParams&) {
  foothill::copies::strided(dst, src, params, true);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
  using namespace foothill::copies;
  foothill::issue("DataCopy", foothill::abi::CopyNd2Nz{ends(dst, src), shape(params)});
}

template <class T>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params) {
  using namespace foothill::copies;
  foothill::issue("DataCopy", foothill::abi::CopyNd2Nz{ends(dst, src), shape(params)});
}

template <class T>
FOOTHILL_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  using namespace foothill::copies;
  foothill::issue("DataCopy", foothill::abi::CopyNz2Nd{ends(dst, src), shape(params)});
}

template <class T>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSliceInfo[],
                              const SliceInfo srcSliceInfo[], uint32_t dimValue = 1) {
  foothill::copies::slices(dst, src, dstSliceInfo, srcSliceInfo, dimValue);
}

template <class T>
FOOTHILL_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSliceInfo[],
                              const SliceInfo srcSliceInfo[], uint32_t dimValue = 1) {
  foothill::copies::slices(dst, src, dstSliceInfo, srcSliceInfo, dimValue);
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                                 const DataCopyPadExtParams<PrimT<T>>& pad) {
  foothill::copies::padded(dst, src, params, foothill::copies::padding(pad, false));
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                                 const DataCopyPadParams& pad) {
  foothill::copies::padded(dst, src, params, foothill::copies::padding(pad, true));
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                                 const DataCopyExtParams& params) {
  foothill::copies::padded(dst, src, params);
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  foothill::copies::padded(dst, src, params);
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                                 const Nd2NzParams& layout) {
  using namespace foothill::copies;
  foothill::issue("DataCopyPad", foothill::abi::CopyPaddedNd2Nz{ends(dst, src), blocks(params), shape(layout)});
}

template <class T>
FOOTHILL_INLINE void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                                 const Nd2NzParams& layout) {
  using namespace foothill::copies;
  foothill::issue("DataCopyPad", foothill::abi::CopyPaddedNd2Nz{ends(dst, src), blocks(params), shape(layout)});
}

// What DataCopyPad pads with when `isPad` is false.
template <class T, TPosition pos = TPosition::MAX>
FOOTHILL_INLINE void SetPadValue(T paddingValue) {
  constexpr Hardware kMemory = pos == TPosition::MAX ? Hardware::UB : foothill::memory_of(pos);
  foothill::issue("SetPadValue", foothill::abi::SetPadValue{foothill::bits_of(paddingValue), kMemory});
}

}  // namespace AscendC
