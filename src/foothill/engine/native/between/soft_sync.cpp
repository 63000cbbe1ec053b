// Synchronization through a workspace in GM. It holds the same values as on a card, so a stale one does the same harm.
#include "core/step.h"
#include "foothill/abi/cores.h"

namespace foothill::engine {
namespace {

constexpr int64_t kMaxCells = 2 * 65535;

// Numbers in GM that lie `pitch` bytes apart, each at the start of a block.
class Cells {
 public:
  Cells(Core& core, Origin origin, uint64_t address, int64_t count, bool needs_zeros, uint64_t pitch = kBlockBytes)
      : core_(core), address_(address), pitch_(pitch) {
    for (int64_t index = 0; index < count; ++index) core.claim_for_signals(origin, range(index), needs_zeros);
  }

  int32_t operator[](int64_t index) const {
    int32_t value;
    std::memcpy(&value, reinterpret_cast<const void*>(range(index).start), sizeof value);
    return value;
  }

  void set(int64_t index, int32_t value) const {
    std::memcpy(reinterpret_cast<void*>(range(index).start), &value, sizeof value);
  }
  void signal(int64_t index, int32_t value) const {
    set(index, value);
    core_.traffic.post(range(index), Pipe::MTE3);
  }
  void hear(int64_t index) const { core_.traffic.acquire(core_.meeting().signals.read(range(index))); }

 private:
  Range range(int64_t index) const { return Range{0, kBlockBytes}.shifted(address_ + index * pitch_); }

  Core& core_;
  uint64_t address_, pitch_;
};

// Drains the pipes, and takes the first blocks of the workspace in UB as a card's copies would.
char* begin(Core& core, Origin origin, const abi::Operand& local, int64_t blocks) {
  core.flags.barrier(origin, Pipe::ALL);
  if (local.memory != Memory::UB && local.memory != Memory::MAX) {
    core.fail("vector_route", origin.with(1), {{"memory", local.memory}});
  }
  char* scratch = Step(core, origin, Pipe::MTE2).write(1, local, blocks * kBlockBytes);
  core.flags.barrier(origin, Pipe::ALL);
  return scratch;
}

// Each core counts its rounds in a cell, and waits until the sum shows that all have come as far.
void sync_all(Core& core, Origin origin, const abi::SoftSyncAll& sync) {
  if (core.on_cube()) return;
  int64_t ratio = core.read_register(abi::Register::kTaskRatio),
          blocks = core.read_register(abi::Register::kBlockCount);
  core.require_range(origin, "usedCores", sync.used_cores, 0, blocks * ratio);
  int64_t count = sync.used_cores != 0 ? sync.used_cores : blocks * (sync.by_block ? 1 : ratio);
  int64_t own = core.read_register(abi::Register::kBlockIndex) / (sync.by_block ? ratio : 1);
  begin(core, origin, sync.local, std::max(count, own + 1));
  Cells cells(core, origin.with(0), sync.global, std::max(count, own + 1), true);
  int32_t round = 0;
  auto arrivals = [&]() -> Knowledge& { return core.meeting().rounds[{sync.global, round}]; };
  core.meeting().change([&] {
    cells.set(own, round = cells[own] + 1);
    arrivals() = arrivals() | core.traffic.release(Pipe::MTE3);
  });
  core.wait_until(origin, -1, [&] {
    if (round == 1) cells.set(own, round);  // a later core may have zeroed the whole workspace
    int64_t sum = 0;
    for (int64_t index = 0; index < count; ++index) sum += cells[index];
    if (sum >= count * round) core.traffic.acquire(arrivals());
    return sum >= count * round;
  });
}

// IBSet waits for a 0 and makes it 1. IBWait does the reverse.
void flip(Core& core, Origin origin, const abi::FlipFlag& flag) {
  if (core.on_cube()) return;
  int64_t cores = core.read_register(abi::Register::kBlockCount) * (flag.by_block ? 1 : 2);
  core.require_range(origin, "blockIdx", flag.core, 0, kMaxCells);
  core.require_range(origin, "eventID", flag.event, 0, INT32_MAX);
  begin(core, origin, flag.local, 1);
  Cells cell(core, origin.with(0), flag.global + (cores * flag.event + flag.core) * kBlockBytes, 1, true);
  core.wait_until(origin, -1, [&] {
    if (cell[0] != !flag.raises) return false;
    cell.hear(0);
    cell.signal(0, flag.raises);
    return true;
  });
}

// The cells of the blocks that have had their turn hold the round's number, which each core keeps behind its copy.
void take_turns(Core& core, Origin origin, const abi::TakeTurns& turns) {
  using Action = abi::TakeTurns::Action;
  if (core.on_cube()) return;
  int64_t count = core.read_register(abi::Register::kBlockCount), own = core.read_register(abi::Register::kBlockIndex);
  begin(core, origin, turns.local, count);
  abi::Operand kept = turns.local;
  kept.address += count * kBlockBytes;
  bool begins = turns.action == Action::kBegin;
  auto& round = *reinterpret_cast<int32_t*>(core.access_scalar(origin.with(1), kept, 4, 4, begins));
  Cells cells(core, origin.with(0), turns.global, std::max(count, own + 1), false);
  auto reset = [&] {
    for (int64_t index = 0; index < count; ++index) cells.signal(index, 0);
  };
  if (begins) {
    round = 1;
    if (own == 0) core.meeting().change(reset);
  } else if (turns.action == Action::kNotify) {
    core.meeting().change([&] { own + 1 == count ? reset() : cells.signal(own, round); });
    ++round;
  } else {
    core.wait_until(origin, -1, [&] {
      for (int64_t index = 0; index < count; ++index) {
        if (cells[index] != (index < own ? round : 0)) return false;
      }
      cells.hear(own == 0 ? 0 : own - 1);
      return true;
    });
  }
}

// Each member of a group has a counter of arrivals and one of waits, and every call raises its kind for all members.
void group_barrier(Core& core, Origin origin, const abi::GroupBarrier& call) {
  constexpr uint64_t kPitch = 512, kWaitsOffset = 64;
  if (core.on_cube()) return;
  int64_t cores = core.read_register(abi::Register::kBlockCount) * core.read_register(abi::Register::kTaskRatio);
  core.require_range(origin, "arriveSize", call.arrive_size, 1, cores);
  core.require_range(origin, "waitSize", call.wait_size, 1, cores);
  int64_t members = std::max(call.arrive_size, call.wait_size);
  core.require_range(origin, call.arrives ? "arriveIndex" : "waitIndex", call.index, 0, members - 1);
  Cells arrivals(core, origin, call.global, members, true, kPitch),
      waits(core, origin, call.global + kWaitsOffset, members, true, kPitch);
  if (call.global % kPitch != 0) {
    core.fail("misaligned", origin,
              {{"memory", Memory::GM},
               {"offset", call.global - core.allocation_at(call.global)->requested.start},
               {"alignment", kPitch}});
  }
  const Cells &awaited = call.arrives ? waits : arrivals, &raised = call.arrives ? arrivals : waits;
  int64_t expected = int64_t{call.rounds} * (call.arrives ? call.wait_size : call.arrive_size);
  core.wait_until(origin, -1, [&] {
    if (awaited[call.index] < expected) return false;
    if (expected != 0) awaited.hear(call.index);
    for (int64_t index = 0; index < members; ++index) raised.signal(index, raised[index] + 1);
    return true;
  });
}

const Handler<abi::SoftSyncAll> sync_all_handler{sync_all, Chips::kSplit};
const Handler<abi::FlipFlag> flip_handler{flip, Chips::kSplit};
const Handler<abi::TakeTurns> take_turns_handler{take_turns, Chips::kSplit};
const Handler<abi::GroupBarrier> group_barrier_handler{group_barrier, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine
