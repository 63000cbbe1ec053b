// The loads of whole fractals: LoadData in two dimensions, LoadDataWithTranspose, LoadDataWithSparse and Fill.
#include "cube/fractals.h"

namespace foothill::engine::cube {
namespace {

constexpr int64_t kMaxRepeats = 255, kMaxIndex = 65535, kMaxFillCount = 32767;

// `count` pieces, each `pitch` bytes after the last.
const Spans& strided(Spans& spans, uint64_t first, uint64_t count, uint64_t pitch, uint64_t bytes) {
  spans.clear();
  for (uint64_t piece = 0; piece < count; ++piece) spans.add(first + piece * pitch, bytes);
  return spans;
}

template <class T, int kSide>
void transpose_as(void* to, const void* from) {
  transpose<T, kSide, kSide>(static_cast<T*>(to), static_cast<const T*>(from));
}

void transpose_nibbles(void* to, const void* from) {
  constexpr int kSide = 64, kBytes = kSide * kSide / 2;
  const auto* pairs = static_cast<const uint8_t*>(from);
  uint8_t before[2 * kBytes], after[2 * kBytes];
  for (int at = 0; at < kBytes; ++at) before[2 * at] = pairs[at] & 0xf, before[2 * at + 1] = pairs[at] >> 4;
  transpose<uint8_t, kSide, kSide>(after, before);
  for (int at = 0; at < kBytes; ++at) static_cast<uint8_t*>(to)[at] = after[2 * at] | after[2 * at + 1] << 4;
}

// The smallest square that whole fractals make. Narrow types stack them, and 32-bit ones lie side by side.
class Square {
 public:
  explicit Square(Type type) : bits_(element_bits(type)), side_(std::max(kLines, line_elements(type))) {}

  uint64_t bytes() const { return side_ * side_ * bits_ / 8; }
  uint64_t fractals() const { return bytes() / kFractalBytes; }

  // The fractals of the result are `pitch` bytes apart.
  void move_transposed(Step& step, char* to, uint64_t pitch, const char* from) const {
    alignas(64) char result[4 * kFractalBytes];
    if (bits_ == 4) transpose_nibbles(result, from);
    if (bits_ == 8) transpose_as<uint8_t, 32>(result, from);
    if (bits_ == 16) transpose_as<uint16_t, 16>(result, from);
    if (bits_ == 32) {
      constexpr uint64_t kQuarter = kFractalBytes / 2;
      for (int quarter : {0, 1, 2, 3}) {
        transpose_as<uint32_t, 8>(result + (quarter % 2 * 2 + quarter / 2) * kQuarter, from + quarter * kQuarter);
      }
    }
    for (uint64_t fractal = 0; fractal < fractals(); ++fractal) {
      step.put(to + fractal * pitch, result + fractal * kFractalBytes, kFractalBytes);
    }
    if (step.written(from, bytes())) return;
    uint64_t element_bytes = count_of(bits_, 8);
    for (uint64_t row = 0; row < side_; ++row) {
      for (uint64_t column = 0; column < side_; ++column) {
        if (step.written(from + offset(row, column, kFractalBytes), element_bytes)) continue;
        step.mark(to + offset(column, row, pitch), element_bytes, false);
      }
    }
  }

 private:
  uint64_t offset(uint64_t row, uint64_t column, uint64_t pitch) const {
    uint64_t byte = column * bits_ / 8;
    return (row / kLines + byte / kBlockBytes) * pitch + row % kLines * kBlockBytes + byte % kBlockBytes;
  }

  uint64_t bits_, side_;
};

void load_fractals(Core& core, Origin origin, const abi::LoadFractals& load) {
  if (!core.on_cube()) return;
  bool global = load.source.memory == Memory::GM;
  require_memory(core, origin.with(1), load.source, {Memory::GM, Memory::L1});
  if (global) {
    require_memory(core, origin.with(0), load.destination, {Memory::L1, Memory::L0A, Memory::L0B});
    core.require_type(origin, load.type,
                      {Type::kInt8, Type::kUint8, Type::kInt16, Type::kUint16, Type::kHalf, Type::kBfloat16,
                       Type::kInt32, Type::kUint32, Type::kFloat});
  } else {
    require_memory(core, origin.with(0), load.destination, {Memory::L0A, Memory::L0B});
    core.require_type(origin, load.type,
                      {Type::kInt4, Type::kInt8, Type::kUint8, Type::kInt16, Type::kUint16, Type::kHalf,
                       Type::kBfloat16, Type::kInt32, Type::kUint32, Type::kFloat});
  }
  core.require_range(origin, "repeatTimes", load.repeats, 0, kMaxRepeats);
  if (is_empty(core, origin, {{"repeatTimes", load.repeats}})) return;

  bool transposes = load.transpose && !global, backwards = load.backwards && load.destination.memory == Memory::L1;
  if (transposes && element_bits(load.type) != 16) core.fail("transposed_fractal", origin, {{"type", load.type}});
  if (transposes != load.transpose) report_ignored(core, origin, "ifTranspose", "only a load from L1 can transpose");
  if (backwards != load.backwards) report_ignored(core, origin, "addrMode", "only a load into L1 can go backwards");
  uint64_t descent = backwards ? uint64_t{load.repeats - 1} * load.source_stride : 0;
  core.require_range(origin, "startIndex", load.start_index, descent, kMaxIndex);

  Pipe pipe = global ? Pipe::MTE2 : Pipe::MTE1;
  Step step(core, origin, pipe);
  keep_order(step, pipe);
  uint64_t lowest = (load.start_index - descent) * kFractalBytes, from_pitch = load.source_stride * kFractalBytes;
  uint64_t to_pitch = (load.destination_gap + uint64_t{1}) * kFractalBytes;
  const char* from = step.read(1, load.source, strided(core.spans[1], lowest, load.repeats, from_pitch, kFractalBytes));
  char* to = step.write(0, load.destination, strided(core.spans[0], 0, load.repeats, to_pitch, kFractalBytes));
  for (uint64_t repeat = 0; repeat < load.repeats; ++repeat, to += to_pitch) {
    const char* fractal = from + lowest + (backwards ? load.repeats - 1 - repeat : repeat) * from_pitch;
    transposes ? Square(load.type).move_transposed(step, to, 0, fractal) : step.move(to, fractal, kFractalBytes);
  }
}

void load_squares(Core& core, Origin origin, const abi::LoadSquares& load) {
  if (!core.on_cube()) return;
  require_memory(core, origin.with(1), load.source, {Memory::L1});
  require_memory(core, origin.with(0), load.destination, {Memory::L0A, Memory::L0B});
  if (load.type != Type::kInt4 || load.destination.memory != Memory::L0B) {
    core.require_type(
        origin, load.type,
        {Type::kInt8, Type::kUint8, Type::kHalf, Type::kBfloat16, Type::kInt32, Type::kUint32, Type::kFloat});
  }
  core.require_range(origin, "repeatTimes", load.repeats, 0, kMaxRepeats);
  if (is_empty(core, origin, {{"repeatTimes", load.repeats}})) return;
  // The vendor's manual describes addrMode, but its library does not pass it on.
  if (load.backwards) report_ignored(core, origin, "addrMode", "this load always goes forwards");

  Square square(load.type);
  uint64_t first = load.start_index * square.bytes(), from_pitch = load.source_stride * square.bytes();
  uint64_t to_pitch = (load.destination_gap + uint64_t{1}) * kFractalBytes;
  uint64_t fractal_pitch = (load.fractal_gap + uint64_t{1}) * kFractalBytes;
  Spans& results = core.spans[0];
  results.clear();
  for (uint64_t repeat = 0; repeat < load.repeats; ++repeat) {
    for (uint64_t fractal = 0; fractal < square.fractals(); ++fractal) {
      results.add(repeat * to_pitch + fractal * fractal_pitch, kFractalBytes);
    }
  }
  // Fractals of two repeats coincide if a whole number of repeats spans as much as some fractals of one square.
  for (uint64_t apart = 1; apart < square.fractals(); ++apart) {
    if (apart * fractal_pitch % to_pitch != 0 || apart * fractal_pitch / to_pitch >= load.repeats) continue;
    core.report("results_overlap", origin, {{"pieces", "fractals"}, {"fields", "dstGap or dstFracGap"}});
    break;
  }

  Step step(core, origin, Pipe::MTE1);
  keep_order(step, Pipe::MTE1);
  const char* from = step.read(1, load.source, strided(core.spans[1], first, load.repeats, from_pitch, square.bytes()));
  char* to = step.write(0, load.destination, results);
  for (uint64_t repeat = 0; repeat < load.repeats; ++repeat) {
    square.move_transposed(step, to + repeat * to_pitch, fractal_pitch, from + first + repeat * from_pitch);
  }
}

void load_sparse(Core& core, Origin origin, const abi::LoadSparse& load) {
  if (!core.on_cube()) return;
  require_memory(core, origin.with(0), load.destination, {Memory::L0B});
  require_memory(core, origin.with(1), load.source, {Memory::L1});
  require_memory(core, origin.with(2), load.indices, {Memory::L1});
  core.require_range(origin, "repeatTimes", load.repeats, 0, kMaxRepeats);
  if (is_empty(core, origin, {{"repeatTimes", load.repeats}})) return;

  Step step(core, origin, Pipe::MTE1);
  keep_order(step, Pipe::MTE1);
  auto read = [&](int argument, const abi::Operand& operand, uint64_t bytes) {
    uint64_t first = load.start_index * bytes;
    return step.read(argument, operand, strided(core.spans[argument], first, 1, 0, load.repeats * bytes)) + first;
  };
  const char* weights = read(1, load.source, kFractalBytes);
  const char* indices = read(2, load.indices, SparseIndices::kBytes);
  step.move(step.write(0, load.destination, load.repeats * kFractalBytes), weights, load.repeats * kFractalBytes);

  SparseIndices& kept = core.unit<SparseIndices>();
  for (uint64_t repeat = 0; repeat < load.repeats; ++repeat, indices += SparseIndices::kBytes) {
    uint64_t fractal = (load.destination.address / kFractalBytes + repeat) % SparseIndices::kFractals;
    std::memcpy(kept.bytes[fractal], indices, SparseIndices::kBytes);
    kept.written[fractal] = step.written(indices, SparseIndices::kBytes);
  }
}

void fill(Core& core, Origin origin, const abi::FillMatrix& fill) {
  if (!core.on_cube()) return;
  require_memory(core, origin.with(0), fill.destination, {Memory::L1, Memory::L0A, Memory::L0B});
  core.require_type(
      origin, fill.type,
      {Type::kInt16, Type::kUint16, Type::kHalf, Type::kBfloat16, Type::kInt32, Type::kUint32, Type::kFloat});
  core.require_range(origin, "repeatTimes", fill.repeats, 0, kMaxFillCount);
  core.require_range(origin, "blockNum", fill.block_count, 0, kMaxFillCount);
  core.require_range(origin, "dstGap", fill.gap, 0, kMaxFillCount);
  if (is_empty(core, origin, {{"repeatTimes", fill.repeats}, {"blockNum", fill.block_count}})) return;

  bool in_l1 = fill.destination.memory == Memory::L1;
  Pipe pipe = in_l1 ? Pipe::MTE2 : Pipe::MTE1;
  uint64_t unit = in_l1 ? kBlockBytes : kFractalBytes;
  const Spans& spans =
      strided(core.spans[0], 0, fill.repeats, (fill.block_count + fill.gap) * unit, fill.block_count * unit);
  Step step(core, origin, pipe);
  keep_order(step, pipe);
  char* to = step.write(0, fill.destination, spans);
  Line line(fill.value, fill.type);
  for (Range span : spans.ranges()) {
    for (uint64_t at = span.start; at < span.end; at += kBlockBytes) std::memcpy(to + at, &line, kBlockBytes);
  }
}

const Handler<abi::LoadFractals> kLoadFractals{load_fractals};
const Handler<abi::LoadSquares> kLoadSquares{load_squares};
const Handler<abi::LoadSparse> kLoadSparse{load_sparse};
const Handler<abi::FillMatrix> kFill{fill};

}  // namespace
}  // namespace foothill::engine::cube
