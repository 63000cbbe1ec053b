// The last accesses to each piece of memory that threads have touched.
//
// A page has one cell for each element of the narrowest type that it was used as, and only the planes that it needs.
// So an input or an output costs one word for each element, and memory that is never touched costs nothing.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "core/range_map.h"
#include "simt/stamp.h"

namespace foothill::engine::simt {

// Reads do not race each other, and nor do atomics. So each has a second plane, for an earlier one of another thread.
enum Plane { kLastWrite, kLastRead, kOtherRead, kLastAtomic, kOtherAtomic, kPlaneCount };

struct Page {
  static constexpr uint64_t kBytes = 4096;

  uint64_t start;
  int shift = 6;                 // of a cell's size
  Range allowed[2]{};            // bytes of GM that are known to be readable, and writable
  Range fresh{~uint64_t{0}, 0};  // around what was touched since the last `drain`
  std::unique_ptr<Stamp[]> planes[kPlaneCount]{};

  uint64_t cell_of(uint64_t address) const { return (address - start) >> shift; }
  Stamp at(Plane plane, uint64_t cell) const { return planes[plane] ? planes[plane][cell] : Stamp{}; }
};

class Shadow {
 public:
  Page& page_of(uint64_t address) {
    Page*& recent = recent_[address / Page::kBytes * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
    if (recent == nullptr || address - recent->start >= Page::kBytes) {
      uint64_t start = address & -Page::kBytes;
      auto [entry, is_new] = pages_.try_emplace(start, Page{start});
      recent = &entry->second, bytes_ += is_new * sizeof(Page);
    }
    return *recent;
  }

  // Readies a page for an access to a part of it.
  void prepare(Page& page, Range range) {
    if (int shift = __builtin_ctzll(range.start | range.end); shift < page.shift) refine(page, shift);
    if (page.fresh.end == 0) fresh_.push_back(&page);
    page.fresh = {std::min(page.fresh.start, range.start), std::max(page.fresh.end, range.end)};
  }

  Stamp& slot(Page& page, Plane plane, uint64_t cell) {
    if (page.planes[plane] == nullptr) page.planes[plane] = allocate(page.shift);
    return page.planes[plane][cell];
  }

  // Calls `visit(plane, range)` for each run of fresh cells whose last stamps are `wanted`.
  template <class Wanted, class Visit>
  void drain(Wanted wanted, Visit visit) {
    std::sort(fresh_.begin(), fresh_.end(),
              [](const Page* one, const Page* other) { return one->start < other->start; });
    for (Plane plane : {kLastRead, kLastWrite, kLastAtomic}) {
      for (const Page* page : fresh_) {
        const Stamp* stamps = page->planes[plane].get();
        uint64_t cell = page->cell_of(page->fresh.start), end = stamps ? page->cell_of(page->fresh.end) : 0;
        for (; cell < end; ++cell) {
          uint64_t first = cell;
          while (cell < end && wanted(stamps[cell])) ++cell;
          if (cell > first) visit(plane, Range{first << page->shift, cell << page->shift}.shifted(page->start));
        }
      }
    }
    for (Page* page : fresh_) page->fresh = Page{}.fresh;
    fresh_.clear();
  }

  bool full() const { return bytes_ > kMaxBytes; }
  void forget() {
    pages_.clear(), fresh_.clear(), bytes_ = 0;
    std::fill(recent_.begin(), recent_.end(), nullptr);
  }

 private:
  static constexpr int kRecentBits = 14;
  static constexpr uint64_t kMaxBytes = 512 << 20;

  std::unique_ptr<Stamp[]> allocate(int shift) {
    bytes_ += (Page::kBytes >> shift) * sizeof(Stamp);
    return std::make_unique<Stamp[]>(Page::kBytes >> shift);
  }

  void refine(Page& page, int shift) {
    for (auto& plane : page.planes) {
      if (plane == nullptr) continue;
      std::unique_ptr<Stamp[]> finer = allocate(shift);
      for (uint64_t cell = 0; cell < Page::kBytes >> shift; ++cell) finer[cell] = plane[cell >> (page.shift - shift)];
      plane = std::move(finer);
    }
    page.shift = shift;
  }

  std::unordered_map<uint64_t, Page> pages_;
  std::vector<Page*> recent_ = std::vector<Page*>(1 << kRecentBits), fresh_;
  uint64_t bytes_ = 0;
};

}  // namespace foothill::engine::simt
