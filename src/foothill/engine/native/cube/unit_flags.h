// unitFlag: each 512 bytes of L0C have a bit that Mmad raises and Fixpipe lowers, and each waits for the other.
#pragma once

#include "cube/fractals.h"

namespace foothill::engine::cube {

class UnitFlags {
 public:
  static void check(Core& core, Origin origin, uint32_t flag) {
    if (flag != kOff && flag != kKeep && flag != kFlip) core.fail("odd_unit_flag", origin, {{"value", flag}});
  }

  // Whether a Fixpipe has handed some of these bytes back, so that an Mmad with a flag follows it.
  bool handed_back(Range range) {
    bool found = false;
    for_each(range, [&](Block& block, uint64_t) { found |= block.handed_back; });
    return found;
  }

  // These wait for their turn. Instructions run in program order here, so only an earlier one can give it.
  void fill(Core& core, Origin origin, uint32_t flag, Range range) {
    if (flag == kOff) return;
    core.check_at_block_end = report_leftovers;
    for_each(range, [&](Block& block, uint64_t offset) {
      if (block.full) core.fail("unit_stays_full", origin, {{"offset", offset}}, block.filler);
      block.full = flag == kFlip, block.filler = origin;
    });
  }

  void empty(Core& core, Origin origin, uint32_t flag, const Spans& spans, uint64_t address) {
    for (Range span : spans.ranges()) {
      for_each(span.shifted(address), [&](Block& block, uint64_t offset) {
        if (flag != kOff && !block.full) core.fail("unit_stays_empty", origin, {{"offset", offset}}, block.filler);
      });
    }
    for (Range span : spans.ranges()) {
      for_each(span.shifted(address), [&](Block& block, uint64_t) {
        block.handed_back = flag == kFlip;
        if (flag == kFlip) block.full = false;
      });
    }
  }

  void clear() {
    for (Block& block : blocks_) block.full = false;
  }

 private:
  static constexpr uint32_t kOff = 0, kKeep = 2, kFlip = 3;
  static constexpr uint64_t kBytes = 512, kCount = 512;

  struct Block {
    bool full = false, handed_back = false;
    Origin filler;
  };

  // On a card, the next kernel's first Mmad with a flag would wait for these.
  static void report_leftovers(Core& core) {
    const Block* blocks = core.unit<UnitFlags>().blocks_;
    const Block* left = std::find_if(blocks, blocks + kCount, [](const Block& block) { return block.full; });
    if (left != blocks + kCount) core.report("unit_left_full", left->filler, {{"offset", (left - blocks) * kBytes}});
  }

  template <class Visit>
  void for_each(Range range, Visit visit) {
    for (uint64_t index = range.start / kBytes; index < std::min(kCount, count_of(range.end, kBytes)); ++index) {
      visit(blocks_[index], index * kBytes);
    }
  }

  Block blocks_[kCount];
};

}  // namespace foothill::engine::cube
