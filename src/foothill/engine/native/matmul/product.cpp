// The sums of one tile: its parts of A and B become panels, as those of an Mmad do.
#include <cfloat>

#include "core/numbers.h"
#include "matmul/costs.h"
#include "vector/mask.h"

namespace foothill::engine::matmul {
namespace {

using cube::Panels;
using cube::Slice;

// The cost model needs smaller pieces to see them overlap. Both are whole stretches of a product, so the sums agree.
constexpr uint64_t kDepthAtOnce = 512, kRecordedDepthAtOnce = 256;

// A part of a matrix, in its stored rows and columns.
struct Window {
  uint64_t row, rows, column, columns;
};

// Calls `visit(row, column, count, offset)` for each run of neighbours in memory. Places count from the window's.
template <class Visit>
void for_each_run(const Matrix& matrix, Window window, Visit visit) {
  uint64_t strip = line_elements(matrix.type);
  uint64_t row_bytes = matrix.nz ? kBlockBytes : matrix.pitch * element_bits(matrix.type) / 8;
  for (uint64_t column = 0, count; column < window.columns; column += count) {
    count = std::min(window.columns - column, matrix.nz ? strip - (window.column + column) % strip : window.columns);
    uint64_t offset = matrix.byte_at(window.row, window.column + column);
    for (uint64_t row = 0; row < window.rows; ++row, offset += row_bytes) visit(row, column, count, offset);
  }
}

uint64_t bytes_of(Type type, uint64_t count) { return count_of(count * element_bits(type), 8); }

template <class T>
void widen_each(float* __restrict to, const char* __restrict from, uint64_t count) {
  for (uint64_t at = 0; at < count; ++at) {
    T value;
    std::memcpy(&value, from + at * sizeof value, sizeof value);
    to[at] = Lane<T>::widen(value);
  }
}

void widen_run(Type type, float* to, const char* from, uint64_t count) {
  switch (type) {
    case Type::kHalf: return widen(to, reinterpret_cast<const half*>(from), count);
    case Type::kBfloat16: return widen_each<bfloat16_t>(to, from, count);
    case Type::kInt8: return widen_each<int8_t>(to, from, count);
    case Type::kInt4:
      for (uint64_t at = 0; at < count; ++at) to[at] = ((from[at / 2] >> at % 2 * 4 & 0xf) ^ 8) - 8;
      return;
    default: std::memcpy(to, from, count * sizeof(float));
  }
}

// A window that has been read.
struct Part {
  Matrix matrix;
  Window window;
  Fetched fetched;
  Fetched indices{};  // of a sparse B, whose window is then that of its weights
  uint64_t index_pitch = 0;

  uint64_t index_at(uint64_t row, uint64_t weight) const {
    constexpr uint64_t kStripBytes = 8, kInByte = 4;
    uint64_t byte = (window.column + weight) / kInByte;
    return (byte / kStripBytes * index_pitch + window.row + row) * kStripBytes + byte % kStripBytes;
  }
};

Part read(Core& core, Origin origin, const Matmul& matmul, const Matrix& matrix, Window window) {
  Spans& spans = core.spans[1];
  spans.clear();
  for_each_run(matrix, window, [&](uint64_t, uint64_t, uint64_t count, uint64_t offset) {
    spans.add(offset, bytes_of(matrix.type, count));
  });
  return {matrix, window, fetch(core, origin, matmul, matrix.place, spans)};
}

Part read_sparse(Core& core, Origin origin, const Matmul& matmul, Window window) {
  Matrix weights = matmul.job.b;
  weights.pitch /= 2;
  Part part =
      read(core, origin, matmul, weights, {window.row, window.rows, window.column / 2, count_of(window.columns, 2)});
  part.index_pitch = round_up(matmul.original.n, kLines);
  Spans& spans = core.spans[1];
  spans.clear();
  for (uint64_t strip = 0; strip < part.window.columns; strip += 32) {
    for (uint64_t row = 0; row < window.rows; ++row) {
      for (uint64_t weight = strip; weight < std::min(strip + 32, part.window.columns); weight += 4) {
        spans.add(part.index_at(row, weight), 1);
      }
    }
  }
  part.indices = fetch(core, origin, matmul, matmul.indices, spans);
  return part;
}

// Has a callback bring one tile into L1, at `start`.
Part read_by_callback(Core& core, Origin origin, const Matmul& matmul, bool is_a, const Tile& tile, uint64_t start) {
  const abi::MatmulTiling& tiling = matmul.tiling();
  Matrix matrix = is_a ? matmul.job.a : matmul.job.b;
  uint64_t lines = is_a ? tile.height : tile.width, strip = line_elements(matrix.type);
  Window window = matrix.lines_are_rows ? Window{0, lines, 0, tile.depth} : Window{0, tile.depth, 0, lines};
  matrix.nz = true, matrix.pitch = round_up(window.rows, matrix.lines_are_rows ? kLines : std::max(kLines, strip));
  auto bytes = static_cast<uint32_t>(matrix.pitch * count_of(window.columns, strip) * kBlockBytes);
  auto narrow = [](uint64_t value) { return static_cast<int32_t>(value); };
  abi::MatmulCallbacks::Load load{matrix.place.operand.address,
                                  matmul.info,
                                  matmul.data,
                                  {0, static_cast<uint32_t>(start), bytes},
                                  narrow(is_a ? tile.row / tiling.baseM : tile.k / tiling.baseK),
                                  narrow(is_a ? tile.k / tiling.baseK : tile.column / tiling.baseN),
                                  narrow(is_a ? tile.height : tile.depth),
                                  narrow(is_a ? tile.depth : tile.width)};
  follow(core, Pipe::MTE2, Pipe::MTE1);
  (is_a ? callbacks_of(core, matmul).load_a : callbacks_of(core, matmul).load_b)(load);
  follow(core, Pipe::MTE1, Pipe::MTE2);
  matrix.place = {{start, 0, Memory::L1}, nullptr, matrix.place.origin};
  return read(core, origin, matmul, matrix, window);
}

Part read_operand(Core& core, Origin origin, const Matmul& matmul, bool is_a, const Tile& tile) {
  const abi::MatmulCallbacks& callbacks = callbacks_of(core, matmul);
  if ((is_a ? callbacks.load_a : callbacks.load_b) != nullptr) {
    const abi::MatmulTiling& tiling = matmul.tiling();
    uint64_t side = std::max(kLines, line_elements(matmul.job.a.type));
    uint64_t a_bytes = bytes_of(matmul.job.a.type, round_up(tiling.baseM, side) * round_up(tiling.baseK, side));
    return read_by_callback(core, origin, matmul, is_a, tile,
                            matmul.l1_start + (!is_a && callbacks.load_a ? a_bytes : 0));
  }
  const Matrix& matrix = is_a ? matmul.job.a : matmul.job.b;
  uint64_t line = is_a ? tile.row : tile.column, lines = is_a ? tile.height : tile.width;
  Window window =
      matrix.lines_are_rows ? Window{line, lines, tile.k, tile.depth} : Window{tile.k, tile.depth, line, lines};
  if (is_a && matmul.setup.a.format == Format::kScalar) {
    return {{{}, matrix.type, false, false, 0},
            {0, tile.depth, 0, 1},
            {reinterpret_cast<const char*>(&*matmul.scalar), nullptr}};
  }
  if (!is_a && matmul.options().sparse) return read_sparse(core, origin, matmul, window);
  Part part = read(core, origin, matmul, matrix, window);
  if (core.recorder && matrix.place.parcel == nullptr) record_load(core, matmul, is_a);
  return part;
}

// Two weights stand for four. The first one's index counts from the first of them, and the second's from the second.
void expand(const Part& part, float* row_start, uint64_t row) {
  for (uint64_t pair = count_of(part.window.columns, 2); pair-- > 0;) {
    float four[4] = {};
    for (uint64_t weight = 2 * pair; weight < 2 * pair + 2; ++weight) {
      four[(weight % 2 + (part.indices.start[part.index_at(row, weight)] >> weight % 4 * 2 & 3)) % 4] +=
          row_start[weight];
    }
    std::copy_n(four, 4, row_start + 4 * pair);
  }
}

Panels unpack(const Part& part, std::vector<Slice>& storage) {
  static thread_local std::vector<Slice> dense;
  const Window& window = part.window;
  bool sparse = part.indices.start != nullptr;
  uint64_t rows = round_up(window.rows, kLines), pitch = count_of(window.columns << sparse, kLines);
  if (dense.size() < rows * pitch) dense.resize(rows * pitch);
  if (storage.size() < rows * pitch) storage.resize(rows * pitch);
  if (rows != window.rows || pitch * kLines != window.columns) std::fill_n(dense.begin(), rows * pitch, Slice{});
  auto row_start = [&](uint64_t row) { return reinterpret_cast<float*>(&dense[row * pitch]); };
  for_each_run(part.matrix, window, [&](uint64_t row, uint64_t column, uint64_t count, uint64_t offset) {
    widen_run(part.matrix.type, row_start(row) + column, part.fetched.start + offset, count);
  });
  for (uint64_t row = 0; sparse && row < window.rows; ++row) expand(part, row_start(row), row);

  bool turns = part.matrix.lines_are_rows;
  Panels panels{storage.data(), turns ? rows / kLines : pitch, turns ? pitch * kLines : rows};
  for (uint64_t row = 0; row < rows; row += kLines) {
    for (uint64_t strip = 0; strip < pitch; ++strip) {
      Slice square[kLines];
      Slice* to = turns ? square : panels.at(strip) + row;
      for (uint64_t line = 0; line < kLines; ++line) to[line] = dense[(row + line) * pitch + strip];
      if (!turns) continue;
      cube::transpose<float, kLines, kLines>(reinterpret_cast<float*>(panels.at(row / kLines) + strip * kLines),
                                             reinterpret_cast<const float*>(square));
    }
  }
  return panels;
}

void taint(const Core& core, Matmul& matmul, std::vector<bool>& lines, uint64_t line, const Place& source) {
  if (!matmul.sums.tainted) matmul.sums.cause = matmul.seen_by(core, source.origin);
  matmul.sums.tainted = lines[line] = true;
}

void note_unwritten(const Core& core, Matmul& matmul, std::vector<bool>& lines, const Part& part) {
  if (part.fetched.bits == nullptr) return;
  uint64_t bits = element_bits(part.matrix.type);
  for_each_run(part.matrix, part.window, [&](uint64_t row, uint64_t column, uint64_t count, uint64_t offset) {
    if (part.fetched.written(offset, bytes_of(part.matrix.type, count))) return;
    for (uint64_t at = 0; at < count; ++at) {
      if (part.fetched.written(offset + at * bits / 8, count_of(bits, 8))) continue;
      taint(core, matmul, lines, part.matrix.lines_are_rows ? row : column + at, part.matrix.place);
    }
  });
}

void start_sums(Core& core, Origin origin, Matmul& matmul, const Tile& tile) {
  Sums& sums = matmul.sums;
  sums.values.assign(tile.sum_bytes() / sizeof(Slice), Slice{});
  sums.tainted = false;
  sums.rows.assign(tile.padded_height(), false), sums.columns.assign(round_up(tile.width, 2 * kLines), false);
  if (!matmul.job.bias) return;
  Type type = matmul.setup.bias.type;
  Part bias = read(core, origin, matmul, {matmul.job.bias, type, false, false, 0}, {0, 1, tile.column, tile.width});
  note_unwritten(core, matmul, sums.columns, bias);
  for (uint64_t column = 0; column < tile.width; column += kLines) {
    Slice slice{};  // integers keep their bits
    widen_run(type, slice.lanes, bias.fetched.start + bytes_of(type, tile.column + column),
              std::min(kLines, tile.width - column));
    std::fill_n(&sums.values[column / kLines * tile.padded_height()], tile.padded_height(), slice);
  }
}

// No core may run between the unpacking and the product, which use the thread's storage.
void multiply_add(Core& core, Matmul& matmul, const Part& a, const Part& b, uint64_t depth) {
  static thread_local std::vector<Slice> storage[2];
  Panels rows = unpack(a, storage[0]), columns = unpack(b, storage[1]);
  if (const cube::Hf32& hf32 = core.unit<cube::Hf32>(); hf32.enabled && a.matrix.type == Type::kFloat) {
    for (const auto& each : {rows, columns}) round_to_hf32(each, hf32.ties_away, traits_of(core).hf32_fraction_bits);
  }
  std::vector<Slice>& sums = matmul.sums.values;
  if (matmul.sum_type() == Type::kInt32)
    return cube::multiply_add(reinterpret_cast<int32_t*>(sums.data()), rows, columns, depth);
  cube::multiply_add(reinterpret_cast<float*>(sums.data()), rows, columns, depth);
  if (core.unit<ControlRegister>().saturates_reals()) cube::saturate(sums.data(), sums.size() * kLines, FLT_MAX);
}

}  // namespace

char* open_parcel(Core& core, Origin origin, const Matmul& matmul, const Place& place, const Spans& spans) {
  Range hull = spans.hull().shifted(place.operand.address);
  if (!Range{0, place.parcel->bytes.size()}.contains(hull)) {
    core.fail("matmul_outside_tensor", origin, {{"needed", hull.end}, {"bytes", place.parcel->bytes.size()}},
              matmul.seen_by(core, place.origin));
  }
  return place.parcel->bytes.data() + place.operand.address;
}

Fetched fetch(Core& core, Origin origin, const Matmul& matmul, const Place& place, const Spans& spans) {
  if (place.parcel != nullptr) return {open_parcel(core, origin, matmul, place, spans), &place.parcel->written};
  bool global = place.operand.memory == Memory::GM;
  if (global) follow(core, Pipe::MTE2, Pipe::MTE1);
  Step step(core, origin, global ? Pipe::MTE2 : Pipe::MTE1);
  const char* start = step.read(-1, place.operand, spans);
  if (global) follow(core, Pipe::MTE1, Pipe::MTE2);
  return {start, step.tainted() ? &core.written_bits(reinterpret_cast<uint64_t>(start)) : nullptr};
}

void compute(Core& core, Origin origin, Matmul& matmul, const Tile& tile, bool adds) {
  if (!adds) {
    start_sums(core, origin, matmul, tile);
  } else if (matmul.sums.values.size() * sizeof(Slice) != tile.sum_bytes()) {
    fail_mistake(core, origin, "nothing_to_add_to");
  }
  const abi::MatmulCallbacks& callbacks = callbacks_of(core, matmul);
  uint64_t at_once = core.recorder ? kRecordedDepthAtOnce : kDepthAtOnce;
  if (callbacks.load_a || callbacks.load_b) at_once = matmul.tiling().baseK;
  for (Tile piece = tile; piece.k < tile.k + tile.depth; piece.k += at_once) {
    piece.depth = std::min(at_once, tile.k + tile.depth - piece.k);
    Part a = read_operand(core, origin, matmul, true, piece), b = read_operand(core, origin, matmul, false, piece);
    if (core.recorder) record_product(core, origin, matmul, piece, !adds && piece.k == tile.k);
    note_unwritten(core, matmul, matmul.sums.rows, a), note_unwritten(core, matmul, matmul.sums.columns, b);
    multiply_add(core, matmul, a, b, piece.depth);
  }
  // Each pipe waits for its buffers to be free, so the loads of a later tile follow this one's store, but not the next.
  follow(core, Pipe::MTE1, Pipe::M);
  if (matmul.setup.c.memory != Memory::L0C) follow(core, Pipe::M, Pipe::FIX);
  follow(core, Pipe::M, Pipe::MTE1);
}

}  // namespace foothill::engine::matmul
