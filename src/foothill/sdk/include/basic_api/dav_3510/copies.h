// The copies that only dav-3510 has.
#pragma once

#include "basic_api/kernel_operator_data_copy_intf.h"
#include "foothill/abi/dav_3510.h"

namespace AscendC {

// As Nd2NzParams, but each run of `srcDValue` elements is a column.
struct Dn2NzParams {
  constexpr Dn2NzParams() {}
  constexpr Dn2NzParams(uint16_t matrices, uint16_t rows, uint32_t columns, uint64_t source_matrix_stride,
                        uint64_t source_column_stride, uint16_t group_stride, uint16_t row_stride,
                        uint32_t matrix_stride)
      : dnNum(matrices),
        nValue(rows),
        dValue(columns),
        srcDnMatrixStride(source_matrix_stride),
        srcDValue(source_column_stride),
        dstNzC0Stride(group_stride),
        dstNzNStride(row_stride),
        dstNzMatrixStride(matrix_stride) {}

  uint16_t dnNum = 0, nValue = 0;
  uint32_t dValue = 0;
  uint64_t srcDnMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
  uint32_t dstNzMatrixStride = 0;
};

template <class T, bool enableSmallC0 = false>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& params) {
  static_assert(!enableSmallC0, "unsupported: Foothill lacks enableSmallC0");
  foothill::issue(
      "DataCopy",
      foothill::abi::CopyDn2Nz{foothill::copies::ends(dst, src),
                               {params.dnNum, params.nValue, params.dValue, params.srcDnMatrixStride, params.srcDValue,
                                params.dstNzC0Stride, params.dstNzNStride, params.dstNzMatrixStride}});
}

template <class T, bool enableSmallC0>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
  static_assert(!enableSmallC0, "unsupported: Foothill lacks enableSmallC0");
  DataCopy(dst, src, params);
}

template <class T, uint8_t subBlockId = 0>
FOOTHILL_INLINE void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                    const DataCopyParams& repeatParams) {
  using namespace foothill::copies;
  foothill::issue("DataCopyL1ToUB", foothill::abi::CopyBlocks{ends(dst, src), blocks(repeatParams), false, subBlockId});
}

template <class T, uint8_t subBlockId = 0>
FOOTHILL_INLINE void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  foothill::issue("DataCopyL1ToUB", foothill::abi::CopyCount{foothill::copies::ends(dst, src), count, subBlockId});
}

enum class PaddingMode : uint8_t { Normal, Compact };

template <class T, PaddingMode mode, class Params, class Pad>
FOOTHILL_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,
                                 const Pad& pad) {
  using namespace foothill::copies;
  foothill::issue("DataCopyPad", foothill::abi::CopyPadded{ends(dst, src), blocks(params),
                                                           padding(pad, std::is_same_v<Pad, DataCopyPadParams>),
                                                           mode == PaddingMode::Compact});
}

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

// Strides count bytes, from start to start. The first loop is the inner one.
struct LoopModeParams {
  constexpr LoopModeParams() {}
  constexpr LoopModeParams(uint32_t inner, uint32_t outer, uint64_t inner_source, uint64_t inner_destination,
                           uint64_t outer_source, uint64_t outer_destination)
      : loop1Size(inner),
        loop2Size(outer),
        loop1SrcStride(inner_source),
        loop1DstStride(inner_destination),
        loop2SrcStride(outer_source),
        loop2DstStride(outer_destination) {}

  uint32_t loop1Size = 0, loop2Size = 0;
  uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

FOOTHILL_INLINE void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType type) {
  foothill::issue("SetLoopModePara",
                  foothill::abi::SetCopyLoops{type == DataCopyMVType::OUT_TO_UB, loops.loop1Size, loops.loop2Size,
                                              loops.loop1SrcStride, loops.loop1DstStride, loops.loop2SrcStride,
                                              loops.loop2DstStride});
}

FOOTHILL_INLINE void ResetLoopModePara(DataCopyMVType type) { SetLoopModePara({1, 1, 0, 0, 0, 0}, type); }

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xffff;

  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;  // if set, they hold for every loop
  bool ascOptimize = false;
};

// The innermost loop comes first. Everything counts elements.
template <uint8_t dim>
struct NdDmaLoopInfo {
  static_assert(dim >= 1 && dim <= foothill::abi::CopyElements::kMaxDimensions, "a copy has 1 to 5 loops");

  uint64_t loopSrcStride[dim] = {};
  uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
  uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};

template <class T, uint8_t dim>
struct NdDmaParams {
  NdDmaLoopInfo<dim> loopInfo;
  T constantValue;
};

inline constexpr NdDmaConfig kDefaultNdDmaConfig{};

// The older names.
inline constexpr NdDmaConfig kDefaultMultiCopyConfig{};
using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <class T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

template <class T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
FOOTHILL_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                              const NdDmaParams<T, dim>& params) {
  constexpr bool kOwnLeft = config.loopLpSize == config.unsetPad, kOwnRight = config.loopRpSize == config.unsetPad;
  static_assert((kOwnLeft || config.loopLpSize < 256) && (kOwnRight || config.loopRpSize < 256),
                "padding is at most 255");
  foothill::abi::CopyElements copy{
      foothill::copies::ends(dst, src), dim, config.isNearestValueMode, foothill::bits_of(params.constantValue), {}};
  const NdDmaLoopInfo<dim>& loops = params.loopInfo;
  for (int axis = 0; axis < dim; ++axis) {
    copy.loops[axis] = {loops.loopSrcStride[axis], loops.loopDstStride[axis], loops.loopSize[axis],
                        uint8_t(kOwnLeft ? loops.loopLpSize[axis] : config.loopLpSize),
                        uint8_t(kOwnRight ? loops.loopRpSize[axis] : config.loopRpSize)};
  }
  foothill::issue("DataCopy", copy);
}

// These copies have no cache here, so there is nothing to drop.
FOOTHILL_INLINE void NdDmaDci() {}

}  // namespace AscendC
