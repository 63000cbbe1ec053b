// GatherMask: packs the elements that a pattern of bits selects.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/mask.h"
#include "foothill/results.h"

namespace AscendC {

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };  // reserved: it has no effect

constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;
constexpr GatherMaskMode defaultGahterMaskMode = defaultGatherMaskMode;  // the vendor keeps this misspelling

// Strides count blocks of 32 bytes.
struct GatherMaskParams {
  constexpr GatherMaskParams() {}
  constexpr GatherMaskParams(uint8_t src0_block, uint16_t repeats, uint16_t src0_repeat, uint8_t src1_repeat)
      : src0BlockStride(src0_block),
        repeatTimes(repeats),
        src0RepeatStride(src0_repeat),
        src1RepeatStride(src1_repeat) {}

  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0, src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

}  // namespace AscendC

namespace foothill {

// All but the pattern.
template <class T>
FOOTHILL_INLINE abi::Compress compression(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                                          bool counting, uint32_t count, const AscendC::GatherMaskParams& params) {
  abi::Compress instruction{};
  instruction.type = type_of<AscendC::PrimT<T>>;
  instruction.destination = dst.operand(), instruction.source = src.operand();
  instruction.counting = counting, instruction.count = count, instruction.repeats = params.repeatTimes;
  instruction.strides = {params.src0BlockStride, params.src0RepeatStride};
  instruction.pattern_stride = params.src1RepeatStride;
  return instruction;
}

}  // namespace foothill

namespace AscendC {

template <class T, class U, GatherMaskMode mode = defaultGatherMaskMode>
FOOTHILL_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                const LocalTensor<U>& src1Pattern, bool reduceMode, uint32_t mask,
                                const GatherMaskParams& gatherMaskParams, uint64_t& rsvdCnt) {
  foothill::abi::Compress instruction = foothill::compression(dst, src0, reduceMode, mask, gatherMaskParams);
  instruction.pattern_type = foothill::type_of<PrimT<U>>, instruction.pattern = src1Pattern.operand();
  rsvdCnt = foothill::issue("GatherMask", instruction).kept;
}

template <class T, GatherMaskMode mode = defaultGatherMaskMode>
FOOTHILL_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, uint8_t src1Pattern,
                                bool reduceMode, uint32_t mask, const GatherMaskParams& gatherMaskParams,
                                uint64_t& rsvdCnt) {
  foothill::abi::Compress instruction = foothill::compression(dst, src0, reduceMode, mask, gatherMaskParams);
  instruction.built_in = true, instruction.pattern_number = src1Pattern;
  rsvdCnt = foothill::issue("GatherMask", instruction).kept;
}

FOOTHILL_INLINE int64_t GetGatherMaskRemainCount() {
  return foothill::read_result("GetGatherMaskRemainCount", foothill::ResultRegister::kKept);
}

}  // namespace AscendC
