#include "cube/result_shape.h"

namespace foothill::engine::cube {
namespace {

constexpr int64_t kMaxCount = 65535;

// ND or DN.
ResultShape unfolded(Core& core, Origin origin, const abi::Fixpipe& copy, abi::SetFixpipeMatrices matrices,
                     ResultShape shape) {
  const Traits& traits = traits_of(core);
  core.require_range(origin, "mSize", copy.m, 0, traits.most_result_rows);
  core.require_range(origin, copy.to_columns ? "dnNum" : "ndNum", matrices.count, 0, kMaxCount);
  if (matrices.count > 1 && !copy.to_columns) {
    core.require_range(origin, "srcNdStride", matrices.source_stride, traits.least_source_matrix_stride,
                       traits.most_source_matrix_stride);
    core.require_range(origin, "dstNdStride", matrices.destination_stride, 1, traits.most_result_matrix_stride);
  }
  shape.strip_columns = copy.n, shape.row_pitch = copy.destination_stride * shape.element_bytes;
  shape.matrices = matrices.count, shape.source_matrix_pitch = matrices.source_stride * traits.source_matrix_unit_bytes;
  shape.matrix_pitch = matrices.destination_stride * shape.element_bytes;
  ResultShape part = half_of(shape, copy.halving);
  if (copy.to_columns) {
    core.require_range(origin, "srcNzC0Stride", copy.source_row_stride, 1, copy.unit_flag != 0 ? 1 : kMaxCount);
    shape.source_row_pitch *= copy.source_row_stride;
    std::swap(shape.row_pitch, shape.column_pitch), std::swap(part.m, part.n);
  }
  if (copy.destination.memory != Memory::GM) {
    require_multiple(core, origin, copy.to_columns ? "mSize" : "nSize", part.n, kBlockBytes / shape.element_bytes);
  }
  if (part.m > 1 && copy.destination_stride < part.n) {
    core.report("results_overlap", origin, {{"pieces", copy.to_columns ? "columns" : "rows"}, {"fields", "dstStride"}});
  }
  return shape;
}

void check_halving(Core& core, Origin origin, const abi::Fixpipe& copy) {
  core.require_range(origin, "dualDstCtl", copy.halving, kWhole,
                     copy.destination.memory == Memory::UB ? kByColumns : kWhole);
  if (copy.halving == kWhole) return;
  if (copy.to_columns || copy.mode != 0 || copy.relu != 0) core.fail("unfit_halving", origin, {});
  copy.halving == kByRows ? require_multiple(core, origin, "mSize", copy.m, 2)
                          : require_multiple(core, origin, "nSize", copy.n, 2 * kLines);
}

}  // namespace

ResultShape shape_of(Core& core, Origin origin, const abi::Fixpipe& copy,
                     const std::optional<abi::SetFixpipeMatrices>& matrices) {
  core.require_range(origin, "nSize", copy.n, 0, kMaxSide);
  core.require_range(origin, "mSize", copy.m, 0, kMaxCount);
  core.require_range(origin, "dstStride", copy.destination_stride, 1, UINT32_MAX);
  check_halving(core, origin, copy);
  ResultShape shape{copy.m, copy.n, element_bits(copy.destination_type) / 8, copy.source_stride * kSumRowBytes};
  bool global = copy.destination.memory == Memory::GM;
  bool splits = global && copy.split_channels, unfolds = copy.to_rows || copy.to_columns;
  if (splits && (unfolds || copy.unit_flag != 0 || copy.destination_type != Type::kFloat)) {
    core.fail("unfit_split", origin, {});
  }
  if (unfolds && (global || traits_of(core).treats_l1_like_gm)) {
    return unfolded(core, origin, copy, require_set(core, origin, matrices, "SetFixpipeNz2ndFlag"), shape);
  }

  require_multiple(core, origin, "nSize", copy.n, splits ? kLines / 2 : kLines);
  if (global && copy.destination.address % kBlockBytes != 0) {
    core.fail("misaligned_strips", origin.with(0), {{"past", copy.destination.address % kBlockBytes}});
  }
  shape.strip_columns = splits ? kLines / 2 : std::max(kLines, line_elements(copy.destination_type));
  shape.strip_pitch = copy.destination_stride * (copy.counts_elements ? shape.element_bytes : kBlockBytes);
  ResultShape part = half_of(shape, copy.halving);
  if (part.n > shape.strip_columns && shape.strip_pitch < part.m * shape.strip_columns * shape.element_bytes) {
    const char* field = copy.counts_elements ? "dstStride, which counts elements on this chip" : "dstStride";
    core.report("results_overlap", origin, {{"pieces", "strips"}, {"fields", field}});
  }
  return shape;
}

ResultShape half_of(ResultShape shape, uint8_t halving) {
  if (halving != kWhole) (halving == kByRows ? shape.m : shape.n) /= 2;
  return shape;
}

const Spans& ResultShape::cover_results(Spans& spans) const {
  spans.clear();
  if (column_pitch == element_bytes) {
    for_each_row([&](uint64_t matrix, uint64_t row, uint64_t column) {
      spans.add(destination(matrix, row, column), width(column) * element_bytes);
    });
    return spans;
  }
  for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
    for (uint64_t column = 0; column < n; ++column)
      spans.add(matrix * matrix_pitch + column * column_pitch, m * element_bytes);
  }
  return spans;
}

}  // namespace foothill::engine::cube
