#include "matmul/costs.h"

namespace foothill::engine::matmul {
namespace {

using Entry = Recorder::Entry;

// The latest loads of one operand, as many as its room in L1 holds.
struct Kept {
  std::deque<std::pair<uint64_t, uint32_t>> loads;
  uint64_t bytes = 0;
};

struct Caches {
  std::map<std::pair<const Matmul*, bool>, Kept> by_operand;
};

uint64_t bytes_of(Type type, uint64_t lines, uint64_t depth) {
  return round_up(lines, kLines) * count_of(depth, line_elements(type)) * kBlockBytes;
}

}  // namespace

void record_load(Core& core, const Matmul& matmul, bool is_a) {
  Recorder& recorder = *core.recorder;
  if (recorder.cut_short || recorder.entries.empty() || recorder.entries.back().source != Memory::GM) return;
  Entry& load = recorder.entries.back();
  const abi::MatmulTiling& tiling = matmul.tiling();
  const Matrix& matrix = is_a ? matmul.job.a : matmul.job.b;
  load.destination = Memory::L1;

  Kept& kept = core.unit<Caches>().by_operand[{&matmul, is_a}];
  std::pair key{load.global_address, load.bytes};
  if (std::find(kept.loads.begin(), kept.loads.end(), key) != kept.loads.end())
    return void(load.bytes = load.pieces = load.straddlers = 0);
  uint64_t room = bytes_of(matrix.type, is_a ? tiling.baseM : tiling.baseN, tiling.baseK);
  room *= is_a ? tiling.depthA1 : tiling.depthB1;
  for (kept.loads.push_back(key), kept.bytes += load.bytes; kept.bytes > room; kept.loads.pop_front()) {
    kept.bytes -= kept.loads.front().second;
  }

  if (matrix.nz || !matrix.lines_are_rows) return;
  uint64_t steps = !matmul.is_mdl() ? 1 : std::max(is_a ? tiling.stepKa : tiling.stepKb, 1);
  uint64_t row_bytes = count_of(steps * tiling.baseK * element_bits(matrix.type), 8);
  load.pieces = count_of(load.bytes, std::min(row_bytes, matrix.pitch * element_bits(matrix.type) / 8));
}

void record_product(Core& core, Origin origin, const Matmul& matmul, const Tile& piece, bool is_first) {
  Recorder& recorder = *core.recorder;
  const abi::MatmulTiling& tiling = matmul.tiling();
  Type type = matmul.job.a.type;
  auto load = [&](Memory memory, uint64_t lines, uint64_t base_lines) {
    Entry entry;
    entry.pipe = Pipe::MTE1, entry.source = Memory::L1, entry.destination = memory;
    entry.bytes = bytes_of(type, lines, piece.depth), entry.pieces = 1;
    recorder.note_buffer(memory, {0, 2 * bytes_of(type, base_lines, tiling.baseK)}, {}, "Matmul");
    return recorder.add(origin, entry, {recorder.last(Pipe::MTE2)});
  };
  load(Memory::L0A, piece.height, tiling.baseM);
  uint32_t loaded = load(Memory::L0B, piece.width, tiling.baseN);
  bool holds_one_step =
      tiling.depthA1 <= tiling.stepM * tiling.stepKa || tiling.depthB1 <= tiling.stepN * tiling.stepKb;
  if (holds_one_step) recorder.hold_next(Pipe::MTE2, loaded);

  Entry product;
  product.pipe = Pipe::M, product.lane_bits = cube::product_bits(core, type);
  product.rounds = bytes_of(type, piece.height, piece.depth) / cube::kFractalBytes * count_of(piece.width, kLines);
  bool needs_l0c = is_first && tiling.dbL0C != 2 && !matmul.options().unit_flag;
  uint32_t computed = recorder.add(origin, product, {loaded, needs_l0c ? recorder.last(Pipe::FIX) : Recorder::kNone});
  recorder.hold_next(Pipe::FIX, computed);
}

}  // namespace foothill::engine::matmul
