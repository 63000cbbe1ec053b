// What the generated vector instructions are made of.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace AscendC {

// Strides count blocks of 32 bytes.
struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() {}
  constexpr BinaryRepeatParams(uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat,
                               uint8_t src0_repeat, uint8_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}

  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() {}
  constexpr UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat)
      : dstBlkStride(dst_block), srcBlkStride(src_block), dstRepStride(dst_repeat), srcRepStride(src_repeat) {}

  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
};

}  // namespace AscendC

namespace foothill {

template <class T>
using Local = const AscendC::LocalTensor<T>&;

// Keeps a scalar out of deduction, so that it converts to the tensors' type.
template <class T>
using Scalar = typename AscendC::LocalTensor<T>::PrimType;

template <class T>
class VectorInstruction {
 public:
  FOOTHILL_INLINE VectorInstruction(const char* name, uint32_t opcode, Local<T> dst, Local<T> src0, Local<T> src1)
      : instruction_{name, opcode, type_of<T>, {dst.operand(), src0.operand(), src1.operand()}} {}
  FOOTHILL_INLINE VectorInstruction(const char* name, uint32_t opcode, Local<T> dst, Local<T> src, T scalar)
      : instruction_{name, opcode, type_of<T>, {dst.operand(), src.operand()}, bits_of(scalar)} {}

  FOOTHILL_INLINE void issue(int32_t count) {
    instruction_.form = Form::kCount, instruction_.lanes[0] = count;
    engine.vector(&instruction_);
  }
  template <class Params>
  FOOTHILL_INLINE void issue(uint64_t leading_lanes, uint8_t repeats, const Params& params) {
    instruction_.form = Form::kLeadingLanes, instruction_.lanes[0] = leading_lanes;
    repeat(repeats, params);
  }
  template <class Params>
  FOOTHILL_INLINE void issue(const uint64_t* bits, uint8_t repeats, const Params& params) {
    instruction_.form = Form::kLaneBits, instruction_.lanes[0] = bits[0];
    if (sizeof(T) < 4) instruction_.lanes[1] = bits[1];  // for 64 lanes, callers may pass a single word
    repeat(repeats, params);
  }

 private:
  using Form = abi::Vector::Form;

  FOOTHILL_INLINE void repeat(uint8_t repeats, const AscendC::BinaryRepeatParams& params) {
    instruction_.strides[2] = {params.src1BlkStride, params.src1RepStride};
    repeat(repeats, {params.dstBlkStride, params.src0BlkStride, params.dstRepStride, params.src0RepStride});
  }
  FOOTHILL_INLINE void repeat(uint8_t repeats, const AscendC::UnaryRepeatParams& params) {
    instruction_.repeats = repeats;
    instruction_.strides[0] = {params.dstBlkStride, params.dstRepStride};
    instruction_.strides[1] = {params.srcBlkStride, params.srcRepStride};
    engine.vector(&instruction_);
  }

  abi::Vector instruction_;
};

}  // namespace foothill
