// The write-back cache between a core's scalar unit and GM. Copies and other cores do not see into it.
//
// Values never wait in it here. It only keeps track of where they would, to tell when that would be wrong.
#pragma once

#include <vector>

#include "between/traffic.h"

namespace foothill::engine {

class DataCache {
 public:
  static constexpr uint64_t kLineBytes = 64;

  explicit DataCache(Core& core) : core_(core) {}

  // A read of a line that was just dropped on purpose is a way to poll.
  bool is_refetch(Range range) const {
    return all_dropped_ || slot(range.start / kLineBytes).dropped == range.start / kLineBytes;
  }

  void access(Origin origin, Range range, bool writes);    // by the scalar unit
  void pass_by(Origin origin, Range range, bool writes) {  // by a copy
    all_dropped_ = false;
    if (hull_.overlaps(range)) compare(origin, range, writes);
  }

  // Both write back and drop. `publishes` is for the kernel's own request, which other cores may be waiting for.
  void clean(uint64_t address);
  void clean_all(bool publishes);
  void clear();

 private:
  // As many lines as a card has. Which of them a new one replaces is a guess.
  static constexpr size_t kSlotBits = 9;

  struct Line {
    uint64_t number = 0, dropped = 0;  // of the line that is here, and of one that was cleaned out of here
    uint32_t epoch = 0;                // in which it was fetched
    bool listed = false;
    uint64_t dirty = 0, overwritten = 0;  // a bit for each byte that the scalar unit, or a copy, has written since
    Origin writer, overwriter;
  };

  static size_t index_of(uint64_t number) { return number * 0x9e3779b97f4a7c15 >> (64 - kSlotBits); }
  const Line& slot(uint64_t number) const { return lines_[index_of(number)]; }
  Line& take_slot(uint64_t number);
  void compare(Origin origin, Range range, bool writes);
  void write_back(Line& line, bool publishes);

  Core& core_;
  std::vector<Line> lines_ = std::vector<Line>(1 << kSlotBits);
  std::vector<Line*> listed_;  // the slots that this block has used
  Range hull_ = kNowhere;
  bool all_dropped_ = false;
};

}  // namespace foothill::engine
