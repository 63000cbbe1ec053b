// Transposes: of 16 x 16 elements, of 16 scattered blocks, and between NCHW and NHWC.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/abi/shuffles.h"
#include "foothill/mask.h"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = foothill::abi::TransposeBlocks::kBlocks;

// Transpose takes the first one and the last three.
enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM,
  TRANSPOSE_GRAD_ND_UB_GM,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
};

struct TransposeParamsExt {
  constexpr TransposeParamsExt() {}
  constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

// Strides count blocks of 32 bytes.
struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() {}
  constexpr TransDataTo5HDParams(bool dst_high, bool src_high, uint8_t repeats, uint16_t dst_repeat,
                                 uint16_t src_repeat)
      : dstHighHalf(dst_high),
        srcHighHalf(src_high),
        repeatTimes(repeats),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}

  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;
};

}  // namespace AscendC

namespace foothill {

constexpr abi::Transpose::Form transpose_form(AscendC::TransposeType type) {
  switch (type) {
    case AscendC::TransposeType::TRANSPOSE_TYPE_NONE: return abi::Transpose::Form::kNothing;
    case AscendC::TransposeType::TRANSPOSE_ND2ND_B16: return abi::Transpose::Form::kShapedSquare;
    case AscendC::TransposeType::TRANSPOSE_NCHW2NHWC: return abi::Transpose::Form::kChannelsLast;
    case AscendC::TransposeType::TRANSPOSE_NHWC2NCHW: return abi::Transpose::Form::kChannelsFirst;
    default: return abi::Transpose::Form::kUnknown;
  }
}

FOOTHILL_INLINE abi::Operand listed_block(uint64_t address) { return {address, 0, abi::Memory::UB}; }

template <class T>
FOOTHILL_INLINE abi::Operand listed_block(const AscendC::LocalTensor<T>& tensor) {
  return tensor.operand();
}

template <class T, class Block>
FOOTHILL_INLINE void transpose_blocks(const Block* dst, const Block* src, const AscendC::TransDataTo5HDParams& params) {
  abi::TransposeBlocks instruction{type_of<AscendC::PrimT<T>>,
                                   params.repeatTimes,
                                   {{}, params.dstRepStride, params.dstHighHalf},
                                   {{}, params.srcRepStride, params.srcHighHalf}};
  for (int block = 0; block < abi::TransposeBlocks::kBlocks; ++block) {
    instruction.destination.blocks[block] = listed_block(dst[block]);
    instruction.source.blocks[block] = listed_block(src[block]);
  }
  issue("TransDataTo5HD", instruction);
}

// As on a card, this spoils the list: its first four words get the numbers of all blocks, in 16 bits each.
FOOTHILL_INLINE void take_addresses(const AscendC::LocalTensor<uint64_t>& list, uint64_t* addresses) {
  uint64_t base = engine.local_base(abi::Memory::UB), packed[4] = {};
  for (int block = 0; block < abi::TransposeBlocks::kBlocks; ++block) {
    addresses[block] = list.GetValue(block);
    packed[block / 4] |= ((addresses[block] - base) / 32 & 0x1fff) << block % 4 * 16;
  }
  for (int word = 0; word < 4; ++word) list.SetValue(word, packed[word]);
}

}  // namespace foothill

namespace AscendC {

template <class T>
FOOTHILL_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  foothill::issue("Transpose", foothill::abi::Transpose{foothill::abi::Transpose::Form::kSquare,
                                                        foothill::type_of<PrimT<T>>,
                                                        dst.operand(),
                                                        src.operand(),
                                                        {},
                                                        1,
                                                        1,
                                                        16,
                                                        16});
}

template <class T>
FOOTHILL_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const LocalTensor<uint8_t>& sharedTmpBuffer, const TransposeParamsExt& params) {
  foothill::issue("Transpose",
                  foothill::abi::Transpose{foothill::transpose_form(params.transposeType), foothill::type_of<PrimT<T>>,
                                           dst.operand(), src.operand(), sharedTmpBuffer.operand(), params.nSize,
                                           params.cSize, params.hSize, params.wSize});
}

template <class T>
FOOTHILL_INLINE void TransDataTo5HD(const LocalTensor<T> (&dstList)[NCHW_CONV_ADDR_LIST_SIZE],
                                    const LocalTensor<T> (&srcList)[NCHW_CONV_ADDR_LIST_SIZE],
                                    const TransDataTo5HDParams& params) {
  foothill::transpose_blocks<T>(dstList, srcList, params);
}

// The lists hold results of GetPhyAddr.
template <class T>
FOOTHILL_INLINE void TransDataTo5HD(const uint64_t dstList[NCHW_CONV_ADDR_LIST_SIZE],
                                    const uint64_t srcList[NCHW_CONV_ADDR_LIST_SIZE],
                                    const TransDataTo5HDParams& params) {
  foothill::transpose_blocks<T>(dstList, srcList, params);
}

template <class T>
FOOTHILL_INLINE void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                                    const TransDataTo5HDParams& params) {
  if ASCEND_IS_AIV {
    uint64_t dst_list[NCHW_CONV_ADDR_LIST_SIZE], src_list[NCHW_CONV_ADDR_LIST_SIZE];
    foothill::take_addresses(dst, dst_list);
    foothill::take_addresses(src, src_list);
    foothill::transpose_blocks<T>(dst_list, src_list, params);
  }
}

}  // namespace AscendC
