// Consecutive numbers. As on a card, the scalar unit writes the first ones, and the vector unit adds to those.
// That decides which pipes a kernel must order, and how halves above 2048 round.
#pragma once

#include "foothill/vector_instructions.h"

namespace foothill {

template <class T>
class Indices {
 public:
  using Element = Scalar<T>;
  static constexpr uint32_t kBlockLanes = 32 / sizeof(Element), kLanes = 8 * kBlockLanes;

  FOOTHILL_INLINE Indices(Local<T> dst, Element first, uint16_t block_stride, uint8_t repeat_stride)
      : dst_(dst), first_(first), block_stride_(block_stride), repeat_stride_(repeat_stride) {}

  // Returns whether there is work to do. A sum of no lanes checks the type, and reports a call that does nothing.
  FOOTHILL_INLINE bool check(const abi::Mask& mask, uint8_t repeats) const {
    constexpr abi::Type kType = element_of<T>;
    constexpr bool kTaken = kType == abi::Type::kHalf || kType == abi::Type::kFloat || kType == abi::Type::kInt16 ||
                            kType == abi::Type::kInt32;
    if (kTaken && repeats != 0 && (mask.words[0] | mask.words[1]) != 0) return true;
    add(0, 0, 0, mask, repeats);
    return false;
  }

  FOOTHILL_INLINE void start_with_bits(const abi::Mask& mask) const {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      if (mask.words[lane / 64] >> lane % 64 & 1) set(lane);
    }
    hand_over();
  }

  FOOTHILL_INLINE void start_with_leading(uint64_t lanes) const {
    for (uint32_t lane = 0; lane < kBlockLanes && lane < lanes; ++lane) set(lane);
    hand_over();
    for (uint32_t block = 1; block < 8 && block * kBlockLanes < lanes; ++block) {
      uint64_t rest = lanes - block * kBlockLanes;
      add(block, block_stride_, kBlockLanes, mask_of<T>(rest < kBlockLanes ? rest : kBlockLanes));
    }
  }

  FOOTHILL_INLINE void continue_in(uint32_t repeat, const abi::Mask& mask) const {
    add(repeat, repeat_stride_, kLanes, mask);
  }

 private:
  FOOTHILL_INLINE void set(uint32_t lane) const {
    Element value = static_cast<Element>(
        first_ + static_cast<std::conditional_t<std::is_integral_v<Element>, uint32_t, float>>(lane));
    abi::Operand place = dst_[lane / kBlockLanes * block_stride_ * kBlockLanes + lane % kBlockLanes].operand();
    engine.scalar("CreateVecIndex", &place, &value, sizeof value, true);
  }

  FOOTHILL_INLINE static void hand_over() {
    int32_t id = engine.event_id(abi::EventAction::kPeek, abi::Pipe::S, abi::Pipe::V, 0);
    engine.set_flag(abi::Pipe::S, abi::Pipe::V, id), engine.wait_flag(abi::Pipe::S, abi::Pipe::V, id);
  }

  // Makes piece `number` from the one before it, which starts `stride` blocks earlier.
  FOOTHILL_INLINE void add(uint32_t number, uint32_t stride, uint32_t step, const abi::Mask& mask,
                           uint8_t repeats = 1) const {
    abi::Operand to = dst_[number * stride * kBlockLanes].operand(),
                 from = dst_[(number - 1) * stride * kBlockLanes].operand();
    abi::Extent extent{mask, repeats, {{block_stride_, 8}, {block_stride_, 8}}};
    issue("CreateVecIndex",
          abi::Lanewise{kAddsOperation, element_of<T>, element_of<T>, 0, {to, from}, bits_of(Element(step)), extent});
    engine.barrier(abi::Pipe::V);
  }

  Local<T> dst_;
  Element first_;
  uint16_t block_stride_;
  uint8_t repeat_stride_;
};

}  // namespace foothill

namespace AscendC {

template <class T>
FOOTHILL_INLINE void CreateVecIndex(foothill::Local<T> dst, foothill::Scalar<T> firstValue, uint32_t count) {
  constexpr uint32_t kLanes = foothill::Indices<T>::kLanes;
  foothill::Indices<T> indices(dst, firstValue, 1, 8);
  if (!indices.check(foothill::count_mask(count), 1)) return;
  indices.start_with_leading(count);
  for (uint64_t done = kLanes; done < count; done += kLanes) {
    indices.continue_in(done / kLanes, foothill::mask_of<T>(count - done < kLanes ? count - done : kLanes));
  }
}

template <class T, class Mask>
FOOTHILL_INLINE void CreateVecIndex(foothill::Local<T> dst, foothill::Scalar<T> firstValue, Mask mask,
                                    uint8_t repeatTime, uint16_t dstBlkStride, uint8_t dstRepStride) {
  foothill::Indices<T> indices(dst, firstValue, dstBlkStride, dstRepStride);
  foothill::abi::Mask lanes = foothill::mask_of<T>(mask);
  if (!indices.check(lanes, repeatTime)) return;
  std::is_pointer_v<Mask> ? indices.start_with_bits(lanes) : indices.start_with_leading(lanes.words[0]);
  for (uint32_t repeat = 1; repeat < repeatTime; ++repeat) indices.continue_in(repeat, lanes);
}

}  // namespace AscendC
