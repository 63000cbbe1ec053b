#include "between/traffic.h"

namespace foothill::engine {

void Traffic::begin_launch(uint32_t core, Signals& signals) {
  core_ = core, signals_ = &signals;
  epochs_.clear(), polled.clear();
}

void Traffic::begin_block(int64_t block) { begin_epoch(block, {}); }

void Traffic::begin_epoch(int64_t block, const Knowledge& knowledge) {
  finish();
  epochs_.push_back({block, knowledge, {}});
}

void Traffic::finish() {
  end_stores(0);
  for (int kind = 0; kind < kKindCount; ++kind) {
    open_[kind].for_each(kEverything, [&](Range range, const Stamp& stamp) {
      epochs_.back().records.push_back({range, stamp, static_cast<Kind>(kind)});
    });
    open_[kind].clear();
  }
  unsettled_.clear();
}

void Traffic::end_stores(uint64_t digest) {
  for (Record& store : storing_) {
    store.stamp.digest = digest;
    log(kWrite, store.range, store.stamp);
  }
  storing_.clear();
}

Knowledge Traffic::release(Pipe pipe) {
  Ordering::Clock clock = ordering_.release(pipe);
  // The scalar unit issues the signal, so its own accesses are done.
  clock[static_cast<int>(Pipe::S)] = ordering_.release(Pipe::S)[static_cast<int>(Pipe::S)];
  uint32_t current = epoch();
  return epochs_[current].knowledge | Knowledge(core_, clock);
}

void Traffic::acquire(const Knowledge& knowledge) {
  uint32_t current = epoch();
  ordering_.acquire(Pipe::S, knowledge.about(core_));  // a signal that comes back orders the core's own pipes too
  Knowledge joined = epochs_[current].knowledge | knowledge;
  if (!(joined == epochs_[current].knowledge)) begin_epoch(epochs_[current].block, joined);
}

void Traffic::poll(Range range) {
  polled.assign(range, true);
  unsettled_.assign(range, true);
}

// A hook runs before its load, so a signal that arrives between the two would be missed if `poll` looked for it.
void Traffic::settle_polls() {
  Knowledge heard;
  unsettled_.for_each(kEverything, [&](Range range, bool) { heard = heard | signals_->read(range); });
  unsettled_.clear();
  acquire(heard);
}

}  // namespace foothill::engine
