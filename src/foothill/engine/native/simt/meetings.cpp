// Where threads wait for each other: barriers, warp functions and fences.
#include <utility>

#include "simt/block.h"

namespace foothill::engine::simt {
namespace {

using Operation = abi::WarpCall::Operation;

constexpr uint8_t kFlagsAfterFence = 4;

bool is_fence(const abi::WarpCall& call) { return call.operation <= Operation::kFence; }
uint32_t next(uint32_t time) { return std::min(time + 1, Stamp::kMaxTime); }

// The lane whose value a shuffle fetches. Past the edge of its group, a lane gets its own.
uint32_t source_of(const abi::WarpCall& call, uint32_t lane) {
  uint32_t width = call.width, place = lane % width, first = lane - place;
  switch (call.operation) {
    case Operation::kUp: return call.argument <= place ? lane - call.argument : lane;
    case Operation::kDown: return call.argument < width - place ? lane + call.argument : lane;
    case Operation::kXor: return (lane ^ call.argument) < first + width ? lane ^ call.argument : lane;
    default: return first + call.argument % width;
  }
}

// As a tree, like a card. That it pairs neighbours first is a guess.
uint64_t reduce(const abi::WarpCall& call, uint64_t (&values)[kWarpSize], uint32_t lanes) {
  for (uint32_t step = 1; step < kWarpSize; step *= 2) {
    for (uint32_t left = 0, right = step; right < kWarpSize; left += 2 * step, right += 2 * step) {
      if ((lanes >> right & 1) == 0) continue;
      values[left] = lanes >> left & 1 ? call.combine(values[left], values[right]) : values[right];
      lanes |= 1u << left;
    }
  }
  return values[0];
}

void sync_threads(Core& core, Origin origin, const abi::SyncThreads& barrier) {
  Block::of(core, origin).await_block(origin, barrier.line);
}

void call_warp(Core& core, Origin origin, abi::WarpCall& call) {
  if (call.width <= 0 || call.width > int(kWarpSize) || (call.width & (call.width - 1)) != 0) {
    core.report("warp_width", origin, {{"width", call.width}});
    call.width = kWarpSize;
  }
  Block::of(core, origin).await_warp(origin, call);
}

const Handler<abi::SyncThreads> barrier_handler{sync_threads, Chips::k3510};
const Handler<abi::WarpCall> warp_handler{call_warp, Chips::k3510};

}  // namespace

void Block::await_block(Origin origin, uint32_t line) {
  thread_->waits_at = origin, thread_->call.line = line;
  suspend(warp_->at_barrier);
}

void Block::check_barrier() {
  const Thread *first = nullptr, *elsewhere = nullptr;
  uint32_t waiting = 0;
  int64_t ended = -1;
  for (const Warp& warp : warps_) {
    for_lanes(warp, warp.at_barrier, [&](const Thread& thread, uint32_t) {
      if (++waiting == 1) first = &thread;
      if (elsewhere == nullptr && thread.call.line != first->call.line) elsewhere = &thread;
    });
    if (ended < 0 && ~warp.at_barrier != 0) ended = warp.first_thread + __builtin_ctz(~warp.at_barrier);
  }
  core_->thread = first - threads_.data();
  if (waiting < threads_.size()) {
    core_->report("barrier_missed", first->waits_at,
                  {{"waiting", waiting}, {"threads", threads_.size()}, {"other_thread", ended}});
  } else if (elsewhere != nullptr) {
    core_->report("barriers_differ", first->waits_at, {{"other_thread", elsewhere - threads_.data()}},
                  elsewhere->waits_at);
  }
  core_->thread = -1;
}

void Block::pass_barrier() {
  for (const Warp& warp : warps_) barrier_time_ = std::max(barrier_time_, warp.time);
  for (Warp& warp : warps_) warp.time = next(barrier_time_), warp.ready = std::exchange(warp.at_barrier, 0);
  if (history_->hearsay.empty()) return;
  Knowledge before = common_;
  for (const Thread& thread : threads_) {
    auto news = [&](News Knowledge::* part) { return thread.knows.*part != before.*part ? thread.knows.*part : 0; };
    share(common_, {news(&Knowledge::heard), news(&Knowledge::for_block), news(&Knowledge::for_all)});
  }
  for (Thread& thread : threads_) thread.knows = common_;
}

void Block::share(Knowledge& all, const Knowledge& own) {
  Hearsay& hearsay = history_->hearsay;
  all = {hearsay.join(all.heard, own.heard), hearsay.join(all.for_block, own.for_block),
         hearsay.join(all.for_all, own.for_all)};
}

void Block::await_warp(Origin origin, abi::WarpCall& call) {
  thread_->waits_at = origin, thread_->call = call;
  suspend(warp_->in_call);
  call.value = thread_->call.value;
}

// No lane can run on. Those that took a branch go first, so that the rest find them again further down. Without the
// shape of the code, that is judged by the lines; but a fence is taken to be in a branch, as it nearly always is.
void Block::converge(Warp& warp) {
  auto rank = [](const abi::WarpCall& call) { return std::tuple(!is_fence(call), call.line, call.operation); };
  const abi::WarpCall* first = nullptr;
  uint32_t lanes = 0;
  for_lanes(warp, warp.in_call, [&](const Thread& thread, uint32_t lane) {
    if (first == nullptr || rank(thread.call) < rank(*first)) first = &thread.call, lanes = 0;
    if (rank(thread.call) == rank(*first)) lanes |= 1u << lane;
  });
  complete(warp, lanes);
}

// Some lanes of the warp only poll, and perhaps for one that is waiting for them at a fence.
void Block::pass_fences(Warp& warp, bool all) {
  for_lanes(warp, warp.in_call, [&](const Thread& thread, uint32_t lane) {
    if (is_fence(thread.call) && (all || thread.may_hold_lock)) complete(warp, 1u << lane);
  });
}

void Block::complete(Warp& warp, uint32_t lanes) {
  Hearsay& hearsay = history_->hearsay;
  const abi::WarpCall& call = threads_[warp.first_thread + __builtin_ctz(lanes)].call;
  uint32_t number = warp.first_thread / kWarpSize;
  warp.in_call &= ~lanes, warp.ready |= lanes;
  if (call.operation == Operation::kEndLap) return;
  Knowledge all;
  if (!hearsay.empty()) for_lanes(warp, lanes, [&](const Thread& thread, uint32_t) { share(all, thread.knows); });
  if (lanes == (warp.ready | warp.in_call | warp.at_barrier)) {
    warp.met = warp.time;
  } else {
    all.heard = hearsay.add(all.heard, {number_, number, lanes, warp.time});
  }
  if (is_fence(call)) {
    all.for_block = hearsay.add(all.heard, {number_, number, Progress::kAllLanes, warp.met});
    all.for_block = hearsay.add(all.for_block, {number_, Progress::kAllWarps, Progress::kAllLanes, barrier_time_});
    if (call.operation == Operation::kFence) all.for_all = all.for_block;
    for_lanes(warp, lanes,
              [](Thread& thread, uint32_t) { thread.flags_left = kFlagsAfterFence, thread.may_hold_lock = false; });
  } else {
    exchange_values(warp, lanes);
  }
  for_lanes(warp, lanes, [&](Thread& thread, uint32_t) { thread.knows = all; });
  warp.time = next(warp.time);
}

// A lane that is not active gives a card's leftovers, and here 0.
void Block::exchange_values(Warp& warp, uint32_t lanes) {
  const abi::WarpCall call = threads_[warp.first_thread + __builtin_ctz(lanes)].call;
  uint64_t values[kWarpSize] = {}, common = uint64_t{lanes} << kWarpSize;
  for_lanes(warp, lanes, [&](const Thread& thread, uint32_t lane) {
    values[lane] = thread.call.value, common |= uint64_t{thread.call.value != 0} << lane;
  });
  if (call.operation == Operation::kReduce) common = reduce(call, values, lanes);
  bool shuffles = call.operation != Operation::kReduce && call.operation != Operation::kBallot;
  for_lanes(warp, lanes, [&](Thread& thread, uint32_t lane) {
    thread.call.value = shuffles ? values[source_of(thread.call, lane)] : common;
  });
}

}  // namespace foothill::engine::simt
