// DataCopy and DataCopyPad of blocks at regular distances.
#include "copies/copy.h"

#include <numeric>

#include "between/neighbours.h"
#include "core/chip.h"
#include "core/numbers.h"
#include "matmul/tscm.h"

namespace foothill::engine {
namespace {

constexpr int64_t kMaxLoopedBlocks = 1 << 20;  // far more than UB holds

// One side of a copy, in bytes: each block covers `length`, and the next one starts `pitch` later.
struct Side {
  uint64_t length, pitch;
};

struct Shape {
  uint64_t count;
  Side source, destination;
  uint64_t tail = 0;       // bytes that follow the last block in the destination
  uint32_t sub_block = 0;  // whose UB a copy from L1 goes to
};

// What pads, by the destination's memory. Until something sets it, that is garbage.
struct PadRegisters {
  std::optional<uint64_t> bits[kMemoryCount];
};

// The loops around the copies between GM and UB, out of UB and into it.
struct LoopRegisters {
  std::optional<abi::SetCopyLoops> loops[2];
};

constexpr abi::SetCopyLoops kOnce{false, 1, 1, 0, 0, 0, 0};

const abi::SetCopyLoops& loops_of(Core& core, const abi::CopyEnds& ends) {
  Memory source = ends.source.memory, destination = ends.destination.memory;
  bool into_ub = source == Memory::GM && destination == Memory::UB;
  if (!into_ub && (source != Memory::UB || destination != Memory::GM)) return kOnce;
  const std::optional<abi::SetCopyLoops>& loops = core.unit<LoopRegisters>().loops[into_ub];
  return loops ? *loops : kOnce;
}

// Calls `visit(to, from, is_last)` with the offsets of each block.
template <class Visit>
void walk(const abi::SetCopyLoops& loops, Shape shape, Visit visit) {
  for (uint64_t outer = 0; outer < loops.loop2Size; ++outer) {
    for (uint64_t inner = 0; inner < loops.loop1Size; ++inner) {
      uint64_t to = outer * loops.loop2DstStride + inner * loops.loop1DstStride;
      uint64_t from = outer * loops.loop2SrcStride + inner * loops.loop1SrcStride;
      for (uint64_t block = 0; block < shape.count; ++block) {
        visit(to + block * shape.destination.pitch, from + block * shape.source.pitch, block + 1 == shape.count);
      }
    }
  }
}

// Only plain blocks go directly from one of a block's cores into another, and only if it has two vector cores.
bool goes_to_neighbour(Core& core, Origin origin, const abi::CopyEnds& ends, uint32_t sub_block) {
  if (core.has(ends.destination.memory)) return false;
  const abi::Kernel& kernel = *core.assignment().kernel;
  if (!traits_of(core).shares_local_memory || kernel.cube_cores * kernel.vector_cores == 1) {
    require_one_core(core, origin, ends);
    return false;
  }
  neighbours::require(core, origin, ends.destination.memory, sub_block);
  return true;
}

// Declares both sides, and calls `copy_block(step, to, from, is_last)` for each block.
template <class CopyBlock>
void for_each_block(Core& core, Origin origin, const abi::CopyEnds& ends, CopyRoute route, Shape shape,
                    CopyBlock copy_block) {
  bool sends = goes_to_neighbour(core, origin, ends, shape.sub_block);
  const abi::SetCopyLoops& loops = loops_of(core, ends);
  uint64_t rounds = loops.loop1Size * loops.loop2Size;
  if (rounds == 0) return core.report("nothing_to_do", origin, {{"field", "a size of SetLoopModePara"}});
  core.require_range(origin, "the number of blocks in all loops", rounds * shape.count, 1, kMaxLoopedBlocks);
  Spans &results = core.spans[0], &sources = core.spans[1];
  results.clear(), sources.clear();
  walk(loops, shape, [&](uint64_t to, uint64_t from, bool last) {
    results.add(to, shape.destination.length + last * shape.tail), sources.add(from, shape.source.length);
  });
  if (rounds > 1) require_disjoint(core, origin, results);

  auto check_global = [&](int argument, const abi::Operand& operand) {
    if (!route.aligned_in_gm || operand.memory != Memory::GM) return;
    core.check_alignment(origin.with(argument), operand, std::gcd(ends.element_bytes, 8u));
  };
  Step step(core, origin, route.pipe);
  if (sends && route.pipe == Pipe::MTE1) step.interlock(Pipe::MTE1);  // its own copy of UB stands for both cores'
  const char* source = step.read(1, ends.source, sources);
  check_global(1, ends.source);
  char* destination = step.write(0, ends.destination, results);
  check_global(0, ends.destination);
  walk(loops, shape,
       [&](uint64_t to, uint64_t from, bool last) { copy_block(step, destination + to, source + from, last); });
  if (sends) neighbours::send(core, origin.with(0), route.pipe, ends.destination, results, shape.sub_block);
}

void move_blocks(Core& core, Origin origin, const abi::CopyEnds& ends, CopyRoute route, Shape shape) {
  uint64_t length = shape.source.length;
  if (shape.source.pitch == length && shape.destination.pitch == length) {
    length *= shape.count;
    shape.count = 1, shape.source = shape.destination = {length, length};
  }
  for_each_block(core, origin, ends, route, shape,
                 [=](Step& step, char* to, const char* from, bool) { step.move(to, from, length); });
}

void widen_blocks(Core& core, Origin origin, const abi::CopyEnds& ends, CopyRoute route, Shape shape) {
  for_each_block(core, origin, ends, route, shape, [&](Step& step, char* to, const char* from, bool) {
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
  if (moved != 0) move_blocks(core, origin, ends, *route, {1, {moved, moved}, {moved, moved}, 0, copy.sub_block});
}

void copy_blocks(Core& core, Origin origin, const abi::CopyBlocks& copy) {
  const auto& [ends, blocks, enhanced, sub_block] = copy;
  bool converts = ends.destination_type != ends.source_type;
  CopyForm form = enhanced ? CopyForm::kEnhanced : converts ? CopyForm::kConverting : CopyForm::kBlocks;
  std::optional<CopyRoute> route = admit(core, origin, form, ends);
  if (!route || !check_blocks(core, origin, ends, blocks)) return;
  auto side = [&](uint64_t length, uint64_t gap) { return Side{length, route->gaps_from_start ? gap : length + gap}; };
  uint64_t length = blocks.blockLen * route->unit_bytes;
  Shape shape{static_cast<uint64_t>(blocks.blockCount), side(length, blocks.srcStride * kBlockBytes),
              side(converts ? 2 * length : length, blocks.dstStride * route->unit_bytes), 0, sub_block};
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
  if (copy.compact) {
    Shape shape{count, {length, length + blocks.srcStride}, {length, length}, -(count * length) % kBlockBytes};
    return for_each_block(core, origin, ends, *route, shape, [&](Step& step, char* to, const char* from, bool last) {
      step.move(to, from, length);
      uint64_t bits = pad.value_or(0);
      if (last) repeat(step, to + length, shape.tail, &bits, ends.element_bytes, pad.has_value());
    });
  }
  Shape shape{count, {length, length + blocks.srcStride}, {filled, filled + blocks.dstStride * kBlockBytes}};
  if (filled == length) return move_blocks(core, origin, ends, *route, shape);
  for_each_block(core, origin, ends, *route, shape, [&](Step& step, char* to, const char* from, bool) {
    step.move(to + left, from, length);
    if (left + right == 0 &&
        !(padding.isPad &&
          route->pads_any_tail)) {  // with no padding asked for, the tail repeats the block's first element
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

void set_loops(Core& core, Origin origin, const abi::SetCopyLoops& loops) {
  abi::CopyEnds ends{};
  (loops.into_ub ? ends.destination : ends.source).memory = Memory::UB;
  check_loops(core, origin, ends, loops);
  core.unit<LoopRegisters>().loops[loops.into_ub] = loops;
}

const Handler<abi::SetCopyLoops> loops_handler{set_loops, Chips::k3510};
const Handler<abi::CopyCount> count_handler{matmul::with_tscm<abi::CopyCount, copy_count>, Chips::kAll};
const Handler<abi::CopyBlocks> blocks_handler{matmul::with_tscm<abi::CopyBlocks, copy_blocks>, Chips::kAll};
const Handler<abi::CopyPadded> padded_handler{copy_padded, Chips::kAll};
const Handler<abi::SetPadValue> pad_value_handler{set_pad_value, Chips::kAll};

}  // namespace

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
