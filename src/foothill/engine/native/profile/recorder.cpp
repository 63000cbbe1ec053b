#include "profile/recorder.h"

#include "core/core.h"

namespace foothill::engine {
namespace {

constexpr size_t kMaxTouches = 1 << 12, kMaxBuffers = 1 << 10;
constexpr uint64_t kLineBytes = 512;  // of L2
constexpr int kScalar = static_cast<int>(Pipe::S);

}  // namespace

Recorder::Recorder(Core& core, size_t max_entries, bool keeps_touches)
    : core_(core), max_entries_(max_entries), keeps_touches_(keeps_touches) {
  last_.fill(kNone), held_.fill(kNone);
}

uint32_t Recorder::append(Origin origin, Entry entry) {
  if ((cut_short |= entries.size() == max_entries_)) return kNone;
  auto [number, is_new] = call_numbers_.try_emplace({origin.pc, origin.name}, calls.size());
  if (is_new) calls.push_back(origin);
  entry.call = number->second, entry.block = core_.read_register(abi::Register::kBlockIndex);
  entry.scalar_steps = std::exchange(scalar_steps_, 0);
  entries.push_back(entry);
  return last_[static_cast<int>(entry.pipe)] = entries.size() - 1;
}

uint32_t Recorder::add(Origin origin, const Entry& entry, std::initializer_list<uint32_t> after) {
  uint32_t added = append(origin, entry);
  for (uint32_t earlier : after) {
    if (added != kNone && earlier != kNone) waits.push_back({earlier, added});
  }
  return added;
}

uint32_t Recorder::begin(Origin origin, Pipe pipe) {
  step(origin);
  Entry entry;
  entry.pipe = pipe;
  uint32_t added = add(origin, entry, {std::exchange(held_[static_cast<int>(pipe)], kNone)});
  if (added != kNone) by_time_[static_cast<int>(pipe)].emplace_back(core_.ordering.time(pipe), added);
  return added;
}

void Recorder::note_operand(uint32_t number, const abi::Operand& operand, const Spans& spans, bool writes) {
  if (number == kNone || spans.ranges().empty()) return;
  Entry& entry = entries[number];
  bool global = operand.memory == Memory::GM, had_global = entry.global_address != 0;
  Memory& end = writes ? entry.destination : entry.source;
  if (end == Memory::MAX) end = operand.memory;
  uint64_t bytes = 0, start = operand.address + spans.hull().start;
  for (Range range : spans.ranges()) bytes += range.end - range.start;
  if (global || (!had_global && bytes > entry.bytes)) {
    entry.bytes = std::min<uint64_t>(bytes, UINT32_MAX), entry.pieces = spans.ranges().size();
  }
  if (global) {
    entry.global_address = start, entry.bypasses_l2 = operand.buffer >> writes & 1;
    for (Range range : spans.ranges()) {
      uint64_t length = range.end - range.start;
      entry.straddlers += (operand.address + range.start) % kLineBytes + length > round_up(length, kLineBytes);
    }
  } else {
    entry.local_address = start;
  }
  touch(number, entry.pipe, operand.memory, spans.hull().shifted(operand.address), writes);
}

// Only now is it known what the compiler's flags and the hardware's interlocks make it wait for.
void Recorder::end(uint32_t entry) {
  if (entry != kNone) link_news(entry);
}

void Recorder::link_news(uint32_t entry) {
  Pipe pipe = entries[entry].pipe;
  Ordering::Clock known = core_.ordering.known(pipe), &linked = linked_[static_cast<int>(pipe)];
  uint64_t& own = known[static_cast<int>(pipe)];
  own = std::min(own, core_.ordering.time(pipe) - 1);
  for (int other = kScalar + 1; other < kPipeCount; ++other) {
    if (known[other] <= std::max(linked[other], linked_[kScalar][other])) continue;
    linked[other] = known[other];
    uint32_t earlier = entry_at(static_cast<Pipe>(other), known[other]);
    if (earlier < entry) waits.push_back({earlier, entry});
  }
}

void Recorder::step(Origin origin, bool is_barrier) {
  ++scalar_steps_;
  note_waits(origin, is_barrier);
}

void Recorder::note_waits(Origin origin, bool is_barrier) {
  const Ordering::Clock& known = core_.ordering.known(Pipe::S);
  bool waited = false;
  for (int pipe = kScalar + 1; pipe < kPipeCount; ++pipe) {
    waited |= !by_time_[pipe].empty() && known[pipe] > linked_[kScalar][pipe];
  }
  const Knowledge& knowledge = core_.traffic.epochs().back().knowledge;
  bool has_news = !(knowledge == knowledge_);
  uint32_t entry = waited || has_news || is_barrier ? append(origin, {}) : kNone;
  if (entry == kNone) return;
  link_news(entry);
  if (has_news) heard.emplace_back(entry, knowledge_ = knowledge);
}

// Accesses share an entry, until an instruction comes between them.
void Recorder::note_scalar(Origin origin, Memory memory, Range range, bool writes) {
  note_waits(origin, false);
  uint64_t time = core_.ordering.time(Pipe::S);
  auto& earlier = by_time_[kScalar];
  if (entries.empty() || entries.back().pipe != Pipe::S) append(origin, {});
  if (cut_short) return;
  ++entries.back().scalar_accesses;
  if (earlier.empty() || earlier.back().first != time) earlier.emplace_back(time, entries.size() - 1);
  touch(entries.size() - 1, Pipe::S, memory, range, writes);
}

void Recorder::touch(uint32_t entry, Pipe pipe, Memory memory, Range range, bool writes) {
  uint64_t& farthest = reach[static_cast<int>(memory)];
  farthest = std::max(farthest, range.end);
  if (keeps_touches_ && touches.size() < kMaxTouches) touches.push_back({range, entry, memory, pipe, writes});
}

void Recorder::note_buffer(Memory memory, Range range, Origin origin, const char* name) {
  if (buffers.size() < kMaxBuffers && range.start < range.end && core_.has(memory)) {
    buffers.insert({memory, range, origin, name});
  }
}

void Recorder::note_race(Origin origin, Moment later, Origin other, Moment earlier) {
  races.try_emplace({origin.pc, other.pc}, earlier, later);
}

uint32_t Recorder::entry_at(Pipe pipe, uint64_t time) const {
  const auto& all = by_time_[static_cast<int>(pipe)];
  auto after = std::partition_point(all.begin(), all.end(), [=](const auto& each) { return each.first <= time; });
  return after == all.begin() ? kNone : after[-1].second;
}

}  // namespace foothill::engine
