// The loads and the form of Fixpipe that only dav-3510 has.
#pragma once

#include "basic_api/kernel_operator_fixpipe_intf.h"
#include "foothill/abi/dav_3510.h"

namespace AscendC {

// Unlike in LoadData2dTransposeParams, the source is counted in fractals.
struct LoadData2dTransposeParamsV2 {
  constexpr LoadData2dTransposeParamsV2() {}
  constexpr LoadData2dTransposeParamsV2(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride, uint16_t dstGap,
                                        uint16_t dstFracGap, uint16_t srcFracGap, uint8_t addrMode = 0)
      : startIndex(startIndex),
        repeatTimes(repeatTimes),
        srcStride(srcStride),
        dstGap(dstGap),
        dstFracGap(dstFracGap),
        srcFracGap(srcFracGap),
        addrMode(addrMode) {}

  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0;
  uint8_t addrMode = 0;
};

struct LoadDataRepeatParamWithStride {
  constexpr LoadDataRepeatParamWithStride() {}
  constexpr LoadDataRepeatParamWithStride(uint16_t repeatStride, uint8_t repeatTime, uint8_t repeatMode,
                                          uint16_t dstStride)
      : repeatStride(repeatStride), repeatTime(repeatTime), repeatMode(repeatMode), dstStride(dstStride) {}

  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0;
  uint16_t dstStride = 0;  // in fractals, along k
};

// `Tensor` is LocalTensor or GlobalTensor, here and below.
template <class T, template <class> class Tensor>
FOOTHILL_INLINE void LoadData(const LocalTensor<T>& dst, const Tensor<T>& src, const LoadData2DParamsV2& params) {
  foothill::issue("LoadData",
                  foothill::abi::LoadTiles{dst.operand(), src.operand(), foothill::cube::type<T>, params.mStartPosition,
                                           params.kStartPosition, params.mStep, params.kStep, params.srcStride,
                                           params.dstStride, params.ifTranspose});
}

template <class T>
FOOTHILL_INLINE void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                           const LoadData2dTransposeParamsV2& params) {
  foothill::issue("LoadDataWithTranspose",
                  foothill::abi::LoadSquares{dst.operand(), src.operand(), foothill::cube::type<T>, params.startIndex,
                                             params.repeatTimes, params.srcStride, params.dstGap, params.dstFracGap,
                                             params.addrMode != 0, true, params.srcFracGap});
}

FOOTHILL_INLINE void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params) {
  foothill::issue("SetLoadDataRepeatWithStride",
                  foothill::abi::SetWindowRepeats{params.repeatStride, params.repeatTime, params.repeatMode, true,
                                                  params.dstStride});
}

template <class T, const IsResetLoad3dConfig& defaultConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = PrimT<T>,
          foothill::cube::IfElement<T, U> = true>
FOOTHILL_INLINE void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                        const LoadData3DParamsV2<U>& params) {
  foothill::cube::set_up<defaultConfig>("LoadDataWithStride", params);
  foothill::cube::load(dst.operand(), src.operand(), params, true, "LoadDataWithStride");
}

// In both, the source's strides count rows of 16 sums, and the destination's count elements.
struct Nz2NdParams {
  constexpr Nz2NdParams() {}
  constexpr Nz2NdParams(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride)
      : ndNum(ndNum), srcNdStride(srcNdStride), dstNdStride(dstNdStride) {}

  uint16_t ndNum = 1, srcNdStride = 0;
  uint32_t dstNdStride = 0;
};

struct Nz2DnParams {
  constexpr Nz2DnParams() {}
  constexpr Nz2DnParams(uint16_t dnNum, uint16_t srcNzMatrixStride, uint32_t dstDnMatrixStride, uint16_t srcNzC0Stride)
      : dnNum(dnNum),
        srcNzMatrixStride(srcNzMatrixStride),
        dstDnMatrixStride(dstDnMatrixStride),
        srcNzC0Stride(srcNzC0Stride) {}

  uint16_t dnNum = 1, srcNzMatrixStride = 0;
  uint32_t dstDnMatrixStride = 0;
  uint16_t srcNzC0Stride = 0;
};

template <CO2Layout format>
struct TransformParams {
  using PARAMS = std::conditional_t<format == CO2Layout::NZ, uint8_t,
                                    std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
};

enum class ReluMode { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };
enum class ClipReluMode { NOCLIP_RELU, CLIP_RELU };

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
  constexpr FixpipeParamsArch3510() {}
  constexpr FixpipeParamsArch3510(uint16_t nSize, uint16_t mSize, uint16_t srcStride, uint32_t dstStride)
      : nSize(nSize), mSize(mSize), srcStride(srcStride), dstStride(dstStride) {}

  // The vendor's library passes these four on only for dav-5102.
  ReluMode preReluMode = ReluMode::NO_RELU;
  ClipReluMode preClipReluMode = ClipReluMode::NOCLIP_RELU;
  uint64_t reluScalar = 0, vectorRelu = 0;

  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;  // in elements, also for NZ
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
  uint8_t dualDstCtl = 0;  // 1 gives each vector core half of the rows, and 2 half of the columns
  bool subBlockId = false;
  typename TransformParams<format>::PARAMS params{};
  bool isChannelSplit = false;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
  using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

}  // namespace AscendC

namespace foothill::cube {

template <class T, class U, const AscendC::FixpipeConfig& config>
FOOTHILL_INLINE void fixpipe(abi::Operand destination, abi::Operand source, abi::Operand scales,
                             const AscendC::FixpipeParamsArch3510<config.format>& params) {
  using Layout = AscendC::CO2Layout;
  abi::Fixpipe copy = describe<T, U>(destination, source, scales, params, config.format == Layout::ROW_MAJOR);
  if (destination.memory != abi::Memory::GM) copy.aimed_at = config.isToUB ? abi::Memory::UB : abi::Memory::L1;
  if (copy.aimed_at == abi::Memory::UB) copy.halving = params.dualDstCtl, copy.sub_block = params.subBlockId;
  abi::SetFixpipeMatrices matrices{};
  if constexpr (config.format == Layout::ROW_MAJOR) {
    matrices = {params.params.ndNum, params.params.srcNdStride, params.params.dstNdStride};
  } else if constexpr (config.format == Layout::COLUMN_MAJOR) {
    matrices = {params.params.dnNum, params.params.srcNzMatrixStride, params.params.dstDnMatrixStride};
    copy.to_columns = true, copy.source_row_stride = params.params.srcNzC0Stride;
  }
  run(copy, matrices, params.deqScalar);
}

}  // namespace foothill::cube

namespace AscendC {

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, template <class> class Tensor>
FOOTHILL_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src,
                             const FixpipeParamsArch3510<config.format>& intriParams) {
  foothill::cube::fixpipe<T, U, config>(dst.operand(), src.operand(), foothill::abi::kNoOperand, intriParams);
}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, template <class> class Tensor>
FOOTHILL_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src,
                             const LocalTensor<uint64_t>& cbufWorkspace,
                             const FixpipeParamsArch3510<config.format>& intriParams) {
  foothill::cube::fixpipe<T, U, config>(dst.operand(), src.operand(), cbufWorkspace.operand(), intriParams);
}

}  // namespace AscendC
