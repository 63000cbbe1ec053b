// Compares RangeMap with a plain array, on random changes.
#include "core/range_map.h"

#include <cstdio>
#include <random>

using foothill::engine::kEverything;
using foothill::engine::Range;

constexpr uint64_t kSize = 1500;

bool agree(const foothill::engine::RangeMap<int>& map, const std::vector<int>& plain, Range range) {
  std::vector<int> seen(kSize), expected(kSize);
  uint64_t reached = range.start;
  bool in_order = true;
  map.for_each(range, [&](Range part, int value) {
    in_order &= reached <= part.start && part.start < part.end;
    std::fill(seen.begin() + part.start, seen.begin() + (reached = part.end), value);
  });
  std::copy(plain.begin() + range.start, plain.begin() + range.end, expected.begin() + range.start);
  return in_order && seen == expected && map.overlaps(range) == (expected != std::vector<int>(kSize));
}

int main() {
  std::mt19937 random(1);
  foothill::engine::RangeMap<int> map;
  for (int round = 0; round < 60; ++round) {
    std::vector<int> plain(kSize);
    map.clear();
    auto any_range = [&] {
      uint64_t start = random() % kSize;
      return Range{start, std::min(kSize, start + 1 + random() % (random() % 100 == 0 ? 400 : 4))};
    };
    for (int step = 0; step < 600; ++step) {
      Range range = round % 3 == 0 && step < 300 ? Range{4u * step, 4u * step + 3} : any_range();
      int value = 1 + random() % (1 + round % 4);
      map.assign(range, value);
      std::fill(plain.begin() + range.start, plain.begin() + range.end, value);
      if (!agree(map, plain, step % 10 == 0 ? Range{0, kSize} : any_range())) return std::printf("%d %d", round, step);
    }
    map.assign({0, kSize / 2}, 9), map.assign({kSize / 2, kSize}, 9);
    int segments = 0;
    map.for_each(kEverything, [&](Range, int) { ++segments; });
    if (segments != 1) return std::printf("equal neighbours stay apart");
  }
}
