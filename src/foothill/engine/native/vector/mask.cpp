#include "vector/mask.h"

namespace foothill::engine {
namespace {

using Form = abi::Mask::Form;

void set_mask(Core& core, Origin origin, const abi::SetMask& instruction) {
  core.unit<MaskRegister>().set(core, origin, instruction.mask);
}

void set_mask_mode(Core& core, Origin, const abi::SetMaskMode& instruction) {
  core.unit<MaskRegister>().counting = instruction.counting;
}

void control_bit(Core& core, Origin, abi::ControlBit& instruction) {
  uint64_t &bits = core.unit<ControlRegister>().bits, bit = uint64_t{1} << instruction.bit % 64;
  if (instruction.writes) bits = instruction.value ? bits | bit : bits & ~bit;
  instruction.value = bits & bit;
}

const Handler<abi::SetMask> set_mask_handler{set_mask, Chips::kAll};
const Handler<abi::SetMaskMode> set_mask_mode_handler{set_mask_mode, Chips::kAll};
const Handler<abi::ControlBit> control_bit_handler{control_bit, Chips::kSplit};

}  // namespace

void MaskRegister::set(Core& core, Origin origin, const abi::Mask& mask) {
  if (mask.form == Form::kCount) *this = {};
  if (mask.form == Form::kLaneBits) bits = LaneSet{mask.words[1]} << 64 | mask.words[0];
  if (mask.form == Form::kLeadingLanes) {
    int32_t lanes = static_cast<int32_t>(mask.words[0]);  // as the vendor's library narrows it
    core.require_range(origin, "mask", lanes, 0, std::max<int64_t>(lanes, kMaxLanes));
    bits = leading_lanes(lanes);
  }
}

Repeats::Repeats(uint64_t total, uint32_t lanes, const char* field)
    : lanes_(lanes),
      count_((total + lanes - 1) / lanes),
      each_(leading_lanes(lanes)),
      last_(leading_lanes((total + lanes - 1) % lanes + 1)),
      zero_field_(field) {}

Repeats::Repeats(Core& core, Origin origin, const abi::Mask& mask, uint64_t repeat_time, uint32_t lanes)
    : lanes_(lanes) {
  MaskRegister& state = core.unit<MaskRegister>();
  state.set(core, origin, mask);
  if (mask.form == Form::kCount) {
    core.require_range(origin, "count", mask.words[0], 0, kMaxCount);
    *this = Repeats(mask.words[0], lanes);
  } else if (state.counting) {
    uint64_t total = state.bits;
    if (total > kMaxCount) core.fail("bits_as_count", origin, {{"word", total}});
    *this = Repeats(total, lanes, "the mask register's count");
  } else {
    each_ = last_ = state.bits & leading_lanes(lanes);
    count_ = each_ == 0 ? 0 : repeat_time;
    counted_ = false;
    zero_field_ = repeat_time == 0 ? "repeatTime" : "mask";
  }
}

uint64_t Repeats::leading() const {
  uint32_t tail = first_lane(~last_);
  bool gapless = count_ != 0 && last_ == leading_lanes(tail) && (count_ == 1 || each_ == leading_lanes(lanes_));
  return gapless ? (count_ - 1) * lanes_ + tail : 0;
}

bool Repeats::idle(Core& core, Origin origin) const {
  if (count_ == 0 && zero_field_ != nullptr) core.report("nothing_to_do", origin, {{"field", zero_field_}});
  return count_ == 0;
}

const Spans& Repeats::cover(const Layout& layout, Spans& spans) const {
  spans.clear();
  if (uint64_t total = leading(); total != 0 && layout.is_packed(lanes_)) {
    spans.add(layout.first_byte, (total * layout.lane_bits + 7) / 8);
    return spans;
  }
  Pieces pieces;
  for (uint64_t repeat = 0; repeat < count_; ++repeat) {
    if (repeat == 0 || active(repeat) != each_) pieces.assign(layout, active(repeat));
    for (Pieces::Piece piece : pieces) {
      Range range = Range{0, piece.bytes}.shifted(repeat * layout.repeat_stride_bytes + piece.offset);
      // A block that is broadcast is declared only once.
      if (spans.ranges().empty() || !spans.ranges().back().contains(range)) spans.add(range.start, piece.bytes);
    }
    if (layout.repeat_stride_bytes == 0) break;  // the other repeats have the same lanes, or fewer
  }
  return spans;
}

void Pieces::assign(const Layout& layout, LaneSet lanes) {
  count_ = 0;
  for_each_run(lanes, layout.blocks_adjoin() ? kMaxLanes : layout.block_lanes, [&](uint32_t first, uint32_t count) {
    uint16_t start = first * layout.lane_bits / 8, bytes = ((first + count) * layout.lane_bits + 7) / 8 - start;
    pieces_[count_++] = {static_cast<uint32_t>(layout.offset(0, first)), start, bytes};
  });
}

void require_ub(Core& core, Origin origin, const abi::Operand& operand) {
  if (operand.memory != Memory::UB && operand.memory != Memory::MAX) {
    core.fail("vector_route", origin, {{"memory", operand.memory}});
  }
}

}  // namespace foothill::engine
