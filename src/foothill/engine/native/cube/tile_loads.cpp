// LoadData in two dimensions on dav-3510: a rectangle of fractals out of a matrix in Nz.
#include "cube/square.h"
#include "foothill/abi/dav_3510.h"

namespace foothill::engine::cube {
namespace {

constexpr int64_t kMaxStep = 255;

void check(Core& core, Origin origin, const abi::LoadTiles& load) {
  require_memory(core, origin.with(1), load.source, {Memory::GM, Memory::L1});
  if (load.source.memory == Memory::GM) {
    require_memory(core, origin.with(0), load.destination, {Memory::L1});
    if (load.transpose) report_ignored(core, origin, "ifTranspose", "only a load from L1 can transpose");
  } else {
    require_memory(core, origin.with(0), load.destination, {Memory::L0A, Memory::L0B});
  }
  require_taken(core, origin, Taker::kLoadTiles, load.type);
  core.require_range(origin, "mStep", load.m_step, 0, kMaxStep);
  core.require_range(origin, "kStep", load.k_step, 0, kMaxStep);
}

// Fractals are numbered by their place in the source's rectangle. Transposed, its rows become columns.
class Rectangle {
 public:
  Rectangle(const abi::LoadTiles& load, bool transposes)
      : load_(load),
        transposes_(transposes),
        tall_(transposes && element_bits(load.type) == 8 ? 2 : 1),
        wide_(transposes && element_bits(load.type) == 32 ? 2 : 1) {}

  // The fractals of a square.
  uint32_t tall() const { return tall_; }
  uint32_t wide() const { return wide_; }

  int64_t source(uint32_t m, uint32_t k) const {
    int64_t stride = load_.source_stride;
    return (load_.k_start * static_cast<uint64_t>(std::abs(stride)) + load_.m_start + k * stride + m) * kFractalBytes;
  }

  uint64_t destination(uint32_t m, uint32_t k) const {
    uint64_t column = transposes_ ? m / tall_ * wide_ + k % wide_ : k;
    uint64_t row = transposes_ ? k / wide_ * tall_ + m % tall_ : m;
    return (column * load_.destination_stride + row) * kFractalBytes;
  }

  uint64_t result_rows() const { return transposes_ ? load_.k_step / wide_ * tall_ : load_.m_step; }
  uint64_t result_columns() const { return load_.m_step * load_.k_step / result_rows(); }

 private:
  const abi::LoadTiles& load_;
  bool transposes_;
  uint32_t tall_, wide_;
};

void load_tiles(Core& core, Origin origin, const abi::LoadTiles& load) {
  if (!core.on_cube()) return;
  check(core, origin, load);
  if (is_empty(core, origin, {{"mStep", load.m_step}, {"kStep", load.k_step}})) return;
  bool global = load.source.memory == Memory::GM, transposes = load.transpose && !global;
  Rectangle tiles(load, transposes);
  require_multiple(core, origin, "mStep", load.m_step, tiles.tall());
  require_multiple(core, origin, "kStep", load.k_step, tiles.wide());
  if (load.source_stride < 0) core.require_range(origin, "kStartPosition", load.k_start, load.k_step - 1, UINT32_MAX);
  core.require_range(origin, "the first fractal's distance along K",
                     load.k_start * std::abs(int64_t{load.source_stride}), 0, UINT32_MAX);
  if (tiles.result_columns() > 1 && load.destination_stride < tiles.result_rows()) {
    core.report("results_overlap", origin, {{"pieces", "fractals"}, {"fields", "dstStride"}});
  }

  Spans &results = core.spans[0], &sources = core.spans[1];
  results.clear(), sources.clear();
  for (uint32_t k = 0; k < load.k_step; ++k) sources.add(tiles.source(0, k), load.m_step * kFractalBytes);
  for (uint64_t column = 0; column < tiles.result_columns(); ++column) {
    results.add(column * load.destination_stride * kFractalBytes, tiles.result_rows() * kFractalBytes);
  }
  Pipe pipe = global ? Pipe::MTE2 : Pipe::MTE1;
  Step step(core, origin, pipe);
  keep_order(step, pipe);
  const char* from = step.read(1, load.source, sources);
  char* to = step.write(0, load.destination, results);
  for (uint32_t k = 0; k < load.k_step; k += tiles.wide()) {
    if (!transposes) step.move(to + tiles.destination(0, k), from + tiles.source(0, k), load.m_step * kFractalBytes);
    for (uint32_t m = 0; transposes && m < load.m_step; m += tiles.tall()) {
      uint32_t last_m = m + tiles.tall() - 1, last_k = k + tiles.wide() - 1;
      Square(load.type).move_transposed(step, to + tiles.destination(m, k),
                                        tiles.destination(last_m, last_k) - tiles.destination(m, k),
                                        from + tiles.source(m, k), tiles.source(last_m, last_k) - tiles.source(m, k));
    }
  }
}

const Handler<abi::LoadTiles> kLoadTiles{load_tiles, Chips::k3510};

}  // namespace
}  // namespace foothill::engine::cube
