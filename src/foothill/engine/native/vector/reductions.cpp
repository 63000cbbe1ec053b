// Sums, maxima and minima. A sum is a binary tree of additions, each rounded to the operands' type.
#include "vector/shuffle.h"

namespace foothill::engine::shuffles {
namespace {

using abi::Reduction;
using Group = abi::Reduce::Group;
using Order = abi::Reduce::Order;
using Register = abi::ReadResult::Register;

// The greatest or least of some lanes. Of equal ones, the first counts.
struct Extreme {
  int32_t rank = INT32_MIN;
  float value = 0;
  uint32_t index = 0;

  void offer(const Extreme& later, uint32_t first_index) {
    if (later.rank > rank) *this = {later.rank, later.value, first_index + later.index};
  }
};

// The lanes of one repeat of the source.
template <class T>
class Row {
 public:
  static constexpr uint32_t kLanes = kRepeatBytes / sizeof(T);

  Row(Shuffle& step, const char* source, const Layout& layout, uint64_t repeat, LaneSet active, Feedback* feedback)
      : active_(active) {
    if (active != leading_lanes(kLanes)) std::fill_n(values_, kLanes, 0.f);
    for_each_run(active, layout.blocks_adjoin() ? kLanes : layout.block_lanes, [&](uint32_t first, uint32_t count) {
      const T* lanes = reinterpret_cast<const T*>(source + layout.offset(repeat, first));
      if (feedback != nullptr) feedback->reads(reinterpret_cast<const char*>(lanes), count * sizeof(T));
      if constexpr (std::is_same_v<T, half>) {
        widen(values_ + first, lanes, count);
      } else {
        count == kLanes ? std::copy_n(lanes, kLanes, values_) : std::copy_n(lanes, count, values_ + first);
      }
      if (step.written(lanes, count * sizeof(T))) return;
      for (uint32_t lane = 0; lane < count; ++lane) {
        unwritten_ |= LaneSet{!step.written(lanes + lane, sizeof(T))} << (first + lane);
      }
    });
  }

  bool written(uint32_t first = 0, uint32_t count = kLanes) const {
    return (unwritten_ >> first & leading_lanes(count)) == 0;
  }

  // The sum of each `width` lanes. This uses the row up.
  const float* sums(uint32_t width, bool saturates) {
    float *from = values_, *to = halved_;
#pragma GCC unroll 7  // so that each round has a fixed length
    for (uint64_t count = kLanes / 2; count != 0; count /= 2, std::swap(from, to)) {
      if (count * width < kLanes) break;
      for (uint64_t sum = 0; sum < count; ++sum) to[sum] = rounded<T>(from[2 * sum] + from[2 * sum + 1], saturates);
    }
    return from;
  }

  // The index counts from `first`. With no active lane, the value is an infinity.
  [[gnu::always_inline]] Extreme extreme(Reduction reduction, uint32_t first = 0, uint32_t count = kLanes) const {
    int32_t ranks[kLanes], best = INT32_MIN;
    const float *values = values_ + first, sign = reduction == Reduction::kMax ? 1 : -1;
    for (uint32_t lane = 0; lane < count; ++lane) ranks[lane] = rank_of(sign * values[lane]);
    for_each_run(~active_ >> first & leading_lanes(count), kLanes,
                 [&](uint32_t lane, uint32_t idle) { std::fill_n(ranks + lane, idle, INT32_MIN); });
    for (uint32_t lane = 0; lane < count; ++lane) best = std::max(best, ranks[lane]);
    uint32_t index = count;
    for (uint32_t lane = 0; lane < count; ++lane) index = std::min(index, lane + count * (ranks[lane] != best));
    return {best, best == INT32_MIN ? -sign * __builtin_inff() : values[index], index};
  }

 private:
  float values_[kLanes], halved_[kLanes / 2];
  LaneSet active_, unwritten_ = 0;
};

template <class T>
uint64_t bits_of(float value) {
  return bit_cast<std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>(Lane<T>::narrow(value));
}

// An index beside a value has the size of that value.
template <class T>
uint64_t encode(Order order, const Extreme& extreme) {
  uint64_t value = bits_of<T>(extreme.value), index = extreme.index;
  if (order == Order::kValueIndex) return value | index << 8 * sizeof(T);
  if (order == Order::kIndexValue) return index | value << 8 * sizeof(T);
  return order == Order::kValue ? value : index;
}

template <class T>
void leave_result(Shuffle& step, Register which, float value, uint32_t index, bool written) {
  result_register(step.core, which) = {bits_of<T>(value) | uint64_t{index} << 32,
                                       written ? Origin{} : step.origin.with(1)};
}

// A bit for each group of `width` lanes that has an active one.
LaneSet active_groups(LaneSet lanes, uint32_t width) {
  LaneSet groups = 0;
  for_each_run(lanes, kMaxLanes, [&](uint32_t first, uint32_t count) {
    groups |= leading_lanes((first + count - 1) / width + 1) & ~leading_lanes(first / width);
  });
  return groups;
}

template <class T>
void reduce_groups(Core& core, Origin origin, const abi::Reduce& instruction) {
  constexpr uint32_t kLanes = Row<T>::kLanes;
  Repeats repeats(core, origin, instruction.mask, instruction.repeats, kLanes);
  if (!repeats.counted()) core.require_range(origin, "repeatTime", instruction.repeats, 0, UINT8_MAX);
  if (repeats.idle(core, origin)) return;

  Group kind = instruction.group;
  bool sums = instruction.reduction == Reduction::kSum, finds_extreme = !sums && kind == Group::kRepeat;
  Order order = finds_extreme ? instruction.order : Order::kValue;
  uint32_t width = kind == Group::kPair ? 2 : kind == Group::kBlock ? kLanes / kBlocksPerRepeat : kLanes;
  uint64_t result_bytes = order == Order::kValue ? sizeof(T) : order == Order::kIndex ? 4 : 2 * sizeof(T);
  uint64_t row_bytes = kLanes / width * result_bytes;
  auto offset_of = [&](uint64_t repeat, uint32_t group) {
    return repeat * instruction.destination_stride * row_bytes + group * result_bytes;
  };

  // In counter mode, nothing follows the last active group.
  bool fills = traits_of(core).fills_idle_groups && !repeats.counted();
  auto groups_of = [&](uint64_t repeat) {
    return active_groups(fills ? leading_lanes(kLanes) : repeats.active(repeat), width);
  };

  Spans& results = core.spans[0];
  results.clear();
  for (uint64_t repeat = 0; repeat < repeats.count(); ++repeat) {
    for_each_run(groups_of(repeat), kMaxLanes,
                 [&](uint32_t first, uint32_t count) { results.add(offset_of(repeat, first), count * result_bytes); });
  }
  Layout layout = Layout::strided(8 * sizeof(T), {static_cast<uint16_t>(instruction.block_stride),
                                                  static_cast<uint16_t>(instruction.repeat_stride)});
  Shuffle step(core, origin);
  step.takes_rounds(repeats.count(), 8 * sizeof(T));
  Tensor source = step.read(1, instruction.source, repeats.cover(layout, core.spans[1]));
  Tensor destination = step.write(0, instruction.destination, results, std::min(row_bytes, kBlockBytes));

  Feedback feedback(step, destination, source);
  bool saturates = core.unit<ControlRegister>().saturates_reals(), all_written = true;
  Extreme overall;
  for (uint64_t repeat = 0; repeat < repeats.count(); ++repeat) {
    Row<T> row(step, source.data, layout, repeat, repeats.active(repeat), &feedback);
    const float* totals = sums ? row.sums(width, saturates) : nullptr;
    for_each_run(groups_of(repeat), kMaxLanes, [&](uint32_t first, uint32_t count) {
      char* to = destination.data + offset_of(repeat, first);
      if (sums) {
        for (uint64_t sum = 0; sum < count; ++sum) reinterpret_cast<T*>(to)[sum] = Lane<T>::narrow(totals[first + sum]);
      } else {
        for (uint32_t group = first; group < first + count; ++group) {
          Extreme extreme = row.extreme(instruction.reduction, group * width, width);
          overall.offer(extreme, repeat * kLanes + group * width);
          uint64_t result = encode<T>(order, extreme);
          std::memcpy(to + (group - first) * result_bytes, &result, result_bytes);
        }
      }
      for (uint32_t group = first; group < first + count && step.tainted(); ++group) {
        step.mark(to + (group - first) * result_bytes, result_bytes, row.written(group * width, width));
      }
      feedback.writes(to, count * result_bytes);
    });
    all_written &= row.written();
  }
  if (finds_extreme) leave_result<T>(step, Register::kExtreme, overall.value, overall.index, all_written);
}

void reduce(Core& core, Origin origin, const abi::Reduce& instruction) {
  if (!core.has(Pipe::V)) return;
  Taker taker = instruction.group == Group::kRepeat ? Taker::kReduceRepeats : Taker::kReduceGroups;
  uint32_t bytes = element_bytes(core, origin, taker, instruction.type);
  core.require_range(origin, "dstRepStride", instruction.destination_stride, 0, UINT16_MAX);
  core.require_range(origin, "srcBlkStride", instruction.block_stride, 0, UINT16_MAX);
  core.require_range(origin, "srcRepStride", instruction.repeat_stride, 0, UINT16_MAX);
  core.require_range(origin, "order", static_cast<int>(instruction.order), 0, static_cast<int>(Order::kIndex));
  (bytes == 2 ? reduce_groups<half> : reduce_groups<float>)(core, origin, instruction);
}

// Adds the sums of the repeats: one after another, or else as a binary tree.
template <class T>
class Total {
 public:
  Total(bool in_order, bool saturates) : in_order_(in_order), saturates_(saturates) {}

  void add(float sum) {
    subtrees_[depth_++] = sum;
    // Each trailing zero of the count stands for two subtrees of equal size.
    for (int joins = in_order_ ? depth_ - 1 : __builtin_ctzll(++count_); joins > 0; --joins) join();
  }

  float finish() {
    while (depth_ > 1) join();
    return subtrees_[0];
  }

 private:
  void join() {
    --depth_;
    subtrees_[depth_ - 1] = rounded<T>(subtrees_[depth_ - 1] + subtrees_[depth_], saturates_);
  }

  bool in_order_, saturates_;
  float subtrees_[64] = {};
  int depth_ = 0;
  uint64_t count_ = 0;
};

// How much of its temporary buffer the vendor's library uses. It reduces in rounds, with a result for each repeat.
uint64_t temporary_bytes(const abi::ReduceAll& instruction, const Repeats& repeats, uint64_t lane_bytes) {
  if (instruction.reduction == Reduction::kSum) return instruction.counted ? 0 : repeats.count() * lane_bytes;
  if (repeats.count() == 1) return instruction.with_index ? 0 : 2 * lane_bytes;
  bool has_tail = repeats.active(repeats.count() - 1) != repeats.active(0);  // which has a round of its own
  uint64_t round_bytes = (repeats.count() - has_tail) * 2 * lane_bytes, earlier_bytes = 0;
  while (instruction.with_index && round_bytes > 2 * lane_bytes) {  // each round is kept, to trace the index back
    earlier_bytes += round_up(round_bytes, kBlockBytes);
    round_bytes = round_up(round_bytes, kRepeatBytes) / kRepeatBytes * 2 * lane_bytes;
  }
  return earlier_bytes + round_bytes;
}

template <class T>
void reduce_to_one(Core& core, Origin origin, const abi::ReduceAll& instruction) {
  constexpr uint32_t kLanes = Row<T>::kLanes;
  Repeats repeats(core, origin, instruction.mask, instruction.repeats, kLanes);
  if (repeats.idle(core, origin)) return;

  Layout layout = Layout::strided(8 * sizeof(T), {1, static_cast<uint16_t>(instruction.repeat_stride)});
  Shuffle step(core, origin);
  step.takes_rounds(repeats.count(), 8 * sizeof(T));
  Tensor source = step.read(1, instruction.source, repeats.cover(layout, core.spans[1]));

  bool sums = instruction.reduction == Reduction::kSum, written = true;
  bool saturates = core.unit<ControlRegister>().saturates_reals();
  bool in_rounds = traits_of(core).reduces_in_rounds;
  Total<T> total(instruction.counted && in_rounds, saturates);
  Extreme best;
  for (uint64_t repeat = 0; repeat < repeats.count(); ++repeat) {
    Row<T> row(step, source.data, layout, repeat, repeats.active(repeat), nullptr);
    written &= row.written();
    if (sums) {
      total.add(*row.sums(kLanes, saturates));
    } else {
      best.offer(row.extreme(instruction.reduction), layout.offset(repeat, 0) / sizeof(T));
    }
  }
  if (sums) best.value = total.finish();
  if (!sums || instruction.counted)
    leave_result<T>(step, sums ? Register::kSum : Register::kExtreme, best.value, best.index, written);

  // Only the sum with a count restores the mask. The rest leave that of their last round; one lane stands in for it.
  bool single = repeats.count() == 1;
  if (in_rounds && (!sums || !instruction.counted)) core.unit<MaskRegister>().bits = single ? repeats.active(0) : 1;

  // Mostly the scalar unit stores the result: that needs less alignment, and it waits for V first.
  bool stored_by_vector = sums ? !instruction.counted && repeats.count() > kLanes : instruction.with_index && single;
  uint64_t result = encode<T>(Order::kValueIndex, best), bytes = instruction.with_index ? 2 * sizeof(T) : sizeof(T);
  if (uint64_t used = in_rounds ? temporary_bytes(instruction, repeats, sizeof(T)) : 0) {
    step.spoil(2, instruction.temporary, used, single ? used : kBlockBytes);
  }
  Tensor destination = step.write(0, instruction.destination, bytes, stored_by_vector ? bytes : sizeof(T));
  step.put(destination.data, &result, bytes, written);
  if (!stored_by_vector) hand_over(core, Pipe::V, Pipe::S);
}

void reduce_all(Core& core, Origin origin, const abi::ReduceAll& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = element_bytes(core, origin, Taker::kReduceAll, instruction.type);
  core.require_range(origin, "repeatTime", instruction.repeats, 0, core.capacity(Memory::UB) / bytes);
  core.require_range(origin, "srcRepStride", instruction.repeat_stride, 0, UINT16_MAX);
  (bytes == 2 ? reduce_to_one<half> : reduce_to_one<float>)(core, origin, instruction);
}

const Handler<abi::Reduce> reduce_handler{reduce, Chips::kSplit};
const Handler<abi::ReduceAll> reduce_all_handler{reduce_all, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::shuffles
