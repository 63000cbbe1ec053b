#include "core/mutexes.h"

#include "core/core.h"
#include "foothill/abi/dav_3510.h"

namespace foothill::engine {
namespace {

using Action = abi::Mutex::Action;

constexpr int kCount = 32, kAllocatable = 28;

struct Mutex {
  bool locked = false;
  Pipe pipe = Pipe::ALL;  // that holds it, or held it last
  Origin origin;          // of the last Lock
  Ordering::Clock clock{};
};

struct Mutexes {
  std::map<int, Mutex> used;
  uint32_t allocated = 0;  // a bit for each
};

// A pipe does not wait for its own Unlock.
void lock(Core& core, Origin origin, Mutex& mutex, const abi::Mutex& call) {
  if (mutex.locked) core.report("locked_twice", origin, {{"id", call.id}}, mutex.origin);
  if (mutex.pipe != call.pipe) core.ordering.acquire(call.pipe, mutex.clock);
  mutex.locked = true, mutex.pipe = call.pipe, mutex.origin = origin;
}

void unlock(Core& core, Origin origin, Mutex& mutex, const abi::Mutex& call) {
  if (!mutex.locked || mutex.pipe != call.pipe) {
    core.report("not_locked", origin, {{"id", call.id}, {"pipe", call.pipe}}, mutex.locked ? mutex.origin : Origin{});
  }
  mutex.locked = false, mutex.pipe = call.pipe, mutex.clock = core.ordering.release(call.pipe);
}

void use_mutex(Core& core, Origin origin, abi::Mutex& call) {
  Mutexes& all = core.unit<Mutexes>();
  if (call.action == Action::kAllocate) {
    call.id = __builtin_ctz(~all.allocated);
    if (call.id == kAllocatable) core.fail("no_mutex_id", origin, {{"count", kAllocatable}});
    all.allocated |= 1u << call.id;
    return;
  }
  core.require_range(origin, "id", call.id, 0, kCount - 1);
  if (call.action == Action::kRelease) {
    all.allocated &= ~(1u << call.id);
  } else if (core.has(call.pipe)) {
    (call.action == Action::kLock ? lock : unlock)(core, origin, all.used[call.id], call);
  }
}

const Handler<abi::Mutex> mutex_handler{use_mutex, Chips::k3510};

}  // namespace

void finish_mutexes(Core& core) {
  for (const auto& [id, mutex] : core.unit<Mutexes>().used) {
    if (mutex.locked) core.report("left_locked", mutex.origin, {{"id", id}});
  }
}

}  // namespace foothill::engine
