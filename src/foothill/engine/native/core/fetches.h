// The latest copies from GM into a core.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "core/problems.h"
#include "core/range_map.h"

namespace foothill::engine {

class Fetches {
 public:
  // `global` is where the bytes came from, if they came in one piece, or else 0.
  void add(Range hull, uint64_t global, Origin origin) {
    if (unread_.size() == kMaxUnread) unread_.erase(unread_.begin());
    unread_.push_back({hull, origin});
    if (global != 0 && hull.end - hull.start <= kMaxPolledBytes) last_small_ = hull, last_source_ = global;
  }

  void read(Range hull) {
    forget([&](const Unread& copy) { return copy.hull.overlaps(hull); });
  }

  // Calls `on_loss` with the origin of each copy that nothing has read, and of which `range` leaves nothing.
  template <class OnLoss>
  void overwrite(Range range, OnLoss on_loss) {
    if (last_small_.overlaps(range)) last_small_ = {};
    forget([&](const Unread& copy) { return range.contains(copy.hull) && (on_loss(copy.origin), true); });
  }

  // A loop of DataCopy and GetValue polls GM, and its first pass may already succeed. So the value has to tell a flag
  // from data: flags are small integers, and one that stays 0 has signalled nothing. Returns the flag's block in GM.
  std::optional<Range> flag_behind(Range scalar) const {
    uint64_t size = scalar.end - scalar.start, value = 0;
    if (!last_small_.contains(scalar) || (size != sizeof(int32_t) && size != sizeof(int64_t))) return {};
    std::memcpy(&value, reinterpret_cast<const void*>(scalar.start), size);
    if (value == 0 || value > kMaxFlag) return {};
    return Range{0, kFlagBytes}.shifted(last_source_ + (scalar.start - last_small_.start) / kFlagBytes * kFlagBytes);
  }

 private:
  static constexpr uint64_t kMaxUnread = 16;
  static constexpr uint64_t kFlagBytes = 32, kMaxPolledBytes = 128 * kFlagBytes, kMaxFlag = 0xffff;

  struct Unread {
    Range hull;
    Origin origin;
  };

  template <class Condition>
  void forget(Condition condition) {
    unread_.erase(std::remove_if(unread_.begin(), unread_.end(), condition), unread_.end());
  }

  std::vector<Unread> unread_;
  Range last_small_{};
  uint64_t last_source_ = 0;
};

}  // namespace foothill::engine
