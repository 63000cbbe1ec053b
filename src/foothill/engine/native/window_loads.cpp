// LoadData in three dimensions, also known as im2col.
//
// The source is a feature map: planes of one line for each pixel, and then perhaps a narrower plane for the channels
// that are left. Unfolded, it is a matrix with a row for each position of the filter. A row holds the filter's window
// in the first plane, then that in the second, and so on.
#include "fractals.h"

namespace foothill::engine::cube {
namespace {

constexpr int64_t kMaxMapSide = 32767, kMaxStride = 63, kMaxFilter = 511, kMaxDilation = 255, kMaxExtent = 65535;
constexpr int64_t kMaxRepeats = 255, kLeastBoundary = 1024;

struct Registers {
  abi::SetFeatureMap maps[2] = {};
  uint32_t padding = 0;
  abi::SetWindowRepeats repeats = {0, 1, false};
  uint64_t boundary = 0;
};

// Bytes of the unfolded matrix that lie together in L1, or that are padding.
struct Piece {
  static constexpr uint64_t kPadding = ~uint64_t{0};

  uint64_t from;   // after the source's address, or after the start of L1 if there is a boundary
  uint32_t to;     // in the part that is loaded, laid out as a column of lines, then the next column
  uint32_t bytes;  // one line at most, unless they are whole lines
};

class Unfolding {
 public:
  Unfolding(const abi::LoadWindows& load, const Registers& registers)
      : load_(load),
        map_(registers.maps[load.right_map]),
        boundary_(registers.boundary),
        line_(line_elements(load.type)),
        window_(load.down.filter * load.across.filter),
        height_(positions(load.down, map_.top + map_.height + map_.bottom)),
        width_(positions(load.across, map_.left + map_.width + map_.right)) {}

  uint64_t rows() const { return height_ * width_; }
  uint64_t columns() const { return load_.channels * window_; }

  // Adds the pieces of `count` lines, which lie below each other from `row` on, in the `column`th column of lines.
  void add_lines(std::vector<Piece>& pieces, uint32_t to, uint64_t row, uint64_t count, uint64_t column) const {
    uint64_t full_planes = load_.channels / line_, full_columns = full_planes * window_;
    uint64_t plane = std::min(column / window_, full_planes);
    uint32_t pixel_bytes = kBlockBytes;
    if (column >= full_columns && load_.channels % line_ != 0)
      pixel_bytes = load_.channels % line_ * kBlockBytes / line_;
    uint64_t taps_per_line = kBlockBytes / pixel_bytes, tap = (column - plane * window_) * taps_per_line;
    uint64_t plane_start = plane * map_.height * map_.width * kBlockBytes;
    for (uint64_t part = 0; part < taps_per_line; ++part, ++tap) {
      bool exists = tap < window_ && plane * line_ < load_.channels;
      int64_t top = tap / load_.across.filter * load_.down.dilation - map_.top;
      int64_t left = tap % load_.across.filter * load_.across.dilation - map_.left;
      uint64_t down = row / width_, across = row % width_;
      for (uint64_t line = 0; line < count; ++line) {
        uint64_t y = top + down * load_.down.stride, x = left + across * load_.across.stride;
        bool inside = exists && y < map_.height && x < map_.width;
        uint64_t from = inside ? wrapped(plane_start + (y * map_.width + x) * pixel_bytes) : Piece::kPadding;
        add(pieces, {from, static_cast<uint32_t>(to + line * kBlockBytes + part * pixel_bytes), pixel_bytes});
        if (++across == width_) across = 0, ++down;
      }
    }
  }

 private:
  static uint64_t positions(abi::LoadWindows::Axis axis, uint64_t padded) {
    uint64_t reach = (axis.filter - 1) * axis.dilation + 1;
    return padded < reach ? 0 : (padded - reach) / axis.stride + 1;
  }

  // Joins lines that follow each other, within a fractal.
  static void add(std::vector<Piece>& pieces, Piece next) {
    Piece* last = pieces.empty() ? nullptr : &pieces.back();
    if (next.bytes == kBlockBytes && next.to % kFractalBytes != 0 && last != nullptr && last->from != Piece::kPadding &&
        last->from + last->bytes == next.from) {
      last->bytes += next.bytes;
    } else {
      pieces.push_back(next);
    }
  }

  uint64_t wrapped(uint64_t offset) const { return boundary_ ? (load_.source.address + offset) % boundary_ : offset; }

  const abi::LoadWindows& load_;
  const abi::SetFeatureMap& map_;
  uint64_t boundary_, line_, window_, height_, width_;
};

// The part of the unfolded matrix that is loaded. Its repeats join into one matrix. (For repeats along K, the vendor
// says so only of transposed loads, and the rest is a guess.)
struct Part {
  Part(const abi::LoadWindows& load, abi::SetWindowRepeats repeats)
      : rows_each(round_up(load.m_extent, kLines)),
        columns_each(count_of(load.k_extent, line_elements(load.type))),
        rows(rows_each * (repeats.along_k ? 1 : repeats.repeats)),
        columns(columns_each * (repeats.along_k ? repeats.repeats : 1)) {}

  uint64_t rows_each, columns_each, rows, columns;  // a column is a line wide
};

void find_pieces(std::vector<Piece>& pieces, const abi::LoadWindows& load, abi::SetWindowRepeats repeats,
                 const Unfolding& unfolding, const Part& part, uint64_t tile_rows) {
  pieces.clear();
  for (uint64_t column = 0; column < part.columns; ++column) {
    uint64_t source_column = load.k_start / line_elements(load.type) + column / part.columns_each * repeats.stride +
                             column % part.columns_each;
    for (uint64_t row = 0; row < part.rows; row += part.rows_each) {
      uint64_t source_row = load.m_start + row / part.rows_each * repeats.stride * kLines;
      uint32_t to = (column * part.rows + row) * kBlockBytes;
      unfolding.add_lines(pieces, to, source_row, load.m_extent, source_column);
      for (uint32_t line = load.m_extent; line % tile_rows != 0; ++line) {
        pieces.push_back({Piece::kPadding, static_cast<uint32_t>(to + line * kBlockBytes), kBlockBytes});
      }
    }
  }
}

// Where the lines of the part go. A transposed load turns each square of them.
class Placement {
 public:
  Placement(const abi::LoadWindows& load, const Part& part)
      : part_(part),
        transposed_(load.transpose || load.destination.memory == Memory::L0B),
        side_(transposed_ ? line_elements(load.type) : kLines) {
    if (!transposed_) {
      row_pitch_ = part.columns * kFractalBytes, column_pitch_ = kFractalBytes;
    } else if (load.destination.memory == Memory::L0A) {
      row_pitch_ = kFractalBytes, column_pitch_ = part.rows / side_ * kFractalBytes;
    } else {
      row_pitch_ = count_of(part.columns * side_, kLines) * kFractalBytes, column_pitch_ = kFractalBytes;
    }
  }

  bool transposed() const { return transposed_; }
  uint64_t side() const { return side_; }
  uint64_t tile_bytes() const { return side_ * kBlockBytes; }

  // Of the tile that holds a piece. A tile is a fractal, or the half of one that a 32-bit square fills.
  uint64_t offset(uint32_t to) const {
    uint32_t rows = part_.rows, line = to / kBlockBytes, column_line = line / rows * side_;
    return line % rows / static_cast<uint32_t>(side_) * row_pitch_ + column_line / kLines * column_pitch_ +
           column_line % kLines * kBlockBytes;
  }

 private:
  const Part& part_;
  bool transposed_;
  uint64_t side_, row_pitch_, column_pitch_;
};

void check(Core& core, Origin origin, const abi::LoadWindows& load) {
  require_memory(core, origin.with(1), load.source, {Memory::L1});
  require_memory(core, origin.with(0), load.destination, {Memory::L0A, Memory::L0B});
  if (load.transpose || load.destination.memory == Memory::L0B) {
    core.require_type(origin, load.type, {Type::kHalf, Type::kBfloat16, Type::kInt32, Type::kUint32, Type::kFloat});
  }
  core.require_type(origin, load.type,
                    {Type::kInt4, Type::kInt8, Type::kUint8, Type::kHalf, Type::kBfloat16, Type::kInt32, Type::kUint32,
                     Type::kFloat});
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
  if (load.m_start + part.rows_each < unfolding.rows() && element_bits(load.type) != 32) {
    require_multiple(core, origin, "mExtension", load.m_extent, kLines);
  }
  uint64_t bytes = part.rows * part.columns * kBlockBytes, capacity = core.capacity(load.destination.memory);
  if (bytes > capacity) {
    core.fail("matrix_too_large", origin,
              {{"memory", load.destination.memory}, {"bytes", bytes}, {"capacity", capacity}});
  }
}

// Moves the pieces into tiles that are not turned.
void move_pieces(Step& step, const std::vector<Piece>& pieces, const Placement& placement, const Line& padding,
                 char* to, const char* from) {
  for (Piece piece : pieces) {
    char* at = to + placement.offset(piece.to) + piece.to % kFractalBytes;
    piece.from == Piece::kPadding ? step.put(at, &padding, piece.bytes) : step.move(at, from + piece.from, piece.bytes);
  }
}

template <class T>
void turn_pieces(Step& step, const std::vector<Piece>& pieces, const Placement& placement, const Spans& tiles,
                 const Line& padding, char* to, const char* from) {
  constexpr int kSide = kBlockBytes / sizeof(T), kTileBytes = kSide * kBlockBytes;
  // Gather the pieces where their tiles will be, and then turn each tile in place.
  auto for_each_tile = [&](Piece piece, auto visit) {
    for (uint32_t done = 0; done < piece.bytes;) {
      uint32_t within = (piece.to + done) % kTileBytes, bytes = std::min(piece.bytes - done, kTileBytes - within);
      visit(to + placement.offset(piece.to + done), within, done, bytes);
      done += bytes;
    }
  };
  for (Piece piece : pieces) {
    const char* source = piece.from == Piece::kPadding ? reinterpret_cast<const char*>(&padding) : from + piece.from;
    for_each_tile(piece, [&](char* tile, uint32_t within, uint32_t done, uint32_t bytes) {
      std::memcpy(tile + within, source + done, bytes);
    });
  }
  for (Range span : tiles.ranges()) {
    for (char* tile = to + span.start; tile < to + span.end; tile += kTileBytes) {
      T turned[kSide * kSide];
      transpose<T, kSide, kSide>(turned, reinterpret_cast<const T*>(tile));
      step.put(tile, turned, kTileBytes);
    }
  }
  if (!step.tainted()) return;
  for (Piece piece : pieces) {
    if (piece.from == Piece::kPadding || step.written(from + piece.from, piece.bytes)) continue;
    for_each_tile(piece, [&](char* tile, uint32_t within, uint32_t done, uint32_t bytes) {
      for (uint32_t at = 0; at < bytes; at += sizeof(T)) {
        uint32_t index = (within + at) / sizeof(T);
        char* element = tile + (index % kSide * kSide + index / kSide) * sizeof(T);
        step.mark(element, sizeof(T), step.written(from + piece.from + done + at, sizeof(T)));
      }
    });
  }
}

void load_windows(Core& core, Origin origin, const abi::LoadWindows& load) {
  if (!core.on_cube()) return;
  const Registers& registers = core.unit<Registers>();
  const abi::SetFeatureMap& map = registers.maps[load.right_map];
  check(core, origin, load);
  if (is_empty(core, origin,
               {{"l1H", map.height},
                {"l1W", map.width},
                {"channelSize", load.channels},
                {"kExtension", load.k_extent},
                {"mExtension", load.m_extent},
                {"filterH", load.down.filter},
                {"filterW", load.across.filter},
                {"repeatTime", registers.repeats.repeats}})) {
    return;
  }
  Unfolding unfolding(load, registers);
  Part part(load, registers.repeats);
  check_part(core, origin, load, unfolding, part);
  abi::Operand source = load.source;
  if (registers.boundary != 0) {
    core.require_range(origin, "the source's address", source.address, 0, registers.boundary - 1);
    require_multiple(core, origin, "the source's address", source.address, kBlockBytes);
    source = {0, 0, Memory::L1};
  }

  static thread_local std::vector<Piece> pieces;
  Placement placement(load, part);
  find_pieces(pieces, load, registers.repeats, unfolding, part, placement.side());
  Spans &sources = core.spans[1], &tiles = core.spans[0];
  sources.clear(), tiles.clear();
  for (Piece piece : pieces) {
    if (piece.from != Piece::kPadding) sources.add(piece.from, piece.bytes);
  }
  for (uint64_t row = 0; row < part.rows; row += placement.side()) {
    if (row % part.rows_each >= load.m_extent) continue;
    for (uint64_t column = 0; column < part.columns; ++column) {
      tiles.add(placement.offset((column * part.rows + row) * kBlockBytes), placement.tile_bytes());
    }
  }

  Step step(core, origin, Pipe::MTE1);
  keep_order(step, Pipe::MTE1);
  const char* from = step.read(1, source, sources);
  char* to = step.write(0, load.destination, tiles);
  Line padding(registers.padding, load.type);
  if (!placement.transposed()) return move_pieces(step, pieces, placement, padding, to, from);
  auto turn = element_bits(load.type) == 16 ? turn_pieces<uint16_t> : turn_pieces<uint32_t>;
  turn(step, pieces, placement, tiles, padding, to, from);
}

void set_map(Core& core, Origin origin, const abi::SetFeatureMap& map) {
  core.require_range(origin, "l1H", map.height, !map.may_be_empty, kMaxMapSide);
  core.require_range(origin, "l1W", map.width, !map.may_be_empty, kMaxMapSide);
  core.unit<Registers>().maps[map.right_map] = map;
}

void set_padding(Core& core, Origin, const abi::SetWindowPadding& padding) {
  core.unit<Registers>().padding = padding.value;
}

void set_repeats(Core& core, Origin origin, const abi::SetWindowRepeats& repeats) {
  core.require_range(origin, "repeatTime", repeats.repeats, 0, kMaxRepeats);
  core.require_range(origin, "repeatMode", repeats.along_k, 0, 1);
  core.unit<Registers>().repeats = repeats;
}

void set_boundary(Core& core, Origin origin, const abi::SetWindowBoundary& boundary) {
  if (boundary.bytes != 0) core.require_range(origin, "boundaryValue", boundary.bytes, kLeastBoundary, UINT32_MAX);
  require_multiple(core, origin, "boundaryValue", boundary.bytes, kBlockBytes);
  core.unit<Registers>().boundary = boundary.bytes;
}

const Handler<abi::LoadWindows> kLoadWindows{load_windows};
const Handler<abi::SetFeatureMap> kSetMap{set_map};
const Handler<abi::SetWindowPadding> kSetPadding{set_padding};
const Handler<abi::SetWindowRepeats> kSetRepeats{set_repeats};
const Handler<abi::SetWindowBoundary> kSetBoundary{set_boundary};

}  // namespace
}  // namespace foothill::engine::cube
