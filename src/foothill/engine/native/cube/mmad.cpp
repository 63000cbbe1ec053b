// Mmad and MmadWithSparse: their layouts, their order, and which of their sums were ever written.
//
// A line of L0A is a piece of a row, and the fractals lie row by row, or on dav-3510 column by column. A line of L0B is
// a piece of a column, and those fractals lie row by row too. As on a card, whole fractals are computed, and only k is
// cut to its exact length.
#include <cfloat>

#include "cube/panels.h"
#include "cube/unit_flags.h"
#include "vector/mask.h"

namespace foothill::engine::cube {
namespace {

constexpr uint64_t kLeastPipelinedFractals = 10;

// One operand in its memory: `panels` times `depth` fractals.
struct Layout {
  const char* fractal(uint64_t panel, uint64_t index) const {
    return start + panel * panel_pitch + index * depth_pitch;
  }

  uint64_t panels, depth, panel_pitch, depth_pitch;
  uint64_t line_bytes;  // of all of k
  const char* start = nullptr;
};

Layout left_layout(const abi::Mmad& mmad, bool in_nz) {
  uint64_t depth = count_of(mmad.k, line_elements(mmad.left_type)), panels = count_of(mmad.m, kLines);
  uint64_t line_bytes = mmad.k * element_bits(mmad.left_type) / 8;
  if (in_nz) return {panels, depth, kFractalBytes, panels * kFractalBytes, line_bytes};
  uint64_t stored = mmad.align_k && mmad.left_type == Type::kFloat ? round_up(depth, 2) : depth;
  return {panels, depth, stored * kFractalBytes, kFractalBytes, line_bytes};
}

Layout right_layout(const abi::Mmad& mmad) {
  uint64_t k = mmad.sparse ? count_of(mmad.k, 2) : mmad.k, panels = count_of(mmad.n, kLines);
  return {panels, count_of(k, line_elements(mmad.right_type)), kFractalBytes, panels * kFractalBytes,
          k * element_bits(mmad.right_type) / 8};
}

// With one row, the left operand is a plain vector.
bool has_vector(const abi::Mmad& mmad) { return mmad.m == 1 && !mmad.sparse && !mmad.keeps_fractals; }

void check(Core& core, Origin origin, const abi::Mmad& mmad) {
  require_memory(core, origin.with(0), mmad.destination, {Memory::L0C});
  require_memory(core, origin.with(1), mmad.left, {Memory::L0A});
  require_memory(core, origin.with(2), mmad.right, {Memory::L0B});
  if (mmad.bias_given) {
    require_memory(core, origin.with(3), mmad.bias, {Memory::BIAS, Memory::L0C});
    core.require_type(origin, mmad.left_type, {Type::kInt8, Type::kHalf, Type::kBfloat16, Type::kFloat});
  }
  if (mmad.sparse) require_trait(core, origin, &Traits::has_sparsity, "has_sparsity");
  require_taken(core, origin, Taker::kMmad, mmad.left_type);
  Type sum = element_bits(mmad.left_type) <= 8 ? Type::kInt32 : Type::kFloat;
  if (mmad.right_type != mmad.left_type || mmad.destination_type != sum || mmad.bias_type != sum) {
    core.fail("unmatched_product", origin, {{"left", mmad.left_type}, {"sum", sum}});
  }
  core.require_range(origin, "m", mmad.m, 0, kMaxSide);
  core.require_range(origin, "n", mmad.n, 0, kMaxSide);
  core.require_range(origin, "k", mmad.k, 0, kMaxSide);
  if (mmad.left_type == Type::kInt4) require_multiple(core, origin, "k", mmad.k, 2);
  UnitFlags::check(core, origin, mmad.unit_flag);
  if (mmad.destination.address % kSumFractalBytes != 0) {
    core.fail("misaligned", origin.with(0),
              {{"memory", Memory::L0C}, {"offset", mmad.destination.address}, {"alignment", kSumFractalBytes}});
  }
  if (!mmad.bias_given) return;
  if (mmad.from_zero) {
    report_ignored(core, origin, "the bias", "cmatrixInitVal is true, so the sums start from zero");
  } else if (!mmad.from_bias && mmad.bias.address != mmad.destination.address) {
    report_ignored(core, origin, "the bias", "one in L0C only says to add to the destination");
  }
}

Panels allocate(std::vector<Slice>& storage, uint64_t count, uint64_t pitch) {
  if (storage.size() < count * pitch) storage.resize(count * pitch);
  return {storage.data(), count, pitch};
}

Panels unpack_left(const abi::Mmad& mmad, const Layout& layout) {
  static thread_local std::vector<Slice> storage;
  uint64_t line = line_elements(mmad.left_type);
  Panels panels = allocate(storage, layout.panels, layout.depth * line);
  Unpack unpack = unpacker(mmad.left_type);
  alignas(64) char one_line[kFractalBytes] = {};
  for (uint64_t panel = 0; panel < layout.panels; ++panel) {
    for (uint64_t index = 0; index < layout.depth; ++index) {
      if (has_vector(mmad)) std::memcpy(one_line, layout.start + index * kBlockBytes, kBlockBytes);
      unpack(panels.at(panel) + index * line, has_vector(mmad) ? one_line : layout.fractal(panel, index));
    }
  }
  return panels;
}

uint64_t place_in_l0b(const abi::Mmad& mmad, const Layout& layout, uint64_t panel, uint64_t index) {
  return (mmad.right.address / kFractalBytes + index * layout.panels + panel) % SparseIndices::kFractals;
}

Panels unpack_right(Core& core, const abi::Mmad& mmad, const Layout& layout) {
  static thread_local std::vector<Slice> storage;
  uint64_t line = line_elements(mmad.right_type) << mmad.sparse;
  Panels panels = allocate(storage, layout.panels, layout.depth * line);
  Unpack unpack = unpacker(mmad.right_type);
  for (uint64_t panel = 0; panel < layout.panels; ++panel) {
    for (uint64_t index = 0; index < layout.depth; ++index) {
      Slice* to = panels.at(panel) + index * line;
      if (mmad.sparse) {
        const uint8_t* indices = core.unit<SparseIndices>().bytes[place_in_l0b(mmad, layout, panel, index)];
        unpack_sparse(to, layout.fractal(panel, index), indices);
      } else {
        unpack(to, layout.fractal(panel, index));
      }
    }
  }
  return panels;
}

using LineSet = uint16_t;  // a bit for each of a panel's 16 lines

LineSet unwritten_lines(const Step& step, const Layout& layout, uint64_t panel) {
  LineSet lines = 0;
  for (uint64_t index = 0; index < layout.depth; ++index) {
    const char* fractal = layout.fractal(panel, index);
    if (step.written(fractal, kFractalBytes)) continue;
    uint64_t bytes = std::min(kBlockBytes, layout.line_bytes - index * kBlockBytes);
    for (uint64_t line = 0; line < kLines; ++line) lines |= !step.written(fractal + line * kBlockBytes, bytes) << line;
  }
  return lines;
}

// A sum counts as written if its row, its column and what it started from do.
void mark_sums(Core& core, Step& step, const abi::Mmad& mmad, char* sums, const Layout& left, const Layout& right,
               const char* bias) {
  LineSet rows[count_of(kMaxSide, kLines)];
  for (uint64_t panel = 0; panel < left.panels; ++panel) {
    rows[panel] =
        has_vector(mmad) ? ~1 | !step.written(left.start, left.line_bytes) : unwritten_lines(step, left, panel);
  }
  for (uint64_t panel = 0; panel < right.panels; ++panel) {
    LineSet columns = unwritten_lines(step, right, panel);
    for (uint64_t line = 0; bias != nullptr && line < kLines; ++line) {
      columns |= !step.written(bias + (panel * kLines + line) * kSumBytes, kSumBytes) << line;
    }
    for (uint64_t index = 0; mmad.sparse && index < right.depth; ++index) {
      if (!core.unit<SparseIndices>().written[place_in_l0b(mmad, right, panel, index)]) columns = ~0;
    }
    for (uint64_t row_panel = 0; row_panel < left.panels; ++row_panel, sums += kSumFractalBytes) {
      if (mmad.from_zero || mmad.from_bias) step.mark(sums, kSumFractalBytes, true);
      for (uint64_t row = 0; (rows[row_panel] | columns) != 0 && row < kLines; ++row) {
        char* start = sums + row * kSumRowBytes;
        if (rows[row_panel] >> row & 1) step.mark(start, kSumRowBytes, false);
        for (unsigned rest = columns; rest != 0; rest &= rest - 1) {
          step.mark(start + __builtin_ctz(rest) * kSumBytes, kSumBytes, false);
        }
      }
    }
  }
}

void mmad(Core& core, Origin origin, const abi::Mmad& mmad) {
  if (!core.on_cube()) return;
  check(core, origin, mmad);
  if (is_empty(core, origin, {{"m", mmad.m}, {"n", mmad.n}, {"k", mmad.k}})) return;
  Layout left = left_layout(mmad, traits_of(core).left_in_nz), right = right_layout(mmad);
  uint64_t sum_bytes = left.panels * right.panels * kSumFractalBytes;
  Range in_l0c{mmad.destination.address, mmad.destination.address + sum_bytes};
  bool accumulates = !mmad.from_zero && !mmad.from_bias;

  // Only a small product can still be in the pipeline when the next one reads its sums.
  bool small = mmad.m / kLines * (mmad.n / kLines) < kLeastPipelinedFractals;
  Step step(core, origin, Pipe::M);
  step.takes_rounds(left.panels * right.panels * right.depth, product_bits(core, mmad.left_type));
  if (!small || !accumulates) step.interlock(Pipe::M);
  UnitFlags& flags = core.unit<UnitFlags>();
  if (mmad.unit_flag != 0 && flags.handed_back(in_l0c)) step.interlock(Pipe::FIX);
  flags.fill(core, origin, mmad.unit_flag, in_l0c);

  Spans& spans = core.spans[0];
  spans.clear();
  for (uint64_t panel = 0; panel < left.panels; ++panel) {  // in Nz, these pieces are no panels but add up the same
    uint64_t bytes = left.depth * (has_vector(mmad) ? kBlockBytes : kFractalBytes);
    spans.add(panel * std::max(left.panel_pitch, bytes), bytes);
  }
  left.start = step.read(1, mmad.left, spans);
  right.start = step.read(2, mmad.right, right.panels * right.depth * kFractalBytes);
  const char* bias = nullptr;
  if (mmad.from_bias && !mmad.from_zero)
    bias = step.read(mmad.bias_given ? 3 : -1, mmad.bias, right.panels * kSumRowBytes);
  if (accumulates) step.read(0, mmad.destination, sum_bytes);
  char* sums = step.write(0, mmad.destination, sum_bytes);
  if (!small) core.ordering.drain(Pipe::M);

  if (mmad.from_zero) std::memset(sums, 0, sum_bytes);
  for (uint64_t row = 0; bias != nullptr && row < sum_bytes / kSumRowBytes; ++row) {
    std::memcpy(sums + row * kSumRowBytes, bias + row / (left.panels * kLines) * kSumRowBytes, kSumRowBytes);
  }
  Panels rows = unpack_left(mmad, left), columns = unpack_right(core, mmad, right);
  if (const Hf32& hf32 = core.unit<Hf32>(); hf32.enabled && mmad.left_type == Type::kFloat) {
    for (const Panels& each : {rows, columns}) round_to_hf32(each, hf32.ties_away, traits_of(core).hf32_fraction_bits);
  }
  if (mmad.destination_type == Type::kFloat) {
    multiply_add(reinterpret_cast<float*>(sums), rows, columns, mmad.k);
    if (core.unit<ControlRegister>().saturates_reals()) saturate(sums, sum_bytes / kSumBytes, FLT_MAX);
  } else {
    multiply_add(reinterpret_cast<int32_t*>(sums), rows, columns, mmad.k);
  }
  if (step.tainted() || mmad.sparse || has_vector(mmad)) mark_sums(core, step, mmad, sums, left, right, bias);
}

void set_hf32(Core& core, Origin, const abi::SetHf32& set) { core.unit<Hf32>().enabled = set.enabled; }
void set_rounding(Core& core, Origin, const abi::SetHf32Rounding& set) { core.unit<Hf32>().ties_away = set.ties_away; }

const Handler<abi::Mmad> kMmad{mmad, Chips::kSplit};
const Handler<abi::SetHf32> kSetHf32{set_hf32, Chips::kSplit};
const Handler<abi::SetHf32Rounding> kSetRounding{set_rounding, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::cube
