#include "core/step.h"

namespace foothill::engine {
namespace {

const Spans& whole(Core& core, uint64_t bytes) {
  core.whole_span.clear();
  core.whole_span.add(0, bytes);
  return core.whole_span;
}

}  // namespace

Step::Step(Core& core, Origin origin, Pipe pipe) : core_(core), origin_(origin), pipe_(pipe) {
  core.traffic.settle();
  core.ordering.issue(pipe);
  if (core.recorder) entry_ = core.recorder->begin(origin, pipe);
}

const char* Step::read(int argument, const abi::Operand& operand, const Spans& spans) {
  uint64_t address = core_.access(origin_.with(argument), pipe_, operand, spans, Effect::kRead);
  if (core_.recorder) core_.recorder->note_operand(entry_, operand, spans, false);
  if (operand.memory == Memory::GM) {
    fetching_ = spans.ranges().size() == 1 ? address + spans.hull().start : 0;
  } else if (!spans.ranges().empty()) {
    core_.fetches.read(spans.hull().shifted(address));
  }
  const WrittenBits& bits = core_.written_bits(address);
  for (auto span = spans.ranges().begin(); span != spans.ranges().end() && !tainted_; ++span) {
    if (!bits.all(span->shifted(address))) taint(argument, span->shifted(address));
  }
  return reinterpret_cast<const char*>(address);
}

char* Step::write(int argument, const abi::Operand& operand, const Spans& spans) {
  Origin origin = origin_.with(argument);
  bool global = operand.memory == Memory::GM;
  atomic_ = global && core_.atomics.enabled(), stores_ |= global;
  uint64_t address = core_.access(origin, pipe_, operand, spans, atomic_ ? Effect::kAtomic : Effect::kWrite);
  if (core_.recorder) core_.recorder->note_operand(entry_, operand, spans, true);
  const WrittenBits& bits = core_.written_bits(address);
  for (Range span : spans.ranges()) {
    Range range = span.shifted(address);
    core_.fetches.overwrite(range, [&](Origin copy) { core_.report("overwritten_unread", origin, {}, copy); });
    if (atomic_ && bits.none(range)) core_.report("never_written_combined", origin, {});
    // A store of never-written values is reported once, and not again by all that read them.
    global || !tainted_ ? bits.assign(range, true) : core_.taint_causes.assign(range, cause_);
  }
  if (fetching_ && !global && !spans.ranges().empty())
    core_.fetches.add(spans.hull().shifted(address), *fetching_, origin);
  return reinterpret_cast<char*>(address);
}

const char* Step::read(int argument, const abi::Operand& operand, uint64_t bytes) {
  return read(argument, operand, whole(core_, bytes));
}

char* Step::write(int argument, const abi::Operand& operand, uint64_t bytes) {
  return write(argument, operand, whole(core_, bytes));
}

// A long copy from or to GM, whose ends cannot overlap. The CPU's own prefetching would stop at each page.
void Step::stream(void* to, const void* from, uint64_t bytes) const {
  constexpr uint64_t kLine = 64, kAhead = 4096;
  auto* target = static_cast<char*>(to);
  const auto* source = static_cast<const char*>(from);
  for (; bytes >= kLine; bytes -= kLine, target += kLine, source += kLine) {
    stores_ ? __builtin_prefetch(target + kAhead, 1, 2) : __builtin_prefetch(source + kAhead, 0, 2);
    std::memcpy(target, source, kLine);
  }
  std::memcpy(target, source, bytes);
}

// Enough of the values to tell two cores that store the same from two that do not.
void Step::sample(const void* values, uint64_t bytes) {
  constexpr uint64_t kSamples = 16;
  for (uint64_t at = 0; at < bytes; at += round_up(bytes / kSamples + 1, sizeof(uint64_t))) {
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(values) + at, std::min(bytes - at, sizeof word));
    digest_ = ((digest_ ^ word) + 1) * 0x9e3779b97f4a7c15;
    digest_ ^= digest_ >> 32;
  }
}

void Step::taint(int argument, Range range) {
  const WrittenBits& bits = core_.written_bits(range.start);
  while (range.start + 1 < range.end && bits.at(range.start)) ++range.start;
  tainted_ = true, tainted_argument_ = argument;
  cause_ = core_.taint_cause(range.start, origin_.with(argument));
}

void Step::mark_slowly(Range range, bool written) {
  if (core_.is_local(range.start)) {
    core_.written_bits(range.start).assign(range, written);
    if (!tainted_) core_.taint_causes.assign(range, origin_);
  } else if (!written) {
    core_.report("never_written_stored", origin_.with(tainted_argument_), {}, cause_);
  }
}

void Step::carry(Range to, uint64_t from) {
  const WrittenBits& source = core_.written_bits(from);
  if (core_.is_local(to.start)) return core_.written_bits(to.start).copy(to, source, from);
  mark_slowly(to, source.all({from, from + to.end - to.start}));
}

}  // namespace foothill::engine
