// One pass of a lane-wise instruction over its operands.
//
// The sweep owns masks, strides, the checks and the never-written state. The instruction's own work sees only lanes
// that adjoin: all of them at once if the operands allow that, and otherwise one repeat at a time.
#pragma once

#include "foothill/abi/lanes.h"
#include "vector/mask.h"

namespace foothill::engine {

class Step;

inline bool has_count(const abi::Extent& extent) { return extent.mask.form == abi::Mask::Form::kCount; }

struct Tensor {
  int argument;  // its place in the user's call
  abi::Operand operand;
  Layout layout;
};

class Work {
 public:
  // The lanes start where a repeat does. Inactive ones among them hold anything, and their results are dropped.
  virtual void compute(char* results, const char* const* sources, uint64_t lanes) = 0;

  // Which results of one repeat come from written values, given which lanes of each source are written.
  virtual LaneSet trace(const char* const*, const LaneSet* written) { return written[0] & written[1] & written[2]; }

  bool always_traced = false;  // it also takes values from a register, which may never have been written
};

class Sweep {
 public:
  Sweep(Core& core, Origin origin, const abi::Extent& extent, uint32_t lanes)
      : Sweep(core, origin, Repeats(core, origin, extent.mask, extent.repeats, lanes)) {}
  Sweep(Core& core, Origin origin, const Repeats& repeats) : core_(core), origin_(origin), repeats_(repeats) {}

  const Repeats& repeats() const { return repeats_; }

  // The layout of the destination (0) or of a source (1, 2).
  Layout layout(const abi::Extent& extent, int index, uint32_t lane_bits) const {
    return has_count(extent) ? Layout::packed(lane_bits, repeats_.lanes())
                             : Layout::strided(lane_bits, extent.strides[index]);
  }

  // Work sees the sources in the order in which they are added.
  void read(const Tensor& source) { sources_[source_count_++] = source; }
  void write(const Tensor& destination) { destination_ = destination, writes_ = true; }
  void run(Work& work);

  bool forwards = false;  // the hardware can hand one repeat's results to the second source of the next
  bool allows_block_stride_zero = false;

 private:
  static constexpr int kMaxSources = 3;

  void check_destination() const;
  void run_repeats(Work& work, Step& step, char* results, const char* const* sources) const;

  Core& core_;
  Origin origin_;
  Repeats repeats_;
  Tensor destination_, sources_[kMaxSources];
  int source_count_ = 0;
  bool writes_ = false;
};

}  // namespace foothill::engine
