// LoadData in three dimensions, which loads a part of an unfolded feature map, and the registers that steer it.
#include "cube/unfolding.h"

namespace foothill::engine::cube {
namespace {

constexpr int64_t kMaxMapSide = 32767, kMaxStride = 63, kMaxFilter = 511, kMaxDilation = 255, kMaxExtent = 65535;
constexpr int64_t kMaxRepeats = 255, kLeastBoundary = 1024;

struct Registers {
  abi::SetFeatureMap maps[2] = {};
  uint32_t padding = 0;
  // A load on dav-3510 obeys the second. One that derives its stride makes that from the first.
  abi::SetWindowRepeats repeats = {0, 1, false}, strided = repeats;
  uint64_t boundary = 0;
};

// The part of the matrix that is loaded, in tiles that are one line wide. A tile is a fractal, or in a transposed
// load a square. The repeats join into one matrix. (Along K, that is a guess unless the load is transposed.)
struct Part {
  Part(const abi::LoadWindows& load, abi::SetWindowRepeats repeats)
      : transposed(load.transpose || load.destination.memory == Memory::L0B),
        side(transposed ? line_elements(load.type) : kLines),
        rows_each(count_of(round_up(load.m_extent, kLines), side)),
        columns_each(count_of(load.k_extent, line_elements(load.type))),
        rows(rows_each * (repeats.along_k ? 1 : repeats.repeats)),
        columns(columns_each * (repeats.along_k ? repeats.repeats : 1)) {
    bool turned_in_l0a = transposed && load.destination.memory == Memory::L0A;
    row_pitch = turned_in_l0a ? kFractalBytes : count_of(columns * side, kLines) * kFractalBytes;
    column_pitch = turned_in_l0a ? rows * kFractalBytes : kFractalBytes;
    if (!repeats.with_stride) return;
    row_pitch = column_pitch = kFractalBytes;
    (transposed ? row_pitch : column_pitch) *= repeats.destination_stride;
  }

  uint64_t tile_bytes() const { return side * kBlockBytes; }

  // Two 32-bit squares share a fractal.
  uint64_t offset(uint64_t row, uint64_t column) const {
    return row * row_pitch + column * side / kLines * column_pitch + column * side % kLines * kBlockBytes;
  }

  bool transposed;
  uint64_t side, rows_each, columns_each, rows, columns, row_pitch, column_pitch;
};

void plan(std::vector<Piece>& pieces, Spans& tiles, const abi::LoadWindows& load, uint64_t repeat_stride,
          const Unfolding& unfolding, const Part& part) {
  pieces.clear(), tiles.clear();
  uint64_t first_column = load.k_start / line_elements(load.type);
  for (uint64_t column = 0; column < part.columns; ++column) {
    uint64_t source_column = first_column + column / part.columns_each * repeat_stride + column % part.columns_each;
    for (uint64_t first = 0, start = load.m_start; first < part.rows; first += part.rows_each) {
      for (uint64_t row = first, done = 0; done < load.m_extent; ++row, done += part.side) {
        uint64_t to = part.offset(row, column), count = std::min(part.side, load.m_extent - done);
        unfolding.add_lines(pieces, to, start + done, count, source_column);
        for (; count < part.side; ++count) pieces.push_back({Piece::kPadding, to + count * kBlockBytes, kBlockBytes});
      }
      start += repeat_stride * kLines;
    }
  }
  for (uint64_t row = 0; row < part.rows; ++row) {  // in the order that most often lets them merge
    if (row % part.rows_each * part.side >= load.m_extent) continue;
    for (uint64_t column = 0; column < part.columns; ++column) tiles.add(part.offset(row, column), part.tile_bytes());
  }
}

void check(Core& core, Origin origin, const abi::LoadWindows& load) {
  require_memory(core, origin.with(1), load.source, {Memory::L1});
  require_memory(core, origin.with(0), load.destination, {Memory::L0A, Memory::L0B});
  if (load.transpose || load.destination.memory == Memory::L0B) {
    require_taken(core, origin, Taker::kTurnWindows, load.type);
  }
  require_taken(core, origin, Taker::kLoadWindows, load.type);
  if (load.small_k) report_ignored(core, origin, "enSmallK", "this chip has no small fractals");
  core.require_range(origin, "strideH", load.down.stride, 1, kMaxStride);
  core.require_range(origin, "strideW", load.across.stride, 1, kMaxStride);
  core.require_range(origin, "filterH", load.down.filter, 0, kMaxFilter);
  core.require_range(origin, "filterW", load.across.filter, 0, kMaxFilter);
  core.require_range(origin, "dilationFilterH", load.down.dilation, 0, kMaxDilation);
  core.require_range(origin, "dilationFilterW", load.across.dilation, 0, kMaxDilation);
  core.require_range(origin, "mStartPt", load.m_start, 0, kMaxMapSide);
  core.require_range(origin, "mExtension", load.m_extent, 0, kMaxExtent);
  core.require_range(origin, "kExtension", load.k_extent, 0, kMaxExtent);
  uint64_t line = line_elements(load.type), rest = load.channels % line, least = load.type == Type::kInt4 ? 8 : 4;
  require_multiple(core, origin, "kStartPt", load.k_start, line);
  if (rest % least != 0 || (rest & (rest - 1)) != 0) {
    core.fail("odd_channels", origin, {{"channels", load.channels}, {"line", line}, {"least", least}});
  }
}

void check_part(Core& core, Origin origin, const abi::LoadWindows& load, const Unfolding& unfolding, const Part& part) {
  if (unfolding.rows() == 0) core.fail("filter_too_large", origin, {});
  uint64_t line = line_elements(load.type);
  if (load.k_start + round_up(load.k_extent, line) < unfolding.columns()) {
    require_multiple(core, origin, "kExtension", load.k_extent, line);
  }
  if (load.m_start + round_up(load.m_extent, kLines) < unfolding.rows() && element_bits(load.type) != 32) {
    require_multiple(core, origin, "mExtension", load.m_extent, kLines);
  }
  uint64_t bytes = part.rows * part.columns * part.tile_bytes(), capacity = core.capacity(load.destination.memory);
  if (bytes > capacity) {
    core.fail("matrix_too_large", origin,
              {{"memory", load.destination.memory}, {"bytes", bytes}, {"capacity", capacity}});
  }
}

// Transposes the tiles in place, once the pieces are there.
template <class T>
void turn(Step& step, const std::vector<Piece>& pieces, const Spans& tiles, char* to, const char* from) {
  constexpr uint64_t kSide = kBlockBytes / sizeof(T), kTileBytes = kSide * kBlockBytes;
  for (Range span : tiles.ranges()) {
    for (char* tile = to + span.start; tile < to + span.end; tile += kTileBytes) {
      T turned[kSide * kSide];
      transpose<T, kSide, kSide>(turned, reinterpret_cast<const T*>(tile));
      step.put(tile, turned, kTileBytes);
    }
  }
  for (Piece piece : pieces) {
    if (piece.from == Piece::kPadding || step.written(from + piece.from, piece.bytes)) continue;
    char* tile = to + piece.to / kTileBytes * kTileBytes;
    for (uint64_t at = 0; at < piece.bytes; at += sizeof(T)) {
      uint64_t index = (piece.to % kTileBytes + at) / sizeof(T), turned = index % kSide * kSide + index / kSide;
      step.mark(tile + turned * sizeof(T), sizeof(T), step.written(from + piece.from + at, sizeof(T)));
    }
  }
}

abi::SetWindowRepeats repeats_of(Core& core, const abi::LoadWindows& load) {
  Registers& registers = core.unit<Registers>();
  if (!traits_of(core).left_in_nz) return registers.repeats;
  if (!load.keeps_stride) {
    registers.strided = registers.repeats;
    registers.strided.destination_stride = count_of(load.transpose ? load.k_extent : load.m_extent, kLines);
  }
  registers.strided.with_stride = true;
  return registers.strided;
}

void check_stride(Core& core, Origin origin, const Part& part, uint64_t stride) {
  uint64_t along_k = part.transposed ? part.rows : part.columns;
  uint64_t across = part.transposed ? count_of(part.columns * part.side, kLines) : part.rows;
  if (along_k > 1 && stride < across) {
    core.report("results_overlap", origin,
                {{"pieces", "fractals"}, {"fields", "the dstStride of SetLoadDataRepeatWithStride"}});
  }
}

void load_windows(Core& core, Origin origin, const abi::LoadWindows& load) {
  if (!core.on_cube()) return;
  const Registers& registers = core.unit<Registers>();
  const abi::SetFeatureMap& map = registers.maps[load.right_map];
  check(core, origin, load);
  abi::SetWindowRepeats repeats = repeats_of(core, load);
  if (is_empty(core, origin,
               {{"l1H", map.height},
                {"l1W", map.width},
                {"channelSize", load.channels},
                {"kExtension", load.k_extent},
                {"mExtension", load.m_extent},
                {"filterH", load.down.filter},
                {"filterW", load.across.filter},
                {"repeatTime", repeats.repeats}})) {
    return;
  }
  Unfolding unfolding(load, map, registers.boundary);
  Part part(load, repeats);
  if (repeats.with_stride) check_stride(core, origin, part, repeats.destination_stride);
  check_part(core, origin, load, unfolding, part);
  abi::Operand source = load.source;
  if (registers.boundary != 0) {
    core.require_range(origin, "the source's address", source.address, 0, registers.boundary - 1);
    require_multiple(core, origin, "the source's address", source.address, kBlockBytes);
    source = {0, 0, Memory::L1};
  }

  static thread_local std::vector<Piece> pieces;
  Spans &tiles = core.spans[0], &sources = core.spans[1];
  plan(pieces, tiles, load, repeats.stride, unfolding, part);
  sources.clear();
  for (Piece piece : pieces) {
    if (piece.from != Piece::kPadding) sources.add(piece.from, piece.bytes);
  }

  Step step(core, origin, Pipe::MTE1);
  keep_order(step, Pipe::MTE1);
  const char* from = step.read(1, source, sources);
  char* to = step.write(0, load.destination, tiles);
  Line padding(registers.padding, load.type);
  for (auto [start, at, bytes] : pieces) {
    start == Piece::kPadding ? step.put(to + at, &padding, bytes) : step.move(to + at, from + start, bytes);
  }
  uint64_t bits = element_bits(load.type);
  if (part.transposed)
    (bits == 8 ? turn<uint8_t> : bits == 16 ? turn<uint16_t> : turn<uint32_t>)(step, pieces, tiles, to, from);
}

void set_map(Core& core, Origin origin, const abi::SetFeatureMap& map) {
  if (!core.on_cube()) return;
  core.require_range(origin, "l1H", map.height, !map.may_be_empty, kMaxMapSide);
  core.require_range(origin, "l1W", map.width, !map.may_be_empty, kMaxMapSide);
  core.unit<Registers>().maps[map.right_map] = map;
}

void set_padding(Core& core, Origin, const abi::SetWindowPadding& padding) {
  core.unit<Registers>().padding = padding.value;
}

void set_repeats(Core& core, Origin origin, const abi::SetWindowRepeats& repeats) {
  if (!core.on_cube()) return;
  core.require_range(origin, "repeatTime", repeats.repeats, 0, kMaxRepeats);
  core.require_range(origin, "repeatMode", repeats.along_k, 0, 1);
  Registers& registers = core.unit<Registers>();
  (repeats.with_stride ? registers.strided : registers.repeats) = repeats;
}

void set_boundary(Core& core, Origin origin, const abi::SetWindowBoundary& boundary) {
  if (!core.on_cube()) return;
  require_trait(core, origin, &Traits::has_boundary, "has_boundary");
  if (boundary.bytes != 0) core.require_range(origin, "boundaryValue", boundary.bytes, kLeastBoundary, UINT32_MAX);
  require_multiple(core, origin, "boundaryValue", boundary.bytes, kBlockBytes);
  core.unit<Registers>().boundary = boundary.bytes;
}

const Handler<abi::LoadWindows> kLoadWindows{load_windows, Chips::kSplit};
const Handler<abi::SetFeatureMap> kSetMap{set_map, Chips::kSplit};
const Handler<abi::SetWindowPadding> kSetPadding{set_padding, Chips::kSplit};
const Handler<abi::SetWindowRepeats> kSetRepeats{set_repeats, Chips::kSplit};
const Handler<abi::SetWindowBoundary> kSetBoundary{set_boundary, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::cube
