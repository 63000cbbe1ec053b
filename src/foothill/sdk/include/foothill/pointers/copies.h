// The copies of bursts between two memories.
#pragma once

#include "foothill/abi/copy.h"
#include "foothill/pointers/operands.h"

namespace foothill::pointers {

template <Memory kTo, Memory kFrom, class To, class From = To>
FOOTHILL_INLINE abi::CopyEnds ends(Name name, const void* dst, const void* src) {
  return {in(kTo, name, dst, 0), in(kFrom, name, src, 1), type_of<To>, type_of<From>, sizeof(From)};
}

// Later chips count these parameters from the start of a burst, and order them otherwise.
FOOTHILL_INLINE abi::Blocks bursts([[maybe_unused]] Name name, uint16_t n_burst, uint32_t len_burst, uint32_t src_gap,
                                   uint32_t dst_gap) {
#if defined(__NPU_ARCH__) && __NPU_ARCH__ != 2201
  refuse(name, "several bursts on this chip");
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

template <Memory kTo, Memory kFrom, class T, class... Rest>
FOOTHILL_INLINE void copy_bytes_with_sid(Name name, void* dst, const void* src, uint8_t, Rest... rest) {
  copy_bytes<kTo, kFrom>(name, static_cast<T*>(dst), static_cast<const T*>(src), rest...);
}

template <class T>
FOOTHILL_INLINE void set_pad_value(Name name, T pad_value) {
  issue(name, abi::SetPadValue{bits_of(pad_value), Memory::UB});
}

}  // namespace foothill::pointers
