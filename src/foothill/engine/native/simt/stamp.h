// Who touched a byte, from where and when, in one word.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace foothill::engine::simt {

constexpr uint32_t kWarpSize = 32, kMaxThreads = 2048;

// engine/diagnoses/threads.py has the same.
enum class Touch : uint8_t {
  kRead,
  kWrite,
  kFlag,     // one of the first plain stores after a fence, which another thread may be polling for
  kCombine,  // an atomic sum or its like
  kSignal,   // an atomic exchange, a compare-and-swap or a volatile store
  kPoll,     // a volatile load, which races nothing
};

struct Stamp {
  static constexpr uint32_t kMaxSite = (1 << 13) - 1, kMaxTime = (1 << 23) - 1;

  Stamp(uint64_t block, uint64_t thread, uint64_t time) : bits(block << 47 | thread << 36 | time << 13) {}
  Stamp() = default;

  Stamp at(uint32_t site) const {
    Stamp placed = *this;
    placed.bits |= site;
    return placed;
  }

  explicit operator bool() const { return bits != 0; }  // time starts at 1
  uint32_t block() const { return bits >> 47; }
  uint32_t thread() const { return bits >> 36 & (kMaxThreads - 1); }
  uint32_t warp() const { return thread() / kWarpSize; }
  uint32_t time() const { return bits >> 13 & kMaxTime; }  // on its warp's clock
  uint32_t site() const { return bits & kMaxSite; }

  // 0 for the same thread, 1 for the same warp, 2 for the same block, and else 3.
  int distance(Stamp other) const {
    uint64_t differing = (bits ^ other.bits) >> 36;
    return (differing != 0) + (differing >= kWarpSize) + (differing >= kMaxThreads);
  }

  uint64_t bits = 0;
};

// Numbers the places in the code that touch memory.
class Sites {
 public:
  struct Site {
    const void* pc;
    Touch touch;
  };

  Sites() {
    for (int touch = 0; touch <= static_cast<int>(Touch::kPoll); ++touch) sites_.push_back({nullptr, Touch(touch)});
  }

  const Site& operator[](Stamp stamp) const { return sites_[stamp.site()]; }

  uint32_t number(const void* pc, Touch touch) {
    uint64_t key = reinterpret_cast<uint64_t>(pc) << 3 | static_cast<uint64_t>(touch);
    auto& recent = recent_[(key >> 3) % kRecentCount];
    if (recent.first != key) recent = {key, look_up(key, {pc, touch})};
    return recent.second;
  }

 private:
  static constexpr size_t kRecentCount = 1024;

  uint32_t look_up(uint64_t key, Site site) {
    if (auto known = numbers_.find(key); known != numbers_.end()) return known->second;
    if (sites_.size() > Stamp::kMaxSite) return static_cast<uint32_t>(site.touch);  // one without a place
    sites_.push_back(site);
    return numbers_[key] = sites_.size() - 1;
  }

  std::vector<Site> sites_;
  std::map<uint64_t, uint32_t> numbers_;
  std::pair<uint64_t, uint32_t> recent_[kRecentCount] = {};
};

}  // namespace foothill::engine::simt
