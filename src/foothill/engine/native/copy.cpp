// DataCopy and DataCopyPad.
#include <cstring>

#include "core.h"
#include "routes.h"
#include "step.h"

namespace foothill::engine {
namespace {

using Form = abi::Copy::Form;

constexpr int64_t kMaxBlockCount = 4095, kMaxPaddedLength = 2097151;

// One side of a copy, in bytes: each block covers `length`, and the next one starts `pitch` later.
struct Side {
  uint64_t length, pitch;
};

struct Shape {
  uint64_t count;
  Side source, destination;
};

Shape shape_of(Core& core, Origin origin, const abi::Copy& copy) {
  if (copy.form == Form::kCount) {
    uint64_t bytes = copy.block_length * copy.element_bytes, moved = bytes / kBlockBytes * kBlockBytes;
    if (moved != bytes) {
      core.report("truncated", origin, {{"count", copy.block_length}, {"bytes", bytes}, {"moved", moved}});
    }
    return {1, {moved, moved}, {moved, moved}};
  }
  core.require_range(origin, "blockCount", copy.block_count, 0, kMaxBlockCount);
  if (copy.form == Form::kBlocks) {
    auto side = [&](uint64_t gap) {
      return Side{copy.block_length * kBlockBytes, (copy.block_length + gap) * kBlockBytes};
    };
    return {copy.block_count, side(copy.source_gap), side(copy.destination_gap)};
  }
  core.require_range(origin, "blockLen", copy.block_length, 0, kMaxPaddedLength);
  uint64_t length = copy.block_length;
  uint64_t filled = round_up(length + (copy.left_padding + copy.right_padding) * copy.element_bytes, kBlockBytes);
  if (copy.source.memory != Memory::GM) {
    return {
        copy.block_count, {length, filled + copy.source_gap * kBlockBytes}, {length, length + copy.destination_gap}};
  }
  core.require_range(origin, "leftPadding", copy.left_padding, 0, kBlockBytes / copy.element_bytes);
  core.require_range(origin, "rightPadding", copy.right_padding, 0, kBlockBytes / copy.element_bytes);
  if (copy.element_bytes == 8) core.require_range(origin, "paddingValue", copy.padding_value, 0, 0);
  if (length % copy.element_bytes != 0) {
    core.fail("indivisible", origin, {{"field", "blockLen"}, {"value", length}, {"divisor", copy.element_bytes}});
  }
  return {copy.block_count, {length, length + copy.source_gap}, {filled, filled + copy.destination_gap * kBlockBytes}};
}

Pipe route(Core& core, Origin origin, const abi::Copy& copy) {
  Memory source = copy.source.memory, destination = copy.destination.memory;
  if (source == Memory::MAX || destination == Memory::MAX)
    core.fail("no_memory", origin.with(source == Memory::MAX), {});
  Facts facts = {{"source", source}, {"destination", destination}};
  if (copy.form == Form::kPadded && source != Memory::UB && destination != Memory::UB)
    core.fail("no_route", origin, facts);
  for (const CopyRoute& each : kCopyRoutes) {
    if (each.source != source || each.destination != destination) continue;
    if (each.pipe == Pipe::ALL) core.fail("route_not_built", origin, facts);
    return each.pipe;
  }
  core.fail("no_route", origin, facts);
}

const Spans& spans_of(Spans& spans, uint64_t count, Side side) {
  spans.clear();
  for (uint64_t block = 0; block < count; ++block) spans.add(block * side.pitch, side.length);
  return spans;
}

// With no padding asked for, a block's tail repeats its first element. Otherwise it is the value, or garbage.
void pad(Step& step, const abi::Copy& copy, char* block, const char* data, Side source, Side destination) {
  bool implicit = copy.left_padding == 0 && copy.right_padding == 0;
  const void* value = implicit ? static_cast<const void*>(data) : &copy.padding_value;
  uint64_t left = copy.left_padding * copy.element_bytes;
  for (Range part : {Range{0, left}, Range{left + source.length, destination.length}}) {
    step.mark(block + part.start, part.end - part.start, implicit || copy.pad_with_value);
    if (!implicit && !copy.pad_with_value) continue;
    for (uint64_t at = part.start; at < part.end; at += copy.element_bytes)
      std::memcpy(block + at, value, copy.element_bytes);
  }
}

}  // namespace

void copy(Core& core, Origin origin, const abi::Copy& copy) {
  Pipe pipe = route(core, origin, copy);
  if (!core.has(copy.source.memory) || !core.has(copy.destination.memory)) return;  // the other kind of core does it
  Shape shape = shape_of(core, origin, copy);
  if (copy.block_count == 0 || copy.block_length == 0) {
    const char* length = copy.form == Form::kCount ? "count" : "blockLen";
    core.report("nothing_to_do", origin, {{"field", copy.block_count == 0 ? "blockCount" : length}});
  }
  if (shape.count == 0 || shape.source.length == 0) return;

  Step step(core, origin, pipe);
  const char* source = step.read(1, copy.source, spans_of(core.spans[1], shape.count, shape.source));
  char* destination = step.write(0, copy.destination, spans_of(core.spans[0], shape.count, shape.destination));
  for (uint64_t block = 0; block < shape.count; ++block) {
    step.move(destination + copy.left_padding * copy.element_bytes, source, shape.source.length);
    if (shape.destination.length > shape.source.length)
      pad(step, copy, destination, source, shape.source, shape.destination);
    source += shape.source.pitch, destination += shape.destination.pitch;
  }
}

}  // namespace foothill::engine
