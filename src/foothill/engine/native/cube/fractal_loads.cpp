// The loads of whole fractals: LoadData in two dimensions, LoadDataWithTranspose, LoadDataWithSparse and Fill.
#include "cube/square.h"

namespace foothill::engine::cube {
namespace {

constexpr int64_t kMaxRepeats = 255, kMaxIndex = 65535, kMaxFillCount = 32767;

// `count` pieces, each `pitch` bytes after the last.
const Spans& strided(Spans& spans, uint64_t first, uint64_t count, uint64_t pitch, uint64_t bytes) {
  spans.clear();
  for (uint64_t piece = 0; piece < count; ++piece) spans.add(first + piece * pitch, bytes);
  return spans;
}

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
  if (load.destination.memory == Memory::L0A) {
    require_trait(core, origin, &Traits::turns_into_l0a, "turns_into_l0a");
    core.require_type(
        origin, load.type,
        {Type::kInt8, Type::kUint8, Type::kHalf, Type::kBfloat16, Type::kInt32, Type::kUint32, Type::kFloat});
  }
  require_taken(core, origin, Taker::kLoadSquares, load.type);
  core.require_range(origin, "repeatTimes", load.repeats, 0, kMaxRepeats);
  if (is_empty(core, origin, {{"repeatTimes", load.repeats}})) return;
  // The vendor's manual describes addrMode, but its library does not pass it on.
  if (load.backwards) report_ignored(core, origin, "addrMode", "this load always goes forwards");

  Square square(load.type);
  uint64_t unit = load.in_fractals ? kFractalBytes : square.bytes();
  uint64_t first = load.start_index * unit, from_pitch = load.source_stride * unit;
  uint64_t source_pitch = (load.source_fractal_gap + uint64_t{1}) * kFractalBytes;
  uint64_t to_pitch = (load.destination_gap + uint64_t{1}) * kFractalBytes;
  uint64_t fractal_pitch = (load.fractal_gap + uint64_t{1}) * kFractalBytes;
  Spans &results = core.spans[0], &sources = core.spans[1];
  results.clear(), sources.clear();
  for (uint64_t repeat = 0; repeat < load.repeats; ++repeat) {
    for (uint64_t fractal = 0; fractal < square.fractals(); ++fractal) {
      results.add(repeat * to_pitch + fractal * fractal_pitch, kFractalBytes);
      sources.add(first + repeat * from_pitch + fractal * source_pitch, kFractalBytes);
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
  const char* from = step.read(1, load.source, sources);
  char* to = step.write(0, load.destination, results);
  for (uint64_t repeat = 0; repeat < load.repeats; ++repeat) {
    square.move_transposed(step, to + repeat * to_pitch, fractal_pitch, from + first + repeat * from_pitch,
                           source_pitch);
  }
}

void load_sparse(Core& core, Origin origin, const abi::LoadSparse& load) {
  if (!core.on_cube()) return;
  require_trait(core, origin, &Traits::has_sparsity, "has_sparsity");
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
  if (fill.destination.memory != Memory::L1) require_trait(core, origin, &Traits::fills_l0, "fills_l0");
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
const Handler<abi::LoadSquares> kLoadSquares{load_squares, Chips::kSplit};
const Handler<abi::LoadSparse> kLoadSparse{load_sparse, Chips::kSplit};
const Handler<abi::FillMatrix> kFill{fill, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::cube
