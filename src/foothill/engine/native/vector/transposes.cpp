// Transposes: of 16 blocks at a time, and between NCHW and NHWC.
#include "library/arrays.h"
#include "vector/shuffle.h"

namespace foothill::engine::shuffles {
namespace {

using Form = abi::Transpose::Form;
using Side = abi::TransposeBlocks::Side;

constexpr uint32_t kRows = abi::TransposeBlocks::kBlocks;

// Each row is a block, or half of one for bytes. The columns fill the rows of the result, end to end.
template <class T>
void transpose_rows(Shuffle& step, char* const* to, char* const* from) {
  constexpr uint32_t kColumns = sizeof(T) == 4 ? 8 : 16;
  T values[kRows * kColumns];  // all are read first, since this may work in place
  bool written[kRows * kColumns];
  for (uint32_t row = 0; row < kRows; ++row) {
    for (uint32_t column = 0; column < kColumns; ++column) {
      const char* element = from[row] + column * sizeof(T);
      values[column * kRows + row] = load<T>(element);
      if (step.tainted()) written[column * kRows + row] = step.written(element, sizeof(T));
    }
  }
  for (uint32_t row = 0; row < kRows; ++row) {
    std::memcpy(to[row], values + row * kColumns, kColumns * sizeof(T));
    for (uint32_t column = 0; column < kColumns && step.tainted(); ++column) {
      step.mark(to[row] + column * sizeof(T), sizeof(T), written[row * kColumns + column]);
    }
  }
}

// One list of TransDataTo5HD, in all its repeats.
class BlockList {
 public:
  BlockList(Shuffle& step, int argument, const Side& side, uint32_t repeats, uint32_t element_bytes)
      : row_bytes(element_bytes == 1 ? kBlockBytes / 2 : kBlockBytes), stride_bytes_(side.repeat_stride * kBlockBytes) {
    // A single repeat starts one stride further on, which the docs confirm.
    uint64_t first = (repeats == 1 ? stride_bytes_ : 0) + (element_bytes == 1 && side.high_half ? row_bytes : 0);
    Footprint footprint(step.core, row_bytes);
    whole = {nullptr, argument, {UINT64_MAX, 0}, nullptr};
    for (uint32_t row = 0; row < kRows; ++row) {
      abi::Operand block = resolve(step, argument, row, side.blocks[row]);
      step.require_aligned(argument, block, kBlockBytes);
      uint64_t start = block.address + first, end = start + (repeats - 1) * stride_bytes_ + row_bytes;
      if (uint64_t capacity = step.core.capacity(Memory::UB); end > capacity) {
        step.core.fail("outside_memory", step.origin.with(argument),
                       {{"memory", Memory::UB},
                        {"start", start},
                        {"end", end},
                        {"capacity", capacity},
                        {"writes", argument == 0}});
      }
      for (uint64_t repeat = 0; repeat < repeats; ++repeat) footprint.add(start + repeat * stride_bytes_);
      if (row + 1 == kRows || side.blocks[row + 1].buffer != block.buffer ||
          side.blocks[row + 1].memory != block.memory) {
        footprint.declare(step, argument, block, argument == 0);
      }
      rows[row] = step.ub() + start;
      whole.hull = {std::min(whole.hull.start, start), std::max(whole.hull.end, end)};
    }
  }

  void advance() {
    for (char*& row : rows) row += stride_bytes_;
  }

  char* rows[kRows];
  Tensor whole;
  const uint64_t row_bytes;

 private:
  static abi::Operand resolve(Shuffle& step, int argument, uint32_t row, abi::Operand block) {
    if (abi::Operand pointed = operand_at(step.core, block.address); pointed.memory == Memory::UB) block = pointed;
    if (block.address >= kLocalSpacing) step.core.fail("foreign_block", step.origin.with(argument), {{"index", row}});
    return block;
  }

  uint64_t stride_bytes_;
};

void transpose_blocks(Core& core, Origin origin, const abi::TransposeBlocks& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = element_bytes(core, origin, Taker::kTranspose, instruction.type);
  if (idle(core, origin, "repeatTimes", instruction.repeats)) return;

  Shuffle step(core, origin);
  BlockList source(step, 1, instruction.source, instruction.repeats, bytes);
  BlockList destination(step, 0, instruction.destination, instruction.repeats, bytes);
  Feedback feedback(step, destination.whole, source.whole);
  auto* transpose = bytes == 1   ? transpose_rows<uint8_t>
                    : bytes == 2 ? transpose_rows<uint16_t>
                                 : transpose_rows<uint32_t>;
  for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat, source.advance(), destination.advance()) {
    for (char* row : source.rows) feedback.reads(row, source.row_bytes);
    transpose(step, destination.rows, source.rows);
    for (char* row : destination.rows) feedback.writes(row, destination.row_bytes);
  }
}

void transpose_square(Core& core, Origin origin, const abi::Transpose& instruction) {
  if (instruction.form == Form::kSquare) {
    core.require_type(origin, instruction.type, {Type::kInt16, Type::kUint16, Type::kHalf});
  } else {
    core.require_type(origin, instruction.type, {Type::kUint16});
  }
  core.require_range(origin, "hSize", instruction.height, kRows, kRows);
  core.require_range(origin, "wSize", instruction.width, kRows, kRows);

  Shuffle step(core, origin);
  Tensor source = step.read(1, instruction.source, kRows * kBlockBytes);
  Tensor destination = step.write(0, instruction.destination, kRows * kBlockBytes);
  if (destination.data != source.data) step.require_apart(destination, source);
  char *to[kRows], *from[kRows];
  for (uint32_t row = 0; row < kRows; ++row) {
    to[row] = destination.data + row * kBlockBytes, from[row] = source.data + row * kBlockBytes;
  }
  transpose_rows<uint16_t>(step, to, from);
}

template <size_t kBytes>
void transpose_matrix(Shuffle& step, char* to, const char* from, uint64_t rows, uint64_t columns) {
  for (uint64_t column = 0; column < columns; ++column) {
    for (uint64_t row = 0; row < rows; ++row, to += kBytes)
      step.move(to, from + (row * columns + column) * kBytes, kBytes);
  }
}

void transpose_images(Core& core, Origin origin, const abi::Transpose& instruction) {
  uint64_t bytes = element_bytes(core, origin, Taker::kTranspose, instruction.type);
  uint64_t channels = instruction.channels, pixels = uint64_t{instruction.height} * instruction.width;
  core.require_range(origin, "cSize", channels, 0, 4095);
  core.require_range(origin, "hSize * wSize", pixels, 0, 4095);
  if (pixels * bytes % kBlockBytes != 0) {
    core.fail("partial_block", origin, {{"field", "hSize * wSize"}, {"count", pixels}, {"bytes", bytes}});
  }
  if (idle(core, origin, "nSize", instruction.images) || idle(core, origin, "cSize", channels) ||
      idle(core, origin, "hSize * wSize", pixels))
    return;

  Shuffle step(core, origin);
  bool channels_last = instruction.form == Form::kChannelsLast;
  uint64_t image_bytes = channels * pixels * bytes, total_bytes = instruction.images * image_bytes;
  Tensor source = step.read(1, instruction.source, total_bytes);
  Tensor destination = step.write(0, instruction.destination, total_bytes);
  step.require_apart(destination, source);
  if (channels > 1) {  // a single channel is just copied
    uint64_t tiles = channels_last ? channels + 2 : 2 * channels + 1;
    Tensor temporary = step.spoil(2, instruction.temporary, tiles * (bytes == 1 ? 32 : 16) * kBlockBytes);
    step.require_apart(temporary, source);
    step.require_apart(temporary, destination);
  }
  auto* transpose = bytes == 1 ? transpose_matrix<1> : bytes == 2 ? transpose_matrix<2> : transpose_matrix<4>;
  uint64_t rows = channels_last ? channels : pixels, columns = channels_last ? pixels : channels;
  for (uint64_t image = 0; image < total_bytes; image += image_bytes) {
    transpose(step, destination.data + image, source.data + image, rows, columns);
  }
}

void transpose(Core& core, Origin origin, const abi::Transpose& instruction) {
  if (!core.has(Pipe::V)) return;
  switch (instruction.form) {
    case Form::kNothing: return;
    case Form::kSquare:
    case Form::kShapedSquare: return transpose_square(core, origin, instruction);
    case Form::kChannelsLast:
    case Form::kChannelsFirst: return transpose_images(core, origin, instruction);
    default:
      core.fail(
          "not_a_choice", origin,
          {{"field", "transposeType"}, {"choices", "TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC or TRANSPOSE_NHWC2NCHW"}});
  }
}

const Handler<abi::Transpose> transpose_handler{transpose, Chips::kSplit};
const Handler<abi::TransposeBlocks> transpose_blocks_handler{transpose_blocks, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::shuffles
