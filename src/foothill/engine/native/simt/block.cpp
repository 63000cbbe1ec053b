// Runs a block's threads in turns, and tells their core what they have touched.
#include "simt/block.h"

#include <utility>

namespace foothill::engine::simt {
namespace {

// Neighbouring lanes touch neighbouring bytes, so short turns also keep the CPU's caches warm.
constexpr uint32_t kAccessesPerTurn = 128, kRoundsPerTurn = 16, kPassesPerTurn = 64;
constexpr uint32_t kMaxIdleTurns = 1 << 10;   // of a warp, before its lanes at a fence stop waiting for the others
constexpr uint32_t kMaxIdlePasses = 1 << 12;  // in which a whole block only polls UB
constexpr size_t kMaxScatteredRanges = 1 << 14;

void run_block(Core& core, Origin origin, const abi::RunThreads& call) {
  if (core.threads != nullptr) core.fail("nested_threads", origin, {});
  if (!core.on_cube()) core.unit<Block>().run(core, origin, call);
}

void exceed_bounds(Core& core, Origin origin, const abi::ExceedBounds& threads) {
  core.fail("bounds_exceeded", origin, {{"count", threads.count}, {"most", threads.most}});
}

const Handler<abi::ExceedBounds> bounds_handler{exceed_bounds, Chips::k3510};
const Handler<abi::RunThreads> run_handler{run_block, Chips::k3510};

}  // namespace

Block& Block::of(Core& core, Origin origin) {
  if (core.threads == nullptr) core.fail("outside_threads", origin, {});
  return *core.threads;
}

void Block::run(Core& core, Origin origin, const abi::RunThreads& call) {
  Launch& launch = core.launch();
  core_ = &core, history_ = &core.meeting().shared<History>(), call_ = call, origin_ = origin;
  number_ = core.read_register(abi::Register::kBlockIndex), first_time_ = barrier_time_ + 1;
  abi::Dimensions size = call.threads, grid{1, 1, 1};
  if (call.whole_kernel) {
    const Shape& shape = launch.shape;
    size = {shape.block[0], shape.block[1], shape.block[2]}, grid = {shape.grid[0], shape.grid[1], shape.grid[2]};
  } else {
    grid.x = launch.block_count * core.read_register(abi::Register::kTaskRatio);
    core.traffic.settle();
    history_->calls[number_].push_back({first_time_, core.assignment().number, core.ordering.issue(Pipe::V)});
  }
  begin(size);
  *call.block_dimensions = size, *call.grid_dimensions = grid;
  *call.block_index = {number_ % grid.x, number_ / grid.x % grid.y, number_ / grid.x / grid.y};
  core.threads = this;
  if (core.recorder) core.recorder->ran_threads = true;
  run_threads();
  core.threads = nullptr;
  if (!call.whole_kernel) pass_barrier();  // the next call follows this one
  if (!call.whole_kernel || ++history_->ended_blocks == launch.block_count) publish();
}

void Block::begin(abi::Dimensions size) {
  uint64_t count = 1;
  for (uint64_t extent : {size.x, size.y, size.z}) count *= std::min<uint64_t>(extent, 1 << 20);
  if (count == 0 || count > kMaxThreads) {
    core_->fail("thread_count", origin_, {{"count", count}, {"most", kMaxThreads}});
  }
  block_locals_ = core_->assignment().image->block_locals();
  threads_.clear(), warps_.clear(), threads_.reserve(count);
  for (uint32_t z = 0; z < size.z; ++z) {
    for (uint32_t y = 0; y < size.y; ++y) {
      for (uint32_t x = 0; x < size.x; ++x) threads_.push_back({{x, y, z}, common_});
    }
  }
  for (uint32_t first = 0; first < count; first += kWarpSize) {
    warps_.push_back({first, ~0u >> (kWarpSize - std::min<uint32_t>(count - first, kWarpSize))});
    warps_.back().time = std::min(first_time_, Stamp::kMaxTime);
  }
}

void Block::run_threads() {
  for (uint32_t passes = 1, idle_passes = 0;; ++passes) {
    bool running = false, waiting = false, idle = true;
    polled_global_ = polled_local_ = false;
    for (Warp& warp : warps_) {
      if ((warp.ready | warp.in_call) != 0) give_turn(warp), idle &= !busy_;
      running |= (warp.ready | warp.in_call) != 0, waiting |= warp.at_barrier != 0;
    }
    core_->thread = -1;
    if (!running && !waiting) return;
    if (!running) check_barrier(), pass_barrier();
    idle_passes = running && idle && polled_local_ && !polled_global_ ? idle_passes + 1 : 0;
    if (idle_passes == kMaxIdlePasses) {
      core_->thread = thread_ - threads_.data();
      core_->fail("endless_poll", last_poll_, {{"whole_kernel", call_.whole_kernel}});
    }
    // No other core can end a poll of UB.
    bool has_had_turn = idle_passes == 0 && passes % kPassesPerTurn == 0;
    if (running && (polled_global_ || has_had_turn || core_->launch().faulted)) {
      if (!call_.whole_kernel) publish();
      core_->let_others_run();
    }
  }
}

// In a round, each lane runs until it must wait or gives way. So lanes make their volatile accesses in step.
void Block::give_turn(Warp& warp) {
  warp_ = &warp, busy_ = false;
  for (uint32_t round = 0; round < kRoundsPerTurn && (warp.ready | warp.in_call) != 0; ++round) {
    if (warp.ready == 0) converge(warp);
    for_lanes(warp, std::exchange(warp.ready, 0), [&](Thread& thread, uint32_t lane) {
      thread_ = &thread, core_->thread = warp.first_thread + lane, accesses_left_ = kAccessesPerTurn;
      now_ = {number_, warp.first_thread + lane, warp.time};
      *call_.thread_index = thread.index;
      stack_.run(thread.frames, call_.body, call_.closure);
      if (overwrite_.range.end != 0) settle_overwrite();
      busy_ |= thread.frames.bytes.empty();
    });
  }
  warp.idle_turns = busy_ ? 0 : warp.idle_turns + 1;
  if (!busy_ && warp.ready != 0) pass_fences(warp, warp.idle_turns >= kMaxIdleTurns);
}

void Block::suspend(uint32_t& lanes) {
  lanes |= own_lane();
  stack_.suspend(thread_->frames);
}

// A SIMT kernel's accesses matter only to other streams, and so wait for its end. Those of an asc_vf_call become one
// instruction of the V pipe, which the core's other pipes and the other cores can race.
void Block::publish() {
  std::vector<std::pair<Plane, Range>> runs;
  auto wanted = [&](Stamp stamp) {
    return call_.whole_kernel ? bool(stamp) : stamp.block() == number_ && stamp.time() >= first_time_;
  };
  size_t scattered[kPlaneCount] = {};
  history_->shadow.drain(wanted, [&](Plane plane, Range range) {
    if (call_.whole_kernel && core_->allocation_at(range.start) == nullptr) return;  // it is some core's UB
    if (!runs.empty() && runs.back().first == plane && runs.back().second.end == range.start) {
      runs.back().second.end = range.end;
    } else if (core_->is_local(range.start) || ++scattered[plane] <= kMaxScatteredRanges) {
      runs.emplace_back(plane, range);
    }
  });
  for (auto [plane, range] : runs) declare(plane, range);
}

void Block::declare(Plane plane, Range range) {
  Core& core = *core_;
  if (call_.whole_kernel) return core.touched[plane == kLastRead ? kRead : kWritten].assign(range, true);
  Memory memory = memory_at(range.start);
  Effect effect = plane == kLastRead ? Effect::kRead : plane == kLastWrite ? Effect::kWrite : Effect::kAtomic;
  if (memory == Memory::UB && plane != kLastWrite) core.fetches.read(range);
  core.whole_span.clear();
  core.whole_span.add(range.start - core.local_base(memory), range.end - range.start);
  core.access(origin_, Pipe::V, {0, 0, memory}, core.whole_span, effect);
  core.traffic.end_stores(0);
  if (memory == Memory::GM && plane == kLastAtomic && !history_->signals.empty()) core.traffic.poll(range, origin_);
}

}  // namespace foothill::engine::simt
