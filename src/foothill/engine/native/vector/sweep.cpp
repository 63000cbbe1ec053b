#include "vector/sweep.h"

#include "core/step.h"
#include "vector/overlap.h"

namespace foothill::engine {
namespace {

using overlap::Forwarding;

// An operand's lanes of one repeat, side by side.
class Stage {
 public:
  void select(const Layout& layout, LaneSet lanes) {
    pieces_.assign(layout, lanes);
    in_place_ = pieces_.end() == pieces_.begin() + 1 && pieces_.begin()->packed_offset == 0;
  }

  char* place(char* repeat) { return in_place_ ? repeat + pieces_.begin()->offset : packed_; }

  const char* gather(const char* repeat) {
    if (in_place_) return repeat + pieces_.begin()->offset;
    for (Pieces::Piece piece : pieces_) copy(packed_ + piece.packed_offset, repeat + piece.offset, piece.bytes);
    return packed_;
  }

  void scatter(char* repeat) const {
    if (in_place_) return;
    for (Pieces::Piece piece : pieces_) copy(repeat + piece.offset, packed_ + piece.packed_offset, piece.bytes);
  }

 private:
  static void copy(char* to, const char* from, uint64_t bytes) {
    bytes == kBlockBytes ? std::memcpy(to, from, kBlockBytes) : std::memcpy(to, from, bytes);
  }

  Pieces pieces_;
  bool in_place_;
  alignas(kBlockBytes) char packed_[kRepeatBytes] = {};
};

// Calls `visit(first, count, offset, bytes)` for each run of lanes that adjoin in memory.
template <class Visit>
void for_each_piece(const Layout& layout, LaneSet lanes, Visit visit) {
  for_each_run(lanes, layout.blocks_adjoin() ? kMaxLanes : layout.block_lanes, [&](uint32_t first, uint32_t count) {
    uint32_t bytes = ((first + count) * layout.lane_bits + 7) / 8 - first * layout.lane_bits / 8;
    visit(first, count, layout.offset(0, first), bytes);
  });
}

LaneSet written_lanes(const Step& step, const char* repeat, const Layout& layout, LaneSet active) {
  LaneSet lanes = active;
  for_each_piece(layout, active, [&](uint32_t first, uint32_t count, uint64_t offset, uint32_t bytes) {
    if (step.written(repeat + offset, bytes)) return;
    for (uint32_t lane = first; lane < first + count; ++lane) {
      if (!step.written(repeat + layout.offset(0, lane), (layout.lane_bits + 7) / 8)) lanes &= ~(LaneSet{1} << lane);
    }
  });
  return lanes;
}

void mark_lanes(Step& step, char* repeat, const Layout& layout, LaneSet lanes, bool written) {
  for_each_piece(layout, lanes, [&](uint32_t, uint32_t, uint64_t offset, uint32_t bytes) {
    step.mark(repeat + offset, bytes, written);
  });
}

uint32_t end_of(LaneSet lanes) {
  uint64_t high = lanes >> 64;
  return high ? kMaxLanes - __builtin_clzll(high) : 64 - __builtin_clzll(static_cast<uint64_t>(lanes));
}

}  // namespace

void Sweep::run(Work& work) {
  if (repeats_.idle(core_, origin_)) return;
  if (writes_) check_destination();
  for (int index = 0; index < source_count_; ++index) {
    require_ub(core_, origin_.with(sources_[index].argument), sources_[index].operand);
  }

  Step step(core_, origin_, Pipe::V);
  step.takes_rounds(repeats_.count(), kRepeatBytes * 8 / repeats_.lanes());
  uint64_t total = repeats_.leading();
  auto adjoins = [&](const Layout& layout) {
    return layout.first_byte == 0 &&
           (repeats_.count() == 1 ? layout.blocks_adjoin() : layout.is_packed(repeats_.lanes()));
  };
  bool at_once = total != 0 && writes_ && adjoins(destination_.layout);
  const char* sources[kMaxSources] = {};
  for (int index = 0; index < source_count_; ++index) {
    const Tensor& source = sources_[index];
    sources[index] = step.read(source.argument, source.operand, repeats_.cover(source.layout, core_.spans[0]));
    at_once &= adjoins(source.layout);
  }

  char* results = nullptr;
  if (writes_) {
    results =
        step.write(destination_.argument, destination_.operand, repeats_.cover(destination_.layout, core_.spans[0]));
    for (int index = 0; index < source_count_; ++index) {
      const Tensor& source = sources_[index];
      if (source.argument == destination_.argument) continue;
      bool stays = source.layout.repeat_stride_bytes == 0 || destination_.layout.repeat_stride_bytes == 0;
      Forwarding forwarding = !forwards || !stays ? Forwarding::kNone
                              : index == 1        ? Forwarding::kAllowed
                                                  : Forwarding::kToOtherSource;
      overlap::check(core_, origin_, repeats_, destination_, source, forwarding);
    }
  }
  if (at_once && !step.tainted() && !work.always_traced) return work.compute(results, sources, total);
  run_repeats(work, step, results, sources);
}

void Sweep::check_destination() const {
  Origin origin = origin_.with(destination_.argument);
  require_ub(core_, origin, destination_.operand);
  const Layout& layout = destination_.layout;
  if (layout.block_stride_bytes != 0 || allows_block_stride_zero) return;
  LaneSet active = repeats_.active(0);
  if (first_lane(active) / layout.block_lanes != (end_of(active) - 1) / layout.block_lanes) {
    core_.report("one_destination_block", origin, {});
  }
}

void Sweep::run_repeats(Work& work, Step& step, char* results, const char* const* sources) const {
  Stage stages[kMaxSources], result_stage;
  LaneSet active = 0;
  for (uint64_t repeat = 0; repeat < repeats_.count(); ++repeat) {
    if (active != repeats_.active(repeat)) {
      active = repeats_.active(repeat);
      for (int index = 0; index < source_count_; ++index) stages[index].select(sources_[index].layout, active);
      if (writes_) result_stage.select(destination_.layout, active);
    }

    const char* lanes[kMaxSources] = {};
    LaneSet written[kMaxSources] = {active, active, active};
    for (int index = 0; index < source_count_; ++index) {
      const Layout& layout = sources_[index].layout;
      const char* start = sources[index] + repeat * layout.repeat_stride_bytes;
      lanes[index] = stages[index].gather(start);
      if (step.tainted()) written[index] = written_lanes(step, start, layout, active);
    }
    bool traced = step.tainted() || work.always_traced;
    LaneSet known = traced ? work.trace(lanes, written) & active : active;
    if (!writes_) {
      work.compute(nullptr, lanes, end_of(active));
      continue;
    }

    char* start = results + repeat * destination_.layout.repeat_stride_bytes;
    work.compute(result_stage.place(start), lanes, end_of(active));
    result_stage.scatter(start);
    if (!traced) continue;
    // Where lanes share a byte, a written one wins, so that padding beside it stays silent.
    mark_lanes(step, start, destination_.layout, active & ~known, false);
    mark_lanes(step, start, destination_.layout, known, true);
  }
}

}  // namespace foothill::engine
