// The hardware's flags between cores, and the SyncAll that is made of them.
#include "between/neighbours.h"
#include "core/chip.h"
#include "foothill/abi/cores.h"

namespace foothill::engine {
namespace {

using Seat = CrossFlags::Seat;

enum Mode { kAllOfAKind, kVectorsOfAGroup, kCubeAndVectors, kCubeAndOneVector = 4 };

constexpr int kIdCount = 16;
constexpr int kPrivateIds = 2 * kIdCount;  // mode 4 has counters of its own, which start here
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

// The cube core has one set of ids for each of its vector cores.
int private_id(Core& core, Origin origin, int id) {
  const abi::Kernel& kernel = *core.assignment().kernel;
  if (kernel.cube_cores == 0 || kernel.vector_cores != 2) core.fail("private_flag_alone", origin, {});
  core.require_range(origin, "flagId", id, 0, (core.on_cube() ? 2 : 1) * kIdCount - 1);
  return kPrivateIds + id;
}

void set_privately(Core& core, Origin origin, Pipe pipe, int id) {
  auto [on_cube, group, place] = seat_of(core);
  std::pair<int, Seat> counter =
      on_cube ? std::pair{kPrivateIds + id % kIdCount, Seat{false, group, id % kPrivateIds / kIdCount}}
              : std::pair{id + static_cast<int>(place) * kIdCount, Seat{true, group, 0}};
  CrossFlags::Raised raised{core.traffic.release(pipe), &core, origin};
  core.meeting().change([&] { core.meeting().flags.counters[counter].push_back(raised); });
}

bool is_private(Core& core, Origin origin, int mode) {
  if (mode == kCubeAndOneVector && traits_of(core).has_private_flags) return true;
  core.require_range(origin, "modeId", mode, kAllOfAKind, kCubeAndVectors);
  return false;
}

bool is_skipped(const Core& core, Pipe pipe) {
  return traits_of(core).flags_belong_to_pipes && (!core.has(pipe) || (core.on_cube() && pipe == Pipe::MTE3));
}

// The whole core waits. On dav-3510 a card stalls only the pipe that the call names.
void wait(Core& core, Origin origin, int id, bool shows_id) {
  core.wait_until(origin, shows_id ? id % kPrivateIds : -1, [&] {
    auto& counter = core.meeting().flags.counters[{id, seat_of(core)}];
    if (counter.empty()) return false;
    core.traffic.acquire(counter.front().knowledge);
    counter.pop_front();
    return true;
  });
  neighbours::receive(core);
}

void set_flag(Core& core, Origin origin, const abi::CrossCoreSet& flag) {
  bool privately = is_private(core, origin, flag.mode);
  bool takes_scalar = privately || is_asc_call(origin);  // the guide to the C API signals from there
  if ((flag.pipe == Pipe::S && !takes_scalar) || flag.pipe >= Pipe::ALL) {
    core.fail("cross_flag_pipe", origin, {{"pipe", flag.pipe}});
  }
  if (is_skipped(core, flag.pipe)) return;
  if (privately) return set_privately(core, origin, flag.pipe, private_id(core, origin, flag.id));
  if (flag.mode != kVectorsOfAGroup || !core.on_cube()) set(core, origin, flag.mode, flag.pipe, flag.id % kIdCount);
}

void wait_flag(Core& core, Origin origin, const abi::CrossCoreWait& flag) {
  if (is_skipped(core, flag.pipe)) return;
  bool privately = traits_of(core).has_private_flags && is_private(core, origin, flag.mode);
  wait(core, origin, privately ? private_id(core, origin, flag.id) : flag.id % kIdCount, true);
}

void sync_all(Core& core, Origin origin, const abi::SyncAll& sync) {
  if (sync.one_kind && core.on_cube() && !traits_of(core).cubes_join_vector_barriers) return;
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

const Handler<abi::CrossCoreSet> set_handler{set_flag, Chips::kSplit};
const Handler<abi::CrossCoreWait> wait_handler{wait_flag, Chips::kSplit};
const Handler<abi::SyncAll> sync_all_handler{sync_all, Chips::kSplit};
const Handler<abi::DataBarrier> data_barrier_handler{data_barrier, Chips::kAll};

}  // namespace

void find_unpaired_cross_flags(const CrossFlags& flags) {
  auto report = [](int id, const std::deque<CrossFlags::Raised>& left, bool delivered) {
    if (left.empty()) return;
    left.back().core->report("cross_flag_left", left.back().origin,
                             {{"id", id % kPrivateIds}, {"delivered", delivered}});
  };
  for (const auto& [key, senders] : flags.gathering) {
    for (const auto& sender : senders) report(std::get<0>(key), sender.second, false);
  }
  for (const auto& [key, counter] : flags.counters) report(key.first, counter, true);
}

}  // namespace foothill::engine
