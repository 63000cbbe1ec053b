// Global memory as the card has allocated it. The worker updates it between launches.
#pragma once

#include <atomic>
#include <cstring>
#include <map>

#include "range_map.h"

namespace foothill::engine {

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

  // Sets the bits that checks/written.py reads. Another core may share the first and the last byte of them.
  void mark_written(Range range) const {
    uint64_t first = range.start - base, last = range.end - 1 - base;
    uint8_t head = 0xff << first % 8, tail = 0xff >> (7 - last % 8);
    if (first / 8 == last / 8) return set_bits(first / 8, head & tail);
    set_bits(first / 8, head);
    std::memset(written_bits + first / 8 + 1, 0xff, last / 8 - first / 8 - 1);
    set_bits(last / 8, tail);
  }

  void set_bits(uint64_t index, uint8_t bits) const { __atomic_fetch_or(written_bits + index, bits, __ATOMIC_RELAXED); }

  std::map<uint64_t, Allocation> allocations;
  uint64_t base = 0;
  uint8_t* written_bits = nullptr;
};

}  // namespace foothill::engine
