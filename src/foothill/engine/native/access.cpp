// Every access of a core passes through here: alignment, bounds, ordering, and the record of what it touched.
#include "core.h"
#include "routes.h"

namespace foothill::engine {
namespace {

constexpr uint32_t kReadsPerTurn = 1 << 12;  // of GM, after which a core may be polling for another

}  // namespace

uint64_t Core::access(Origin origin, Pipe pipe, const abi::Operand& operand, const Spans& spans, Effect effect) {
  uint64_t address = local_base(operand.memory) + operand.address;
  if (spans.ranges().empty()) return address;
  bool writes = effect != Effect::kRead;
  Range hull{~uint64_t{0}, 0};
  for (Range span : spans.ranges()) hull = {std::min(hull.start, span.start), std::max(hull.end, span.end)};
  hull = {operand.address + hull.start, operand.address + hull.end};
  if (operand.memory == Memory::GM) {
    check_global(origin, hull, writes);
  } else {
    check_local(origin, operand, hull, writes);
    check_alignment(origin, operand, alignment_bytes(arch(), operand.memory));
  }
  for (Range span : spans.ranges()) record(origin, pipe, operand.memory, span.shifted(address), writes);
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
  record(origin, Pipe::S, operand.memory, {address, address + size}, writes);
  if (writes) written_bits(address).assign({address, address + size}, true);
  return reinterpret_cast<char*>(address);
}

Origin Core::taint_cause(uint64_t address, Origin otherwise) const {
  taint_causes.for_each({address, address + 1}, [&](Range, Origin cause) { otherwise = cause; });
  return otherwise;
}

void Core::access_raw(const void* pc, uint64_t address, uint64_t size, uint64_t alignment, bool writes) {
  Range range{address, address + size};
  if (block_locals_.contains(range) || assignment_.image->holds(range, writes)) return;
  abi::Operand operand{address, 0, Memory::GM};
  uint64_t local = address - local_base(Memory::UB);
  if (local < (kMemoryCount - 1) * kLocalSpacing) {
    operand = {local % kLocalSpacing, 0, static_cast<Memory>(1 + local / kLocalSpacing)};
  }
  access_scalar({pc}, operand, size, alignment, writes);
}

void Core::poll(const void* pc, uint64_t address, uint64_t size, uint64_t alignment) {
  reading_as_ = kPolled;
  access_raw(pc, address, size, alignment, false);
  reading_as_ = kRead;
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
  if (!allowed || !recent_->padded.contains(hull)) fail("stray", origin, facts);
  report("in_padding", origin, facts);
}

void Core::check_local(Origin origin, const abi::Operand& operand, Range hull, bool writes) {
  if (operand.memory >= Memory::MAX) fail("no_memory", origin, {});
  if (!Range{0, capacity(operand.memory)}.contains(hull)) {
    fail("outside_memory", origin,
         {{"memory", operand.memory},
          {"start", hull.start},
          {"end", hull.end},
          {"capacity", capacity(operand.memory)},
          {"writes", writes}});
  }
  check_buffer(*this, origin, operand, hull, writes);
  uint64_t& dirty = dirty_bytes_[static_cast<int>(operand.memory)];
  if (writes) dirty = std::max(dirty, hull.end);
}

void Core::record(Origin origin, Pipe pipe, Memory memory, Range range, bool writes) {
  uint64_t base = memory == Memory::GM ? recent_->requested.start : local_base(memory);
  ordering.access(pipe, origin, range, writes, [&](const Ordering::Conflict& other) {
    report("race", origin,
           {{"memory", memory},
            {"start", other.range.start - base},
            {"end", other.range.end - base},
            {"pipe", pipe},
            {"writes", writes},
            {"other_pipe", other.pipe},
            {"other_writes", other.writes}},
           other.origin);
  });
  if (memory != Memory::GM) return;
  touched[writes ? kWritten : reading_as_].assign(range, true);
}

}  // namespace foothill::engine
