// A tile's way out of L0C: its layout, its conversion, and the kernel's own ways to take it.
#include <utility>

#include "cube/quantization.h"
#include "cube/unit_flags.h"
#include "matmul/object.h"
#include "vector/mask.h"

namespace foothill::engine::matmul {
namespace {

using cube::QuantMode;
using cube::Scale;
using cube::Slice;

constexpr uint32_t kLastProduct = 3;  // a unit flag

// Where the rows of a tile's strips go, in elements. A result in ND is a single strip.
struct Shape {
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (uint64_t column = 0; column < width; column += strip_columns) {
      uint64_t count = std::min(strip_columns, width - column);
      uint64_t start = first + column / strip_columns * strip_pitch, step = row_pitch != 0 ? row_pitch : count;
      for (uint64_t row = 0; row < height; ++row) visit(row, column, count, start + row * step);
    }
  }

  uint64_t first, height, width, strip_columns, strip_pitch, row_pitch;
};

Shape shape_of(const Matmul& matmul, const Tile& tile, const Target& target) {
  const abi::MatrixType& c = matmul.setup.c;
  if (c.format != Format::kNZ && target.place.operand.memory != Memory::L1) {
    bool pads = c.format == Format::kAlignedND && (!target.sequential || target.place.parcel != nullptr);
    uint64_t width = pads ? round_up(tile.width, line_elements(c.type)) : tile.width;
    if (target.sequential) return {0, tile.height, width, width, 0, width};
    return {tile.row * target.pitch + tile.column, tile.height, width, width, 0, target.pitch};
  }
  bool splits = matmul.options().split_channels;
  uint64_t strip = splits ? kLines / 2 : std::max(kLines, line_elements(c.type));
  uint64_t height = splits ? tile.padded_height() : tile.height, width = round_up(tile.width, std::min(strip, kLines));
  if (target.sequential) return {0, height, width, strip, tile.padded_height() * strip, 0};
  return {tile.column * target.pitch + tile.row * strip, height, width, strip, target.pitch * strip, 0};
}

const QuantMode& mode_of(Core& core, Origin origin, const Matmul& matmul) {
  Type type = matmul.setup.c.type == Type::kUint8 ? Type::kInt8 : matmul.setup.c.type;
  for (const QuantMode& mode : cube::kQuantModes) {
    if (mode.source != matmul.sum_type() || mode.destination != type || mode.newer) continue;
    if (mode.scales == QuantMode::kNone || (mode.scales == QuantMode::kOne ? !!matmul.scale : !!matmul.scales))
      return mode;
  }
  fail_mistake(core, origin, "no_scales");
}

std::vector<Scale> scales_of(Core& core, Origin origin, const Matmul& matmul, const Tile& tile, const QuantMode& mode) {
  std::vector<Scale> scales(round_up(tile.width, 2 * kLines), Scale{matmul.scale.value_or(0)});
  if (mode.scales != QuantMode::kEachColumn) return scales;
  Spans& spans = core.spans[1];
  spans.clear();
  spans.add(tile.column * sizeof(Scale), tile.width * sizeof(Scale));
  if (matmul.scales.operand.memory == Memory::GM) follow(core, Pipe::MTE2, Pipe::FIX);
  Fetched fetched = fetch(core, origin, matmul, matmul.scales, spans);
  follow(core, Pipe::FIX, Pipe::MTE1);
  if (!fetched.written(spans.hull().start, tile.width * sizeof(Scale))) {
    core.report("matmul_never_written", origin, {}, matmul.seen_by(core, matmul.scales.origin));
  }
  std::memcpy(scales.data(), fetched.start + spans.hull().start, tile.width * sizeof(Scale));
  return scales;
}

void store_by_callback(Core& core, Origin origin, const Matmul& matmul, const Tile& tile, const Target& target) {
  const QuantMode& mode = mode_of(core, origin, matmul);
  if (mode.scales == QuantMode::kEachColumn)
    core.fail("not_built", origin, {{"what", "a callback and SetQuantVector"}});
  leave_sums(core, origin, matmul, tile, {matmul.l0c_start, 0, Memory::L0C});
  follow(core, Pipe::FIX, Pipe::M);
  Shape shape = shape_of(matmul, tile, target);
  Type type = matmul.setup.c.type;
  bool to_rows = shape.row_pitch != 0, scaled = mode.scales == QuantMode::kOne;
  auto narrow = [](uint64_t value) { return static_cast<int32_t>(value); };
  callbacks_of(core, matmul)
      .store({target.place.after(shape.first, type).operand.address,
              matmul.info,
              matmul.data,
              scaled ? *matmul.scale : 0,
              {0, static_cast<uint32_t>(matmul.l0c_start), static_cast<uint32_t>(tile.sum_bytes())},
              narrow(tile.row / matmul.tiling().baseM),
              narrow(tile.column / matmul.tiling().baseN),
              narrow(tile.height),
              narrow(tile.width),
              narrow(to_rows ? shape.row_pitch : shape.strip_pitch / line_elements(type)),
              narrow(scaled ? mode.number : 0),
              to_rows,
              matmul.options().unit_flag});
}

// Gives the sums of a row, and zeros beyond them.
void gather(float* to, const Sums& sums, const Tile& tile, uint64_t row, uint64_t column, uint64_t count) {
  constexpr uint64_t kPiece = kLines / 2;  // a split strip may start in the middle of a fractal's row
  for (uint64_t end = column + count; column < end; column += kPiece, to += kPiece) {
    if (column >= tile.width) {
      std::fill_n(to, kPiece, 0.0f);
    } else {
      std::memcpy(to, sums.values[column / kLines * tile.padded_height() + row].lanes + column % kLines,
                  kPiece * kSumBytes);
    }
  }
}

void store_directly(Core& core, Origin origin, const Matmul& matmul, const Tile& tile, const Target& target) {
  const QuantMode& mode = mode_of(core, origin, matmul);
  std::vector<Scale> scales = scales_of(core, origin, matmul, tile, mode);
  Shape shape = shape_of(matmul, tile, target);
  uint64_t size = element_bits(mode.destination) / 8;
  Spans& spans = core.spans[0];
  spans.clear();
  shape.for_each_row([&](uint64_t, uint64_t, uint64_t count, uint64_t at) { spans.add(at * size, count * size); });

  follow(core, Pipe::FIX, Pipe::M), core.ordering.drain(Pipe::FIX);
  Step step(core, origin, Pipe::FIX);
  if (Recorder::Entry* entry = step.entry()) entry->source = Memory::L0C;
  const Parcel* parcel = target.place.parcel.get();
  char* start = parcel != nullptr ? open_parcel(core, origin, matmul, target.place, spans)
                                  : step.write(target.argument, target.place.operand, spans);
  const Sums& sums = matmul.sums;
  bool global = target.place.operand.memory == Memory::GM;
  if (global && sums.tainted) core.report("matmul_never_written", origin, {}, sums.cause);
  const WrittenBits& bits = parcel != nullptr ? parcel->written : core.written_bits(reinterpret_cast<uint64_t>(start));

  bool saturates = mode.source == Type::kFloat && size == 2 && core.unit<ControlRegister>().saturates_reals();
  std::vector<float> gathered(scales.size()), converted(scales.size());
  shape.for_each_row([&](uint64_t row, uint64_t column, uint64_t count, uint64_t at) {
    gather(gathered.data(), sums, tile, row, column, count);
    mode.convert(converted.data(), gathered.data(), scales.data() + column, count, matmul.options().relu);
    if (saturates) cube::saturate_narrowed(converted.data(), count, mode.destination);
    step.put(start + at * size, converted.data(), count * size);
    if (global) return;
    auto address = reinterpret_cast<uint64_t>(start + at * size);
    bits.assign({address, address + count * size}, true);
    for (uint64_t lane = 0; sums.tainted && lane < count; ++lane, address += size) {
      bits.assign({address, address + size}, sums.written(row, column + lane));
    }
  });
}

}  // namespace

void store(Core& core, Origin origin, const Matmul& matmul, const Tile& tile, const Target& target) {
  if (tile.skipped) return;
  bool atomic = target.atomic != Atomics::Operation::kNone;
  if (atomic) core.atomics = {target.atomic, matmul.setup.c.type == Type::kUint8 ? Type::kInt8 : matmul.setup.c.type};
  if (callbacks_of(core, matmul).store == nullptr || target.place.operand.memory == Memory::L1) {
    store_directly(core, origin, matmul, tile, target);
  } else if (target.place.parcel == nullptr) {
    store_by_callback(core, origin, matmul, tile, target);
  } else {
    core.fail("not_built", origin, {{"what", "a callback and a C in UB"}});
  }
  if (atomic) core.atomics.operation = Atomics::Operation::kNone;
}

void load_sums(Core& core, Origin origin, Matmul& matmul, const Tile& tile, const abi::Operand& l0c) {
  Step step(core, origin, Pipe::M);
  step.interlock(Pipe::M);
  const char* from = step.read(1, l0c, tile.sum_bytes());
  Sums& sums = matmul.sums;
  sums.values.resize(tile.sum_bytes() / sizeof(Slice));
  std::memcpy(sums.values.data(), from, tile.sum_bytes());
  sums.tainted = !step.written(from, kSumBytes), sums.cause = origin.with(1);
  sums.rows.assign(tile.padded_height(), sums.tainted), sums.columns.assign(round_up(tile.width, 2 * kLines), false);
}

void leave_sums(Core& core, Origin origin, const Matmul& matmul, const Tile& tile, const abi::Operand& l0c) {
  Step step(core, origin, Pipe::M);
  step.interlock(Pipe::M);
  if (matmul.options().unit_flag) {
    Range range{l0c.address, l0c.address + tile.sum_bytes()};
    cube::UnitFlags& flags = core.unit<cube::UnitFlags>();
    if (flags.handed_back(range)) step.interlock(Pipe::FIX);
    flags.fill(core, origin, kLastProduct, range);
  }
  char* to = step.write(origin.argument, l0c, tile.sum_bytes());
  std::memcpy(to, matmul.sums.values.data(), tile.sum_bytes());
  for (uint64_t at = 0; matmul.sums.tainted && at < tile.sum_bytes() / kSumBytes; ++at) {
    uint64_t slice = at / kLines, height = tile.padded_height();
    step.mark(to + at * kSumBytes, kSumBytes,
              matmul.sums.written(slice % height, slice / height * kLines + at % kLines));
  }
}

}  // namespace foothill::engine::matmul
