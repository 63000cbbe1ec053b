// Global memory as the card has allocated it. The worker updates it between launches.
#pragma once

#include <map>

#include "core/range_map.h"
#include "core/written_bits.h"

namespace foothill::engine {

// A read that runs this far past its allocation is an error, but the kernel goes on, as it would on a card's pages.
constexpr uint64_t kSurvivedBytes = 4096;

struct Allocation {
  Range requested{}, padded{};
  uint64_t owner = 0;
  bool writable = true;
};

struct DeviceMemory {
  const Allocation* find(uint64_t address, uint64_t owner) const {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) return nullptr;
    const Allocation& allocation = std::prev(after)->second;
    return address < allocation.padded.end && allocation.owner == owner ? &allocation : nullptr;
  }

  // Whether mappings that adjoin hold the whole range between them.
  bool spans(Range range, uint64_t owner, bool writes) const {
    while (range.start < range.end) {
      const Allocation* part = find(range.start, owner);
      if (part == nullptr || range.start >= part->requested.end || (writes && !part->writable)) return false;
      range.start = part->requested.end;
    }
    return true;
  }

  std::map<uint64_t, Allocation> allocations;
  WrittenBits written;
};

}  // namespace foothill::engine
