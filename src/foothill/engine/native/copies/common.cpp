// What all forms of copy share.
#include <algorithm>

#include "copies/copy.h"
#include "matmul/tscm.h"
#include "routes.h"

namespace foothill::engine {
namespace {

// A card moves bytes, whatever their type. So the copy goes on, unless the engine could not make sense of it.
void check_types(Core& core, Origin origin, CopyForm form, const abi::CopyEnds& ends, CopyRoute route) {
  bool converts = form == CopyForm::kConverting, taken = route.types >> static_cast<int>(ends.source_type) & 1;
  if (converts ? !taken || ends.destination_type != abi::Type::kFloat : ends.destination_type != ends.source_type) {
    core.fail("no_conversion", origin, {{"source", ends.source_type}, {"destination", ends.destination_type}});
  }
  if (taken) return;
  core.report("type_not_taken", origin, {{"type", ends.source_type}, {"allowed", route.types}});
  if (form != CopyForm::kBlocks && 8 % ends.element_bytes != 0) core.stop(origin.pc);
}

}  // namespace

std::optional<CopyRoute> admit(Core& core, Origin origin, CopyForm form, const abi::CopyEnds& ends) {
  Memory source = ends.source.memory, destination = ends.destination.memory;
  if (source >= Memory::MAX || destination >= Memory::MAX) {
    core.fail("no_memory", origin.with(source >= Memory::MAX), {});
  }
  CopyRoute route = find_route(route_key(core.arch(), form, source, destination));
  if (!route.built) {
    core.fail(route.pipe == Pipe::ALL ? "no_copy_route" : "copy_route_not_built", origin,
              {{"form", form}, {"source", source}, {"destination", destination}, {"arch", core.arch()}});
  }
  if (!core.has(source == Memory::GM ? destination : source)) return std::nullopt;
  check_types(core, origin, form, ends, route);
  core.check_alignment(origin.with(1), ends.source, alignment_bytes(core.arch(), source));
  core.check_alignment(origin.with(0), ends.destination, alignment_bytes(core.arch(), destination));
  return route;
}

void require_one_core(Core& core, Origin origin, const abi::CopyEnds& ends) {
  if (core.has(ends.destination.memory) || (core.arch() == 2201 && matmul::has_server(core))) return;
  core.fail("copy_between_cores", origin, {{"source", ends.source.memory}, {"destination", ends.destination.memory}});
}

void require_disjoint(Core& core, Origin origin, const Spans& spans) {
  auto collide = [](Range first, Range second) { return first.end > second.start; };
  if (std::adjacent_find(spans.ranges().begin(), spans.ranges().end(), collide) == spans.ranges().end()) return;
  std::vector<Range> sorted = spans.ranges();
  std::sort(sorted.begin(), sorted.end(), [](Range first, Range second) { return first.start < second.start; });
  if (std::adjacent_find(sorted.begin(), sorted.end(), collide) != sorted.end()) {
    core.fail("pieces_overlap", origin.with(0), {});
  }
}

void repeat(Step& step, char* to, uint64_t bytes, const void* value, uint64_t element_bytes, bool written) {
  if (bytes == 0) return;
  uint32_t word = 0, words[16];
  std::memcpy(&word, value, std::min<uint64_t>(element_bytes, sizeof word));
  std::fill_n(words, 16, word * (element_bytes == 1 ? 0x01010101u : element_bytes == 2 ? 0x00010001u : 1u));
  step.put(to, words, bytes, written);
}

}  // namespace foothill::engine
