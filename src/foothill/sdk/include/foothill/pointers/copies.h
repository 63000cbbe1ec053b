// The copies of bursts between two memories.
#pragma once

#include "foothill/abi/copy.h"
#include "foothill/pointers/operands.h"

namespace foothill::pointers {

template <Memory kTo, Memory kFrom, class To, class From = To>
FOOTHILL_INLINE abi::CopyEnds ends(Name name, const void* dst, const void* src) {
  return {in(kTo, name, dst, 0), in(kFrom, name, src, 1), type_of<To>, type_of<From>, sizeof(From)};
}

// Later chips count these from the start of a burst, and order them otherwise.
FOOTHILL_INLINE abi::Blocks bursts([[maybe_unused]] Name name, uint16_t n_burst, uint32_t len_burst, uint32_t src_gap,
                                   uint32_t dst_gap) {
#if defined(__NPU_ARCH__) && __NPU_ARCH__ != 2201
  refuse(name, "these parameters on this chip");
#endif
  return {n_burst, len_burst, src_gap, dst_gap};
}

template <Memory kTo, Memory kFrom>
FOOTHILL_INLINE void copy(Name name, void* dst, const void* src, uint32_t size) {
  issue(name, abi::CopyCount{ends<kTo, kFrom, uint8_t>(name, dst, src), size});
}

template <Memory kTo, Memory kFrom, class To = uint8_t, class From = To>
FOOTHILL_INLINE void copy(Name name, void* dst, const void* src, uint16_t n_burst, uint16_t len_burst, uint16_t src_gap,
                          uint16_t dst_gap) {
  issue(name, abi::CopyBlocks{ends<kTo, kFrom, To, From>(name, dst, src),
                              bursts(name, n_burst, len_burst, src_gap, dst_gap), false});
}

// An intrinsic has a `sid` after its pointers, which changes nothing.
template <Memory kTo, Memory kFrom>
FOOTHILL_INLINE void copy_with_sid(Name name, void* dst, const void* src, uint8_t, uint16_t n_burst, uint16_t len_burst,
                                   uint16_t src_gap, uint16_t dst_gap) {
  copy<kTo, kFrom>(name, dst, src, n_burst, len_burst, src_gap, dst_gap);
}

template <Memory kTo, Memory kFrom, class T>
FOOTHILL_INLINE void copy_bytes(Name name, T* dst, const T* src, uint32_t size) {
  issue(name, abi::CopyPadded{ends<kTo, kFrom, T>(name, dst, src), {1, size, 0, 0}, {}});
}

// A gap in GM counts bytes, as that of DataCopyPad does. A guess: nothing is padded on the way out to GM.
template <Memory kTo, Memory kFrom, class T>
FOOTHILL_INLINE void copy_bytes(Name name, T* dst, const T* src, uint16_t n_burst, uint32_t len_burst,
                                uint8_t left_padding_num, uint8_t right_padding_num, uint32_t src_gap,
                                uint32_t dst_gap) {
  abi::Padding padding{false, false, left_padding_num, right_padding_num, 0};
  issue(name, abi::CopyPadded{ends<kTo, kFrom, T>(name, dst, src), bursts(name, n_burst, len_burst, src_gap, dst_gap),
                              kTo == Memory::GM ? abi::Padding{} : padding});
}

#if !defined(__NPU_ARCH__) || __NPU_ARCH__ == 3510
// On dav-3510, strides count bytes from one burst's start to the next. Returns the gap in UB, in blocks.
FOOTHILL_INLINE int64_t gap_in_ub(Name name, uint16_t n_burst, uint64_t burst_bytes, uint64_t stride) {
  if (n_burst <= 1) return 0;
  if (stride % 32 != 0 || stride < burst_bytes) refuse(name, "bursts that share a block of UB");
  return (stride - burst_bytes) / 32;
}

template <Memory kTo, Memory kFrom, class T, class CacheMode>
FOOTHILL_INLINE void copy_bytes(Name name, T* dst, const T* src, uint16_t n_burst, uint32_t len_burst,
                                uint8_t left_padding_num, uint8_t right_padding_num, bool enable_constant_pad,
                                CacheMode, int64_t src_stride, uint32_t dst_stride) {
  static_assert(kTo == Memory::UB);
  uint64_t padding = (left_padding_num + right_padding_num) * sizeof(T);
  if (padding != 0 && !enable_constant_pad) refuse(name, "padding that is no constant");
  // With a constant and no padding, only the last burst can have a tail to fill.
  bool compact = padding == 0 && enable_constant_pad && len_burst % 32 != 0;
  if (compact && n_burst > 1 && dst_stride != len_burst) refuse(name, "a constant after each burst, and no padding");
  int64_t gap = compact ? 0 : gap_in_ub(name, n_burst, len_burst + padding, dst_stride);
  issue(name, abi::CopyPadded{ends<kTo, kFrom, T>(name, dst, src),
                              {n_burst, len_burst, src_stride - len_burst, gap},
                              {false, false, left_padding_num, right_padding_num, 0},
                              compact});
}

template <Memory kTo, Memory kFrom, class T, class CacheMode>
FOOTHILL_INLINE void copy_bytes(Name name, T* dst, const T* src, uint16_t n_burst, uint32_t len_burst, CacheMode,
                                int64_t dst_stride, uint32_t src_stride) {
  static_assert(kTo == Memory::GM);
  abi::Blocks blocks{n_burst, len_burst, gap_in_ub(name, n_burst, len_burst, src_stride),
                     n_burst > 1 ? dst_stride - len_burst : 0};
  issue(name, abi::CopyPadded{ends<kTo, kFrom, T>(name, dst, src), blocks, {}});
}
#endif

template <Memory kTo, Memory kFrom, class T, class... Rest>
FOOTHILL_INLINE void copy_bytes_with_sid(Name name, void* dst, const void* src, uint8_t, Rest... rest) {
  copy_bytes<kTo, kFrom>(name, static_cast<T*>(dst), static_cast<const T*>(src), rest...);
}

template <class T>
FOOTHILL_INLINE void set_pad_value(Name name, T pad_value) {
  issue(name, abi::SetPadValue{bits_of(pad_value), Memory::UB});
}

}  // namespace foothill::pointers
