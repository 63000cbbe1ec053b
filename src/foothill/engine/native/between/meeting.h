// Where the cores of a launch meet: the signals that they leave in GM, their flags, and their waits for each other.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <tuple>

#include "between/knowledge.h"

namespace foothill::engine {

class Core;

// For each store to GM that another core may be polling for, what that store vouches for.
class Signals {
 public:
  void post(Range range, const Knowledge& knowledge) {
    std::lock_guard<std::mutex> alone(mutex_);
    posted_.assign(range, knowledge | joined(range));
  }

  Knowledge read(Range range) {
    std::lock_guard<std::mutex> alone(mutex_);
    return joined(range);
  }

 private:
  Knowledge joined(Range range) const {
    Knowledge all;
    posted_.for_each(range, [&](Range, const Knowledge& each) { all = all | each; });
    return all;
  }

  std::mutex mutex_;
  RangeMap<Knowledge> posted_;
};

// The state of the hardware's cross-core flags. cross_core.cpp gives it its meaning.
struct CrossFlags {
  struct Raised {
    Knowledge knowledge;
    Core* core;
    Origin origin;
  };
  using Seat = std::tuple<bool, int64_t, int64_t>;  // is it a cube core, its group, its place in the group

  std::map<std::tuple<int, int, bool, int64_t>, std::map<Seat, std::deque<Raised>>> gathering;  // by id, mode and scope
  std::map<std::pair<int, Seat>, std::deque<Raised>> counters;                                  // by id and receiver
};

class Meeting {
 public:
  void open(size_t cores) { cores_ = running_ = cores; }
  void leave() {
    change([&] { --running_; });
  }
  size_t cores() const { return cores_; }
  size_t ended() const { return cores_ - running_; }
  bool deadlocked() const { return deadlocked_; }

  // Runs `action` alone, as one that may end another core's wait.
  template <class Action>
  void change(Action action) {
    std::lock_guard<std::mutex> alone(mutex_);
    action();
    stir();
  }

  // Runs `attempt` alone, for a core that waits for its success. `seen` is 0 at the start of the wait.
  // The launch is deadlocked once every core that still runs has failed since the last change.
  template <class Attempt>
  bool try_once(uint64_t& seen, Attempt attempt) {
    std::lock_guard<std::mutex> alone(mutex_);
    bool done = attempt();
    if (done || seen == 0) stir();  // before it began to wait, the core may have written what others wait for
    if (!done && seen != version_ && ++stalled_ == running_) deadlocked_ = true;
    seen = version_;
    return done;
  }

  Signals signals;
  // These belong to an action or an attempt.
  CrossFlags flags;
  std::map<std::pair<uint64_t, int32_t>, Knowledge> rounds;  // of the soft SyncAll, by workspace and number
  template <class State>
  State& shared() {  // the launch's one `State`
    static char key;
    std::shared_ptr<void>& state = shared_[&key];
    if (state == nullptr) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

 private:
  void stir() { ++version_, stalled_ = 0; }

  std::mutex mutex_;
  size_t cores_ = 0, running_ = 0, stalled_ = 0;
  uint64_t version_ = 0;
  std::atomic<bool> deadlocked_{false};
  std::map<const void*, std::shared_ptr<void>> shared_;
};

}  // namespace foothill::engine
