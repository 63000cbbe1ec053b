// Instructions that pick elements or blocks: by offsets, by a pattern of bits, or in order.
#include "vector/shuffle.h"

namespace foothill::engine::shuffles {
namespace {

constexpr uint32_t kOffsetBytes = sizeof(uint32_t);

template <size_t kBytes>
void fetch(Shuffle& step, char* to, Pick pick) {
  step.move(to, step.ub() + pick.address, kBytes);
  if (!pick.written) step.mark(to, kBytes, false);
}

void gather(Core& core, Origin origin, const abi::Gather& instruction) {
  if (!core.has(Pipe::V)) return;
  bool has_count = instruction.mask.form == abi::Mask::Form::kCount;
  uint32_t bytes = element_bytes(core, origin, Taker::kGather, instruction.type, has_count);
  uint32_t lanes = lanes_in_repeat(8 * bytes);
  if (has_count && traits_of(core).gathers_in_one_call)
    core.require_range(origin, "count", instruction.mask.words[0], 0, 256 * lanes - 1);
  Repeats repeats(core, origin, instruction.mask, instruction.repeats, lanes);
  if (repeats.idle(core, origin)) return;
  if (has_count) core.unit<MaskRegister>().bits = repeats.active(repeats.count() - 1);
  if (instruction.base % bytes != 0) {
    core.report("indivisible", origin, {{"field", "srcBaseAddr"}, {"value", instruction.base}, {"divisor", bytes}});
  }

  Shuffle step(core, origin);
  Layout layout = has_count ? Layout::packed(8 * bytes, lanes)
                            : Layout::strided(8 * bytes, {1, static_cast<uint16_t>(instruction.repeat_stride)});
  Tensor offsets = step.read(2, instruction.offsets, repeats.cover(Layout::packed(32, lanes), core.spans[2]));
  Lookup lookup = look_up(step, 1, instruction.source, instruction.base, offsets, bytes);
  Tensor destination = step.write(0, instruction.destination, repeats.cover(layout, core.spans[0]));
  step.require_apart(destination, lookup.source);

  const Pick* pick = lookup.picks.data();
  repeats.for_each_run(lanes, [&](uint64_t repeat, uint32_t first, uint32_t count) {
    char* to = destination.data + layout.offset(repeat, first);
    for (; count > 0; --count, to += bytes, ++pick) {
      bytes == 2   ? fetch<2>(step, to, *pick)
      : bytes == 4 ? fetch<4>(step, to, *pick)
      : bytes == 1 ? fetch<1>(step, to, *pick)
                   : fetch<8>(step, to, *pick);
    }
  });
}

// The destination of an instruction that writes whole blocks, whatever the mask.
class Blocks {
 public:
  Blocks(uint32_t repeats, abi::Strides strides) : count_(repeats * kBlocksPerRepeat), strides_(strides) {
    strides_.block = std::max<uint16_t>(strides.block, 1);
  }

  uint64_t count() const { return count_; }
  uint64_t offset(uint64_t block) const {
    return (block / kBlocksPerRepeat * strides_.repeat + block % kBlocksPerRepeat * strides_.block) * kBlockBytes;
  }
  const Spans& cover(Spans& spans) const {
    spans.clear();
    for (uint64_t block = 0; block < count_; ++block) spans.add(offset(block), kBlockBytes);
    return spans;
  }

 private:
  uint64_t count_;
  abi::Strides strides_;
};

void gather_blocks(Core& core, Origin origin, const abi::GatherBlocks& instruction) {
  if (!core.has(Pipe::V)) return;
  require_taken(core, origin, Taker::kGatherBlocks, instruction.type);
  core.unit<MaskRegister>().bits = leading_lanes(kMaxLanes);
  if (idle(core, origin, "repeatTime", instruction.repeats)) return;

  Shuffle step(core, origin);
  Blocks blocks(instruction.repeats, instruction.strides);
  Tensor offsets = step.read(2, instruction.offsets, blocks.count() * kOffsetBytes);
  Lookup lookup = look_up(step, 1, instruction.source, 0, offsets, kBlockBytes);
  Tensor destination = step.write(0, instruction.destination, blocks.cover(core.spans[0]));
  step.require_apart(destination, lookup.source);
  for (uint64_t block = 0; block < blocks.count(); ++block) {
    fetch<kBlockBytes>(step, destination.data + blocks.offset(block), lookup.picks[block]);
  }
}

void broadcast_blocks(Core& core, Origin origin, const abi::BroadcastBlocks& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = element_bytes(core, origin, Taker::kBroadcastBlocks, instruction.type);
  core.require_range(origin, "dstBlkStride", instruction.strides.block, 1, UINT16_MAX);
  core.unit<MaskRegister>().bits = leading_lanes(kMaxLanes);
  if (idle(core, origin, "repeatTime", instruction.repeats)) return;

  Shuffle step(core, origin);
  Blocks blocks(instruction.repeats, instruction.strides);
  Tensor source = step.read(1, instruction.source, blocks.count() * bytes);
  Tensor destination = step.write(0, instruction.destination, blocks.cover(core.spans[0]));
  step.require_apart(destination, source);
  uint64_t ones = UINT64_MAX / (UINT64_MAX >> (64 - 8 * bytes));  // a 1 in each element of a word
  for (uint64_t block = 0; block < blocks.count(); ++block) {
    const char* element = source.data + block * bytes;
    uint64_t value = 0, words[kBlockBytes / 8];
    std::memcpy(&value, element, bytes);
    std::fill_n(words, kBlockBytes / 8, value * ones);
    step.put(destination.data + blocks.offset(block), words, kBlockBytes, step.written(element, bytes));
  }
}

constexpr uint16_t kBuiltInPatterns[] = {0x5555, 0xaaaa, 0x1111, 0x2222, 0x4444, 0x8888, 0xffff};
constexpr uint64_t kMaxScanned = 1 << 24;  // elements; without a limit, strides of 0 would let it run for minutes

// The blocks of the source that have selected lanes.
struct Selection {
  struct Block {
    uint64_t offset;
    uint16_t lanes;
    bool certain;  // no bit of the pattern so far was never written, so these have their true places
  };

  std::vector<Block> blocks;
  uint64_t kept;
  bool certain;
};

// `pattern` is null for a built-in one.
const Selection& select(Shuffle& step, const abi::Compress& instruction, const char* pattern, uint64_t count,
                        uint32_t block_lanes) {
  Selection& selection = step.core.unit<Selection>();
  selection.blocks.clear(), selection.kept = 0, selection.certain = true;
  for (uint64_t repeat = 0; repeat < instruction.repeats; ++repeat) {
    for (uint64_t block = 0, first = 0; first < count; ++block, first += block_lanes) {
      uint32_t present = std::min<uint64_t>(block_lanes, count - first);
      uint16_t lanes;
      if (pattern == nullptr) {
        lanes = kBuiltInPatterns[instruction.pattern_number - 1];
      } else {
        const char* bits = pattern + repeat * instruction.pattern_stride * kBlockBytes + first / 8;
        lanes = present > 8 ? load<uint16_t>(bits) : load<uint8_t>(bits);
        selection.certain &= step.written(bits, (present + 7) / 8);
      }
      lanes &= (1 << present) - 1;
      if (lanes == 0) continue;
      uint64_t offset = (repeat * instruction.strides.repeat + block * instruction.strides.block) * kBlockBytes;
      selection.blocks.push_back({offset, lanes, selection.certain});
      selection.kept += __builtin_popcount(lanes);
    }
  }
  return selection;
}

void compress(Core& core, Origin origin, abi::Compress& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = element_bytes(core, origin, Taker::kCompress, instruction.type);
  if (instruction.built_in) {
    core.require_range(origin, "src1Pattern", instruction.pattern_number, 1, std::size(kBuiltInPatterns));
  } else {
    core.require_type(origin, instruction.pattern_type, {bytes == 2 ? Type::kUint16 : Type::kUint32});
  }
  core.unit<MaskRegister>() = {false, instruction.count};
  Result& result = result_register(core, abi::ReadResult::Register::kKept) = {};
  uint64_t count = instruction.counting ? instruction.count : kRepeatBytes / bytes;
  if (idle(core, origin, "repeatTimes", instruction.repeats) || idle(core, origin, "mask", count)) return;
  core.require_range(origin, "mask", count, 1, kMaxScanned / instruction.repeats);

  Shuffle step(core, origin);
  const char* pattern = nullptr;
  if (!instruction.built_in) {
    Spans& bits = core.spans[2];
    bits.clear();
    for (uint64_t repeat = 0; repeat < (instruction.pattern_stride ? instruction.repeats : 1); ++repeat) {
      bits.add(repeat * instruction.pattern_stride * kBlockBytes, (count + 7) / 8);
    }
    pattern = step.read(2, instruction.pattern, bits).data;
  }
  const Selection& selection = select(step, instruction, pattern, count, kBlockBytes / bytes);
  Spans& blocks = core.spans[1];
  blocks.clear();
  for (const Selection::Block& block : selection.blocks) blocks.add(block.offset, kBlockBytes);
  Tensor source = step.read(1, instruction.source, blocks);
  Tensor destination = step.write(0, instruction.destination, selection.kept * bytes);

  Feedback feedback(step, destination, source);
  char* to = destination.data;
  for (const Selection::Block& block : selection.blocks) {
    char *from = source.data + block.offset, *first = to;
    feedback.reads(from, kBlockBytes);
    for (uint32_t lanes = block.lanes; lanes != 0; lanes &= lanes - 1, to += bytes) {
      const char* element = from + __builtin_ctz(lanes) * bytes;
      bytes == 2 ? step.move(to, element, 2) : step.move(to, element, 4);
    }
    if (!block.certain) step.mark(first, to - first, false);
    feedback.writes(first, to - first);
  }
  instruction.kept = selection.kept;
  result = {selection.kept, selection.certain ? Origin{} : origin.with(2)};
}

void check_limits(Core& core, Origin origin, const abi::Interpolate& instruction) {
  core.require_type(origin, instruction.type, {Type::kHalf});
  // The docs allow more, but the vendor's library keeps the number of terms and both repeat strides in 8 bits.
  bool strided = instruction.rows > 1;
  core.require_range(origin, "hRepeat", instruction.terms, 1, strided ? UINT8_MAX / kBlocksPerRepeat : UINT8_MAX);
  core.require_range(origin, "vRepeat", instruction.rows, 1, UINT8_MAX / instruction.terms);
  core.require_range(origin, "vROffset", instruction.row_elements, 128, strided ? UINT8_MAX * 16 : UINT16_MAX);
  if (instruction.row_elements % 16 != 0) {
    core.fail("partial_block", origin, {{"field", "vROffset"}, {"count", instruction.row_elements}, {"bytes", 2}});
  }
}

void interpolate(Core& core, Origin origin, const abi::Interpolate& instruction) {
  if (!core.has(Pipe::V)) return;
  check_limits(core, origin, instruction);
  constexpr uint32_t kBlockLanes = kBlockBytes / sizeof(half);
  core.unit<MaskRegister>().counting = false;
  Repeats rows(core, origin, instruction.mask, instruction.rows, kMaxLanes);
  if (rows.idle(core, origin)) return;

  Shuffle step(core, origin);
  uint64_t terms = instruction.terms * instruction.rows, blocks = terms * kBlocksPerRepeat;
  Layout layout =
      Layout::strided(16, {instruction.block_stride, static_cast<uint16_t>(instruction.row_elements / kBlockLanes)});
  Lookup lookup =
      look_up(step, 1, instruction.source, 0, step.read(2, instruction.offsets, blocks * kOffsetBytes), kBlockBytes);
  Tensor weights = step.read(3, instruction.weights, (instruction.weight_per_block ? blocks : terms) * sizeof(half));

  // All rows are computed before any is stored, as they are in the temporary buffer on a card.
  struct Sum {
    half value;
    bool written;
  };
  std::vector<Sum> sums;
  bool saturates = core.unit<ControlRegister>().saturates_reals();
  rows.for_each_run(kBlockLanes, [&](uint64_t row, uint32_t first, uint32_t count) {
    for (uint32_t lane = first; lane < first + count; ++lane) {
      float sum = 0;
      bool written = true;
      for (uint64_t term = row * instruction.terms; term < (row + 1) * instruction.terms; ++term) {
        uint64_t block = term * kBlocksPerRepeat + lane / kBlockLanes;
        const char* value = step.ub() + lookup.picks[block].address + lane % kBlockLanes * sizeof(half);
        const char* weight = weights.data + (instruction.weight_per_block ? block : term) * sizeof(half);
        float product = Lane<half>::widen(load<half>(value)) * Lane<half>::widen(load<half>(weight));
        sum = rounded<half>(sum + rounded<half>(product, saturates), saturates);
        written &=
            lookup.picks[block].written && step.written(value, sizeof(half)) && step.written(weight, sizeof(half));
      }
      sums.push_back({Lane<half>::narrow(sum), written});
    }
  });

  // The gathered blocks, and then a block for each element of the weights' tensor.
  uint64_t broadcast = instruction.weight_count / kBlocksPerRepeat % 256 * kBlocksPerRepeat;
  step.spoil(10, instruction.temporary, (blocks + broadcast) * kBlockBytes);
  Tensor destination = step.write(0, instruction.destination, rows.cover(layout, core.spans[0]));
  const Sum* sum = sums.data();
  rows.for_each_run(1, [&](uint64_t row, uint32_t lane, uint32_t) {
    step.put(destination.data + layout.offset(row, lane), &sum->value, sizeof(half), sum->written);
    ++sum;
  });
}

const Handler<abi::Gather> gather_handler{gather, Chips::kSplit};
const Handler<abi::GatherBlocks> gather_blocks_handler{gather_blocks, Chips::kSplit};
const Handler<abi::BroadcastBlocks> broadcast_blocks_handler{broadcast_blocks, Chips::kSplit};
const Handler<abi::Compress> compress_handler{compress, Chips::kSplit};
const Handler<abi::Interpolate> interpolate_handler{interpolate, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::shuffles
