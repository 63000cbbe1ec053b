// A map from ranges of addresses to values. Its size follows the number of ranges, not of bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace foothill::engine {

struct Range {
  uint64_t start, end;

  bool contains(Range inner) const { return start <= inner.start && inner.start <= inner.end && inner.end <= end; }
  bool overlaps(Range other) const { return start < other.end && other.start < end; }
  Range shifted(uint64_t offset) const { return {start + offset, end + offset}; }
};

template <class Value>
class RangeMap {
 public:
  // Replaces whatever the range held, and merges it with equal neighbours.
  void assign(Range range, const Value& value) {
    auto next = segments_.lower_bound(range.start);  // the first segment that reaches the range
    while (next != segments_.end() && next->second.start <= range.end) {
      Segment& segment = next->second;
      uint64_t end = next->first;
      if (segment.start == range.start && end == range.end) {
        segment.value = value;
        return;
      }
      if (segment.value == value) {
        range = {std::min(range.start, segment.start), std::max(range.end, end)};
        if (end == range.end) {
          segment.start = range.start;
          return;
        }
      } else if (end == range.start) {
        ++next;
        continue;
      } else {
        if (segment.start < range.start) segments_.emplace_hint(next, range.start, segment);
        if (end > range.end) {
          segment.start = range.end;
          break;
        }
      }
      spare_ = segments_.extract(next++);
    }
    if (spare_.empty()) {
      segments_.emplace_hint(next, range.end, Segment{range.start, value});
    } else {  // a range that grows at its end is the common case, and needs no allocation
      spare_.key() = range.end;
      spare_.mapped() = {range.start, value};
      segments_.insert(next, std::move(spare_));
    }
  }

  // Calls `visit(part, value)` for each part of the range that holds a value.
  template <class Visit>
  void for_each(Range range, Visit visit) const {
    for (auto at = segments_.upper_bound(range.start); at != segments_.end() && at->second.start < range.end; ++at) {
      visit(Range{std::max(range.start, at->second.start), std::min(range.end, at->first)}, at->second.value);
    }
  }

  bool overlaps(Range range) const {
    auto first = segments_.upper_bound(range.start);
    return first != segments_.end() && first->second.start < range.end;
  }

  bool empty() const { return segments_.empty(); }
  void clear() { segments_.clear(); }

 private:
  struct Segment {
    uint64_t start;
    Value value;
  };

  std::map<uint64_t, Segment> segments_;  // by their ends
  typename std::map<uint64_t, Segment>::node_type spare_;
};

constexpr Range kEverything{0, ~uint64_t{0}};

}  // namespace foothill::engine
