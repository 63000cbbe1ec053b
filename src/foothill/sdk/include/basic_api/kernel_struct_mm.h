// The parameters of the loads into L0A and L0B, and of Mmad.
#pragma once

#include "basic_api/kernel_common.h"

namespace AscendC {

constexpr int32_t PAD_SIZE = 4;

struct LoadData2DParams {
  FOOTHILL_INLINE LoadData2DParams() {}
  FOOTHILL_INLINE LoadData2DParams(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride, uint8_t sid,
                                   uint16_t dstGap, bool ifTranspose, uint8_t addrMode)
      : startIndex(startIndex),
        dstGap(dstGap),
        srcStride(srcStride),
        ifTranspose(ifTranspose),
        repeatTimes(repeatTimes),
        sid(sid),
        addrMode(addrMode) {}

  uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
  bool ifTranspose = false;
  uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

// Only dav-3510 takes these, but sources for several chips mention them. All fields count fractals.
struct LoadData2DParamsV2 {
  constexpr LoadData2DParamsV2() {}
  constexpr LoadData2DParamsV2(uint32_t mStartPosition, uint32_t kStartPosition, uint16_t mStep, uint16_t kStep,
                               int32_t srcStride, uint16_t dstStride, bool ifTranspose, uint8_t sid)
      : mStartPosition(mStartPosition),
        kStartPosition(kStartPosition),
        mStep(mStep),
        kStep(kStep),
        srcStride(srcStride),
        dstStride(dstStride),
        ifTranspose(ifTranspose),
        sid(sid) {}

  uint32_t mStartPosition = 0, kStartPosition = 0;
  uint16_t mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;
};

struct LoadData2dTransposeParams {
  FOOTHILL_INLINE LoadData2dTransposeParams() {}
  FOOTHILL_INLINE LoadData2dTransposeParams(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride,
                                            uint16_t dstGap, uint16_t dstFracGap, uint8_t addrMode = 0)
      : startIndex(startIndex),
        repeatTimes(repeatTimes),
        srcStride(srcStride),
        dstGap(dstGap),
        dstFracGap(dstFracGap),
        addrMode(addrMode) {}

  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;
};

template <class T>
struct LoadData3DParamsV2 {
  FOOTHILL_INLINE LoadData3DParamsV2() {}
  FOOTHILL_INLINE LoadData3DParamsV2(const uint8_t padList[PAD_SIZE], uint16_t l1H, uint16_t l1W, uint16_t channelSize,
                                     uint16_t kExtension, uint16_t mExtension, uint16_t kStartPt, uint16_t mStartPt,
                                     uint8_t strideW, uint8_t strideH, uint8_t filterW, uint8_t filterH,
                                     uint8_t dilationFilterW, uint8_t dilationFilterH, bool enTranspose, bool enSmallK,
                                     T padValue, bool filterSizeW = false, bool filterSizeH = false,
                                     bool fMatrixCtrl = false)
      : padList{padList[0], padList[1], padList[2], padList[3]},
        l1H(l1H),
        l1W(l1W),
        channelSize(channelSize),
        kExtension(kExtension),
        mExtension(mExtension),
        kStartPt(kStartPt),
        mStartPt(mStartPt),
        strideW(strideW),
        strideH(strideH),
        filterW(filterW),
        filterH(filterH),
        dilationFilterW(dilationFilterW),
        dilationFilterH(dilationFilterH),
        enTranspose(enTranspose),
        enSmallK(enSmallK),
        padValue(padValue),
        filterSizeW(filterSizeW),
        filterSizeH(filterSizeH),
        fMatrixCtrl(fMatrixCtrl) {}

  uint8_t padList[PAD_SIZE] = {};  // left, right, top, bottom
  uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false;
  T padValue = 0;
  bool filterSizeW = false, filterSizeH = false;  // each adds 256 to the filter's size
  bool fMatrixCtrl = false;
};

struct LoadData3DParamsV2Pro {
  FOOTHILL_INLINE LoadData3DParamsV2Pro() {}
  FOOTHILL_INLINE LoadData3DParamsV2Pro(uint16_t channelSize, bool enTranspose, bool enSmallK, bool filterSizeW,
                                        bool filterSizeH, bool fMatrixCtrl, uint64_t extConfig, uint64_t filterConfig)
      : channelSize(channelSize),
        enTranspose(enTranspose),
        enSmallK(enSmallK),
        filterSizeW(filterSizeW),
        filterSizeH(filterSizeH),
        fMatrixCtrl(fMatrixCtrl),
        extConfig(extConfig),
        filterConfig(filterConfig) {}

  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0;                  // from the low 16 bits up: kExtension, mExtension, kStartPt, mStartPt
  uint64_t filterConfig = 0x010101010101;  // from the low byte up: stride, filter and dilation, each W and then H
};

struct IsResetLoad3dConfig {
  constexpr IsResetLoad3dConfig(bool isSetFMatrix, bool isSetPadding)
      : isSetFMatrix(isSetFMatrix), isSetPadding(isSetPadding) {}

  bool isSetFMatrix, isSetPadding;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
  FOOTHILL_INLINE LoadDataRepeatParam() {}
  FOOTHILL_INLINE LoadDataRepeatParam(uint16_t repeatStride, uint8_t repeatTime, uint8_t repeatMode)
      : repeatStride(repeatStride), repeatTime(repeatTime), repeatMode(repeatMode) {}

  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0, reserved = 0;
};

template <class T>
struct InitConstValueParams {
  FOOTHILL_INLINE InitConstValueParams() {}
  FOOTHILL_INLINE InitConstValueParams(uint16_t repeatTimes, uint16_t blockNum, uint16_t dstGap, T initValue)
      : repeatTimes(repeatTimes), blockNum(blockNum), dstGap(dstGap), initValue(initValue) {}
  FOOTHILL_INLINE InitConstValueParams(uint16_t repeatTimes, T initValue)
      : repeatTimes(repeatTimes), initValue(initValue) {}

  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = 0;
};

struct MmadParams {
  FOOTHILL_INLINE MmadParams() {}
  FOOTHILL_INLINE MmadParams(uint16_t m, uint16_t n, uint16_t k, bool isBias, int32_t fmOffset, bool enSsparse,
                             bool enWinogradA, bool enWinogradB)
      : m(m),
        n(n),
        k(k),
        isBias(isBias),
        fmOffset(fmOffset),
        enSsparse(enSsparse),
        enWinogradA(enWinogradA),
        enWinogradB(enWinogradB) {}
  FOOTHILL_INLINE MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t unitFlag, bool cmatrixSource,
                             bool cmatrixInitVal)
      : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(cmatrixSource), cmatrixInitVal(cmatrixInitVal) {}

  uint16_t m = 0, n = 0, k = 0;
  bool isBias = false;  // the older way to accumulate
  // These four are for older chips. dav-2201 ignores them.
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;

  uint8_t unitFlag = 0;
  bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
#if FOOTHILL_3510
  bool disableGemv = false;
#endif
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

}  // namespace AscendC
