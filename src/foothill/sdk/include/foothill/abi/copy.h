// The copies. Fields have the names and units of the vendor's parameters, so that a finding can quote them.
#pragma once

#include "foothill/abi.h"

namespace foothill::abi {

struct CopyEnds {
  Operand destination, source;
  Type destination_type, source_type;
  uint32_t element_bytes;  // of the source
};

struct Blocks {
  int64_t blockCount, blockLen, srcStride, dstStride;
};

struct Padding {
  bool isPad;
  bool untyped;  // it came as DataCopyPadParams
  uint8_t leftPadding, rightPadding;
  uint64_t paddingValue;
};

struct Nd2Nz {
  uint64_t ndNum, nValue, dValue, srcNdMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride, dstNzMatrixStride;
};

struct Nz2Nd {
  uint64_t ndNum, nValue, dValue, srcNdMatrixStride, srcNStride, dstDStride, dstNdMatrixStride;
};

struct Slice {
  uint32_t startIndex, endIndex, stride, burstLen, shapeValue;
};

struct CopyCount {
  static constexpr uint32_t kOpcode = 0x100;

  CopyEnds ends;
  uint32_t count;
  alignas(8) uint8_t sub_block = 0;  // whose UB a copy from L1 goes to
};

struct CopyBlocks {
  static constexpr uint32_t kOpcode = 0x101;

  CopyEnds ends;
  Blocks blocks;
  bool enhanced;
  alignas(8) uint8_t sub_block = 0;  // whose UB a copy from L1 goes to
};

struct CopyPadded {
  static constexpr uint32_t kOpcode = 0x102;

  CopyEnds ends;
  Blocks blocks;
  Padding padding;
  bool compact = false;  // the blocks adjoin in UB, and only the last is padded
};

struct CopyNd2Nz {
  static constexpr uint32_t kOpcode = 0x103;

  CopyEnds ends;
  Nd2Nz shape;
};

struct CopyPaddedNd2Nz {
  static constexpr uint32_t kOpcode = 0x104;

  CopyEnds ends;
  Blocks blocks;
  Nd2Nz shape;
};

struct CopyNz2Nd {
  static constexpr uint32_t kOpcode = 0x105;

  CopyEnds ends;
  Nz2Nd shape;
};

struct CopySlices {
  static constexpr uint32_t kOpcode = 0x106, kMaxDimensions = 8;

  CopyEnds ends;
  uint32_t dimValue;
  Slice destination[kMaxDimensions], source[kMaxDimensions];
};

struct SetPadValue {
  static constexpr uint32_t kOpcode = 0x107;

  uint64_t bits;
  Memory memory;  // of the copies that it is for
};

}  // namespace foothill::abi
