// The copies out of L0C: Fixpipe, and DataCopy with DataCopyCO12DstParams.
//
// The source lies in strips of 16 columns. So does a result in NZ, except that 8-bit strips merge into 32 columns and
// float ones may split into 8. A result in ND is a single strip.
#include <optional>

#include "cube/quantization.h"
#include "cube/unit_flags.h"
#include "vector/mask.h"

namespace foothill::engine::cube {
namespace {

constexpr int64_t kMaxNdRows = 8192, kMaxCount = 65535, kMaxMatrixStride = 512;

struct Registers {
  std::optional<abi::SetFixpipeMatrices> matrices;
  std::optional<Scale> scale;
  std::optional<abi::Operand> scales;
};

struct Shape {
  uint64_t width(uint64_t column) const { return std::min(strip_columns, n - column); }
  uint64_t source(uint64_t matrix, uint64_t row, uint64_t column) const {
    return matrix * source_matrix_pitch + column / kLines * source_strip_pitch + row * kSumRowBytes +
           column % kLines * kSumBytes;
  }
  // `column` is the first of its strip.
  uint64_t destination(uint64_t matrix, uint64_t row, uint64_t column) const {
    uint64_t in_strip = row * (row_pitch != 0 ? row_pitch : width(column) * element_bytes);
    return matrix * matrix_pitch + column / strip_columns * strip_pitch + in_strip;
  }

  template <class Visit>
  void for_each_row(Visit visit) const {
    for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
      for (uint64_t column = 0; column < n; column += strip_columns) {
        for (uint64_t row = 0; row < m; ++row) visit(matrix, row, column);
      }
    }
  }

  uint64_t m, n, element_bytes, source_strip_pitch;
  uint64_t strip_columns = 0, strip_pitch = 0, row_pitch = 0;
  uint64_t matrices = 1, source_matrix_pitch = 0, matrix_pitch = 0;
};

template <class T>
const T& require_set(Core& core, Origin origin, const std::optional<T>& value, const char* setter) {
  if (!value) core.fail("register_not_set", origin, {{"setter", setter}});
  return *value;
}

const QuantMode& mode_of(Core& core, Origin origin, const abi::Fixpipe& copy) {
  Type destination = copy.destination_type == Type::kUint8 ? Type::kInt8 : copy.destination_type;
  bool unchanged_to_l1 = copy.destination.memory == Memory::L1 && destination == copy.source_type;
  std::string fitting;
  for (const QuantMode& mode : kQuantModes) {
    if (mode.source != copy.source_type || mode.destination != destination || unchanged_to_l1) continue;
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

Shape rows_of(Core& core, Origin origin, const abi::Fixpipe& copy, Shape shape) {
  const auto& matrices = require_set(core, origin, core.unit<Registers>().matrices, "SetFixpipeNz2ndFlag");
  core.require_range(origin, "mSize", copy.m, 0, kMaxNdRows);
  core.require_range(origin, "ndNum", matrices.count, 0, kMaxCount);
  if (matrices.count > 1) {
    core.require_range(origin, "srcNdStride", matrices.source_stride, 1, kMaxMatrixStride);
    core.require_range(origin, "dstNdStride", matrices.destination_stride, 1, kMaxCount);
  }
  if (copy.m > 1 && copy.destination_stride < copy.n) {
    core.report("results_overlap", origin, {{"pieces", "rows"}, {"fields", "dstStride"}});
  }
  shape.strip_columns = copy.n, shape.row_pitch = copy.destination_stride * shape.element_bytes;
  shape.matrices = matrices.count, shape.source_matrix_pitch = matrices.source_stride * kSumFractalBytes;
  shape.matrix_pitch = matrices.destination_stride * shape.element_bytes;
  return shape;
}

Shape shape_of(Core& core, Origin origin, const abi::Fixpipe& copy) {
  core.require_range(origin, "nSize", copy.n, 0, kMaxSide);
  core.require_range(origin, "mSize", copy.m, 0, kMaxCount);
  core.require_range(origin, "dstStride", copy.destination_stride, 1, UINT32_MAX);
  Shape shape{copy.m, copy.n, element_bits(copy.destination_type) / 8, copy.source_stride * kSumRowBytes};
  bool global = copy.destination.memory == Memory::GM;  // to L1, a card ignores both of these layouts
  bool splits = global && copy.split_channels;
  if (splits && (copy.to_rows || copy.unit_flag != 0 || copy.destination_type != Type::kFloat)) {
    core.fail("unfit_split", origin, {});
  }
  if (global && copy.to_rows) return rows_of(core, origin, copy, shape);

  require_multiple(core, origin, "nSize", copy.n, splits ? kLines / 2 : kLines);
  if (global && copy.destination.address % kBlockBytes != 0) {
    core.fail("misaligned_strips", origin.with(0), {{"past", copy.destination.address % kBlockBytes}});
  }
  shape.strip_columns = splits ? kLines / 2 : std::max(kLines, line_elements(copy.destination_type));
  shape.strip_pitch = copy.destination_stride * kBlockBytes;
  if (copy.n > shape.strip_columns && shape.strip_pitch < copy.m * shape.strip_columns * shape.element_bytes) {
    core.report("results_overlap", origin, {{"pieces", "strips"}, {"fields", "dstStride"}});
  }
  return shape;
}

// The first `rows` rows of each strip of a matrix.
void add_strips(Spans& spans, const Shape& shape, uint64_t matrix, uint64_t rows) {
  for (uint64_t column = 0; column < shape.n; column += kLines) {
    spans.add(shape.source(matrix, 0, column), rows * kSumRowBytes);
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
      if (!written(at, 1)) step.mark(to + (first + at) * shape.element_bytes, shape.element_bytes, false);
    }
  }
}

void fixpipe(Core& core, Origin origin, const abi::Fixpipe& copy) {
  if (!core.on_cube()) return;
  require_memory(core, origin.with(0), copy.destination, {Memory::GM, Memory::L1});
  require_memory(core, origin.with(1), copy.source, {Memory::L0C});
  const QuantMode& mode = mode_of(core, origin, copy);
  core.require_range(origin, "reluPre", copy.relu, 0, 1);
  UnitFlags::check(core, origin, copy.unit_flag);
  if (is_empty(core, origin, {{"nSize", copy.n}, {"mSize", copy.m}})) return;
  Shape shape = shape_of(core, origin, copy);
  if (is_empty(core, origin, {{"ndNum", shape.matrices}})) return;

  Step step(core, origin, Pipe::FIX);
  if (copy.unit_flag != 0) step.interlock(Pipe::M);
  const char* from = read_sums(core, origin, step, copy, shape);
  const char* scales = read_scales(core, origin, step, copy, mode);
  Spans& results = core.spans[0];
  results.clear();
  shape.for_each_row([&](uint64_t matrix, uint64_t row, uint64_t column) {
    results.add(shape.destination(matrix, row, column), shape.width(column) * shape.element_bytes);
  });
  char* to = step.write(0, copy.destination, results);

  static thread_local const auto passing = std::make_unique<Row>();
  if (scales != nullptr) std::memcpy(passing->scales, scales, copy.n * sizeof(Scale));
  if (mode.scales == QuantMode::kOne) {
    std::fill_n(passing->scales, copy.n,
                require_set(core, origin, core.unit<Registers>().scale, "SetFixpipePreQuantFlag"));
  }
  bool saturates =
      mode.source == Type::kFloat && shape.element_bytes == 2 && core.unit<ControlRegister>().saturates_reals();
  shape.for_each_row([&](uint64_t matrix, uint64_t row, uint64_t column) {
    const char* sums = from + shape.source(matrix, row, column);
    uint64_t width = shape.width(column);
    for (uint64_t at = 0; at < width; at += kLines / 2) {  // a split strip starts in the middle of a source's row
      std::memcpy(passing->sums + at * kSumBytes, from + shape.source(matrix, row, column + at), kSumRowBytes / 2);
    }
    if (saturates) saturate(passing->sums, width, mode.destination == Type::kHalf ? kLargestHalf : kLargestBfloat16);
    mode.convert(passing->results, passing->sums, passing->scales + column, width, copy.relu);
    char* start = to + shape.destination(matrix, row, column);
    step.put(start, passing->results, width * shape.element_bytes);
    if (step.tainted()) mark_row(step, shape, start, sums, width, scales ? scales + column * sizeof(Scale) : nullptr);
  });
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

const Handler<abi::Fixpipe> kFixpipe{fixpipe};
const Handler<abi::SetFixpipeMatrices> kSetMatrices{set_matrices};
const Handler<abi::SetFixpipeScale> kSetScale{set_scale};
const Handler<abi::SetFixpipeScales> kSetScales{set_scales};

}  // namespace
}  // namespace foothill::engine::cube
