// Every access of a core passes through here: alignment, bounds, ordering, and the record of what it touched.
#include "between/neighbours.h"
#include "core/core.h"
#include "library/arrays.h"

#include "routes.h"

namespace foothill::engine {
namespace {

constexpr uint32_t kReadsPerTurn = 1 << 12;  // of GM, after which a core may be polling for another
constexpr uint32_t kPollsPerTurn = 1 << 6;
// Stores that may be a signal to other cores: a few blocks, or one for each core.
constexpr uint64_t kMaxSignalBytes = 64, kMaxSignalCount = 128;

}  // namespace

uint64_t Core::access(Origin origin, Pipe pipe, const abi::Operand& operand, const Spans& spans, Effect effect) {
  uint64_t address = local_base(operand.memory) + operand.address;
  if (spans.ranges().empty()) return address;
  bool writes = effect != Effect::kRead;
  Range hull = spans.hull().shifted(operand.address);
  if (operand.memory == Memory::GM) {
    check_global(origin, hull, writes);
  } else {
    check_local(origin, operand, hull, writes);
    check_alignment(origin, operand, alignment_bytes(arch(), operand.memory));
  }
  record(origin, pipe, operand.memory, address, spans.ranges(), spans.hull(), effect);
  if (operand.memory == Memory::GM) record_copy(origin, pipe, address, spans, effect);
  return address;
}

char* Core::access_scalar(Origin origin, const abi::Operand& operand, uint64_t size, uint64_t alignment, bool writes) {
  Range range{operand.address, operand.address + size};
  if (operand.memory == Memory::GM) {
    check_global(origin, range, writes);
  } else {
    check_local(origin, operand, range, writes);
    if (operand.memory != Memory::UB) fail("scalar_route", origin, {{"memory", operand.memory}});
  }
  check_alignment(origin, operand, alignment);
  uint64_t address = local_base(operand.memory) + operand.address;
  range = {address, address + size};
  record(origin, Pipe::S, operand.memory, 0, std::array{range}, range, writes ? Effect::kWrite : Effect::kRead);
  if (operand.memory == Memory::GM) record_scalar(origin, range, writes);
  if (recorder) recorder->note_scalar(origin, operand.memory, range.shifted(-local_base(operand.memory)), writes);
  if (writes) {
    written_bits(address).assign(range, true);
  } else if (written_bits(address).none(range)) {
    report("never_written_read", origin, {{"memory", operand.memory}}, taint_cause(address, {}));
  } else if (operand.memory == Memory::UB) {
    fetches.read(range);
    if (std::optional<Range> flag = fetches.flag_behind(range)) traffic.poll(*flag, origin);
  }
  return reinterpret_cast<char*>(address);
}

Origin Core::taint_cause(uint64_t address, Origin otherwise) const {
  taint_causes.for_each({address, address + 1}, [&](Range, Origin cause) { otherwise = cause; });
  return otherwise;
}

void Core::access_raw(const void* pc, uint64_t address, uint64_t size, uint64_t alignment, bool writes) {
  Range range{address, address + size};
  if (block_locals_.contains(range) || assignment_.image->holds(range, writes)) return;
  abi::Operand operand = is_local(address) ? operand_at(*this, address) : abi::Operand{address, 0, Memory::GM};
  access_scalar({pc}, operand, size, alignment, writes);
}

void Core::access_volatile(const void* pc, uint64_t address, uint64_t size, uint64_t alignment, bool writes) {
  volatile_ = true;
  access_raw(pc, address, size, alignment, writes);
  volatile_ = false;
}

void Core::claim_for_signals(Origin origin, Range range, bool needs_zeros) {
  check_global(origin, range, true);
  if (needs_zeros && written_bits(range.start).none(range)) report("never_written_workspace", origin, {});
  written_bits(range.start).assign(range, true);
  traffic.polled.assign(range, true);
  touched[kWritten].assign(range, true);
}

void Core::check_alignment(Origin origin, const abi::Operand& operand, uint64_t alignment) {
  if ((operand.address & (alignment - 1)) == 0) return;
  uint64_t offset = operand.address - (operand.memory == Memory::GM ? recent_->requested.start : 0);
  fail("misaligned", origin, {{"memory", operand.memory}, {"offset", offset}, {"alignment", alignment}});
}

void Core::check_global(Origin origin, Range hull, bool writes) {
  if (!writes && ++global_reads_ % kReadsPerTurn == 0) let_others_run();
  if (recent_ == nullptr || !recent_->padded.contains(hull)) recent_ = launch_->memory.find(hull.start, launch_->owner);
  bool allowed = recent_ != nullptr && (recent_->writable || !writes);
  if (allowed && (writes ? recent_->requested : recent_->padded).contains(hull)) return;
  if (allowed && hull.start < hull.end && launch_->memory.spans(hull, launch_->owner, writes)) return;
  Facts facts = {{"start", hull.start}, {"size", hull.end - hull.start}, {"writes", writes}};
  if (!allowed) fail("stray", origin, facts);
  Range reach{recent_->padded.start, recent_->padded.end + (writes ? 0 : kSurvivedBytes)};
  if (!reach.contains(hull)) fail("stray", origin, facts);
  report("overrun", origin, facts);
}

void Core::check_local(Origin origin, const abi::Operand& operand, Range hull, bool writes) {
  if (operand.memory >= Memory::MAX) fail("no_memory", origin, {});
  if (!Range{0, usable(operand.memory)}.contains(hull)) {
    if (is_array(*this, operand)) {
      check_buffer(*this, origin, operand, hull, writes);
      stop(origin.pc);
    }
    Facts facts = {{"memory", operand.memory},
                   {"start", hull.start},
                   {"end", hull.end},
                   {"capacity", usable(operand.memory)},
                   {"writes", writes}};
    if (!Range{0, capacity(operand.memory)}.contains(hull)) fail("outside_memory", origin, facts);
    report("reserved_memory", origin, facts);
  }
  check_buffer(*this, origin, operand, hull, writes);
  uint64_t& dirty = dirty_bytes_[static_cast<int>(operand.memory)];
  if (writes) dirty = std::max(dirty, hull.end);
}

template <class Ranges>
void Core::record(Origin origin, Pipe pipe, Memory memory, uint64_t address, const Ranges& ranges, Range hull,
                  Effect effect) {
  uint64_t base = memory == Memory::GM ? recent_->requested.start : local_base(memory);
  if (neighbours::reach(*this, memory)) {
    for (Range range : ranges) neighbours::note_access(*this, origin, pipe, memory, range.shifted(address), effect);
  }
  ordering.access(pipe, origin, memory, address, ranges, hull, effect, [&](const Ordering::Conflict& other) {
    report("race", origin,
           {{"memory", memory},
            {"start", other.range.start - base},
            {"end", other.range.end - base},
            {"pipe", pipe},
            {"writes", effect != Effect::kRead},
            {"other_pipe", other.pipe},
            {"other_writes", other.writes}},
           other.origin);
    if (!recorder) return;
    uint32_t core = assignment_.number;
    recorder->note_race(origin, {core, pipe, ordering.time(pipe)}, other.origin, {core, other.pipe, other.time});
  });
}

void Core::record_copy(Origin origin, Pipe pipe, uint64_t address, const Spans& spans, Effect effect) {
  bool writes = effect != Effect::kRead, few = spans.ranges().size() <= kMaxSignalCount;
  for (Range span : spans.ranges()) {
    Range range = span.shifted(address);
    touched[writes ? kWritten : kRead].assign(range, true);
    cache.pass_by(origin, range, writes);
    Traffic::Stamp stamp = traffic.now(origin, pipe);
    if (effect == Effect::kWrite) {
      traffic.begin_store(range, stamp);
    } else {
      traffic.log(writes ? Traffic::kAtomic : Traffic::kRead, range, stamp);
    }
    if (writes && few && span.end - span.start <= kMaxSignalBytes) traffic.post(range, pipe);
  }
}

void Core::record_scalar(Origin origin, Range range, bool writes) {
  if (!writes && (volatile_ || cache.is_refetch(range))) {
    touched[kPolled].assign(range, true);
    traffic.poll(range, origin);
    if (++polls_ % kPollsPerTurn == 0) let_others_run();
    return;
  }
  touched[writes ? kWritten : kRead].assign(range, true);
  if (volatile_) return traffic.store_past_cache(range, origin);
  traffic.log(writes ? Traffic::kWrite : Traffic::kRead, range, traffic.now(origin, Pipe::S));
  // Older images do not say which of their stores are volatile.
  bool bypasses = writes && assignment_.image->exports().engine_size <= offsetof(abi::Engine, post);
  bypasses ? traffic.post(range, Pipe::S) : cache.access(origin, range, writes);
}

}  // namespace foothill::engine
