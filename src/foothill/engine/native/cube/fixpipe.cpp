// The copies out of L0C: Fixpipe, and DataCopy with DataCopyCO12DstParams.
#include <optional>

#include "between/neighbours.h"
#include "cube/quantization.h"
#include "cube/result_shape.h"
#include "cube/unit_flags.h"
#include "vector/mask.h"

namespace foothill::engine::cube {
namespace {

using Shape = ResultShape;

struct Registers {
  std::optional<abi::SetFixpipeMatrices> matrices;
  std::optional<Scale> scale;
  std::optional<abi::Operand> scales;
};

const QuantMode& mode_of(Core& core, Origin origin, const abi::Fixpipe& copy) {
  Type destination = copy.destination_type == Type::kUint8 ? Type::kInt8 : copy.destination_type;
  const Traits& traits = traits_of(core);
  bool unchanged_to_l1 =
      !traits.treats_l1_like_gm && copy.destination.memory == Memory::L1 && destination == copy.source_type;
  std::string fitting;
  for (const QuantMode& mode : kQuantModes) {
    if (mode.source != copy.source_type || mode.destination != destination || unchanged_to_l1) continue;
    if (mode.newer && !traits.scales_any_sum) continue;
    if (mode.number == copy.mode && (copy.scales.memory == Memory::MAX || mode.scales == QuantMode::kEachColumn)) {
      return mode;
    }
    fitting += (fitting.empty() ? "" : " or ") + std::string(mode.name);
  }
  Facts facts = {{"source", copy.source_type},
                 {"destination", copy.destination_type},
                 {"memory", copy.destination.memory},
                 {"fitting", fitting.c_str()}};
  core.fail("unfit_quantization", origin, facts);
}

// The first `rows` rows of each strip of a matrix.
void add_strips(Spans& spans, const Shape& shape, uint64_t matrix, uint64_t rows) {
  for (uint64_t column = 0; column < shape.n; column += kLines) {
    uint64_t together = shape.source_row_pitch == kSumRowBytes ? rows : 1;
    for (uint64_t row = 0; row < rows; row += together)
      spans.add(shape.source(matrix, row, column), together * kSumRowBytes);
  }
}

const char* read_sums(Core& core, Origin origin, Step& step, const abi::Fixpipe& copy, const Shape& shape) {
  Spans &read = core.spans[1], &fractals = core.spans[2];
  const char* sums = nullptr;
  fractals.clear();
  for (uint64_t matrix = 0; matrix < shape.matrices; ++matrix) {  // one by one, so that a wild count soon fails
    read.clear();
    add_strips(read, shape, matrix, shape.m);
    sums = step.read(1, copy.source, read);
    add_strips(fractals, shape, matrix, round_up(shape.m, kLines));
  }
  core.unit<UnitFlags>().empty(core, origin, copy.unit_flag, fractals, copy.source.address);
  return sums;
}

// Returns where the scales of the columns were read, if there are any.
const char* read_scales(Core& core, Origin origin, Step& step, const abi::Fixpipe& copy, const QuantMode& mode) {
  if (mode.scales != QuantMode::kEachColumn) return nullptr;
  if (copy.scales.memory != Memory::MAX) {
    require_memory(core, origin.with(2), copy.scales, {Memory::L1});
    return step.read(2, copy.scales, copy.n * sizeof(Scale));
  }
  const abi::Operand& scales = require_set(core, origin, core.unit<Registers>().scales, "SetFixPipeConfig");
  return step.read(-1, scales, copy.n * sizeof(Scale));
}

// One row of one strip on its way.
struct Row {
  alignas(64) char sums[(kMaxSide + 1) * kSumBytes], results[(kMaxSide + 1) * kSumBytes];
  Scale scales[kMaxSide + 1];
};

void mark_row(Step& step, const Shape& shape, char* to, const char* from, uint64_t width, const char* scales) {
  for (uint64_t first = 0; first < width; first += kLines, from += shape.source_strip_pitch) {
    uint64_t count = std::min(kLines, width - first);
    auto written = [&](uint64_t at, uint64_t columns) {
      return step.written(from + at * kSumBytes, columns * kSumBytes) &&
             (scales == nullptr || step.written(scales + (first + at) * sizeof(Scale), columns * sizeof(Scale)));
    };
    if (written(0, count)) continue;
    for (uint64_t at = 0; at < count; ++at) {
      if (!written(at, 1)) step.mark(to + (first + at) * shape.column_pitch, shape.element_bytes, false);
    }
  }
}

// Converts the sums at `from`, and stores them. `passing` holds the scales.
void convert(Core& core, Step& step, const abi::Fixpipe& copy, const QuantMode& mode, const Shape& shape, char* to,
             const char* from, const char* scales, Row& passing) {
  bool saturates = shape.element_bytes == 2 && core.unit<ControlRegister>().saturates_reals();
  shape.for_each_row([&](uint64_t matrix, uint64_t row, uint64_t column) {
    uint64_t width = shape.width(column), bytes = shape.element_bytes;
    for (uint64_t at = 0; at < width; at += kLines / 2) {  // a split strip starts in the middle of a source's row
      std::memcpy(passing.sums + at * kSumBytes, from + shape.source(matrix, row, column + at), kSumRowBytes / 2);
    }
    mode.convert(passing.results, passing.sums, passing.scales + column, width, copy.relu);
    if (saturates && mode.source == Type::kFloat) saturate_narrowed(passing.results, width, mode.destination);
    char* start = to + shape.destination(matrix, row, column);
    if (shape.column_pitch == bytes) {
      step.put(start, passing.results, width * bytes);
    } else {
      for (uint64_t at = 0; at < width; ++at)
        step.put(start + at * shape.column_pitch, passing.results + at * bytes, bytes);
    }
    if (!step.tainted()) return;
    mark_row(step, shape, start, from + shape.source(matrix, row, column), width,
             scales ? scales + column * sizeof(Scale) : nullptr);
  });
}

void check_route(Core& core, Origin origin, const abi::Fixpipe& copy) {
  Memory memory = copy.destination.memory;
  if (memory == Memory::UB && traits_of(core).shares_local_memory) {
    neighbours::require(core, origin, memory, copy.halving != kWhole ? 1 : copy.sub_block);
  } else {
    require_memory(core, origin.with(0), copy.destination, {Memory::GM, Memory::L1});
  }
  if (copy.aimed_at != Memory::GM && copy.aimed_at != memory)
    core.fail("misaimed_result", origin.with(0), {{"memory", memory}});
  require_memory(core, origin.with(1), copy.source, {Memory::L0C});
}

void fixpipe(Core& core, Origin origin, const abi::Fixpipe& copy) {
  if (!core.on_cube()) return;
  check_route(core, origin, copy);
  const QuantMode& mode = mode_of(core, origin, copy);
  core.require_range(origin, "reluPre", copy.relu, 0, 1);
  UnitFlags::check(core, origin, copy.unit_flag);
  if (is_empty(core, origin, {{"nSize", copy.n}, {"mSize", copy.m}})) return;
  const Registers& registers = core.unit<Registers>();
  Shape shape = shape_of(core, origin, copy, registers.matrices);
  if (is_empty(core, origin, {{copy.to_columns ? "dnNum" : "ndNum", shape.matrices}})) return;

  Step step(core, origin, Pipe::FIX);
  if (copy.unit_flag != 0) step.interlock(Pipe::M);
  const char* from = read_sums(core, origin, step, copy, shape);
  const char* scales = read_scales(core, origin, step, copy, mode);
  Shape part = half_of(shape, copy.halving);
  const Spans& results = part.cover_results(core.spans[0]);
  char* to = step.write(0, copy.destination, results);

  static thread_local const auto passing = std::make_unique<Row>();
  if (scales != nullptr) std::memcpy(passing->scales, scales, copy.n * sizeof(Scale));
  if (mode.scales == QuantMode::kOne) {
    std::fill_n(passing->scales, copy.n, require_set(core, origin, registers.scale, "SetFixpipePreQuantFlag"));
  }
  for (uint64_t column = 0; column < copy.n && !traits_of(core).shifts_sums; ++column)
    passing->scales[column].drop_shift();
  convert(core, step, copy, mode, part, to, from, scales, *passing);
  if (copy.destination.memory != Memory::UB) return;
  neighbours::send(core, origin.with(0), Pipe::FIX, copy.destination, results,
                   copy.halving == kWhole ? copy.sub_block : 0);
  if (copy.halving == kWhole) return;
  from += copy.halving == kByRows ? shape.source(0, part.m, 0) : shape.source(0, 0, part.n);
  convert(core, step, copy, mode, part, to, from, scales, *passing);
  neighbours::send(core, origin.with(0), Pipe::FIX, copy.destination, results, 1);
}

void set_matrices(Core& core, Origin, const abi::SetFixpipeMatrices& set) { core.unit<Registers>().matrices = set; }
void set_scale(Core& core, Origin, const abi::SetFixpipeScale& set) { core.unit<Registers>().scale = {set.bits}; }

// To clear the flags, a kernel may pass any tensor.
void set_scales(Core& core, Origin origin, const abi::SetFixpipeScales& set) {
  if (!core.on_cube()) return;
  if (set.clear_unit_flags) {
    core.unit<UnitFlags>().clear();
  } else if (set.scales.memory != Memory::MAX) {
    require_memory(core, origin, set.scales, {Memory::FIXBUF});
  }
  core.unit<Registers>().scales = set.scales.memory == Memory::FIXBUF ? std::optional(set.scales) : std::nullopt;
}

const Handler<abi::Fixpipe> kFixpipe{fixpipe, Chips::kSplit};
const Handler<abi::SetFixpipeMatrices> kSetMatrices{set_matrices, Chips::kSplit};
const Handler<abi::SetFixpipeScale> kSetScale{set_scale, Chips::kSplit};
const Handler<abi::SetFixpipeScales> kSetScales{set_scales, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::cube
