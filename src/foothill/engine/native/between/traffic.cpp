#include "between/traffic.h"

namespace foothill::engine {
namespace {

constexpr size_t kMaxPending = 64, kMaxListed = 256;
constexpr uint64_t kAlways = ~uint64_t{0};

}  // namespace

void Traffic::begin_launch(uint32_t core, Signals& signals) {
  core_ = core, signals_ = &signals;
  epochs_.clear(), polled.clear(), first_polls.clear(), overtakers.clear();
}

void Traffic::begin_block(int64_t block) { begin_epoch(block, {}); }

void Traffic::begin_epoch(int64_t block, const Knowledge& knowledge) {
  finish();
  epochs_.push_back({block, knowledge, {}});
}

void Traffic::finish() {
  end_stores(0);
  land_stores(kAlways);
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

void Traffic::land_stores(uint64_t until) {
  if (pending_.empty() || pending_.back().stamp.time > until) return;
  for (const Record& store : pending_) log(kWrite, store.range, store.stamp);
  pending_.clear();
}

void Traffic::store_past_cache(Range range, Origin origin) {
  Record store{range, now(origin, Pipe::S), kWrite};
  land_stores(pending_.size() == kMaxPending ? kAlways : ordering_.drained(Pipe::S));
  if (!pending_.empty() && overtakers.size() < kMaxListed) overtakers.emplace_back(store, pending_.back());
  pending_.push_back(store);
  signals_->post(range, vouch(Pipe::S));
  for (Record& each : pending_) each.stamp.time = ordering_.time(Pipe::S);
}

Knowledge Traffic::release(Pipe pipe) {
  land_stores(kAlways);
  return vouch(pipe);
}

Knowledge Traffic::vouch(Pipe pipe) {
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

void Traffic::poll(Range range, Origin origin) {
  if (first_polls.size() < kMaxListed && !polled.overlaps(range))
    first_polls.push_back({range, {origin, Pipe::S, 0, 0}, kRead});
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
