// A map from ranges of addresses to values. Its size follows the number of ranges, not of bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

namespace foothill::engine {

struct Range {
  uint64_t start, end;

  bool contains(Range inner) const { return start <= inner.start && inner.start <= inner.end && inner.end <= end; }
  bool overlaps(Range other) const { return start < other.end && other.start < end; }
  Range shifted(uint64_t offset) const { return {start + offset, end + offset}; }
};

// The segments lie in order, in short arrays. Most changes so need no allocation, and a search few cache lines.
template <class Value>
class RangeMap {
 public:
  // Replaces whatever the range held, and merges it with equal neighbours.
  void assign(Range range, const Value& value) {
    if (empty() || range.start > leaves_.back().end) return append({range, value});
    size_t leaf = leaf_reaching(range.start);
    if (leaves_[leaf].end == range.start && leaf + 1 < leaves_.size() &&
        !(leaves_[leaf].segments.back().value == value))
      ++leaf;
    while (leaf + 1 < leaves_.size() && leaves_[leaf].end <= range.end && touches(leaves_[leaf + 1], range, value))
      join(leaf);
    replace(leaves_[leaf].segments, {range, value});
    leaves_[leaf].end = leaves_[leaf].segments.back().range.end;
    if (leaves_[leaf].segments.size() > kLeafSize) split(leaf);
  }

  // Calls `visit(part, value)` for each part of the range that holds a value.
  template <class Visit>
  void for_each(Range range, Visit visit) const {
    if (empty() || range.start >= leaves_.back().end) return;
    auto leaf = leaves_.begin() + leaf_reaching(range.start + 1);
    for (auto at = reaching(leaf->segments, range.start + 1); at->range.start < range.end;) {
      visit(Range{std::max(range.start, at->range.start), std::min(range.end, at->range.end)}, at->value);
      if (++at != leaf->segments.end()) continue;
      if (++leaf == leaves_.end()) return;
      at = leaf->segments.begin();
    }
  }

  bool overlaps(Range range) const {
    if (empty() || range.start >= leaves_.back().end) return false;
    return reaching(leaves_[leaf_reaching(range.start + 1)].segments, range.start + 1)->range.start < range.end;
  }

  bool empty() const { return leaves_.empty() || leaves_.front().segments.empty(); }

  // It keeps one array, since most maps are small and soon filled again.
  void clear() {
    if (!empty()) leaves_.resize(1), leaves_.front().segments.clear();
  }

 private:
  static constexpr size_t kLeafSize = 32;

  struct Segment {
    Range range;
    Value value;
  };

  struct Leaf {
    uint64_t end;  // of its last segment
    std::vector<Segment> segments;
  };

  // The first leaf, and the first segment, that end at `address` or later.
  size_t leaf_reaching(uint64_t address) const {
    auto before = [=](const Leaf& leaf) { return leaf.end < address; };
    return std::partition_point(leaves_.begin(), leaves_.end(), before) - leaves_.begin();
  }
  template <class Segments>
  static auto reaching(Segments& segments, uint64_t address) {
    auto before = [=](const Segment& segment) { return segment.range.end < address; };
    return std::partition_point(segments.begin(), segments.end(), before);
  }

  // Whether a range from an earlier leaf reaches into this one, or merges with its start.
  static bool touches(const Leaf& leaf, Range range, const Value& value) {
    const Segment& first = leaf.segments.front();
    return first.range.start < range.end || (first.range.start == range.end && first.value == value);
  }

  void append(const Segment& segment) {
    if (leaves_.empty() || leaves_.back().segments.size() >= kLeafSize) leaves_.emplace_back();
    leaves_.back().segments.push_back(segment);
    leaves_.back().end = segment.range.end;
  }

  // `segments` holds all that the new one touches.
  static void replace(std::vector<Segment>& segments, Segment added) {
    Range& range = added.range;
    auto first = reaching(segments, range.start);
    if (first->range.end == range.start && !(first->value == added.value)) ++first;
    if (first != segments.end() && first->range.start == range.start && first->range.end == range.end) {
      first->value = std::move(added.value);
      return;
    }
    auto last = first;
    while (last != segments.end() && last->range.start <= range.end) ++last;
    if (first != last && first->value == added.value) range.start = std::min(range.start, first->range.start);
    if (first != last && last[-1].value == added.value) range.end = std::max(range.end, last[-1].range.end);

    if (first != last && first->range.start < range.start && first->range.end > range.end) {
      Segment rest{{range.end, first->range.end}, first->value};
      first->range.end = range.start;
      segments.insert(first + 1, {std::move(added), std::move(rest)});
      return;
    }
    if (first != last && first->range.start < range.start) first++->range.end = range.start;
    if (first != last && last[-1].range.end > range.end) (--last)->range.start = range.end;
    if (first == last) return void(segments.insert(first, std::move(added)));
    *first = std::move(added);
    segments.erase(first + 1, last);
  }

  void join(size_t leaf) {
    std::vector<Segment>&own = leaves_[leaf].segments, &next = leaves_[leaf + 1].segments;
    own.insert(own.end(), std::make_move_iterator(next.begin()), std::make_move_iterator(next.end()));
    leaves_[leaf].end = leaves_[leaf + 1].end;
    leaves_.erase(leaves_.begin() + leaf + 1);
  }

  void split(size_t leaf) {
    std::vector<Segment>& own = leaves_[leaf].segments;
    auto middle = own.begin() + own.size() / 2;
    Leaf upper{leaves_[leaf].end, {std::make_move_iterator(middle), std::make_move_iterator(own.end())}};
    own.erase(middle, own.end());
    leaves_[leaf].end = own.back().range.end;
    leaves_.insert(leaves_.begin() + leaf + 1, std::move(upper));
  }

  std::vector<Leaf> leaves_;  // none is empty, unless it is the only one
};

constexpr Range kEverything{0, ~uint64_t{0}};
constexpr Range kNowhere{~uint64_t{0}, 0};  // the hull of no ranges

}  // namespace foothill::engine
