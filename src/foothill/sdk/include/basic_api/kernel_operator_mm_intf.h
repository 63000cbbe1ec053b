// The loads into L0A and L0B, and the matrix product.
#pragma once

#include "basic_api/kernel_struct_mm.h"
#include "basic_api/kernel_tensor.h"
#include "foothill/abi/cube.h"

namespace foothill::cube {

template <class T>
inline constexpr abi::Type type = type_of<AscendC::PrimT<T>>;

template <class T, class U>
using IfElement = std::enable_if_t<std::is_same_v<AscendC::PrimT<T>, U>, bool>;

template <class T>
FOOTHILL_INLINE uint32_t low_bits(T value) {
  uint32_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value < sizeof bits ? sizeof value : sizeof bits);
  return bits;
}

template <class T>
FOOTHILL_INLINE void load(abi::Operand destination, abi::Operand source, const AscendC::LoadData2DParams& params) {
#if FOOTHILL_3510
  // The vendor's library recasts this as a rectangle. So startIndex counts in steps of srcStride, a load from GM is
  // srcStride fractals high, and a transposing one into L0B forgets startIndex.
  uint32_t first = params.ifTranspose && destination.memory == abi::Memory::L0B ? 0 : params.startIndex;
  uint32_t height = source.memory == abi::Memory::GM ? uint8_t(params.srcStride) : 1, pitch = params.dstGap + 1;
  if (params.ifTranspose && destination.memory == abi::Memory::L0B && pitch != 1) {
    for (uint32_t repeat = 0; repeat < params.repeatTimes; ++repeat, destination.address += pitch * 512) {
      issue("LoadData",
            abi::LoadTiles{destination, source, type<T>, 0, repeat, 1, 1, int16_t(params.srcStride), pitch, true});
    }
    return;
  }
  issue("LoadData", abi::LoadTiles{destination, source, type<T>, 0, first, height, params.repeatTimes,
                                   int16_t(params.srcStride), pitch, params.ifTranspose});
#else
  issue("LoadData", abi::LoadFractals{destination, source, type<T>, params.startIndex, params.repeatTimes,
                                      params.srcStride, params.dstGap, params.ifTranspose, params.addrMode != 0});
#endif
}

template <class T>
FOOTHILL_INLINE void load(abi::Operand destination, abi::Operand source, const AscendC::LoadData3DParamsV2<T>& params,
                          bool keeps_stride = false, const char* name = "LoadData") {
  abi::LoadWindows::Axis down{params.strideH, params.filterH + 256u * params.filterSizeH, params.dilationFilterH};
  abi::LoadWindows::Axis across{params.strideW, params.filterW + 256u * params.filterSizeW, params.dilationFilterW};
  issue(name, abi::LoadWindows{destination, source, type<T>, params.channelSize, params.mStartPt, params.mExtension,
                               params.kStartPt, params.kExtension, down, across, params.enTranspose, params.enSmallK,
                               params.fMatrixCtrl, keeps_stride});
}

template <const AscendC::IsResetLoad3dConfig& config, class T>
FOOTHILL_INLINE void set_up(const char* name, const AscendC::LoadData3DParamsV2<T>& params) {
  const uint8_t* pads = params.padList;
  if constexpr (config.isSetFMatrix)
    issue(name, abi::SetFeatureMap{params.l1H, params.l1W, pads[0], pads[1], pads[2], pads[3], false, true});
  if constexpr (config.isSetPadding) issue(name, abi::SetWindowPadding{low_bits(params.padValue)});
}

template <class T>
FOOTHILL_INLINE void fill(const char* name, abi::Operand destination, const AscendC::InitConstValueParams<T>& params) {
  issue(name, abi::FillMatrix{destination, type<T>, params.repeatTimes, params.blockNum, params.dstGap,
                              low_bits(params.initValue)});
}

// Without a tensor, a bias comes from the start of the bias table.
template <class T, class U, class S>
FOOTHILL_INLINE abi::Mmad product(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& fm,
                                  const AscendC::LocalTensor<S>& filter, const AscendC::MmadParams& params) {
  abi::Mmad mmad{};
  mmad.destination = dst.operand(), mmad.left = fm.operand(), mmad.right = filter.operand();
  mmad.destination_type = mmad.bias_type = type<T>, mmad.left_type = type<U>, mmad.right_type = type<S>;
  mmad.bias = {0, 0, abi::Memory::BIAS};
  mmad.m = params.m, mmad.n = params.n, mmad.k = params.k, mmad.unit_flag = params.unitFlag;
  mmad.from_zero = params.cmatrixInitVal, mmad.from_bias = params.cmatrixSource, mmad.align_k = params.kDirectionAlign;
#if FOOTHILL_3510
  mmad.keeps_fractals = params.disableGemv;
#endif
  return mmad;
}

}  // namespace foothill::cube

namespace AscendC {

template <class T>
FOOTHILL_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                              const LoadData2DParams& loadDataParams) {
  foothill::cube::load<T>(dst.operand(), src.operand(), loadDataParams);
}

template <class T>
FOOTHILL_INLINE void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                              const LoadData2DParams& loadDataParams) {
  foothill::cube::load<T>(dst.operand(), src.operand(), loadDataParams);
}

template <class T>
FOOTHILL_INLINE void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                           const LoadData2dTransposeParams& params) {
  foothill::issue("LoadDataWithTranspose",
                  foothill::abi::LoadSquares{dst.operand(), src.operand(), foothill::cube::type<T>, params.startIndex,
                                             params.repeatTimes, params.srcStride, params.dstGap, params.dstFracGap,
                                             params.addrMode != 0});
}

template <class T = int8_t, class U = uint8_t, foothill::cube::IfElement<T, int8_t> = true,
          foothill::cube::IfElement<U, uint8_t> = true>
FOOTHILL_INLINE void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& idx,
                                        const LoadData2dParams& params) {
  foothill::issue("LoadDataWithSparse", foothill::abi::LoadSparse{dst.operand(), src.operand(), idx.operand(),
                                                                  params.startIndex, params.repeatTimes});
}

template <class T, class U = PrimT<T>, foothill::cube::IfElement<T, U> = true>
FOOTHILL_INLINE void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& initConstValueParams) {
  foothill::cube::fill("Fill", dst.operand(), initConstValueParams);
}

template <class T, class U = PrimT<T>, foothill::cube::IfElement<T, U> = true>
FOOTHILL_INLINE void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& initConstValueParams) {
  foothill::cube::fill("InitConstValue", dst.operand(), initConstValueParams);
}

FOOTHILL_INLINE void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[PAD_SIZE],
                                const FmatrixMode& fmatrixMode) {
  foothill::issue("SetFmatrix", foothill::abi::SetFeatureMap{l1H, l1W, padList[0], padList[1], padList[2], padList[3],
                                                             fmatrixMode == FmatrixMode::FMATRIX_RIGHT, false});
}

template <class T>
FOOTHILL_INLINE void SetLoadDataPaddingValue(T padValue) {
  foothill::issue("SetLoadDataPaddingValue", foothill::abi::SetWindowPadding{foothill::cube::low_bits(padValue)});
}

FOOTHILL_INLINE void SetLoadDataRepeat(const LoadDataRepeatParam& params) {
  foothill::issue("SetLoadDataRepeat",
                  foothill::abi::SetWindowRepeats{params.repeatStride, params.repeatTime, params.repeatMode});
}

FOOTHILL_INLINE void SetLoadDataBoundary(uint32_t boundaryValue) {
  foothill::issue("SetLoadDataBoundary", foothill::abi::SetWindowBoundary{boundaryValue});
}

template <class T, const IsResetLoad3dConfig& defaultConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = PrimT<T>,
          foothill::cube::IfElement<T, U> = true>
FOOTHILL_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                              const LoadData3DParamsV2<U>& params) {
  foothill::cube::set_up<defaultConfig>("LoadData", params);
  foothill::cube::load(dst.operand(), src.operand(), params);
}

// The older spelling for bfloat16_t.
template <const IsResetLoad3dConfig& defaultConfig>
FOOTHILL_INLINE void LoadData(const LocalTensor<bfloat16_t>& dst, const LocalTensor<bfloat16_t>& src,
                              const LoadData3DParamsV2<bfloat16_t>& params) {
  LoadData<bfloat16_t, defaultConfig>(dst, src, params);
}

template <class T>
FOOTHILL_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                              const LoadData3DParamsV2Pro& params) {
  constexpr uint8_t kUnused[PAD_SIZE] = {};
  uint64_t part = params.extConfig, filter = params.filterConfig;
  foothill::cube::load(dst.operand(), src.operand(),
                       LoadData3DParamsV2<PrimT<T>>(kUnused, 0, 0, params.channelSize, part, part >> 16, part >> 32,
                                                    part >> 48, filter, filter >> 8, filter >> 16, filter >> 24,
                                                    filter >> 32, filter >> 40, params.enTranspose, params.enSmallK, 0,
                                                    params.filterSizeW, params.filterSizeH, params.fMatrixCtrl),
                       true);
}

template <class T, class U, class S>
FOOTHILL_INLINE void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
                          const MmadParams& mmadParams) {
  foothill::abi::Mmad mmad = foothill::cube::product(dst, fm, filter, mmadParams);
  mmad.from_zero = mmadParams.cmatrixInitVal && !mmadParams.isBias;
  foothill::issue("Mmad", mmad);
}

template <class T, class U, class S, class V>
FOOTHILL_INLINE void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
                          const LocalTensor<V>& bias, const MmadParams& mmadParams) {
  foothill::abi::Mmad mmad = foothill::cube::product(dst, fm, filter, mmadParams);
  mmad.bias = bias.operand(), mmad.bias_type = foothill::cube::type<V>, mmad.bias_given = true;
  mmad.from_bias = mmad.bias.memory == Hardware::BIAS;
  foothill::issue("Mmad", mmad);
}

template <class T = int32_t, class U = int8_t, foothill::cube::IfElement<T, int32_t> = true,
          foothill::cube::IfElement<U, int8_t> = true>
FOOTHILL_INLINE void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<U>& filter,
                                    const MmadParams& mmadParams) {
  foothill::abi::Mmad mmad = foothill::cube::product(dst, fm, filter, mmadParams);
  mmad.sparse = true;
  foothill::issue("MmadWithSparse", mmad);
}

FOOTHILL_INLINE void SetHF32Mode(bool hf32Mode) { foothill::issue("SetHF32Mode", foothill::abi::SetHf32{hf32Mode}); }
FOOTHILL_INLINE void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
FOOTHILL_INLINE void SetHF32TransMode(bool hf32TransMode) {
  foothill::issue("SetHF32TransMode", foothill::abi::SetHf32Rounding{hf32TransMode});
}
FOOTHILL_INLINE void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which Mmad produces its fractals matters only for a card's speed.
FOOTHILL_INLINE void SetMMRowMajor() {}
FOOTHILL_INLINE void SetMMColumnMajor() {}
FOOTHILL_INLINE void SetMMLayoutTransform(bool) {}

}  // namespace AscendC
