// The vector instructions that work across lanes: reductions, gathers, transposes and sorts.
#pragma once

#include "foothill/abi/mask.h"

namespace foothill::abi {

enum class Reduction : uint8_t { kSum, kMax, kMin };

// One result for each pair of lanes, each block or each repeat.
struct Reduce {
  static constexpr uint32_t kOpcode = 0x300;
  enum class Group : uint8_t { kPair, kBlock, kRepeat };
  enum class Order : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };

  Group group;
  Reduction reduction;
  Type type;
  Operand destination, source;
  Mask mask;
  int32_t repeats;
  int32_t destination_stride;           // in the results of one repeat
  int32_t block_stride, repeat_stride;  // of the source, in blocks
  Order order;
};

// One result in all.
struct ReduceAll {
  static constexpr uint32_t kOpcode = 0x301;

  Reduction reduction;
  Type type;
  Operand destination, source, temporary;
  Mask mask;
  bool counted;  // the call has a count in place of the next two, even if it takes that from the mask register
  int32_t repeats, repeat_stride;
  bool with_index;
};

// Reads a register in which an instruction left a result.
struct ReadResult {
  static constexpr uint32_t kOpcode = 0x302;
  enum class Register : uint8_t {
    kSum,
    kExtreme,  // the value in the low half, and its index in the high one
    kKept,     // how many elements the last Compress kept
    kMerged,   // 16 bits for each list of the last Merge: how many records it gave
  };

  Register which;
  uint64_t bits;
};

struct Gather {
  static constexpr uint32_t kOpcode = 0x310;

  Type type;
  Operand destination, source, offsets;
  uint32_t base;  // in bytes, as the offsets are
  Mask mask;
  uint32_t repeats, repeat_stride;
};

struct GatherBlocks {
  static constexpr uint32_t kOpcode = 0x311;

  Type type;
  Operand destination, source, offsets;
  uint32_t repeats;
  Strides strides;
};

// Packs the elements that a pattern of bits selects.
struct Compress {
  static constexpr uint32_t kOpcode = 0x312;

  Type type;
  Operand destination, source;
  bool built_in;
  uint8_t pattern_number;  // if built in
  Type pattern_type;
  Operand pattern;
  bool counting;  // a repeat has `count` elements, and not 256 bytes
  uint32_t count, repeats;
  Strides strides;
  uint16_t pattern_stride;  // in blocks
  uint64_t kept;            // the result
};

// Fills a block with each element.
struct BroadcastBlocks {
  static constexpr uint32_t kOpcode = 0x313;

  Type type;
  Operand destination, source;
  uint32_t repeats;
  Strides strides;
};

// Each row of the result is a weighted sum of gathered blocks.
struct Interpolate {
  static constexpr uint32_t kOpcode = 0x314;

  Type type;
  Operand destination, source, offsets, weights, temporary;
  uint32_t weight_count;  // the size of that tensor
  Mask mask;
  uint8_t terms, rows;
  bool weight_per_block;
  uint16_t block_stride, row_elements;  // of the destination
};

struct Transpose {
  static constexpr uint32_t kOpcode = 0x320;
  enum class Form : uint8_t { kSquare, kNothing, kShapedSquare, kChannelsLast, kChannelsFirst, kUnknown };

  Form form;
  Type type;
  Operand destination, source, temporary;
  uint16_t images, channels, height, width;
};

// Transposes 16 blocks that may lie anywhere.
struct TransposeBlocks {
  static constexpr uint32_t kOpcode = 0x321;
  static constexpr int kBlocks = 16;

  struct Side {
    Operand blocks[kBlocks];  // an address may also be a pointer into UB
    uint16_t repeat_stride;
    bool high_half;  // of each block, for elements of one byte
  };

  Type type;
  uint32_t repeats;
  Side destination, source;
};

// Makes records of 8 bytes from scores and indices, with the highest score first.
struct Sort {
  static constexpr uint32_t kOpcode = 0x330;

  Type type;
  Operand destination, scores, indices;
  int32_t repeats;  // of 32 records
  bool whole;       // sorts across repeats too
  Operand temporary;
};

struct Merge {
  static constexpr uint32_t kOpcode = 0x331;
  static constexpr int kLists = 4;

  Type type;
  Operand destination, lists[kLists];
  uint16_t lengths[kLists];  // in records
  uint16_t valid_bits;
  bool stops_early;  // when the first list runs out
  int32_t repeats;
};

// Takes records apart again.
struct Extract {
  static constexpr uint32_t kOpcode = 0x332;

  Type type;
  Operand scores, indices, records;
  int32_t repeats;  // of 32 records
};

}  // namespace foothill::abi
