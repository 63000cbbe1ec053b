// DataCopy and DataCopyPad of blocks at regular distances.
#include "copies/copy.h"

#include <algorithm>
#include <numeric>

#include "core/numbers.h"
#include "matmul/tscm.h"
#include "routes.h"

namespace foothill::engine {
namespace {

// One side of a copy, in bytes: each block covers `length`, and the next one starts `pitch` later.
struct Side {
  uint64_t length, pitch;
};

struct Shape {
  uint64_t count;
  Side source, destination;
};

// What pads, by the destination's memory. Until something sets it, that is garbage.
struct PadRegisters {
  std::optional<uint64_t> bits[kMemoryCount];
};

const Spans& spans_of(Spans& spans, uint64_t count, Side side) {
  spans.clear();
  for (uint64_t block = 0; block < count; ++block) spans.add(block * side.pitch, side.length);
  return spans;
}

// Declares both sides, and calls `copy_block(step, to, from)` for each block.
template <class CopyBlock>
void for_each_block(Core& core, Origin origin, const abi::CopyEnds& ends, CopyRoute route, Shape shape,
                    CopyBlock copy_block) {
  require_one_core(core, origin, ends);
  auto check_global = [&](int argument, const abi::Operand& operand) {
    if (!route.aligned_in_gm || operand.memory != Memory::GM) return;
    core.check_alignment(origin.with(argument), operand, std::gcd(ends.element_bytes, 8u));
  };
  Step step(core, origin, route.pipe);
  const char* from = step.read(1, ends.source, spans_of(core.spans[1], shape.count, shape.source));
  check_global(1, ends.source);
  char* to = step.write(0, ends.destination, spans_of(core.spans[0], shape.count, shape.destination));
  check_global(0, ends.destination);
  for (uint64_t block = 0; block < shape.count; ++block) {
    copy_block(step, to + block * shape.destination.pitch, from + block * shape.source.pitch);
  }
}

void move_blocks(Core& core, Origin origin, const abi::CopyEnds& ends, CopyRoute route, Shape shape) {
  uint64_t length = shape.source.length;
  if (shape.source.pitch == length && shape.destination.pitch == length) {
    length *= shape.count;
    shape = {1, {length, length}, {length, length}};
  }
  for_each_block(core, origin, ends, route, shape,
                 [=](Step& step, char* to, const char* from) { step.move(to, from, length); });
}

void widen_blocks(Core& core, Origin origin, const abi::CopyEnds& ends, CopyRoute route, Shape shape) {
  for_each_block(core, origin, ends, route, shape, [&](Step& step, char* to, const char* from) {
    for (uint64_t at = 0; at < shape.source.length; at += sizeof(half)) {
      uint16_t bits;
      std::memcpy(&bits, from + at, sizeof bits);
      float value = ends.source_type == abi::Type::kHalf ? Lane<half>::widen({bits}) : Lane<bfloat16_t>::widen({bits});
      step.put(to + 2 * at, &value, sizeof value, step.written(from + at, sizeof bits));
    }
  });
}

void copy_count(Core& core, Origin origin, const abi::CopyCount& copy) {
  const abi::CopyEnds& ends = copy.ends;
  std::optional<CopyRoute> route = admit(core, origin, CopyForm::kBlocks, ends);
  if (!route || !check_count(core, origin, ends, copy)) return;
  // Elsewhere, a count of int4b_t is one of bytes.
  bool counts_nibbles = core.arch() == 5102 && ends.source_type == abi::Type::kInt4 &&
                        (ends.source.memory == Memory::GM || ends.destination.memory == Memory::GM);
  uint64_t bytes = counts_nibbles ? (copy.count + uint64_t{1}) / 2 : uint64_t{copy.count} * ends.element_bytes;
  uint64_t moved = bytes - bytes % route->unit_bytes;
  if (moved != bytes) {
    core.report("truncated", origin,
                {{"count", copy.count}, {"bytes", bytes}, {"moved", moved}, {"unit", route->unit_bytes}});
  }
  if (moved != 0) move_blocks(core, origin, ends, *route, {1, {moved, moved}, {moved, moved}});
}

void copy_blocks(Core& core, Origin origin, const abi::CopyBlocks& copy) {
  const auto& [ends, blocks, enhanced] = copy;
  bool converts = ends.destination_type != ends.source_type;
  CopyForm form = enhanced ? CopyForm::kEnhanced : converts ? CopyForm::kConverting : CopyForm::kBlocks;
  std::optional<CopyRoute> route = admit(core, origin, form, ends);
  if (!route || !check_blocks(core, origin, ends, blocks)) return;
  auto side = [&](uint64_t length, uint64_t gap) { return Side{length, route->gaps_from_start ? gap : length + gap}; };
  uint64_t length = blocks.blockLen * route->unit_bytes;
  Shape shape{static_cast<uint64_t>(blocks.blockCount), side(length, blocks.srcStride * kBlockBytes),
              side(converts ? 2 * length : length, blocks.dstStride * route->unit_bytes)};
  (converts ? widen_blocks : move_blocks)(core, origin, ends, *route, shape);
}

void copy_padded(Core& core, Origin origin, const abi::CopyPadded& copy) {
  const abi::CopyEnds& ends = copy.ends;
  const abi::Blocks& blocks = copy.blocks;
  const abi::Padding& padding = copy.padding;
  std::optional<CopyRoute> route = admit(core, origin, CopyForm::kPadded, ends);
  if (!route) return;
  check_padding(core, origin, ends, padding);
  std::optional<uint64_t>& pad = core.unit<PadRegisters>().bits[static_cast<int>(ends.destination.memory)];
  if (padding.isPad) pad = padding.paddingValue;
  if (!check_padded_blocks(core, origin, ends, blocks)) return;

  uint64_t count = blocks.blockCount, length = blocks.blockLen;
  uint64_t left = padding.leftPadding * ends.element_bytes, right = padding.rightPadding * ends.element_bytes;
  uint64_t filled = round_up(left + length + right, kBlockBytes);
  if (ends.destination.memory == Memory::GM) {
    Side source{length, filled + blocks.srcStride * kBlockBytes};
    return move_blocks(core, origin, ends, *route, {count, source, {length, length + blocks.dstStride}});
  }
  Shape shape{count, {length, length + blocks.srcStride}, {filled, filled + blocks.dstStride * kBlockBytes}};
  if (filled == length) return move_blocks(core, origin, ends, *route, shape);
  for_each_block(core, origin, ends, *route, shape, [&](Step& step, char* to, const char* from) {
    step.move(to + left, from, length);
    if (left + right == 0) {  // with no padding asked for, the tail repeats the block's first element
      repeat(step, to + length, filled - length, from, ends.element_bytes, step.written(from, ends.element_bytes));
      return;
    }
    uint64_t bits = pad.value_or(0);
    repeat(step, to, left, &bits, ends.element_bytes, pad.has_value());
    repeat(step, to + left + length, filled - left - length, &bits, ends.element_bytes, pad.has_value());
  });
}

void set_pad_value(Core& core, Origin origin, const abi::SetPadValue& set) {
  if (!has_pad_register(core.arch(), set.memory)) {
    core.fail("no_pad_register", origin, {{"memory", set.memory}, {"arch", core.arch()}});
  }
  core.unit<PadRegisters>().bits[static_cast<int>(set.memory)] = set.bits;
}

const Handler<abi::CopyCount> count_handler{matmul::with_tscm<abi::CopyCount, copy_count>, Chips::kAll};
const Handler<abi::CopyBlocks> blocks_handler{matmul::with_tscm<abi::CopyBlocks, copy_blocks>, Chips::kAll};
const Handler<abi::CopyPadded> padded_handler{copy_padded, Chips::kAll};
const Handler<abi::SetPadValue> pad_value_handler{set_pad_value, Chips::kAll};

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

void repeat(Step& step, char* to, uint64_t bytes, const void* value, uint64_t element_bytes, bool written) {
  if (bytes == 0) return;
  uint32_t word = 0, words[16];
  std::memcpy(&word, value, std::min<uint64_t>(element_bytes, sizeof word));
  std::fill_n(words, 16, word * (element_bytes == 1 ? 0x01010101u : element_bytes == 2 ? 0x00010001u : 1u));
  step.put(to, words, bytes, written);
}

// Images from before abi/copy.h give the size of an element, but not its type.
void copy(Core& core, Origin origin, const abi::Copy& old) {
  constexpr abi::Type kTypes[] = {abi::Type::kUint8, abi::Type::kInt16, abi::Type::kInt32, abi::Type::kUint64};
  uint32_t element_bytes = std::gcd(old.element_bytes, 8u), parts = old.element_bytes / element_bytes;
  abi::Type type = kTypes[__builtin_ctz(element_bytes)];
  abi::CopyEnds ends{old.destination, old.source, type, type, element_bytes};
  abi::Blocks blocks{static_cast<int64_t>(old.block_count), static_cast<int64_t>(old.block_length),
                     static_cast<int64_t>(old.source_gap), static_cast<int64_t>(old.destination_gap)};
  abi::Padding padding{old.pad_with_value, false, old.left_padding, old.right_padding, old.padding_value};
  switch (old.form) {
    case abi::Copy::Form::kCount: return copy_count(core, origin, {ends, uint32_t(old.block_length * parts)});
    case abi::Copy::Form::kBlocks: return copy_blocks(core, origin, {ends, blocks, false});
    case abi::Copy::Form::kPadded: return copy_padded(core, origin, {ends, blocks, padding});
  }
}

}  // namespace foothill::engine
