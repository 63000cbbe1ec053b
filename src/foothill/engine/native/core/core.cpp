// A core's life: it starts, runs its blocks, gives way to other cores, and ends or is stopped.
#include "core/core.h"

#include <alloca.h>
#include <sched.h>

#include <cstring>
#include <utility>

#include "core/mutexes.h"
#include "worker/debugger.h"
#include "worker/time_limit.h"

#include "routes.h"

namespace foothill::engine {
namespace {

constexpr uint64_t kMaxPrintedBytes = 1 << 20;  // of one core in one launch

}  // namespace

__thread Core* Core::current_ = nullptr;

Core::Core(const Chip& chip)
    : chip_(chip),
      local_pages_(map_pages(kMemoryCount * kLocalSpacing)),
      local_bits_(local_pages_, reinterpret_cast<uint8_t*>(map_pages(kMemoryCount * kLocalSpacing / 8)), false) {
  for (int memory = 1; memory < kMemoryCount; ++memory) bases_[memory] = local_pages_ + memory * kLocalSpacing;
}

void Core::assign(Launch& launch, const Assignment& assignment) {
  launch_ = &launch, assignment_ = assignment;
  done_ = faulted = crashed = false;
  threads = nullptr, thread = -1;
  for (auto& ranges : touched) ranges.clear();
  traffic.begin_launch(assignment.number, launch.meeting.signals);
  problems.clear(), output.clear(), saved_block_locals_.clear();
  recent_ = nullptr, volatile_ = false, global_reads_ = 0, printed_bytes_ = 0;
}

void Core::resume() {
  if (saved_block_locals_.empty()) {
    block_locals_ = assignment_.image->block_locals();
    fiber_.prepare(run_blocks);
  }
  auto* locals = reinterpret_cast<char*>(block_locals_.start);
  saved_block_locals_.copy(locals, saved_block_locals_.size());
  do {
    if (auto [errand, context] = std::exchange(errand_, {}); errand != nullptr) errand(context);
    current_ = this;
    fiber_.resume();
    current_ = nullptr;
  } while (errand_.first != nullptr);
  saved_block_locals_.assign(locals, block_locals_.end - block_locals_.start);
  if (crashed) {
    bool overflow = fiber_.stack().contains({crash_.address, crash_.address});
    report("crash", {stopped_at_}, {{"signal_number", crash_.signal}, {"stack_overflow", overflow}});
  }
}

void Core::run_blocks() {
  Core& core = *current_;
  const std::string& given = core.launch_->arguments;
  // On the stack, the kernel reads its arguments without troubling the engine.
  auto* arguments = reinterpret_cast<char*>(round_up(reinterpret_cast<uint64_t>(alloca(given.size() + 64)), 64));
  given.copy(arguments, given.size());
  const Assignment& assignment = core.assignment_;
  for (core.block_ = assignment.first_block; core.block_ < core.launch_->block_count;
       core.block_ += assignment.block_step) {
    core.begin_block();
    debugger::enter(core);
    assignment.kernel->entry(arguments);
    finish_queues(core);
    core.flags.finish();
    finish_mutexes(core);
    if (auto check = std::exchange(core.check_at_block_end, nullptr)) check(core);
    core.cache.clean_all(false);
  }
  core.meeting().leave();
  core.done_ = true;
}

// A card leaves the last kernel's data behind. Zeros keep a run's results from depending on the ones before.
void Core::begin_block() {
  for (int memory = 1; memory < kMemoryCount; ++memory) {
    uint64_t dirty = std::exchange(dirty_bytes_[memory], 0);
    std::memset(reinterpret_cast<void*>(bases_[memory]), 0, dirty);
    local_bits_.assign({bases_[memory], bases_[memory] + dirty}, false);
  }
  taint_causes.clear();
  units_.assign(unit_count, nullptr);
  atomics = {}, fetches = {};
  cache.clear();
  traffic.begin_block(read_register(abi::Register::kBlockIndex));
  ordering.reset(launch_->automatic_sync && !on_cube());
  flags.clear();
  const std::string& initial = assignment_.image->initial_block_locals();
  initial.copy(reinterpret_cast<char*>(block_locals_.start), initial.size());
  assignment_.image->exports().begin_block(block_, launch_->block_count);
}

void Core::let_others_run() {
  fiber_.suspend();
  if (TimeLimit::expired()) TimeLimit::stop(*this, false);
  if (launch_->faulted && !meeting().deadlocked()) {  // this core may be polling for the one that died
    done_ = true;
    fiber_.abandon();
  }
}

void Core::go_on_waiting(Origin origin, int flag) {
  if (meeting().deadlocked()) {
    fail("cores_deadlocked", origin,
         {{"flag", flag},
          {"ended", meeting().ended()},
          {"cores", meeting().cores()},
          {"blocks", launch_->block_count},
          {"at_once", assignment_.block_step}});
  }
  // The core that it waits for may be on a thread without a CPU. But first, this thread's other cores get a turn.
  if (static thread_local size_t waits = 0; ++waits % meeting().cores() == 0) sched_yield();
  let_others_run();
}

bool Core::has(Pipe pipe) const {
  bool cube_only = pipe == Pipe::M || pipe == Pipe::MTE1 || pipe == Pipe::FIX;
  return pipe < Pipe::ALL && (!has_split_cores(arch()) || (on_cube() ? pipe != Pipe::V : !cube_only));
}

bool Core::has(Memory memory) const {
  return memory == Memory::GM || !has_split_cores(arch()) || (memory == Memory::UB) != on_cube();
}

int64_t Core::read_register(abi::Register which) const {
  int64_t ratio = on_cube() ? 1 : assignment_.kernel->vector_cores;
  switch (which) {
    case abi::Register::kBlockIndex: return block_ * ratio + assignment_.sub_block;
    case abi::Register::kBlockCount: return launch_->block_count;
    case abi::Register::kSubBlockIndex: return assignment_.sub_block;
    case abi::Register::kTilingKey: return launch_->tiling_key;
    case abi::Register::kSubBlockCount:
    case abi::Register::kTaskRatio: break;
  }
  return ratio;
}

void Core::report(const char* kind, Origin origin, Facts facts, Origin other) {
  problems.add(kind, origin, other, facts, read_register(abi::Register::kBlockIndex), thread);
}

void Core::fail(const char* kind, Origin origin, Facts facts, Origin other) {
  report(kind, origin, facts, other);
  stop(origin.pc);
}

void Core::stop(const void* pc) {
  stopped_at_ = pc;
  done_ = faulted = true;
  launch_->faulted = true;
  fiber_.abandon();
}

void Core::crash(int signal, const void* pc, uint64_t address) {
  crashed = true, crash_ = {signal, address};
  stop(pc);
}

std::string Core::describe_stop() const {
  int64_t number = assignment_.first_block * read_register(abi::Register::kTaskRatio) + assignment_.sub_block;
  auto pc = reinterpret_cast<uint64_t>(stopped_at_);
  uint64_t offset = assignment_.image->holds({pc, pc}, false) ? pc - assignment_.image->base() : 0;
  return '[' + std::to_string(on_cube()) + ',' + std::to_string(number) + ',' + std::to_string(offset) + ']';
}

void Core::require_range(Origin origin, const char* field, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    fail("out_of_range", origin, {{"field", field}, {"value", value}, {"least", least}, {"most", most}});
  }
}

void Core::require_type(Origin origin, abi::Type type, std::initializer_list<abi::Type> allowed) {
  uint64_t bits = 0;
  for (abi::Type each : allowed) bits |= uint64_t{1} << static_cast<int>(each);
  if ((bits >> static_cast<int>(type) & 1) == 0) fail("type_not_taken", origin, {{"type", type}, {"allowed", bits}});
}

void Core::print(const std::string& text) {
  if (printed_bytes_ > kMaxPrintedBytes) return;
  int64_t block = read_register(abi::Register::kBlockIndex);
  if (output.empty() || output.back().first != block) output.emplace_back(block, "");
  printed_bytes_ += text.size();
  output.back().second += printed_bytes_ > kMaxPrintedBytes ? "[this core's output is cut off at 1 MiB]\n" : text;
}

}  // namespace foothill::engine
