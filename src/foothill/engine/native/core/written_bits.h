// Which bytes hold a value that was written: one bit each, laid out as in checks/written.py.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/range_map.h"

namespace foothill::engine {

class WrittenBits {
 public:
  WrittenBits() = default;
  // If the bits are `shared`, another thread may change those of a range's neighbours.
  WrittenBits(uint64_t base, uint8_t* bits, bool shared) : base_(base), bits_(bits), shared_(shared) {}

  bool at(uint64_t address) const { return bits_[(address - base_) / 8] >> (address - base_) % 8 & 1; }
  uint64_t address_of(uint64_t address) const { return reinterpret_cast<uint64_t>(bits_ + (address - base_) / 8); }
  bool all(Range range) const { return uniform(range, 0xff); }
  bool none(Range range) const { return uniform(range, 0); }

  void assign(Range range, bool written) const {
    if (range.start == range.end) return;
    Cover cover = cover_of(range);
    if (cover.first == cover.last) return change(cover.first, cover.head & cover.tail, written);
    change(cover.first, cover.head, written);
    std::memset(cover.first + 1, written ? 0xff : 0, cover.last - cover.first - 1);
    change(cover.last, cover.tail, written);
  }

  // Gives `range` the state of as many bytes at `from`.
  void copy(Range range, const WrittenBits& source, uint64_t from) const {
    uint64_t size = range.end - range.start;
    if ((range.start | from | size) % 8 == 0) {
      std::memmove(bits_ + (range.start - base_) / 8, source.bits_ + (from - source.base_) / 8, size / 8);
      return;
    }
    for (uint64_t step = 0; step < size; ++step) {
      uint64_t index = range.start < from ? step : size - 1 - step;  // as memmove does
      assign({range.start + index, range.start + index + 1}, source.at(from + index));
    }
  }

 private:
  struct Cover {
    uint8_t *first, *last;
    uint8_t head, tail;  // the range's bits in those two
  };

  Cover cover_of(Range range) const {
    uint64_t first = range.start - base_, last = range.end - 1 - base_;
    return {bits_ + first / 8, bits_ + last / 8, static_cast<uint8_t>(0xff << first % 8),
            static_cast<uint8_t>(0xff >> (7 - last % 8))};
  }

  bool uniform(Range range, uint8_t pattern) const {
    if (range.start == range.end) return true;
    Cover cover = cover_of(range);
    if (cover.first == cover.last) return ((*cover.first ^ pattern) & cover.head & cover.tail) == 0;
    uint8_t differing = ((*cover.first ^ pattern) & cover.head) | ((*cover.last ^ pattern) & cover.tail);
    if (differing != 0) return false;
    size_t inner = cover.last - cover.first - 1;  // bytes that each equal the next are all the same
    return inner == 0 || (cover.first[1] == pattern && std::memcmp(cover.first + 1, cover.first + 2, inner - 1) == 0);
  }

  void change(uint8_t* byte, uint8_t bits, bool written) const {
    if (!shared_ || bits == 0xff) {
      *byte = written ? *byte | bits : *byte & ~bits;
    } else if (!written) {
      __atomic_fetch_and(byte, ~bits, __ATOMIC_RELAXED);
    } else if ((*byte & bits) != bits) {
      __atomic_fetch_or(byte, bits, __ATOMIC_RELAXED);
    }
  }

  uint64_t base_ = 0;
  uint8_t* bits_ = nullptr;
  bool shared_ = false;
};

}  // namespace foothill::engine
