#include "between/data_cache.h"

#include "core/core.h"
#include "foothill/abi/cores.h"

namespace foothill::engine {
namespace {

constexpr uint64_t kLineBytes = DataCache::kLineBytes;

Range line_range(uint64_t number) { return {number * kLineBytes, (number + 1) * kLineBytes}; }

// A bit for each byte of the line that is in `range`.
uint64_t bytes_within(uint64_t number, Range range) {
  Range line = line_range(number);
  uint64_t start = std::max(range.start, line.start), end = std::min(range.end, line.end);
  return start < end ? ~uint64_t{0} >> (kLineBytes - (end - start)) << (start - line.start) : 0;
}

void clean_cache(Core& core, Origin, const abi::CleanCache& clean) {
  clean.entire ? core.cache.clean_all(true) : core.cache.clean(clean.address);
}

const Handler<abi::CleanCache> clean_cache_handler{clean_cache, Chips::kAll};

}  // namespace

DataCache::Line& DataCache::take_slot(uint64_t number) {
  Line& line = lines_[index_of(number)];
  if (!line.listed) listed_.push_back(&line);
  line.listed = true;
  return line;
}

void DataCache::access(Origin origin, Range range, bool writes) {
  Traffic::Stamp stamp = core_.traffic.now(origin, Pipe::S);
  for (uint64_t number = range.start / kLineBytes; number * kLineBytes < range.end; ++number) {
    Line& line = take_slot(number);
    if (line.number != number) {
      write_back(line, false);
      line.number = number, line.epoch = stamp.epoch;
      hull_ = {std::min(hull_.start, line_range(number).start), std::max(hull_.end, line_range(number).end)};
    }
    uint64_t bytes = bytes_within(number, range);
    if (line.overwritten & (writes ? ~bytes : bytes)) {
      core_.report("cached_before_copy", origin, {{"writes", writes}}, line.overwriter);
    }
    if (writes) {
      line.dirty |= bytes, line.overwritten &= ~bytes, line.writer = origin;
    } else if (line.epoch != stamp.epoch) {
      Range part{std::max(range.start, line_range(number).start), std::min(range.end, line_range(number).end)};
      core_.traffic.log(Traffic::kEarlyRead, part, {origin, Pipe::S, line.epoch, stamp.time});
    }
  }
}

void DataCache::compare(Origin origin, Range range, bool writes) {
  auto compare_line = [&](Line& line) {
    uint64_t bytes = bytes_within(line.number, range);
    if (bytes == 0) return;
    if (writes ? line.dirty : line.dirty & bytes)
      core_.report("copy_past_cache", origin, {{"writes", writes}}, line.writer);
    if (writes && line.dirty == 0) line.overwritten |= bytes, line.overwriter = origin;
  };
  uint64_t first = range.start / kLineBytes, last = (range.end - 1) / kLineBytes;
  if (last - first >= listed_.size()) {
    for (Line* line : listed_) compare_line(*line);
  } else {
    for (uint64_t number = first; number <= last; ++number) compare_line(lines_[index_of(number)]);
  }
}

void DataCache::write_back(Line& line, bool publishes) {
  if (line.dirty != 0) {
    Range whole = line_range(line.number);
    Traffic::Stamp stamp{line.writer, Pipe::S, line.epoch, core_.ordering.time(Pipe::S)};
    core_.traffic.log(Traffic::kLineWrite, whole, stamp);
    for (uint64_t rest = line.dirty; rest != 0;) {
      uint64_t carried = rest + (rest & -rest);  // clears the lowest run of ones, and sets the bit above it
      Range run{whole.start + __builtin_ctzll(rest), carried != 0 ? whole.start + __builtin_ctzll(carried) : whole.end};
      core_.traffic.log(Traffic::kLateWrite, run, stamp);
      if (publishes) core_.traffic.post(run, Pipe::S);
      rest &= carried;
    }
  }
  line.number = line.dirty = line.overwritten = 0;
}

void DataCache::clean(uint64_t address) {
  Line& line = take_slot(address / kLineBytes);
  if (line.number == address / kLineBytes) write_back(line, true);
  line.dropped = address / kLineBytes;
}

void DataCache::clean_all(bool publishes) {
  for (Line* line : listed_) write_back(*line, publishes);
  clear();
  all_dropped_ = publishes;
}

void DataCache::clear() {
  for (Line* line : listed_) *line = {};
  listed_.clear();
  hull_ = {~uint64_t{0}, 0};
  all_dropped_ = false;
}

}  // namespace foothill::engine
