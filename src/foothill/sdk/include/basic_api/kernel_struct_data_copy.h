// The parameters of DataCopy and DataCopyPad.
#pragma once

#include <cstdint>

enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };

namespace foothill {

// Some fields are wider on the newest chips.
#if __NPU_ARCH__ == 3510 || __NPU_ARCH__ == 5102
template <class Usual, class Wide>
using Widening = Wide;
#else
template <class Usual, class Wide>
using Widening = Usual;
#endif

}  // namespace foothill

namespace AscendC {

// Gaps run from the end of one block to the start of the next. DataCopy counts all in units of 32 bytes;
// DataCopyPad counts the length and the gap in GM in bytes.
struct DataCopyParams {
  constexpr DataCopyParams() {}
  constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t source_gap, uint16_t destination_gap)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(destination_gap) {}

  uint16_t blockCount = 1, blockLen = 0;
  union {
    uint16_t srcStride = 0, srcGap;
  };
  union {
    uint16_t dstStride = 0, dstGap;
  };
};

struct DataCopyExtParams {
  using Gap = foothill::Widening<uint32_t, int64_t>;

  constexpr DataCopyExtParams() {}
  constexpr DataCopyExtParams(uint16_t count, uint32_t length, Gap source_gap, Gap destination_gap, uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(source_gap), dstStride(destination_gap), rsv(reserved) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  Gap srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() {}
  constexpr DataCopyPadExtParams(bool with_value, uint8_t left, uint8_t right, T value)
      : isPad(with_value), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;  // in elements
  T paddingValue = 0;
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL,
  BLOCK_MODE_MATRIX,
  BLOCK_MODE_VECTOR,
  BLOCK_MODE_SMALL_CHANNEL,
  BLOCK_MODE_DEPTHWISE,
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

// These apply between L0C and UB, which only older chips connect. On all other routes a card ignores them.
struct DataCopyEnhancedParams {
  constexpr DataCopyEnhancedParams() {}
  constexpr DataCopyEnhancedParams(BlockMode mode, DeqScale scale, uint64_t scale_value, uint8_t store_mode, bool relu,
                                   pad_t pad_mode, uint64_t pad_value)
      : blockMode(mode),
        deqScale(scale),
        deqValue(scale_value),
        sidStoreMode(store_mode),
        isRelu(relu),
        padMode(pad_mode),
        padValue(pad_value) {}

  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;
  uint64_t padValue = 0, deqTensorAddr = 0;
};

// Each row is cut into groups of 32 bytes. All strides run from start to start.
struct Nd2NzParams {
  using Count = foothill::Widening<uint16_t, uint32_t>;
  using Stride = foothill::Widening<uint16_t, uint64_t>;

  constexpr Nd2NzParams() {}
  constexpr Nd2NzParams(uint16_t matrices, uint16_t rows, Count columns, Stride source_matrix_stride,
                        Stride source_row_stride, uint16_t group_stride, uint16_t row_stride, Count matrix_stride)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix_stride),
        srcDValue(source_row_stride),
        dstNzC0Stride(group_stride),
        dstNzNStride(row_stride),
        dstNzMatrixStride(matrix_stride) {}

  uint16_t ndNum = 0, nValue = 0;
  Count dValue = 0;
  Stride srcNdMatrixStride = 0, srcDValue = 0;   // in elements
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0;  // in units of 32 bytes
  Count dstNzMatrixStride = 0;                   // in elements
};

// The source is in strips of 16 columns. All strides run from start to start.
struct Nz2NdParamsFull {
  constexpr Nz2NdParamsFull() {}
  constexpr Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t source_matrix_stride,
                            uint16_t strip_stride, uint16_t row_stride, uint16_t matrix_stride)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(source_matrix_stride),
        srcNStride(strip_stride),
        dstDStride(row_stride),
        dstNdMatrixStride(matrix_stride) {}

  uint16_t ndNum = 1, nValue = 0, dValue = 0;
  uint16_t srcNdMatrixStride = 1;                  // in units of 256 elements
  uint16_t srcNStride = 0;                         // in units of 16 elements
  uint16_t dstDStride = 0, dstNdMatrixStride = 1;  // in elements
};

// One dimension of a slice, of which the innermost comes first. There it takes bursts of `burstLen` times 32 bytes,
// and in the others single indices. `stride` indices are skipped after each, and `endIndex` is included.
struct SliceInfo {
  constexpr SliceInfo() {}
  constexpr SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t burst, uint32_t extent = 0)
      : startIndex(first), endIndex(last), stride(gap), burstLen(burst), shapeValue(extent) {}

  uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32;
  uint32_t shapeValue = 0;  // if the source's first is 0, the tensors' own shapes apply
};

}  // namespace AscendC
