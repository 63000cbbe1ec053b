// DataCopy with NdDmaParams: single elements in up to five nested loops, each with padding at both ends.
#include <algorithm>

#include "copies/copy.h"

namespace foothill::engine {
namespace {

constexpr uint64_t kPadding = ~uint64_t{0};

// Calls `visit(to, from)` for each element of the result, with its indices. `from` may be kPadding.
template <class Visit>
void walk(const abi::CopyElements& copy, uint32_t dimensions, uint64_t to, uint64_t from, Visit& visit) {
  if (dimensions == 0) return visit(to, from);
  const abi::CopyElements::Loop& loop = copy.loops[dimensions - 1];
  for (uint64_t index = 0; index < loop.loopLpSize + loop.loopSize + loop.loopRpSize; ++index) {
    uint64_t nearest = std::clamp(index, loop.loopLpSize, loop.loopLpSize + loop.loopSize - 1);
    bool pads = from == kPadding || (nearest != index && !copy.isNearestValueMode);
    walk(copy, dimensions - 1, to + index * loop.loopDstStride,
         pads ? kPadding : from + (nearest - loop.loopLpSize) * loop.loopSrcStride, visit);
  }
}

void copy_elements(Core& core, Origin origin, const abi::CopyElements& copy) {
  const abi::CopyEnds& ends = copy.ends;
  std::optional<CopyRoute> route = admit(core, origin, CopyForm::kElements, ends);
  if (!route) return;
  check_elements(core, origin, ends, copy);
  uint64_t size = ends.element_bytes, total = 1;
  for (uint32_t axis = 0; axis < copy.dimensions; ++axis) {
    const abi::CopyElements::Loop& loop = copy.loops[axis];
    if (!check_element_loop(core, origin, ends, loop)) return;
    total *= loop.loopLpSize + loop.loopSize + loop.loopRpSize;
    core.require_range(origin, "the number of elements", total, 1, core.capacity(Memory::UB) / size);
  }

  Spans &results = core.spans[0], &sources = core.spans[1];
  results.clear(), sources.clear();
  auto declare = [&](uint64_t to, uint64_t from) {
    results.add(to * size, size);
    if (from != kPadding) sources.add(from * size, size);
  };
  walk(copy, copy.dimensions, 0, 0, declare);
  require_disjoint(core, origin, results);

  Step step(core, origin, route->pipe);
  const char* source = step.read(1, ends.source, sources);
  char* destination = step.write(0, ends.destination, results);
  auto store = [&](uint64_t to, uint64_t from) {
    from == kPadding ? step.put(destination + to * size, &copy.constantValue, size)
                     : step.move(destination + to * size, source + from * size, size);
  };
  walk(copy, copy.dimensions, 0, 0, store);
}

const Handler<abi::CopyElements> elements_handler{copy_elements, Chips::k3510};

}  // namespace
}  // namespace foothill::engine
