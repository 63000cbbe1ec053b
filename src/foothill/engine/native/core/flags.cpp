#include "core/flags.h"

#include "core/core.h"

namespace foothill::engine {

// Null for an event between pipes that this kind of core lacks, which a card ignores.
Flags::Flag* Flags::find(Origin origin, Pipe source, Pipe destination, int id) {
  if (!core_.has(source) || !core_.has(destination)) return nullptr;
  core_.require_range(origin, "eventID", id, 0, kIdCount - 1);
  return &flags_[static_cast<int>(source)][static_cast<int>(destination)][id];
}

template <class Visit>
void Flags::for_each(Flag::State state, Visit visit) {
  for (int source = 0; source < kPipeCount; ++source) {
    for (int destination = 0; destination < kPipeCount; ++destination) {
      for (int id = 0; id < kIdCount; ++id) {
        Flag& flag = flags_[source][destination][id];
        if (flag.state == state) visit(flag, Facts{{"source", source}, {"destination", destination}, {"id", id}});
      }
    }
  }
}

void Flags::set(Origin origin, Pipe source, Pipe destination, int id) {
  Flag* flag = find(origin, source, destination, id);
  if (flag == nullptr) return;
  if (core_.recorder) core_.recorder->step(origin);
  if (source == destination) return core_.ordering.drain(source);
  Ordering::Clock clock = core_.ordering.release(source);
  Facts facts = {{"source", source}, {"destination", destination}, {"id", id}};
  if (flag->state == Flag::State::kAwaited) {
    bool circular = clock[static_cast<int>(destination)] >= flag->awaited_at;
    core_.fail(circular ? "circular_wait" : "wait_before_set", flag->origin, facts, origin);
  }
  if (flag->state == Flag::State::kSet) core_.report("set_twice", origin, facts, flag->origin);
  set_count_ += flag->state == Flag::State::kClear;
  *flag = {Flag::State::kSet, origin, clock, 0};
}

void Flags::wait(Origin origin, Pipe source, Pipe destination, int id) {
  Flag* flag = find(origin, source, destination, id);
  if (flag == nullptr || source == destination || flag->state == Flag::State::kAwaited) return;
  if (flag->state == Flag::State::kSet) {
    core_.ordering.acquire(destination, flag->clock);
    flag->state = Flag::State::kClear;
    --set_count_;
    if (core_.recorder) core_.recorder->step(origin);
    return;
  }
  // Only this pipe stalls, so the set may still come. Going on as if it had keeps false races away.
  core_.ordering.acquire(destination, core_.ordering.release(source));
  *flag = {Flag::State::kAwaited, origin, {}, core_.ordering.issue(destination)};
  ++awaited_count_;
  if (destination == Pipe::S) fail_if_awaited();
}

void Flags::barrier(Origin origin, Pipe pipe) {
  if (pipe == Pipe::S) core_.fail("scalar_barrier", origin, {});
  if (pipe != Pipe::ALL) return core_.ordering.drain(pipe);
  fail_if_awaited();
  core_.ordering.drain_all();
  if (core_.recorder) core_.recorder->step(origin, true);
}

void Flags::fail_if_awaited() {
  if (awaited_count_ == 0) return;
  for_each(Flag::State::kAwaited, [&](Flag& flag, Facts facts) { core_.fail("never_set", flag.origin, facts); });
}

int Flags::peek_id(Origin origin, Pipe source, Pipe destination) {
  int id = __builtin_ctz(~taken_ids_[static_cast<int>(source)][static_cast<int>(destination)]);
  if (id == kIdCount) core_.fail("no_event_id", origin, {{"source", source}, {"destination", destination}});
  return id;
}

int Flags::take_id(Origin origin, Pipe source, Pipe destination) {
  int id = peek_id(origin, source, destination);
  taken_ids_[static_cast<int>(source)][static_cast<int>(destination)] |= 1 << id;
  return id;
}

void Flags::release_id(Pipe source, Pipe destination, int id) {
  taken_ids_[static_cast<int>(source)][static_cast<int>(destination)] &= ~(1 << (id & (kIdCount - 1)));
}

void Flags::release_all_ids() { std::memset(taken_ids_, 0, sizeof taken_ids_); }

void Flags::finish() {
  fail_if_awaited();
  if (set_count_ == 0) return;
  for_each(Flag::State::kSet, [&](Flag& flag, Facts facts) { core_.report("left_set", flag.origin, facts); });
}

void Flags::clear() {
  for (Flag::State state : {Flag::State::kSet, Flag::State::kAwaited}) {
    if (set_count_ + awaited_count_ != 0) for_each(state, [](Flag& flag, Facts) { flag.state = Flag::State::kClear; });
  }
  set_count_ = awaited_count_ = 0;
  release_all_ids();
}

}  // namespace foothill::engine
