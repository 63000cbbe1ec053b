// Every access of a thread passes through here: bounds, never-written values, signals and races.
#include <utility>

#include "library/arrays.h"
#include "simt/block.h"

#define ON_HOT_PATH __attribute__((always_inline)) inline

namespace foothill::engine::simt {
namespace {

constexpr unsigned bit(Touch touch) { return 1u << static_cast<int>(touch); }

// What each kind of access races. A plain read may see a signal, as it does before a loop of compare-and-swap.
constexpr unsigned kPlain = bit(Touch::kRead) | bit(Touch::kWrite) | bit(Touch::kFlag);
constexpr unsigned kRivals[] = {
    /* kRead */ bit(Touch::kWrite) | bit(Touch::kFlag) | bit(Touch::kCombine),
    /* kWrite */ kPlain | bit(Touch::kCombine) | bit(Touch::kSignal),
    /* kFlag */ kPlain,
    /* kCombine */ bit(Touch::kRead) | bit(Touch::kWrite),
    /* kSignal */ bit(Touch::kWrite),
};

constexpr uint64_t kAllBlocks = (1 << 17) - 1;

uint64_t signal_key(uint64_t address, uint64_t audience) { return address << 17 | audience; }

// A thread that reads an element too far goes on, as a copy does that runs over the end, and as on a card's pages.
bool is_just_past_an_allocation(const Launch& launch, Range range) {
  auto after = launch.memory.allocations.upper_bound(range.start);
  if (after == launch.memory.allocations.begin()) return false;
  const Allocation& before = std::prev(after)->second;
  return before.owner == launch.owner && Range{0, kSurvivedBytes}.shifted(before.padded.end).contains(range);
}

void update_atomically(Core& core, Origin origin, abi::ThreadAtomic& atomic) {
  core.require_range(origin, "size", atomic.size, 1, sizeof atomic.old);
  Block::of(core, origin).update(origin, atomic);
}

// The scalar unit has a function of the same name and type.
void drop_cache(Core& core, Origin origin, const abi::DropThreadCache& line) {
  core.threads == nullptr&& line.address != 0 ? core.cache.clean(line.address) : Block::of(core, origin).drop_cache();
}

const Handler<abi::ThreadAtomic> atomic_handler{update_atomically, Chips::k3510};
const Handler<abi::DropThreadCache> cache_handler{drop_cache, Chips::k3510};

}  // namespace

void Block::access(const void* pc, uint64_t address, uint64_t size, uint64_t alignment, Touch touch) {
  if (touch == Touch::kRead && std::exchange(thread_->refetches, false)) touch = Touch::kPoll;
  if (touch >= Touch::kSignal || --accesses_left_ == 0) give_way();
  if (touch == Touch::kWrite && thread_->flags_left != 0 && size <= sizeof(uint64_t)) {
    --thread_->flags_left, touch = Touch::kFlag;
  }
  busy_ |= touch != Touch::kPoll;
  bool writes = touch != Touch::kRead && touch != Touch::kPoll;
  if (auto range = admit(pc, {address, address + size}, alignment, writes)) note(pc, *range, touch);
}

void Block::update(Origin origin, abi::ThreadAtomic& atomic) {
  bool local = core_->is_local(atomic.address), repeats = thread_->idle_address == atomic.address;
  if (core_->on_stack(atomic.address) || (local && atomic.size > sizeof(uint32_t))) {
    core_->fail("atomic_place", origin, {{"in_ub", local}});
  }
  if (repeats || --accesses_left_ == 0) give_way();
  if (auto range = admit(origin.pc, Range{0, atomic.size}.shifted(atomic.address), atomic.size, true)) {
    if (!atomic.replaces && core_->written_bits(range->start).none(*range)) {
      core_->report("never_written_updated", origin, {{"memory", memory_at(range->start)}});
    }
    listen(range->start);
    note(origin.pc, *range, atomic.replaces ? Touch::kSignal : Touch::kCombine);
  }
  void* place = reinterpret_cast<void*>(atomic.address);
  std::memcpy(&atomic.old, place, atomic.size);
  uint64_t value = atomic.update(atomic.old, atomic.operand, atomic.expected);
  std::memcpy(place, &value, atomic.size);
  bool changed = value != atomic.old;
  thread_->idle_address = changed ? 0 : atomic.address, thread_->may_hold_lock |= changed;
  busy_ |= changed, (local ? polled_local_ : polled_global_) |= repeats, last_poll_ = origin;
}

ON_HOT_PATH void Block::note(const void* pc, Range range, Touch touch) {
  bool writes = touch != Touch::kRead && touch != Touch::kPoll;
  if (writes && overwrite_.range.end != 0) settle_overwrite();
  const WrittenBits& bits = core_->written_bits(range.start);
  if (writes) {
    bits.assign(range, true);
  } else if (bits.none(range)) {
    core_->report("never_written_read", {pc}, {{"memory", memory_at(range.start)}},
                  core_->taint_cause(range.start, {}));
  }
  if (touch == Touch::kPoll) return poll({pc}, range);
  Shadow& shadow = history_->shadow;
  if (shadow.full()) publish(), shadow.forget();
  for (uint64_t start = range.start; start < range.end;) {
    Page& page = shadow.page_of(start);
    Range part{start, std::min(range.end, page.start + Page::kBytes)};
    shadow.prepare(page, part);
    // A store after a fence, to where atomics have been, is the release of a lock.
    if (touch == Touch::kFlag && page.at(kLastAtomic, page.cell_of(start))) touch = Touch::kSignal;
    record(page, part, now_.at(history_->sites.number(pc, touch)), touch);
    start = part.end;
  }
  if (touch >= Touch::kFlag) post(range.start);
}

// Checks the bounds. If the bytes are ones that threads share and have a right to, it returns their true place.
ON_HOT_PATH std::optional<Range> Block::admit(const void* pc, Range range, uint64_t alignment, bool writes) {
  bool is_plain = !core_->is_local(range.start) && (range.start & (alignment - 1)) == 0;
  if (is_plain && history_->shadow.page_of(range.start).allowed[writes].contains(range)) return range;
  return admit_slowly({pc}, range, alignment, writes);
}

std::optional<Range> Block::admit_slowly(Origin origin, Range range, uint64_t alignment, bool writes) {
  Core& core = *core_;
  if (core.is_local(range.start)) {
    abi::Operand operand = operand_at(core, range.start);
    if (operand.memory != Memory::UB) core.fail("scalar_route", origin, {{"memory", operand.memory}});
    Range offsets = Range{0, range.end - range.start}.shifted(operand.address);
    core.check_local(origin, operand, offsets, writes);
    core.check_alignment(origin, operand, alignment);
    return offsets.shifted(core.local_base(Memory::UB));
  }
  if (block_locals_.contains(range) || core.assignment().image->holds(range, writes)) return {};
  const Allocation* allocation = core.allocation_at(range.start);
  Range& allowed = history_->shadow.page_of(range.start).allowed[writes];
  if (allocation != nullptr && (allocation->writable || !writes)) allowed = allocation->requested;
  if (allowed.contains(range) && (range.start & (alignment - 1)) == 0) return range;
  if (allocation == nullptr && !writes && is_just_past_an_allocation(core.launch(), range)) {
    core.report("overrun", origin, {{"start", range.start}, {"size", range.end - range.start}, {"writes", false}});
    return {};
  }
  core.check_global(origin, range, writes);
  core.check_alignment(origin, {range.start, 0, Memory::GM}, alignment);
  if (core.launch().memory.spans(range, core.launch().owner, writes)) return range;
  return {};
}

ON_HOT_PATH void Block::record(Page& page, Range range, Stamp own, Touch touch) {
  bool stores = touch == Touch::kWrite || touch == Touch::kFlag;
  Plane own_plane = stores ? kLastWrite : touch == Touch::kRead ? kLastRead : kLastAtomic;
  for (uint64_t cell = page.cell_of(range.start), end = page.cell_of(range.end); cell < end; ++cell) {
    if (page.planes[kLastAtomic] && touch == Touch::kRead && page.at(kLastAtomic, cell)) listen(range.start);
    auto compare = [&](Plane plane) {
      if (Stamp earlier = page.at(plane, cell); earlier && !follows_plainly(earlier)) judge(earlier, own, range);
    };
    compare(kLastWrite);
    if (own_plane != kLastRead) compare(kLastRead), compare(kOtherRead);
    if (own_plane != kLastAtomic && page.planes[kLastAtomic]) compare(kLastAtomic), compare(kOtherAtomic);
    keep(page, own_plane, cell, own);
  }
}

// Of two earlier reads or atomics, the one of the more distant thread stays: it takes more to order it.
ON_HOT_PATH void Block::keep(Page& page, Plane plane, uint64_t cell, Stamp own) {
  Shadow& shadow = history_->shadow;
  Stamp last = std::exchange(shadow.slot(page, plane, cell), own);
  if (plane == kLastWrite || !last || follows_plainly(last)) return;
  if (last.block() != number_ && core_->is_local(page.start)) return;
  Stamp& other = shadow.slot(page, Plane(plane + 1), cell);
  bool stale = !other || follows_plainly(other) || (other.block() != number_ && core_->is_local(page.start));
  if (stale || last.distance(own) >= other.distance(own)) other = last;
}

bool Block::follows_plainly(Stamp earlier) const {
  int distance = earlier.distance(now_);
  return distance == 0 || (distance <= 2 && earlier.time() <= barrier_time_) ||
         (distance == 1 && earlier.time() <= warp_->met);
}

bool Block::follows(Stamp earlier, uint64_t address) {
  if (earlier.time() == Stamp::kMaxTime) return true;  // its clock has run out
  if (earlier.block() != number_) {
    if (core_->is_local(address)) return true;  // that block had the core before this one
    if (!call_.whole_kernel) {                  // the cores themselves may have met, as in SyncAll
      const auto& calls = history_->calls[earlier.block()];
      auto call = std::partition_point(calls.begin(), calls.end(),
                                       [&](const History::Call& each) { return each.first_time <= earlier.time(); });
      Traffic& traffic = core_->traffic;
      uint32_t epoch = traffic.epoch();
      if ((--call)->pipe_time <= traffic.epochs()[epoch].knowledge.about(call->core)[int(Pipe::V)]) return true;
    }
  }
  return history_->hearsay.covers(thread_->knows.heard, earlier);
}

void Block::judge(Stamp earlier, Stamp own, Range range) {
  Touch touch = history_->sites[own].touch, other = history_->sites[earlier].touch;
  if ((kRivals[static_cast<int>(touch)] & bit(other)) == 0) return;
  if (history_->racing_sites.count(std::minmax(earlier.site(), own.site())) != 0 || follows(earlier, range.start))
    return;
  constexpr unsigned kStores = bit(Touch::kWrite) | bit(Touch::kFlag);
  uint64_t size = range.end - range.start;
  if ((bit(touch) & kStores) && (bit(other) & kStores) && size <= sizeof overwrite_.before) {
    overwrite_.range = range, overwrite_.earlier = earlier, overwrite_.later = own;
    std::memcpy(overwrite_.before, reinterpret_cast<const void*>(range.start), size);
  } else {
    report_race("thread_race", earlier, own, range);
  }
}

void Block::settle_overwrite() {
  Range range = std::exchange(overwrite_.range, {});
  bool same = std::memcmp(overwrite_.before, reinterpret_cast<const void*>(range.start), range.end - range.start) == 0;
  report_race(same ? "threads_store_alike" : "thread_race", overwrite_.earlier, overwrite_.later, range);
}

// Two places in the code race once. Which of them comes first here is an accident of the turns.
void Block::report_race(const char* kind, Stamp earlier, Stamp later, Range range) {
  if (std::strcmp(kind, "thread_race") == 0) history_->racing_sites.insert(std::minmax(earlier.site(), later.site()));
  bool local = core_->is_local(range.start);
  uint64_t base = local ? core_->local_base(Memory::UB) : core_->allocation_at(range.start)->requested.start;
  const Sites::Site &own = history_->sites[later], &other = history_->sites[earlier];
  core_->report(kind, {own.pc},
                {{"memory", memory_at(range.start)},
                 {"start", range.start - base},
                 {"end", range.end - base},
                 {"thread", later.thread()},
                 {"touch", own.touch},
                 {"other_thread", earlier.thread()},
                 {"other_block", earlier.block() != number_ ? int64_t{earlier.block()} : -1},
                 {"other_touch", other.touch}},
                {other.pc});
}

void Block::poll(Origin origin, Range range) {
  bool local = core_->is_local(range.start);
  (local ? polled_local_ : polled_global_) = true, last_poll_ = origin;
  listen(range.start);
  if (local) return core_->fetches.read(range);
  if (!call_.whole_kernel) core_->traffic.poll(range, origin);
  if (!last_polled_.contains(range)) core_->touched[kPolled].assign(last_polled_ = range, true);
}

void Block::listen(uint64_t address) {
  if (history_->signals.empty()) return;
  for (uint64_t audience : {kAllBlocks, uint64_t{number_}}) {
    auto signal = history_->signals.find(signal_key(address, audience));
    auto& last = thread_->last_signals;
    if (signal == history_->signals.end() || std::count(std::begin(last), std::end(last), signal->second)) continue;
    std::rotate(std::begin(last), std::end(last) - 1, std::end(last));
    thread_->knows.heard = history_->hearsay.join(thread_->knows.heard, last[0] = signal->second);
  }
}

// A signal vouches for what came before the thread's last fence.
void Block::post(uint64_t address) {
  auto vouch = [&](uint64_t audience, News news) {
    News& signal = history_->signals[signal_key(address, audience)];
    signal = history_->hearsay.join(signal, news);
  };
  const Knowledge& knows = thread_->knows;
  if (knows.for_all != 0) vouch(kAllBlocks, knows.for_all);
  if (knows.for_block != knows.for_all) vouch(number_, knows.for_block);
}

}  // namespace foothill::engine::simt
