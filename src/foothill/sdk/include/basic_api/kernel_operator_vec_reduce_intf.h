// Sums, maxima and minima. Each `Mask` is a number of leading lanes, or an array of bits.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/mask.h"
#include "foothill/results.h"

namespace AscendC {

enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace foothill {

using ReduceGroup = abi::Reduce::Group;

template <ReduceGroup kGroup, AscendC::ReduceType kType, bool kSetsMask, class T, class U, class Mask>
FOOTHILL_INLINE void reduce(const char* name, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src,
                            Mask mask, int32_t repeats, int32_t dst_stride, int32_t block_stride, int32_t repeat_stride,
                            AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE) {
  static_assert(kType != AscendC::ReduceType::NONE, "the ReduceType must be SUM, MAX or MIN");
  static_assert(kType == AscendC::ReduceType::SUM || kGroup != ReduceGroup::kPair, "pairs can only be summed");
  static_assert(std::is_same_v<AscendC::PrimT<T>, AscendC::PrimT<U>>, "dst and src must have the same type");
  issue(name, abi::Reduce{kGroup, static_cast<abi::Reduction>(kType), type_of<AscendC::PrimT<T>>, dst.operand(),
                          src.operand(), mask_of<T, kSetsMask>(mask), repeats, dst_stride, block_stride, repeat_stride,
                          static_cast<abi::Reduce::Order>(order)});
}

template <AscendC::ReduceType kType, class T>
FOOTHILL_INLINE void reduce_all(const char* name, const AscendC::LocalTensor<T>& dst,
                                const AscendC::LocalTensor<T>& src, const AscendC::LocalTensor<T>& temporary,
                                abi::Mask mask, bool with_index, int32_t repeats = 1, int32_t repeat_stride = 8) {
  bool counted = mask.form == abi::Mask::Form::kCount || mask.form == abi::Mask::Form::kRegister;
  issue(name, abi::ReduceAll{static_cast<abi::Reduction>(kType), type_of<AscendC::PrimT<T>>, dst.operand(),
                             src.operand(), temporary.operand(), mask, counted, repeats, repeat_stride, with_index});
}

template <class T>
FOOTHILL_INLINE T reduced_value(uint64_t bits) {
  static_assert(std::is_same_v<T, half> || std::is_same_v<T, float>, "reductions work on half and float");
  return from_bits<T>(bits);
}

template <class Stated, class Result>
FOOTHILL_INLINE void read_extreme(const char* name, Result& value, Result& index) {
  using T = std::conditional_t<std::is_void_v<Stated>, Result, Stated>;
  uint64_t bits = read_result(name, ResultRegister::kExtreme);
  if constexpr (std::is_same_v<T, Result>) {
    value = reduced_value<T>(bits), index = reduced_value<T>(bits >> 32);
  } else {
    value = bits_of(reduced_value<T>(bits)), index = bits >> 32;
  }
}

}  // namespace foothill

namespace AscendC {

template <ReduceType reduceType, class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, int32_t repeatTime,
                                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kPair, reduceType, isSetMask>("ReducePairElem", dst, src, mask, repeatTime,
                                                                        dstRepStride, srcBlkStride, srcRepStride);
}

template <ReduceType reduceType, class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask,
                                     int32_t repeatTime, int32_t dstRepStride, int32_t srcBlkStride,
                                     int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kBlock, reduceType, isSetMask>("ReduceDataBlock", dst, src, mask, repeatTime,
                                                                         dstRepStride, srcBlkStride, srcRepStride);
}

template <ReduceType reduceType, class T, class U, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, int32_t repeatTime,
                                  int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  foothill::reduce<foothill::ReduceGroup::kRepeat, reduceType, isSetMask>(
      "ReduceRepeat", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order);
}

template <class T, bool isSetMask = true>
FOOTHILL_INLINE void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const LocalTensor<T>& sharedTmpBuffer, int32_t count) {
  foothill::reduce_all<ReduceType::SUM>("ReduceSum", dst, src, sharedTmpBuffer,
                                        isSetMask ? foothill::count_mask(count) : foothill::register_mask(), false);
}

template <class T, class Mask>
FOOTHILL_INLINE void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const LocalTensor<T>& sharedTmpBuffer, Mask mask, int32_t repeatTime,
                               int32_t srcRepStride) {
  foothill::reduce_all<ReduceType::SUM>("ReduceSum", dst, src, sharedTmpBuffer, foothill::mask_of<T>(mask), false,
                                        repeatTime, srcRepStride);
}

template <class T>
FOOTHILL_INLINE void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const LocalTensor<T>& sharedTmpBuffer, int32_t count, bool calIndex = false) {
  foothill::reduce_all<ReduceType::MAX>("ReduceMax", dst, src, sharedTmpBuffer, foothill::count_mask(count), calIndex);
}

template <class T, class Mask>
FOOTHILL_INLINE void ReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const LocalTensor<T>& sharedTmpBuffer, Mask mask, int32_t repeatTime,
                               int32_t srcRepStride, bool calIndex = false) {
  foothill::reduce_all<ReduceType::MAX>("ReduceMax", dst, src, sharedTmpBuffer, foothill::mask_of<T>(mask), calIndex,
                                        repeatTime, srcRepStride);
}

template <class T>
FOOTHILL_INLINE void ReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const LocalTensor<T>& sharedTmpBuffer, int32_t count, bool calIndex = false) {
  foothill::reduce_all<ReduceType::MIN>("ReduceMin", dst, src, sharedTmpBuffer, foothill::count_mask(count), calIndex);
}

template <class T, class Mask>
FOOTHILL_INLINE void ReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const LocalTensor<T>& sharedTmpBuffer, Mask mask, int32_t repeatTime,
                               int32_t srcRepStride, bool calIndex = false) {
  foothill::reduce_all<ReduceType::MIN>("ReduceMin", dst, src, sharedTmpBuffer, foothill::mask_of<T>(mask), calIndex,
                                        repeatTime, srcRepStride);
}

template <class T>
FOOTHILL_INLINE T GetReduceRepeatSumSpr() {
  return foothill::reduced_value<T>(foothill::read_result("GetReduceRepeatSumSpr", foothill::ResultRegister::kSum));
}

FOOTHILL_INLINE int64_t GetReduceRepeatSumSpr() {
  return foothill::read_result("GetReduceRepeatSumSpr", foothill::ResultRegister::kSum);
}

// `Result` is T, or uint32_t for the bits.
template <class T = void, class Result>
FOOTHILL_INLINE void GetReduceRepeatMaxMinSpr(Result& maxMinValue, Result& maxMinIndex) {
  foothill::read_extreme<T>("GetReduceRepeatMaxMinSpr", maxMinValue, maxMinIndex);
}

// The older spellings. Some take the repeats before the mask.

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void PairReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, Mask mask,
                                   int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kPair, ReduceType::SUM, isSetMask>(
      "PairReduceSum", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void BlockReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, Mask mask,
                                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kBlock, ReduceType::SUM, isSetMask>(
      "BlockReduceSum", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void BlockReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, Mask mask,
                                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kBlock, ReduceType::MAX, isSetMask>(
      "BlockReduceMax", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void BlockReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, Mask mask,
                                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kBlock, ReduceType::MIN, isSetMask>(
      "BlockReduceMin", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, int32_t repeatTime,
                                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kRepeat, ReduceType::SUM, isSetMask>(
      "WholeReduceSum", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void WholeReduceMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, int32_t repeatTime,
                                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                                    ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  foothill::reduce<foothill::ReduceGroup::kRepeat, ReduceType::MAX, isSetMask>(
      "WholeReduceMax", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order);
}

template <class T, bool isSetMask = true, class Mask>
FOOTHILL_INLINE void WholeReduceMin(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, int32_t repeatTime,
                                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                                    ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  foothill::reduce<foothill::ReduceGroup::kRepeat, ReduceType::MIN, isSetMask>(
      "WholeReduceMin", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order);
}

template <class T, bool isSetMask = true>
FOOTHILL_INLINE void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime,
                                     int32_t mask, int32_t /* dstBlkStride */, int32_t srcBlkStride,
                                     int32_t dstRepStride, int32_t srcRepStride) {
  foothill::reduce<foothill::ReduceGroup::kRepeat, ReduceType::SUM, isSetMask>(
      "RepeatReduceSum", dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride);
}

template <class T>
FOOTHILL_INLINE T GetAccVal() {
  return foothill::reduced_value<T>(foothill::read_result("GetAccVal", foothill::ResultRegister::kSum));
}

FOOTHILL_INLINE int64_t GetAccVal() { return foothill::read_result("GetAccVal", foothill::ResultRegister::kSum); }

template <class T = void, class Result>
FOOTHILL_INLINE void GetReduceMaxMinCount(Result& maxMinValue, Result& maxMinIndex) {
  foothill::read_extreme<T>("GetReduceMaxMinCount", maxMinValue, maxMinIndex);
}

}  // namespace AscendC
