// The vector instructions that work across lanes: reductions, gathers, transposes and sorts.
#pragma once

#include "foothill/pointers/lanes.h"
#include "foothill/results.h"

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

namespace foothill::pointers {

using Group = abi::Reduce::Group;
using abi::Reduction;

// Some of the engine's instructions change the mask register as Ascend C's do. Those of this folder leave it alone.
template <class Instruction>
FOOTHILL_INLINE void issue_keeping_mask(Name name, const Instruction& instruction) {
  abi::ReadRegisters before = registers(name);
  issue(name, instruction);
  issue(name, abi::SetMaskMode{before.counting()});
  set_mask(name, before.mask[1], before.mask[0]);
}

template <Group kGroup, Reduction kReduction, Order_t kOrder = ONLY_VALUE, class T>
FOOTHILL_INLINE void reduce(Name name, T* dst, const T* src, uint8_t repeat, uint16_t dst_repeat, uint16_t src_block,
                            uint16_t src_repeat, Order_t order = kOrder) {
  issue(name, abi::Reduce{kGroup, kReduction, type_of<T>, in_ub(name, dst, 0), in_ub(name, src, 1), kMaskRegister,
                          repeat, dst_repeat, src_block, src_repeat, static_cast<abi::Reduce::Order>(order)});
}

template <Group kGroup, Reduction kReduction, Order_t kOrder = ONLY_VALUE, class T>
FOOTHILL_INLINE void reduce(Name name, T* dst, const T* src, uint32_t count) {
  begin_count(name, count);
  reduce<kGroup, kReduction, kOrder>(name, dst, src, 1, 1, 1, 8);
  end_count(name);
}

template <class T>
FOOTHILL_INLINE void sum_repeats(Name name, T* dst, const T* src, uint8_t repeat, uint16_t dst_repeat,
                                 uint16_t src_block, uint16_t src_repeat, bool into_register) {
  if (into_register) refuse(name, "a sum into the register");
  reduce<Group::kRepeat, Reduction::kSum>(name, dst, src, repeat, dst_repeat, src_block, src_repeat);
}

template <ResultRegister kWhich>
FOOTHILL_INLINE int64_t result(Name name) {
  return read_result(name, kWhich);
}

template <class T>
FOOTHILL_INLINE void read_extreme(Name name, T& value, uint32_t& index) {
  uint64_t bits = read_result(name, ResultRegister::kExtreme);
  value = from_bits<T>(bits), index = bits >> 32;
}

FOOTHILL_INLINE void read_merged(Name name, uint16_t* sorted_num) {
  uint64_t bits = read_result(name, ResultRegister::kMerged);
  for (int list = 0; list < abi::Merge::kLists; ++list) sorted_num[list] = bits >> 16 * list;
}

template <class T>
FOOTHILL_INLINE void gather(Name name, T* dst, const Exactly<T>* src, const uint32_t* src_offset, uint16_t dst_repeat,
                            uint8_t repeat) {
  issue(name, abi::Gather{type_of<T>, in_ub(name, dst, 0), in_ub(name, src, 1), in_ub(name, src_offset, 2), 0,
                          kMaskRegister, repeat, dst_repeat});
}

template <class T>
FOOTHILL_INLINE void gather(Name name, T* dst, const Exactly<T>* src, const uint32_t* src_offset, uint32_t count) {
  begin_count(name, count);
  gather(name, dst, src, src_offset, 8, 1);
  end_count(name);
}

template <class T>
FOOTHILL_INLINE void gather_blocks(Name name, T* dst, const Exactly<T>* src, const uint32_t* src_offset,
                                   uint16_t dst_repeat, uint8_t dst_block, uint8_t repeat) {
  issue_keeping_mask(name, abi::GatherBlocks{type_of<T>,
                                             in_ub(name, dst, 0),
                                             in_ub(name, src, 1),
                                             in_ub(name, src_offset, 2),
                                             repeat,
                                             {dst_block, dst_repeat}});
}

// The intrinsics take their source last, and as a number. That of elements need not start a block.
template <class T>
FOOTHILL_INLINE void gather_at(Name name, T* dst, const uint32_t* offsets, uint64_t base, uint16_t dst_repeat,
                               uint8_t repeat) {
  uint32_t rest = base % 32;
  issue(name, abi::Gather{type_of<T>, in_ub(name, dst, 0), in_ub(name, reinterpret_cast<void*>(base - rest), 2),
                          in_ub(name, offsets, 1), rest, kMaskRegister, repeat, dst_repeat});
}

template <class T, class... Rest>
FOOTHILL_INLINE void gather_blocks_at(Name name, T* dst, const uint32_t* offsets, uint64_t base, Rest... rest) {
  gather_blocks(name, dst, reinterpret_cast<const T*>(base), offsets, rest...);
}

template <class T>
FOOTHILL_INLINE void compress(Name name, T* dst, const T* src0, const Exactly<T>* src1, uint16_t repeat,
                              uint8_t src0_block, uint8_t pattern_mode, uint16_t src0_repeat, uint8_t src1_repeat) {
  abi::ReadRegisters now = registers(name);
  abi::Operand pattern = pattern_mode == 0 ? in_ub(name, src1, 2) : abi::Operand{};
  issue_keeping_mask(name, abi::Compress{type_of<T>,
                                         in_ub(name, dst, 0),
                                         in_ub(name, src0, 1),
                                         pattern_mode != 0,
                                         pattern_mode,
                                         type_of<T>,
                                         pattern,
                                         now.counting(),
                                         static_cast<uint32_t>(now.mask[0]),
                                         repeat,
                                         {src0_block, src0_repeat},
                                         src1_repeat,
                                         0});
}

template <class T>
FOOTHILL_INLINE void compress(Name name, T* dst, const T* src0, const T* src1, uint32_t count) {
  begin_count(name, count);
  compress(name, dst, src0, src1, 1, 1, 0, 8, 8);
  end_count(name);
}

template <class T>
FOOTHILL_INLINE void broadcast_blocks(Name name, T* dst, const T* src, uint16_t dst_block, uint16_t dst_repeat,
                                      uint8_t repeat) {
  issue_keeping_mask(name, abi::BroadcastBlocks{
                               type_of<T>, in_ub(name, dst, 0), in_ub(name, src, 1), repeat, {dst_block, dst_repeat}});
}

template <class T>
FOOTHILL_INLINE void transpose(Name name, T* dst, const T* src) {
  issue(name,
        abi::Transpose{
            abi::Transpose::Form::kSquare, type_of<T>, in_ub(name, dst, 0), in_ub(name, src, 1), {}, 1, 1, 16, 16});
}

// VA0 to VA7. A list of 16 blocks takes two that follow each other.
constexpr int kAddressRegisters = 8, kAddressesInEach = 8;
inline __BLOCK_LOCAL__ uint64_t block_addresses[kAddressRegisters * kAddressesInEach];

template <class Address>
FOOTHILL_INLINE void set_block_addresses(Name name, ub_addr8_t addr, const Address* src_array) {
  issue(name, abi::RequireRange{"addr", addr, VA0, VA7});
  for (int at = 0; at < kAddressesInEach; ++at) block_addresses[addr * kAddressesInEach + at] = (uint64_t)src_array[at];
}

FOOTHILL_INLINE abi::TransposeBlocks::Side block_list(Name name, int argument, ub_addr8_t first, uint16_t stride,
                                                      bool high_half) {
  issue(name, abi::RequireRange{argument == 0 ? "dst" : "src", first, VA0, VA6});
  abi::TransposeBlocks::Side side{{}, stride, high_half};
  const uint64_t* address = block_addresses + first * kAddressesInEach;
  for (abi::Operand& block : side.blocks) block = in_ub(name, reinterpret_cast<void*>(*address++), argument);
  return side;
}

template <class T>
FOOTHILL_INLINE void transpose_blocks(Name name, ub_addr8_t dst, ub_addr8_t src, uint8_t repeat, uint16_t dst_stride,
                                      uint16_t src_stride, bool dst_high_half = false, bool src_high_half = false) {
  issue(name, abi::TransposeBlocks{type_of<T>, repeat, block_list(name, 0, dst, dst_stride, dst_high_half),
                                   block_list(name, 1, src, src_stride, src_high_half)});
}

template <class T>
FOOTHILL_INLINE void sort(Name name, T* dst, const T* src0, const uint32_t* src1, int32_t repeat) {
  issue(name,
        abi::Sort{type_of<T>, in_ub(name, dst, 0), in_ub(name, src0, 1), in_ub(name, src1, 2), repeat, false, {}});
}

template <class T>
FOOTHILL_INLINE void merge(Name name, T* dst, T* const* src, uint8_t repeat, uint16_t length_0, uint16_t length_1,
                           uint16_t length_2, uint16_t length_3, bool if_exhausted_suspension, uint8_t valid_bit) {
  abi::Merge merging{type_of<T>, in_ub(name, dst, 0),     {},    {length_0, length_1, length_2, length_3},
                     valid_bit,  if_exhausted_suspension, repeat};
  for (int list = 0; list < abi::Merge::kLists; ++list) {
    merging.lists[list] = valid_bit >> list & 1 ? in_ub(name, src[list], 1) : abi::Operand{0, 0, Memory::UB};
  }
  issue(name, merging);
}

}  // namespace foothill::pointers
