// DataCopy between layouts: ND or DN to NZ, NZ to ND, and slices.
#include <algorithm>

#include "copies/copy.h"
#include "matmul/tscm.h"

namespace foothill::engine {
namespace {

constexpr uint64_t kStripColumns = 16, kFractalElements = 256;
constexpr int64_t kMaxSliceRows = 1536, kMaxSliceBursts = 4095;

// Where the groups of ND rows go, in bytes.
struct NzLayout {
  uint64_t matrices, rows, row_bytes, group_bytes;
  uint64_t matrix_pitch, group_pitch, row_pitch;

  uint64_t groups() const { return (row_bytes + group_bytes - 1) / group_bytes; }
  uint64_t data_in(uint64_t group) const { return std::min(group_bytes, row_bytes - group * group_bytes); }
  uint64_t filled_in(uint64_t group) const { return round_up(data_in(group), kBlockBytes); }
  uint64_t at(uint64_t matrix, uint64_t group, uint64_t row) const {
    return matrix * matrix_pitch + group * group_pitch + row * row_pitch;
  }
};

// The parameters allow billions of pieces, so they are listed only once they are known to fit.
const Spans& nz_spans(Core& core, Origin origin, Step& step, const abi::Operand& destination, const NzLayout& nz) {
  uint64_t last = nz.groups() - 1, end = nz.at(nz.matrices - 1, last, nz.rows - 1) + nz.filled_in(last);
  if (end > core.capacity(destination.memory)) step.write(0, destination, end);  // which stops the core
  if (nz.matrices * nz.groups() * nz.rows * kBlockBytes > end) core.fail("pieces_overlap", origin.with(0), {});
  Spans& spans = core.spans[0];
  spans.clear();
  for (uint64_t matrix = 0; matrix < nz.matrices; ++matrix) {
    for (uint64_t group = 0; group <= last; ++group) {
      uint64_t filled = nz.filled_in(group), together = filled == nz.row_pitch ? nz.rows : 1;
      for (uint64_t row = 0; row < nz.rows; row += together) spans.add(nz.at(matrix, group, row), together * filled);
    }
  }
  require_disjoint(core, origin, spans);
  return spans;
}

void copy_nd2nz(Core& core, Origin origin, const abi::CopyNd2Nz& copy) {
  const abi::CopyEnds& ends = copy.ends;
  const abi::Nd2Nz& shape = copy.shape;
  std::optional<CopyRoute> route = admit(core, origin, CopyForm::kNd2Nz, ends);
  if (!route || !check_nd2nz(core, origin, ends, shape)) return;
  bool into_ub = ends.destination.memory == Memory::UB;
  if (into_ub) check_nd2nz_into_ub(core, origin, ends, shape);
  if (ends.source.memory == Memory::UB) check_nd2nz_from_ub(core, origin, ends, shape);
  require_one_core(core, origin, ends);

  uint64_t size = ends.element_bytes, row_pitch = shape.dstNzNStride * kBlockBytes;
  uint64_t covered = shape.dstNzMatrixStride == 0 ? shape.ndNum - 1 : 0;  // matrices that the last one replaces
  NzLayout nz{shape.ndNum - covered,
              shape.nValue,
              shape.dValue * size,
              into_ub ? row_pitch : kBlockBytes,
              shape.dstNzMatrixStride * size,
              shape.dstNzC0Stride * kBlockBytes,
              row_pitch};
  auto nd_at = [&](uint64_t matrix, uint64_t row) {
    return ((covered + matrix) * shape.srcNdMatrixStride + row * shape.srcDValue) * size;
  };

  Step step(core, origin, route->pipe);
  const Spans& pieces = nz_spans(core, origin, step, ends.destination, nz);
  Spans& rows = core.spans[1];
  rows.clear();
  for (uint64_t matrix = 0; matrix < nz.matrices; ++matrix) {
    for (uint64_t row = 0; row < nz.rows; ++row) rows.add(nd_at(matrix, row), nz.row_bytes);
  }
  const char* source = step.read(1, ends.source, rows);
  char* destination = step.write(0, ends.destination, pieces);

  uint64_t last = nz.groups() - 1, tail = nz.data_in(last), zero = 0;
  for (uint64_t matrix = 0; matrix < nz.matrices; ++matrix) {
    for (uint64_t row = 0; row < nz.rows; ++row) {
      const char* from = source + nd_at(matrix, row);
      char* to = destination + nz.at(matrix, 0, row);
      for (uint64_t group = 0; group < last; ++group, from += nz.group_bytes, to += nz.group_pitch) {
        step.move(to, from, nz.group_bytes);
      }
      step.move(to, from, tail);
      // In UB the tail is that of a DataCopyPad, although the manual promises zeros there too.
      repeat(step, to + tail, nz.filled_in(last) - tail, into_ub ? static_cast<const void*>(from) : &zero, size,
             !into_ub || step.written(from, size));
    }
  }
}

void copy_dn2nz(Core& core, Origin origin, const abi::CopyDn2Nz& copy) {
  const auto& ends = copy.ends;
  const auto& shape = copy.shape;
  std::optional<CopyRoute> route = admit(core, origin, CopyForm::kDn2Nz, ends);
  if (!route || !check_dn2nz(core, origin, ends, shape)) return;
  uint64_t size = ends.element_bytes, line = kBlockBytes / size, zero = 0;
  uint64_t covered = shape.dstNzMatrixStride == 0 ? shape.dnNum - 1 : 0;
  NzLayout nz{shape.dnNum - covered,
              shape.nValue,
              shape.dValue * size,
              kBlockBytes,
              shape.dstNzMatrixStride * size,
              shape.dstNzC0Stride * kBlockBytes,
              shape.dstNzNStride * kBlockBytes};
  auto dn_at = [&](uint64_t matrix, uint64_t column) {
    return ((covered + matrix) * shape.srcDnMatrixStride + column * shape.srcDValue) * size;
  };

  Step step(core, origin, route->pipe);
  const Spans& pieces = nz_spans(core, origin, step, ends.destination, nz);
  Spans& columns = core.spans[1];
  columns.clear();
  for (uint64_t matrix = 0; matrix < nz.matrices; ++matrix) {
    for (uint64_t column = 0; column < shape.dValue; ++column) columns.add(dn_at(matrix, column), nz.rows * size);
  }
  const char* source = step.read(1, ends.source, columns);
  char* destination = step.write(0, ends.destination, pieces);
  for (uint64_t matrix = 0; matrix < nz.matrices; ++matrix) {
    for (uint64_t column = 0; column < nz.groups() * line; ++column) {
      for (uint64_t row = 0; row < nz.rows; ++row) {
        char* to = destination + nz.at(matrix, column / line, row) + column % line * size;
        column < shape.dValue ? step.move(to, source + dn_at(matrix, column) + row * size, size)
                              : step.put(to, &zero, size);
      }
    }
  }
}

// Only chips with separate cube and vector cores have this copy.
void copy_padded_nd2nz(Core& core, Origin origin, const abi::CopyPaddedNd2Nz& copy) {
  if (!admit(core, origin, CopyForm::kPaddedNd2Nz, copy.ends)) return;
  check_nd2nz_from_ub(core, origin, copy.ends, copy.shape);
  const auto& [ends, blocks, shape] = copy;
  if (!check_padded_blocks(core, origin, ends, blocks) || !check_nd2nz(core, origin, ends, shape)) return;
  require_one_core(core, origin, ends);
  // A card stores the blocks to GM, and reads the rows from there.
  uint64_t length = blocks.blockLen, size = ends.element_bytes;
  if (shape.srcDValue * size != length + blocks.dstStride || shape.dValue * size > length ||
      shape.nValue > static_cast<uint64_t>(blocks.blockCount)) {
    core.fail("not_built", origin, {{"what", "rows that are not the copy's blocks"}});
  }
  abi::CopyNd2Nz rows{ends, shape};
  rows.shape.srcDValue = (round_up(length, kBlockBytes) + blocks.srcStride * kBlockBytes) / size;
  copy_nd2nz(core, origin, rows);
}

void copy_nz2nd(Core& core, Origin origin, const abi::CopyNz2Nd& copy) {
  const abi::CopyEnds& ends = copy.ends;
  const abi::Nz2Nd& shape = copy.shape;
  std::optional<CopyRoute> route = admit(core, origin, CopyForm::kNz2Nd, ends);
  if (!route || !check_nz2nd(core, origin, ends, shape)) return;

  uint64_t size = ends.element_bytes, strips = shape.dValue / kStripColumns;
  uint64_t piece = kStripColumns * size, piece_pitch = round_up(piece, kBlockBytes);
  auto nz_at = [&](uint64_t matrix, uint64_t strip) {
    return matrix * shape.srcNdMatrixStride * kFractalElements * size + strip * shape.srcNStride * piece;
  };
  auto nd_at = [&](uint64_t matrix, uint64_t row) {
    return (matrix * shape.dstNdMatrixStride + row * shape.dstDStride) * size;
  };

  Step step(core, origin, route->pipe);
  Spans &rows = core.spans[0], &columns = core.spans[1];
  rows.clear(), columns.clear();
  for (uint64_t matrix = 0; matrix < shape.ndNum; ++matrix) {
    for (uint64_t strip = 0; strip < strips; ++strip) {
      columns.add(nz_at(matrix, strip), (shape.nValue - 1) * piece_pitch + piece);
    }
  }
  const char* source = step.read(1, ends.source, columns);
  for (uint64_t matrix = 0; matrix < shape.ndNum; ++matrix) {
    for (uint64_t row = 0; row < shape.nValue; ++row) rows.add(nd_at(matrix, row), strips * piece);
  }
  require_disjoint(core, origin, rows);
  char* destination = step.write(0, ends.destination, rows);
  for (uint64_t matrix = 0; matrix < shape.ndNum; ++matrix) {
    for (uint64_t row = 0; row < shape.nValue; ++row) {
      for (uint64_t strip = 0; strip < strips; ++strip) {
        step.move(destination + nd_at(matrix, row) + strip * piece, source + nz_at(matrix, strip) + row * piece_pitch,
                  piece);
      }
    }
  }
}

// How many runs of `length` indices a dimension takes.
uint64_t runs_in(const abi::Slice& slice, uint64_t length) {
  return (uint64_t{slice.endIndex} - slice.startIndex + 1 + slice.stride) / (length + slice.stride);
}

// One side of a copy of slices, whose rows are runs along the innermost dimension.
class SlicedRows {
 public:
  SlicedRows(Core& core, Origin origin, const abi::CopySlices& copy, const abi::Slice* slices, Memory memory)
      : slices_(slices), dimensions_(copy.dimValue), element_bytes_(copy.ends.element_bytes) {
    check_inner_slice(core, origin, copy.ends, slices[0]);
    if (memory == Memory::UB) check_inner_slice_in_ub(core, origin, copy.ends, slices[0]);
    for (uint32_t axis = 0; axis < dimensions_; ++axis) {
      check_slice(core, origin, copy.ends, slices[axis]);
      if (axis == 0) continue;
      check_outer_slice(core, origin, copy.ends, slices[axis]);
      count_ *= runs_in(slices[axis], 1);
      core.require_range(origin, "the number of rows", count_, 1, kMaxSliceRows);
    }
  }

  uint64_t count() const { return count_; }
  uint64_t burst_bytes() const { return slices_[0].burstLen * kBlockBytes; }

  uint64_t at(uint64_t row, uint64_t burst) const {
    uint32_t element = slices_[0].startIndex, pitch = 1;  // these wrap around as the vendor's do
    for (uint32_t axis = 1; axis < dimensions_; ++axis) {
      uint64_t runs = runs_in(slices_[axis], 1);
      pitch *= slices_[axis - 1].shapeValue;
      element += (slices_[axis].startIndex + row % runs * (1 + slices_[axis].stride)) * pitch;
      row /= runs;
    }
    return (element + burst * slices_[0].stride) * element_bytes_ + burst * burst_bytes();
  }

  const Spans& list(Spans& spans, uint64_t rows, uint64_t bursts) const {
    spans.clear();
    for (uint64_t row = 0; row < rows; ++row) {
      for (uint64_t burst = 0; burst < bursts; ++burst) spans.add(at(row, burst), burst_bytes());
    }
    return spans;
  }

 private:
  const abi::Slice* slices_;
  uint32_t dimensions_;
  uint64_t element_bytes_, count_ = 1;
};

// The source says how much is copied, and the destination only where it goes.
void copy_slices(Core& core, Origin origin, const abi::CopySlices& copy) {
  const abi::CopyEnds& ends = copy.ends;
  std::optional<CopyRoute> route = admit(core, origin, CopyForm::kSlices, ends);
  if (!route) return;
  check_slices(core, origin, ends, copy);
  SlicedRows from(core, origin, copy, copy.source, ends.source.memory);
  SlicedRows to(core, origin, copy, copy.destination, ends.destination.memory);
  const abi::Slice& inner = copy.source[0];
  uint64_t rows = from.count(), bursts = runs_in(inner, from.burst_bytes() / ends.element_bytes);
  core.require_range(origin, "the destination's burstLen", copy.destination[0].burstLen, inner.burstLen,
                     inner.burstLen);
  core.require_range(origin, "the destination's number of rows", to.count(), rows, kMaxSliceRows);
  core.require_range(origin, "the number of bursts in a row", bursts, 1, kMaxSliceBursts);
  int64_t last =
      inner.startIndex + bursts * (from.burst_bytes() / ends.element_bytes + inner.stride) - inner.stride - 1;
  core.require_range(origin, "endIndex, at the end of a burst,", inner.endIndex, last, last);

  bool into_ub = ends.destination.memory == Memory::UB;
  for (uint64_t row = 0; row < rows; ++row) {
    abi::Operand start = into_ub ? ends.destination : ends.source;
    start.address += (into_ub ? to : from).at(row, 0);
    core.check_alignment(origin.with(into_ub ? 0 : 1), start, kBlockBytes);
  }
  Step step(core, origin, route->pipe);
  const char* source = step.read(1, ends.source, from.list(core.spans[1], rows, bursts));
  require_disjoint(core, origin, to.list(core.spans[0], rows, bursts));
  char* destination = step.write(0, ends.destination, core.spans[0]);
  for (uint64_t row = 0; row < rows; ++row) {
    for (uint64_t burst = 0; burst < bursts; ++burst) {
      step.move(destination + to.at(row, burst), source + from.at(row, burst), from.burst_bytes());
    }
  }
}

const Handler<abi::CopyNd2Nz> nd2nz_handler{matmul::with_tscm<abi::CopyNd2Nz, copy_nd2nz>, Chips::kAll};
const Handler<abi::CopyPaddedNd2Nz> padded_nd2nz_handler{matmul::with_tscm<abi::CopyPaddedNd2Nz, copy_padded_nd2nz>,
                                                         Chips::kAll};
const Handler<abi::CopyDn2Nz> dn2nz_handler{copy_dn2nz, Chips::k3510};
const Handler<abi::CopyNz2Nd> nz2nd_handler{copy_nz2nd, Chips::kAll};
const Handler<abi::CopySlices> slices_handler{copy_slices, Chips::kAll};

}  // namespace
}  // namespace foothill::engine
