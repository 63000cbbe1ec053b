// Sorting. It works on records of 8 bytes, with a score in the first four and an index in the rest.
#pragma once

#include "basic_api/kernel_tensor.h"
#include "foothill/mask.h"
#include "foothill/results.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = foothill::abi::Merge::kLists;

struct MrgSort4Info {
  constexpr MrgSort4Info() {}
  constexpr MrgSort4Info(const uint16_t lengths[MRG_SORT_ELEMENT_LEN], bool stops_early, uint16_t valid_bits,
                         uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stops_early),
        validBit(valid_bits),
        repeatTimes(repeats) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList() {}
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                 const LocalTensor<T>& fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}

  LocalTensor<T> src1, src2, src3, src4;
};

template <class T>
FOOTHILL_INLINE void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
                            int32_t repeatTime) {
  foothill::issue(
      "Sort32", foothill::abi::Sort{
                    foothill::type_of<PrimT<T>>, dst.operand(), src0.operand(), src1.operand(), repeatTime, false, {}});
}

template <class T, bool isFullSort>
FOOTHILL_INLINE void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
                          const LocalTensor<T>& tmp, int32_t repeatTime) {
  foothill::issue("Sort", foothill::abi::Sort{foothill::type_of<PrimT<T>>, dst.operand(), concat.operand(),
                                              index.operand(), repeatTime, isFullSort, tmp.operand()});
}

}  // namespace AscendC

namespace foothill {

template <class T>
FOOTHILL_INLINE void merge(const AscendC::LocalTensor<T>& dst, const AscendC::MrgSortSrcList<T>& src,
                           const uint16_t* lengths, uint16_t valid_bits, bool stops_early, int32_t repeats) {
  issue("MrgSort", abi::Merge{type_of<AscendC::PrimT<T>>,
                              dst.operand(),
                              {src.src1.operand(), src.src2.operand(), src.src3.operand(), src.src4.operand()},
                              {lengths[0], lengths[1], lengths[2], lengths[3]},
                              valid_bits,
                              stops_early,
                              repeats});
}

}  // namespace foothill

namespace AscendC {

template <class T>
FOOTHILL_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) {
  foothill::merge(dst, src, params.elementLengths, params.validBit, params.ifExhaustedSuspension, params.repeatTimes);
}

template <class T, bool isExhaustedSuspension = false>
FOOTHILL_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList,
                             const uint16_t elementCountList[4], uint32_t sortedNum[4], uint16_t validBit,
                             int32_t repeatTime) {
  foothill::merge(dst, sortList, elementCountList, validBit, isExhaustedSuspension, repeatTime);
  if constexpr (isExhaustedSuspension) {
    uint64_t counts = foothill::read_result("MrgSort", foothill::ResultRegister::kMerged);
    for (int list = 0; list < MRG_SORT_ELEMENT_LEN; ++list) sortedNum[list] = counts >> 16 * list & 0xffff;
  }
}

FOOTHILL_INLINE void GetMrgSortResult(uint16_t& mrgSortList1, uint16_t& mrgSortList2, uint16_t& mrgSortList3,
                                      uint16_t& mrgSortList4) {
  uint64_t counts = foothill::read_result("GetMrgSortResult", foothill::ResultRegister::kMerged);
  mrgSortList1 = counts, mrgSortList2 = counts >> 16, mrgSortList3 = counts >> 32, mrgSortList4 = counts >> 48;
}

// This chip sorts plain scores, so there is nothing to prepare.
template <class T>
FOOTHILL_INLINE void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /* tmp */,
                            int32_t /* repeatTime */) {
  concat = src;
}

template <class T>
FOOTHILL_INLINE void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex,
                             const LocalTensor<T>& sorted, int32_t repeatTime) {
  foothill::issue("Extract", foothill::abi::Extract{foothill::type_of<PrimT<T>>, dstValue.operand(), dstIndex.operand(),
                                                    sorted.operand(), repeatTime});
}

// These two turn records into elements of T.
template <class T>
constexpr uint32_t GetSortLen(uint32_t elemCount) {
  return elemCount * (8 / sizeof(PrimT<T>));
}

template <class T>
constexpr uint32_t GetSortOffset(uint32_t elemOffset) {
  return GetSortLen<T>(elemOffset);
}

}  // namespace AscendC
