// One AI core: its memories, its pipes, and the blocks of a launch that it runs.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "between/data_cache.h"
#include "core/atomics.h"
#include "core/device_memory.h"
#include "core/fetches.h"
#include "core/flags.h"
#include "core/handlers.h"
#include "core/ordering.h"
#include "core/problems.h"
#include "library/queues.h"
#include "profile/recorder.h"
#include "worker/fiber.h"
#include "worker/image.h"

namespace foothill::engine {

constexpr uint64_t kBlockBytes = 32;
constexpr uint64_t kLocalSpacing = 1 << 24;  // between a core's memories, so that a stray pointer has an owner
constexpr int kMemoryCount = static_cast<int>(Memory::MAX);

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

struct Chip {
  uint64_t local_bytes[kMemoryCount];
  uint64_t reserved_bytes;  // which the compiler keeps for itself, above those of UB
  uint64_t arch;
};

namespace simt {
class Block;
}

// What a launch asks for beside its number of blocks. Only a SIMT kernel has dimensions.
struct Shape {
  uint32_t grid[3], block[3];
  uint32_t dynamic_bytes, static_bytes;  // of the arrays in UB
  uint32_t unreserved_bytes;
};

// What all cores of a launch share.
struct Launch {
  const DeviceMemory& memory;
  uint64_t owner;
  std::string arguments;
  int64_t block_count;
  bool automatic_sync;
  uint64_t tiling_key;
  Shape shape;
  std::atomic<bool> faulted{false};
  Meeting meeting{};
};

// One core's share of a launch: the blocks `first_block`, `first_block + block_step`, and so on.
struct Assignment {
  const LoadedImage* image;
  const abi::Kernel* kernel;
  bool on_cube;
  int64_t first_block, block_step, sub_block;
  uint32_t number;  // its place among all cores of the launch
};

// The bytes that an instruction reads or writes through one operand, as offsets from the operand's address.
class Spans {
 public:
  void clear() { ranges_.clear(), hull_ = kNowhere; }
  void add(uint64_t offset, uint64_t bytes) {
    if (bytes == 0) return;
    hull_ = {std::min(hull_.start, offset), std::max(hull_.end, offset + bytes)};
    if (!ranges_.empty() && ranges_.back().end == offset) {
      ranges_.back().end += bytes;
    } else {
      ranges_.push_back({offset, offset + bytes});
    }
  }
  const std::vector<Range>& ranges() const { return ranges_; }
  Range hull() const { return hull_; }

 private:
  std::vector<Range> ranges_;
  Range hull_ = kNowhere;
};

enum Use { kRead, kWritten, kPolled, kUseCount };

// Each type of state that a core may hold has a number.
inline size_t unit_count = 0;
template <class State>
inline const size_t kUnitNumber = unit_count++;

class Core {
 public:
  explicit Core(const Chip& chip);

  static Core* current() { return current_; }

  // Called by the thread that owns the core: `resume` runs it until it ends or lets others run.
  void assign(Launch& launch, const Assignment& assignment);
  void resume();
  bool done() const { return done_; }

  // The rest is called on the core's own stack.
  uint64_t arch() const { return chip_.arch; }
  bool on_cube() const { return assignment_.on_cube; }
  bool on_stack(uint64_t address) const { return fiber_.stack().contains({address, address + 1}); }
  bool has(Pipe pipe) const;
  bool has(Memory memory) const;
  uint64_t capacity(Memory memory) const { return size_with(memory, chip_.reserved_bytes); }
  // The same, without what the compiler keeps of it.
  uint64_t usable(Memory memory) const {
    return size_with(memory, std::min<uint64_t>(launch_->shape.unreserved_bytes, chip_.reserved_bytes));
  }
  uint64_t local_base(Memory memory) const { return memory < Memory::MAX ? bases_[static_cast<int>(memory)] : 0; }
  int64_t read_register(abi::Register which) const;

  // The registers of one of the core's units. Each block starts with a new `State`.
  template <class State>
  State& unit() {
    std::shared_ptr<void>& state = units_[kUnitNumber<State>];
    if (state == nullptr) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

  bool is_local(uint64_t address) const { return address - local_pages_ < kMemoryCount * kLocalSpacing; }
  const WrittenBits& written_bits(uint64_t address) const {
    return is_local(address) ? local_bits_ : launch_->memory.written;
  }
  Origin taint_cause(uint64_t address, Origin otherwise) const;

  // Checks and records what the current instruction does with an operand, and returns its address. See step.h.
  uint64_t access(Origin origin, Pipe pipe, const abi::Operand& operand, const Spans& spans, Effect effect);
  char* access_scalar(Origin origin, const abi::Operand& operand, uint64_t size, uint64_t alignment, bool writes);
  void access_raw(const void* pc, uint64_t address, uint64_t size, uint64_t alignment, bool writes);
  void access_volatile(const void* pc, uint64_t address, uint64_t size, uint64_t alignment, bool writes);
  void check_global(Origin origin, Range hull, bool writes);
  void check_local(Origin origin, const abi::Operand& operand, Range hull, bool writes);
  void claim_for_signals(Origin origin, Range range, bool needs_zeros);  // bytes of GM
  const Allocation* allocation_at(uint64_t address) const { return launch_->memory.find(address, launch_->owner); }

  Launch& launch() { return *launch_; }
  Meeting& meeting() { return launch_->meeting; }
  void let_others_run();
  // Lets other cores run until `attempt` succeeds. `flag` is the number of a cross-core flag that it waits for, or -1.
  template <class Attempt>
  void wait_until(Origin origin, int flag, Attempt attempt) {
    for (uint64_t seen = 0; !meeting().try_once(seen, attempt);) go_on_waiting(origin, flag);
    if (recorder) recorder->step(origin);
  }

  void report(const char* kind, Origin origin, Facts facts, Origin other = {});
  // For what a card answers with a fault or a hang: reports it, and stops the core.
  [[noreturn]] void fail(const char* kind, Origin origin, Facts facts, Origin other = {});
  [[noreturn]] void stop(const void* pc);
  [[noreturn]] void crash(int signal, const void* pc, uint64_t address);                 // from a signal handler
  void check_alignment(Origin origin, const abi::Operand& operand, uint64_t alignment);  // in GM, after its access
  void require_range(Origin origin, const char* field, int64_t value, int64_t least, int64_t most);
  void require_type(Origin origin, abi::Type type, std::initializer_list<abi::Type> allowed);

  void print(const std::string& text);

  // Runs `errand` on the thread's own stack, as Python needs. It must not use the core.
  template <class Errand>
  void off_stack(Errand errand) {
    errand_ = {[](void* erased) { (*static_cast<Errand*>(erased))(); }, &errand};
    fiber_.suspend();
  }

  Ordering ordering;
  Flags flags{*this};
  void (*check_at_block_end)(Core&) = nullptr;  // for a unit that a block must not leave busy
  Traffic traffic{ordering};
  DataCache cache{*this};
  Fetches fetches;
  Atomics atomics;
  Spans spans[4];                      // for the current instruction's operands
  Spans whole_span;                    // Step's own
  RangeMap<Origin> taint_causes;       // for never-written values in the core: the instruction that brought them in
  std::unique_ptr<Recorder> recorder;  // only if the launch is profiled

  // While the core runs SIMT threads: all of them, and the number of the one that runs.
  simt::Block* threads = nullptr;
  int32_t thread = -1;

  // The results of the launch.
  Problems problems;
  RangeMap<bool> touched[kUseCount];                    // global memory, by its use
  std::vector<std::pair<int64_t, std::string>> output;  // by block
  bool faulted = false, crashed = false;
  std::string describe_stop() const;  // of a core that faulted, as JSON: its kind, its number and its last instruction
  const Assignment& assignment() const { return assignment_; }

 private:
  static void run_blocks();
  void begin_block();
  uint64_t size_with(Memory memory, uint64_t more_ub) const {
    return chip_.local_bytes[static_cast<int>(memory)] + (memory == Memory::UB ? more_ub : 0);
  }
  void go_on_waiting(Origin origin, int flag);
  template <class Ranges>
  void record(Origin origin, Pipe pipe, Memory memory, uint64_t address, const Ranges& ranges, Range hull,
              Effect effect);
  void record_copy(Origin origin, Pipe pipe, uint64_t address, const Spans& spans, Effect effect);
  void record_scalar(Origin origin, Range range, bool writes);

  static __attribute__((tls_model("initial-exec"))) __thread Core* current_;

  const Chip& chip_;
  Fiber fiber_;
  uint64_t local_pages_;
  WrittenBits local_bits_;
  std::vector<std::shared_ptr<void>> units_;
  uint64_t bases_[kMemoryCount] = {}, dirty_bytes_[kMemoryCount] = {};
  Launch* launch_ = nullptr;
  Assignment assignment_{};
  int64_t block_ = 0;
  bool done_ = true;
  Range block_locals_{};
  std::string saved_block_locals_;
  const Allocation* recent_ = nullptr;
  uint32_t global_reads_ = 0, polls_ = 0;
  bool volatile_ = false;
  uint64_t printed_bytes_ = 0;
  const void* stopped_at_ = nullptr;
  struct {
    int signal;
    uint64_t address;
  } crash_{};
  std::pair<void (*)(void*), void*> errand_{};
};

// For a launch that has ended.
void find_core_races(const std::vector<Core*>& crew);
void find_unpaired_cross_flags(const CrossFlags& flags);

// The instructions.
void copy(Core& core, Origin origin, const abi::Copy& instruction);
void vector(Core& core, Origin origin, const abi::Vector& instruction);
void print(Core& core, Origin origin, const char* format, const abi::Printed* arguments, uint32_t count);

}  // namespace foothill::engine
