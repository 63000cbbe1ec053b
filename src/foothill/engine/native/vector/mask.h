// The vector unit's registers, and which lanes of which repeats an instruction works on.
#pragma once

#include <algorithm>

#include "core/chip.h"
#include "foothill/abi/mask.h"

namespace foothill::engine {

constexpr uint32_t kBlocksPerRepeat = 8, kRepeatBytes = kBlocksPerRepeat * kBlockBytes, kMaxLanes = 128;

using LaneSet = unsigned __int128;  // one bit for each lane of a repeat

constexpr LaneSet leading_lanes(uint64_t count) { return count >= kMaxLanes ? ~LaneSet{0} : (LaneSet{1} << count) - 1; }

// A repeat of bytes has twice as many. But those only come with a count, and so may be taken in two halves.
constexpr uint32_t lanes_in_repeat(uint32_t lane_bits) { return std::min(kRepeatBytes * 8 / lane_bits, kMaxLanes); }

// The lowest lane of a set, or kMaxLanes.
constexpr uint32_t first_lane(LaneSet lanes) {
  uint64_t low = lanes, high = lanes >> 64;
  return low ? __builtin_ctzll(low) : high ? 64 + __builtin_ctzll(high) : kMaxLanes;
}

// Calls `visit(first, count)` for each run of lanes. Runs end at multiples of `block_lanes`, a power of two.
template <class Visit>
void for_each_run(LaneSet lanes, uint32_t block_lanes, Visit visit) {
  while (lanes != 0) {
    uint32_t first = first_lane(lanes);
    uint32_t end = std::min(first + first_lane(~(lanes >> first)), (first | (block_lanes - 1)) + 1);
    visit(first, end - first);
    lanes &= ~leading_lanes(end);
  }
}

struct MaskRegister {
  bool counting = false;  // the low word is a count of lanes for the whole instruction
  LaneSet bits = ~LaneSet{0};

  // Leaves here what an instruction with this mask leaves.
  void set(Core& core, Origin origin, const abi::Mask& mask);
};

struct ControlRegister {
  uint64_t bits = uint64_t{1} << abi::ControlBit::kKeepsInfinities |
                  uint64_t{traits_of(*Core::current()).can_release_casts} << abi::ControlBit::kGovernsCasts;

  // For half and bfloat16_t results: an infinity becomes the largest number, and NaN becomes 0.
  bool saturates_reals() const { return !(bits >> abi::ControlBit::kKeepsInfinities & 1); }
  bool saturates_integers() const { return bits >> abi::ControlBit::kSaturatesIntegers & 1; }
  bool governs_casts() const { return bits >> abi::ControlBit::kGovernsCasts & 1; }
  bool saturates_casts() const { return !(bits >> abi::ControlBit::kWrapsCasts & 1); }
};

// Where an operand keeps each lane of each repeat.
struct Layout {
  uint32_t lane_bits, block_lanes;
  uint64_t block_stride_bytes, repeat_stride_bytes;
  uint32_t first_byte = 0;

  static Layout strided(uint32_t lane_bits, abi::Strides strides) {
    return {lane_bits, kBlockBits / lane_bits, strides.block * kBlockBytes, strides.repeat * kBlockBytes};
  }
  static Layout packed(uint32_t lane_bits, uint32_t repeat_lanes) {
    return {lane_bits, kBlockBits / lane_bits, kBlockBytes, repeat_lanes * lane_bits / 8};
  }

  // In bytes.
  uint64_t offset(uint64_t repeat, uint32_t lane) const {
    return first_byte + repeat * repeat_stride_bytes + (lane >> __builtin_ctz(block_lanes)) * block_stride_bytes +
           (lane & (block_lanes - 1)) * lane_bits / 8;
  }
  bool blocks_adjoin() const { return block_stride_bytes * 8 == block_lanes * lane_bits; }
  bool is_packed(uint32_t repeat_lanes) const {
    return blocks_adjoin() && repeat_stride_bytes * 8 == repeat_lanes * lane_bits;
  }

  static constexpr uint32_t kBlockBits = kBlockBytes * 8;
};

// The active lanes of each repeat of one instruction.
class Repeats {
 public:
  // Far more than UB holds. Without a limit, a stride of 0 would let an instruction run for ever.
  static constexpr uint64_t kMaxCount = 1 << 20;

  // Applies `mask` to the mask register, as the instruction does. A repeat has `lanes` lanes.
  // With a count, and in counter mode, `repeat_time` plays no part.
  Repeats(Core& core, Origin origin, const abi::Mask& mask, uint64_t repeat_time, uint32_t lanes);
  // The first `total` lanes, whatever the register holds. `field` is what to blame if there are none, or null.
  Repeats(uint64_t total, uint32_t lanes, const char* field = "count");

  uint64_t count() const { return count_; }  // 0 if no lane is active
  uint32_t lanes() const { return lanes_; }
  bool counted() const { return counted_; }
  LaneSet active(uint64_t repeat) const { return repeat + 1 == count_ ? last_ : each_; }
  // How many lanes are active, if they are the first ones of all repeats put end to end. Otherwise 0.
  uint64_t leading() const;

  // Reports an instruction that does nothing.
  bool idle(Core& core, Origin origin) const;

  // Calls `visit(repeat, first, count)` for each run of active lanes within a block.
  template <class Visit>
  void for_each_run(uint32_t block_lanes, Visit visit) const {
    for (uint64_t repeat = 0; repeat < count_; ++repeat) {
      engine::for_each_run(active(repeat), block_lanes, [&](uint32_t first, uint32_t n) { visit(repeat, first, n); });
    }
  }

  // Fills `spans` with the bytes that the active lanes of an operand lie in.
  const Spans& cover(const Layout& layout, Spans& spans) const;

 private:
  uint32_t lanes_;
  uint64_t count_;
  LaneSet each_, last_;
  bool counted_ = true;
  const char* zero_field_;
};

// The bytes of one repeat that hold some lanes of an operand.
class Pieces {
 public:
  struct Piece {
    uint32_t offset;                // from the repeat's start
    uint16_t packed_offset, bytes;  // where it would be if all lanes adjoined
  };

  void assign(const Layout& layout, LaneSet lanes);
  const Piece* begin() const { return pieces_; }
  const Piece* end() const { return pieces_ + count_; }

 private:
  Piece pieces_[kMaxLanes];
  uint32_t count_ = 0;
};

// Fails unless the operand is in UB.
void require_ub(Core& core, Origin origin, const abi::Operand& operand);

}  // namespace foothill::engine
