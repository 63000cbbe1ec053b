// Finds the races between the cores of a launch that has ended, by replaying their logs in a causal order.
#include <set>

#include "between/neighbours.h"
#include "core/core.h"

namespace foothill::engine {
namespace {

using Kind = Traffic::Kind;

struct Conflict {
  Kind one, other;
  const char* problem;
};

// Races are wrong in any case, and incoherences only because of the data cache.
constexpr Conflict kRaces[] = {{Kind::kWrite, Kind::kWrite, "core_race"},
                               {Kind::kRead, Kind::kWrite, "core_race"},
                               {Kind::kAtomic, Kind::kWrite, "core_race"},
                               {Kind::kRead, Kind::kAtomic, "core_race"}};
constexpr Conflict kIncoherences[] = {{Kind::kRead, Kind::kLateWrite, "never_cleaned"},
                                      {Kind::kEarlyRead, Kind::kWrite, "never_invalidated"},
                                      {Kind::kEarlyRead, Kind::kAtomic, "never_invalidated"},
                                      {Kind::kLineWrite, Kind::kWrite, "shared_line"},
                                      {Kind::kLineWrite, Kind::kAtomic, "shared_line"}};

struct Access {
  Core* core;
  const Traffic::Record* record;

  const Traffic::Epoch& epoch() const { return core->traffic.epochs()[record->stamp.epoch]; }
  Recorder::Moment moment() const { return {core->assignment().number, record->stamp.pipe, record->stamp.time}; }
  bool operator==(const Access& other) const { return record == other.record; }
};

// A problem states places relative to its own core's image.
Origin seen_from(const Core& here, const Core& there, Origin origin) {
  origin.pc =
      static_cast<const char*>(origin.pc) + (here.assignment().image->base() - there.assignment().image->base());
  return origin;
}

// The last accesses of one kind. Those that do not conflict with each other are kept for each core.
class Shadow {
 public:
  void add(Access access) {
    Kind kind = access.record->kind;
    bool shared = kind == Kind::kRead || kind == Kind::kAtomic || kind == Kind::kEarlyRead;
    last_[shared ? access.core->assignment().number : 0].assign(access.record->range, access);
    covered_.assign(access.record->range, true);
  }

  template <class Visit>
  void for_each(Range range, Visit visit) const {
    if (!covered_.overlaps(range)) return;
    for (const auto& entry : last_) entry.second.for_each(range, visit);
  }

 private:
  RangeMap<bool> covered_;
  std::map<uint32_t, RangeMap<Access>> last_;
};

class Replay {
 public:
  explicit Replay(const std::vector<Core*>& crew) {
    std::vector<std::tuple<uint64_t, int64_t, uint32_t, size_t>> order;
    for (const Core* core : crew) {
      core->traffic.polled.for_each(kEverything, [&](Range range, bool) { polled_.assign(range, true); });
      for (size_t index = 0; index < core->traffic.epochs().size(); ++index) {
        const Traffic::Epoch& epoch = core->traffic.epochs()[index];
        order.emplace_back(epoch.knowledge.weight(), epoch.block, core->assignment().number, index);
        for (const Traffic::Record& record : epoch.records) {
          // In a core's own memory, only what a neighbour sent can race. Those stores have digests.
          if (neighbours::is_local(record.range.start) && record.stamp.digest == 0) continue;
          if (record.kind == Kind::kWrite || record.kind == Kind::kAtomic) written_.assign(record.range, true);
          through_cache_ |= record.kind >= Kind::kEarlyRead;
        }
      }
    }
    std::sort(order.begin(), order.end());
    for (auto [weight, block, number, index] : order) {
      for (const Traffic::Record& record : crew[number]->traffic.epochs()[index].records) {
        if (written_.overlaps(record.range)) accesses_.push_back({crew[number], &record});
      }
    }
  }

  void run() {
    find(std::begin(kRaces), std::end(kRaces));
    if (through_cache_) find(std::begin(kIncoherences), std::end(kIncoherences));
  }

 private:
  void find(const Conflict* first, const Conflict* last) {
    Shadow shadows[Kind::kKindCount];
    for (Access later : accesses_) {
      Kind kind = later.record->kind;
      bool matters = false;
      for (const Conflict* conflict = first; conflict != last; ++conflict) {
        if (conflict->one != kind && conflict->other != kind) continue;
        matters = true;
        shadows[conflict->one == kind ? conflict->other : conflict->one].for_each(
            later.record->range, [&](Range part, Access earlier) { judge(*conflict, earlier, later, part); });
      }
      if (matters) shadows[kind].add(later);
    }
  }

  void judge(const Conflict& conflict, Access earlier, Access later, Range part) {
    const Traffic::Stamp& stamp = earlier.record->stamp;
    if (earlier.core == later.core && earlier.epoch().block == later.epoch().block) return;
    if (stamp.pipe == Pipe::V && later.record->stamp.pipe == Pipe::V) return;  // SIMT threads have judged each other
    if (stamp.time <= later.epoch().knowledge.about(earlier.core->assignment().number)[static_cast<int>(stamp.pipe)])
      return;
    if (conflict.one != Kind::kLineWrite && polled_.overlaps(part)) return;
    // Two lines of source get one kind of problem: the first, which is the plainest.
    auto lines = std::minmax(stamp.origin.pc, later.record->stamp.origin.pc);
    if (problems_.try_emplace(lines, &conflict).first->second != &conflict) return;
    if (conflict.one != conflict.other && later.record->kind != conflict.one) std::swap(earlier, later);
    report(conflict.problem, later, earlier, part);
  }

  static void report(const char* problem, Access here, Access there, Range part) {
    const Traffic::Record &record = *here.record, &other = *there.record;
    const Allocation* allocation = here.core->allocation_at(part.start);
    bool local = neighbours::is_local(part.start);
    uint64_t base = local ? part.start & -kLocalSpacing : allocation != nullptr ? allocation->requested.start : 0;
    bool same_values = record.stamp.digest != 0 && record.stamp.digest == other.stamp.digest &&
                       record.range.start == other.range.start && record.range.end == other.range.end;
    here.core->problems.add(same_values ? "same_store" : problem, record.stamp.origin,
                            seen_from(*here.core, *there.core, other.stamp.origin),
                            {{"start", part.start - base},
                             {"end", part.end - base},
                             {"memory", local ? neighbours::memory_at(part.start) : Memory::GM},
                             {"access", record.kind},
                             {"other_access", other.kind},
                             {"scalar", record.stamp.pipe == Pipe::S || other.stamp.pipe == Pipe::S},
                             {"other_on_cube", there.core->on_cube()},
                             {"other_core", there.epoch().block}},
                            here.epoch().block);
    if (here.core->recorder)
      here.core->recorder->note_race(record.stamp.origin, here.moment(), other.stamp.origin, there.moment());
  }

  RangeMap<bool> polled_, written_;
  bool through_cache_ = false;
  std::vector<Access> accesses_;
  std::map<std::pair<const void*, const void*>, const Conflict*> problems_;
};

// Polled bytes do not race. But if a core polls one value, and at another line reads one that was stored just before
// it, the first is a flag for the second.
void find_overtaken_data(Core& writer, const Core& reader) {
  const std::vector<Traffic::Record>& polls = reader.traffic.first_polls;
  for (const auto& [flag, data] : writer.traffic.overtakers) {
    for (size_t next = 1; next < polls.size(); ++next) {
      const Traffic::Record &first = polls[next - 1], &second = polls[next];
      if (first.range.overlaps(flag.range) && second.range.overlaps(data.range) &&
          first.stamp.origin.pc != second.stamp.origin.pc) {
        writer.report("flag_overtakes", flag.stamp.origin, {}, data.stamp.origin);
      }
    }
  }
}

}  // namespace

void find_core_races(const std::vector<Core*>& crew) {
  Replay(crew).run();
  for (Core* writer : crew) {
    for (const Core* reader : crew) {
      if (reader != writer) find_overtaken_data(*writer, *reader);
    }
  }
}

}  // namespace foothill::engine
