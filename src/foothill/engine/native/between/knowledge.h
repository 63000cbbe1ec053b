// What a core knows to be finished on the cores of its launch: for each of them, a time on each pipe.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "core/ordering.h"

namespace foothill::engine {

// A value that never changes, so copies share it.
class Knowledge {
 public:
  Knowledge() = default;
  Knowledge(uint32_t core, const Ordering::Clock& clock) : entries_(std::make_shared<Entries>(1, Entry{core, clock})) {}

  Ordering::Clock about(uint32_t core) const {
    if (entries_ == nullptr) return {};
    auto entry = place(*entries_, core);
    return entry != entries_->end() && entry->core == core ? entry->clock : Ordering::Clock{};
  }

  // Whatever follows from this knowledge weighs more.
  uint64_t weight() const {
    uint64_t sum = 0;
    if (entries_ == nullptr) return sum;
    for (const Entry& entry : *entries_) sum = std::accumulate(entry.clock.begin(), entry.clock.end(), sum);
    return sum;
  }

  // If `other` adds nothing, the result equals this.
  Knowledge operator|(const Knowledge& other) const {
    if (entries_ == nullptr || other.entries_ == nullptr) return entries_ == nullptr ? other : *this;
    Entries joined = *entries_;
    bool grew = false;
    for (const Entry& news : *other.entries_) {
      auto entry = place(joined, news.core);
      if (entry == joined.end() || entry->core != news.core) entry = joined.insert(entry, {news.core, {}});
      for (int pipe = 0; pipe < kPipeCount; ++pipe) {
        grew |= news.clock[pipe] > entry->clock[pipe];
        entry->clock[pipe] = std::max(entry->clock[pipe], news.clock[pipe]);
      }
    }
    Knowledge result = *this;
    if (grew) result.entries_ = std::make_shared<Entries>(std::move(joined));
    return result;
  }

  bool operator==(const Knowledge& other) const { return entries_ == other.entries_; }

 private:
  struct Entry {
    uint32_t core;
    Ordering::Clock clock;
  };
  using Entries = std::vector<Entry>;  // sorted; most cores hear of few others

  template <class List>
  static auto place(List& entries, uint32_t core) -> decltype(entries.begin()) {
    return std::partition_point(entries.begin(), entries.end(), [=](const Entry& entry) { return entry.core < core; });
  }

  std::shared_ptr<const Entries> entries_;
};

}  // namespace foothill::engine
