// The SIMT threads of one block. All blocks of such a launch take turns on one native thread, so they need no locks,
// and atomics meet in the same order on every run.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "core/core.h"
#include "foothill/abi/simt.h"
#include "simt/hearsay.h"
#include "simt/shadow.h"
#include "simt/stack.h"

namespace foothill::engine::simt {

// What the blocks of a launch share.
struct History {
  // One asc_vf_call: where it starts on its block's clock, and where it lies on its core's V pipe.
  struct Call {
    uint32_t first_time, core;
    uint64_t pipe_time;
  };

  Sites sites;
  Shadow shadow;
  Hearsay hearsay;
  std::unordered_map<uint64_t, News> signals;             // by address and audience
  std::unordered_map<uint32_t, std::vector<Call>> calls;  // by block
  std::set<std::pair<uint32_t, uint32_t>> racing_sites;
  int64_t ended_blocks = 0;
};

class Block {
 public:
  // The block that runs the instruction at `origin`, which only a thread may do.
  static Block& of(Core& core, Origin origin);

  void run(Core& core, Origin origin, const abi::RunThreads& call);

  // The rest is called by the thread that runs.
  void access(const void* pc, uint64_t address, uint64_t size, uint64_t alignment, Touch touch);
  void update(Origin origin, abi::ThreadAtomic& atomic);
  void drop_cache() { thread_->refetches = true; }
  void await_block(Origin origin, uint32_t line);
  void await_warp(Origin origin, abi::WarpCall& call);

 private:
  // What a thread has heard, and what its signals vouch for: to its own block, and to all.
  struct Knowledge {
    News heard = 0, for_block = 0, for_all = 0;
  };

  struct Thread {
    abi::Dimensions index;
    Knowledge knows{};
    News last_signals[4] = {};  // that it has heard, so that polling adds nothing
    uint8_t flags_left = 0;
    bool refetches = false, may_hold_lock = false;
    uint64_t idle_address = 0;  // of its last atomic, if that changed nothing
    Origin waits_at{};
    abi::WarpCall call{};  // of a barrier, only the line
    SharedStack::Frames frames{};
  };

  // Its sets of lanes are masks. A lane that is in none has ended.
  struct Warp {
    uint32_t first_thread, ready, in_call = 0, at_barrier = 0;
    uint32_t time = 0, met = 0;  // all of its lanes' accesses up to `met` are ordered before their next ones
    uint32_t idle_turns = 0;
  };

  // Two threads store to the same bytes. Whether the values differ shows only after the second store.
  struct Overwrite {
    Range range{};
    Stamp earlier, later;
    char before[32];
  };

  template <class Visit>
  void for_lanes(const Warp& warp, uint32_t lanes, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1)
      visit(threads_[warp.first_thread + __builtin_ctz(lanes)], __builtin_ctz(lanes));
  }
  uint32_t own_lane() const { return 1u << core_->thread % kWarpSize; }

  // block.cpp: whose turn it is.
  void begin(abi::Dimensions size);
  void run_threads();
  void give_turn(Warp& warp);
  void suspend(uint32_t& lanes);
  void give_way() { suspend(warp_->ready); }
  void publish();
  void declare(Plane plane, Range range);

  // meetings.cpp: barriers, warp functions and fences.
  void pass_barrier();
  void check_barrier();
  void converge(Warp& warp);
  void pass_fences(Warp& warp, bool all);
  void complete(Warp& warp, uint32_t lanes);
  void exchange_values(Warp& warp, uint32_t lanes);
  void share(Knowledge& all, const Knowledge& own);

  // accesses.cpp: bounds, never-written values and races.
  std::optional<Range> admit(const void* pc, Range range, uint64_t alignment, bool writes);
  std::optional<Range> admit_slowly(Origin origin, Range range, uint64_t alignment, bool writes);
  void note(const void* pc, Range range, Touch touch);
  Memory memory_at(uint64_t address) const { return core_->is_local(address) ? Memory::UB : Memory::GM; }
  void record(Page& page, Range range, Stamp own, Touch touch);
  void keep(Page& page, Plane plane, uint64_t cell, Stamp own);
  bool follows_plainly(Stamp earlier) const;
  bool follows(Stamp earlier, uint64_t address);
  void judge(Stamp earlier, Stamp own, Range range);
  void settle_overwrite();
  void report_race(const char* kind, Stamp earlier, Stamp later, Range range);
  void poll(Origin origin, Range range);
  void listen(uint64_t address);
  void post(uint64_t address);

  Core* core_ = nullptr;
  History* history_ = nullptr;
  abi::RunThreads call_{};
  Origin origin_, last_poll_;
  uint32_t number_ = 0;
  Range block_locals_{}, last_polled_{};
  SharedStack stack_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  Thread* thread_ = nullptr;
  Warp* warp_ = nullptr;
  Stamp now_;
  uint32_t accesses_left_ = 0;  // of the thread's turn
  uint32_t barrier_time_ = 0, first_time_ = 0;
  Knowledge common_;                                   // as of the last barrier
  bool busy_ = false;                                  // in this turn, a lane has done more than poll
  bool polled_global_ = false, polled_local_ = false;  // in this pass over the warps
  Overwrite overwrite_;
};

}  // namespace foothill::engine::simt
