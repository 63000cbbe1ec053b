// The hardware's flags between cores, and the SyncAll that is made of them.
#include "core/core.h"
#include "foothill/abi/cores.h"

namespace foothill::engine {
namespace {

using Seat = CrossFlags::Seat;

enum Mode { kAllOfAKind, kVectorsOfAGroup, kCubeAndVectors };

constexpr int kIdCount = 16;
constexpr int kAllCubesId = 11, kVectorsToCubeId = 12, kCubeToVectorsId = 13, kOneKindId = 14;  // SyncAll's

Seat seat_of(const Core& core) { return {core.on_cube(), core.assignment().first_block, core.assignment().sub_block}; }

int64_t per_group(const Core& core, bool cube) {
  return cube ? core.assignment().kernel->cube_cores : core.assignment().kernel->vector_cores;
}

// Once each sender has set the flag, the counter of each receiver rises.
void set(Core& core, Origin origin, int mode, Pipe pipe, int id) {
  bool everyone = mode == kAllOfAKind, to_cube = core.on_cube() != (mode == kCubeAndVectors);
  int64_t group = everyone ? 0 : core.assignment().first_block;
  int64_t groups = everyone ? core.read_register(abi::Register::kBlockCount) : 1;
  CrossFlags::Raised raised{core.traffic.release(pipe), &core, origin};
  CrossFlags& flags = core.meeting().flags;
  core.meeting().change([&] {
    auto& senders = flags.gathering[{id, mode, core.on_cube(), group}];
    senders[seat_of(core)].push_back(raised);
    if (static_cast<int64_t>(senders.size()) < groups * per_group(core, core.on_cube())) return;
    raised = senders.begin()->second.front();  // the lowest core stands for all, so that every run reads the same
    for (auto sender = senders.begin(); sender != senders.end();) {
      raised.knowledge = raised.knowledge | sender->second.front().knowledge;
      sender->second.pop_front();
      sender = sender->second.empty() ? senders.erase(sender) : std::next(sender);
    }
    for (int64_t index = 0, width = per_group(core, to_cube); index < groups * width; ++index) {
      flags.counters[{id, {to_cube, group + index / width, index % width}}].push_back(raised);
    }
  });
}

void wait(Core& core, Origin origin, int id, bool shows_id) {
  core.wait_until(origin, shows_id ? id : -1, [&] {
    auto& counter = core.meeting().flags.counters[{id, seat_of(core)}];
    if (counter.empty()) return false;
    core.traffic.acquire(counter.front().knowledge);
    counter.pop_front();
    return true;
  });
}

void set_flag(Core& core, Origin origin, const abi::CrossCoreSet& flag) {
  core.require_range(origin, "modeId", flag.mode, kAllOfAKind, kCubeAndVectors);
  bool takes_scalar = is_asc_call(origin);  // the guide to the C API signals from there
  if ((flag.pipe == Pipe::S && !takes_scalar) || flag.pipe >= Pipe::ALL)
    core.fail("cross_flag_pipe", origin, {{"pipe", flag.pipe}});
  if (flag.mode != kVectorsOfAGroup || !core.on_cube()) set(core, origin, flag.mode, flag.pipe, flag.id % kIdCount);
}

void wait_flag(Core& core, Origin origin, const abi::CrossCoreWait& flag) {
  wait(core, origin, flag.id % kIdCount, true);
}

void sync_all(Core& core, Origin origin, const abi::SyncAll& sync) {
  core.flags.barrier(origin, Pipe::ALL);
  auto meet = [&](int mode, int set_id, int wait_id) {
    set(core, origin, mode, Pipe::MTE3, set_id);
    wait(core, origin, wait_id, false);
  };
  if (sync.one_kind) return meet(kAllOfAKind, kOneKindId, kOneKindId);
  if (!core.on_cube()) return meet(kCubeAndVectors, kVectorsToCubeId, kCubeToVectorsId);
  wait(core, origin, kVectorsToCubeId, false);
  meet(kAllOfAKind, kAllCubesId, kAllCubesId);
  set(core, origin, kCubeAndVectors, Pipe::MTE3, kCubeToVectorsId);
}

void data_barrier(Core& core, Origin, const abi::DataBarrier&) { core.ordering.drain(Pipe::S); }

const Handler<abi::CrossCoreSet> set_handler{set_flag};
const Handler<abi::CrossCoreWait> wait_handler{wait_flag};
const Handler<abi::SyncAll> sync_all_handler{sync_all};
const Handler<abi::DataBarrier> data_barrier_handler{data_barrier, Chips::kAll};

}  // namespace

void find_unpaired_cross_flags(const CrossFlags& flags) {
  auto report = [](int id, const std::deque<CrossFlags::Raised>& left, bool delivered) {
    if (left.empty()) return;
    left.back().core->report("cross_flag_left", left.back().origin, {{"id", id}, {"delivered", delivered}});
  };
  for (const auto& [key, senders] : flags.gathering) {
    for (const auto& sender : senders) report(std::get<0>(key), sender.second, false);
  }
  for (const auto& [key, counter] : flags.counters) report(key.first, counter, true);
}

}  // namespace foothill::engine
