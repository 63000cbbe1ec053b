// The instructions that only dav-3510 has. Their opcodes start at 0xa00.
#pragma once

#include "foothill/abi/copy.h"
#include "foothill/abi/mask.h"

namespace foothill::abi {

// The vector unit fetches an instruction's scalar from a tensor.
struct ReadLane {
  static constexpr uint32_t kOpcode = 0xa00;

  Type type;
  int32_t argument;
  Operand source;
  uint64_t bits = 0;  // the result
};

struct Interleave {
  static constexpr uint32_t kOpcode = 0xa01;

  Type type;
  bool undoes, one_source;
  Operand destinations[2], sources[2];
  int64_t count;  // of each source
};

struct Scatter {
  static constexpr uint32_t kOpcode = 0xa02;

  Type type;
  Operand destination, source, offsets;
  uint32_t base;  // in bytes, like the offsets
  Mask mask;
  uint32_t repeats;
  uint16_t repeat_stride;  // of the source, in blocks
};

// A rectangle of fractals out of a matrix in Nz. All fields count fractals.
struct LoadTiles {
  static constexpr uint32_t kOpcode = 0xa10;

  Operand destination, source;
  Type type;
  uint32_t m_start, k_start, m_step, k_step;
  int32_t source_stride;
  uint32_t destination_stride;
  bool transpose;
};

// As CopyNd2Nz, but the source lies column by column.
struct CopyDn2Nz {
  static constexpr uint32_t kOpcode = 0xa20;
  struct Shape {
    uint64_t dnNum, nValue, dValue, srcDnMatrixStride, srcDValue, dstNzC0Stride, dstNzNStride, dstNzMatrixStride;
  };

  CopyEnds ends;
  Shape shape;
};

// Two loops around each later copy of blocks between GM and UB. Strides count bytes.
struct SetCopyLoops {
  static constexpr uint32_t kOpcode = 0xa21;

  bool into_ub;
  uint64_t loop1Size, loop2Size, loop1SrcStride, loop1DstStride, loop2SrcStride, loop2DstStride;
};

// Single elements in nested loops, of which the innermost comes first. Strides count elements.
struct CopyElements {
  static constexpr uint32_t kOpcode = 0xa22, kMaxDimensions = 5;
  struct Loop {
    uint64_t loopSrcStride, loopDstStride, loopSize, loopLpSize, loopRpSize;
  };

  CopyEnds ends;
  uint32_t dimensions;
  bool isNearestValueMode;
  uint64_t constantValue;
  Loop loops[kMaxDimensions];
};

struct Mutex {
  static constexpr uint32_t kOpcode = 0xa30;
  enum class Action : uint8_t { kLock, kUnlock, kAllocate, kRelease };

  Action action;
  Pipe pipe;
  uint8_t id;  // the result of kAllocate
};

struct ScalarAtomic {
  static constexpr uint32_t kOpcode = 0xa31;
  enum class Operation : uint8_t { kAdd, kMax, kMin, kExchange, kCompareAndSwap };

  Operation operation;
  Type type;
  uint64_t address, value, expected;
  uint64_t old = 0;  // the result
};

}  // namespace foothill::abi
